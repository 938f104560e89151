"""Successive halving (Jamieson and Talwalkar 2016): many settings on a small budget, and the best on a larger one."""

from dataclasses import replace
from typing import Literal, Self

from pydantic import Field, model_validator

from ddmo.config import Options, SearchConfig
from ddmo.errors import ConfigError
from ddmo.families.knob import choice
from ddmo.search.space import Space
from ddmo.search.strategies.base import EXHAUSTED, History, Stop, Strategy, Wait
from ddmo.search.strategies.rationing import best_first, last_call
from ddmo.search.trial import Proposal, Trial

_TREES_PER_UNIT = 10


class HalvingSettings(Options):
    max_resource: int = Field(default=27, ge=2, le=10_000, description="R: the full resource, in the smallest units.")
    eta: int = Field(default=3, ge=2, description="One in this many is promoted, to this many times the resource.")
    unit: Literal["rows", "trees"] = Field(default="rows", description="What is rationed.")

    @model_validator(mode="after")
    def _check_rungs(self) -> Self:
        if self.eta > self.max_resource:
            raise ValueError(f"With eta {self.eta}, nothing can be promoted; make max_resource at least as large.")
        return self

    @property
    def halvings(self) -> int:
        """The paper's s_max. A logarithm would come out just short at R = 243."""
        return max(power for power in range(self.max_resource.bit_length()) if self.eta**power <= self.max_resource)


class Halving(Strategy):
    """Brackets run one after another. Each proposal notes the `turn` of its bracket, counted from 0."""

    name = "halving"
    summary = "Tries many settings on few rows or trees, and gives more only to the best."
    Settings = HalvingSettings
    finite = True

    @classmethod
    def shape_space(cls, config: SearchConfig, space: Space) -> Space:
        settings = HalvingSettings(**config.strategy_options)
        if settings.unit == "rows":
            return space
        edits, knobs = config.space if isinstance(config.space, dict) else {}, {}
        for name, family in space.families.items():
            if (trees := family.trees_knob) is None:
                if name in (config.families or ()) or name in edits:
                    raise ConfigError(f"The family {name} has no trees to ration; drop it, or set the unit to rows.")
                continue
            # Stopping early would turn the ration into a mere cap.
            fixed = {trees: choice(_TREES_PER_UNIT * settings.max_resource), "early_stopping": choice(False)}
            knobs[name] = {
                each: knob if each in edits.get(name, {}) else fixed.get(each, knob)
                for each, knob in space.knobs[name].items()
            }
            if len(knobs[name][trees].choices or ()) != 1:
                raise ConfigError(f"Trees are the unit, so {name}.{trees} cannot be searched too; give it one value.")
        if not knobs:
            raise ConfigError("No family in this space has trees to ration; set the unit to rows.")
        return replace(space, families={name: space.families[name] for name in knobs}, knobs=knobs)

    def brackets(self) -> list[tuple[int, int]]:
        """One pass of the schedule: each bracket's number of halvings and of configurations."""
        halvings = self.settings.halvings
        return [(halvings, self.plan.config.n_trials or self.settings.eta**halvings)]

    def preview(self) -> str:
        eta, lines = self.settings.eta, []
        for halvings, size in self.brackets():
            rungs = (f"{max(1, size // eta**at)}×{self._resource(halvings, at):.4g}" for at in range(halvings + 1))
            lines.append(" → ".join(rungs))
        return f"Configurations × units of {self.settings.unit}, rung by rung: {'; '.join(lines)}."

    def ask(self, history: History) -> Proposal | Wait | Stop:
        own, brackets, config = list(history.noted("turn").values()), self.brackets(), self.plan.config
        turn = own[-1].notes["turn"] if own else 0
        if (answer := self._go_on(turn, own, history)) is not None:
            return answer
        unbounded = config.n_trials is None and config.time_budget is None and config.plateau is None
        if unbounded and turn + 1 == len(brackets):
            return Stop("The schedule has been run once.")
        return self._enter(turn + 1, own, history) or EXHAUSTED

    def _bracket(self, turn: int) -> tuple[int, int]:
        brackets = self.brackets()
        return brackets[turn % len(brackets)]

    def _resource(self, halvings: int, rung: int) -> float:
        return self.settings.max_resource / self.settings.eta ** (halvings - rung)

    def _go_on(self, turn: int, own: list[Proposal], history: History) -> Proposal | Wait | None:
        """The bracket's next step, or None once it has nothing more to propose."""
        halvings, size = self._bracket(turn)
        rungs = [[each for each in own if (each.notes["turn"], each.rung) == (turn, at)] for at in range(halvings + 1)]
        reached = max((at for at, rung in enumerate(rungs) if rung), default=0)
        if reached < halvings and not any(each.fraction == 1 for each in own):
            leader = next((best[0] for rung in reversed(rungs) if (best := best_first(rung))), None)
            if leader is not None and last_call(self.plan, history, leader):
                return self._promote(leader, halvings)
        if reached == 0 and len(rungs[0]) < size and (entrant := self._enter(turn, own, history)) is not None:
            return entrant
        for at in range(max(1, reached), halvings + 1):
            below, promoted = rungs[at - 1], {each.promotes for each in rungs[at]}
            if not all(isinstance(each, Trial) for each in below):
                return Wait()
            # A bracket that was cut short still sends one to the top, where alone a trial ranks.
            for trial in best_first(below)[: max(1, len(below) // self.settings.eta)]:
                if trial.number not in promoted:
                    return self._promote(trial, at)
        return None

    def _enter(self, turn: int, own: list[Proposal], history: History) -> Proposal | None:
        """A new configuration for the bracket's first rung."""
        if history.trials_left == 0:
            return None
        seen = history.seen
        if self.settings.unit == "trees":
            seen = seen | {self._rationed(each, 1.0).key for each in own if each.counts}
        if (drawn := self.space.sample_unseen(self.rng(history.number), seen)) is None:
            return None
        return self._placed(drawn, turn, 0)

    def _promote(self, trial: Trial, rung: int) -> Proposal:
        promotion = Proposal(family=trial.family, params=trial.params, promotes=trial.number)
        return self._placed(promotion, trial.notes["turn"], rung)

    def _placed(self, proposal: Proposal, turn: int, rung: int) -> Proposal:
        halvings, _ = self._bracket(turn)
        resource = self._resource(halvings, rung)
        place = {"bracket": halvings, "rung": rung, "resource": resource, "notes": {"turn": turn}}
        return self._rationed(proposal, resource / self.settings.max_resource).model_copy(update=place)

    def _rationed(self, proposal: Proposal, fraction: float) -> Proposal:
        params = proposal.params
        if self.settings.unit == "trees":
            trees = str(self.space.families[proposal.family].trees_knob)
            params = params | {trees: max(1, round(fraction * self.space.knobs[proposal.family][trees].default))}
        return proposal.model_copy(update={"params": params, "fraction": fraction, "unit": self.settings.unit})
