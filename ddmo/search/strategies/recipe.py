"""Fitting a finished model's members again, with no search."""

from typing import Any, Self

from pydantic import Field, model_validator

from ddmo.config import Options, SearchConfig
from ddmo.errors import ConfigError
from ddmo.families import DUMMY
from ddmo.families.evolved import Evolved, plain_name
from ddmo.search.space import Space
from ddmo.search.strategies.base import History, Stop, Strategy, Wait
from ddmo.search.trial import Frozen, Proposal, Trial


class Ingredient(Frozen):
    """`trial` and `inputs` are numbers in the search that the member comes from."""

    trial: int
    family: str
    params: dict[str, Any] = {}
    inputs: tuple[int, ...] = ()


class RecipeSettings(Options):
    members: list[Ingredient] = Field(min_length=1, description="Each member's trial, family, params and inputs.")

    @model_validator(mode="after")
    def _check_inputs(self) -> Self:
        trials = {member.trial for member in self.members}
        if len(trials) < len(self.members):
            raise ValueError("Two members of the recipe have the same trial number; give each its own.")
        for member in self.members:
            if stray := [each for each in member.inputs if each not in trials or each >= member.trial]:
                raise ValueError(
                    f"Member {member.trial} takes trial {stray[0]} as input; list it as an earlier member."
                )
        return self


class Recipe(Strategy):
    name = "recipe"
    summary = "No search: fits the given members again."
    Settings = RecipeSettings
    max_members = 100
    finite = True
    listed = False

    @classmethod
    def shape_space(cls, config: SearchConfig, space: Space) -> Space:
        # Only what planning let through may be used: it has checked the table's size and the store's privacy.
        allowed, families = {DUMMY.name: DUMMY, **space.families}, {}
        for member in RecipeSettings(**config.strategy_options).members:
            if (plain := plain_name(member.family)) not in allowed:
                raise ConfigError(f"The recipe needs the family {plain}; name it in families.")
            families[member.family] = allowed[plain] if plain == member.family else Evolved(allowed[plain])
        knobs = {name: space.knobs.get(name) or family.space(space.problem) for name, family in families.items()}
        return Space(space.problem, families, knobs)

    def ask(self, history: History) -> Proposal | Wait | Stop:
        replayed = {each.notes["replays"]: each for each in history.noted("replays").values()}
        for member in sorted(self.settings.members, key=lambda member: member.trial):
            if member.trial in replayed:
                continue
            inputs = [replayed.get(trial) for trial in member.inputs]
            if any(each is not None and not isinstance(each, Trial) for each in inputs):
                return Wait()
            numbers = tuple(each.number for each in inputs if isinstance(each, Trial) and each.ranks)
            if len(numbers) == len(inputs):
                notes = {"replays": member.trial}
                return Proposal(family=member.family, params=member.params, inputs=numbers, keep=True, notes=notes)
        if len(replayed) < len(self.settings.members):
            return Stop("The recipe was fitted, apart from members whose inputs failed.")
        return Stop("Each member of the recipe has been fitted.")
