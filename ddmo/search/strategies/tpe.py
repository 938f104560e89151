"""The tree-structured Parzen estimator (Bergstra et al. 2011), through Optuna's ask and tell."""

import math
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pydantic import Field

from ddmo.config import Options
from ddmo.families import Knob
from ddmo.search.plan import Plan
from ddmo.search.space import Space
from ddmo.search.strategies.base import EXHAUSTED, History, Stop, Strategy
from ddmo.search.trial import Proposal, Trial

if TYPE_CHECKING:
    import optuna

RANDOM_TRIALS = 10
_FAMILY = Knob(None)


class TpeSettings(Options):
    good_fraction: float = Field(default=0.15, gt=0, lt=1, description="The share of trials that count as good.")


def _distribution(knob: Knob) -> "optuna.distributions.BaseDistribution":
    from optuna import distributions

    if knob.choices is not None:
        return distributions.CategoricalDistribution(knob.choices)
    if knob.integer:
        return distributions.IntDistribution(int(knob.low), int(knob.high), log=knob.log)
    return distributions.FloatDistribution(knob.low, knob.high, log=knob.log)


def suggest(trial: "optuna.trial.BaseTrial", name: str, knob: Knob) -> Any:
    if knob.choices is not None:
        return trial.suggest_categorical(name, knob.choices)
    if knob.integer:
        return trial.suggest_int(name, int(knob.low), int(knob.high), log=knob.log)
    return trial.suggest_float(name, knob.low, knob.high, log=knob.log)


def _key(family: str, name: str, knob: Knob) -> str:
    """Optuna refuses a name whose choices or scale change, as they may between the branches of a user's function."""
    return f"{family}.{name} {knob.choices or (knob.integer, knob.log)}"


class ParzenStudy:
    """An Optuna study that is kept in step with a search's history, whoever proposed the trials in it."""

    def __init__(self, space: Space, seed: int, good_fraction: float, random_trials: int) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        with warnings.catch_warnings(action="ignore"):  # Optuna marks `group` and `gamma` as liable to change.
            sampler = optuna.samplers.TPESampler(
                n_startup_trials=random_trials,
                gamma=lambda trials: min(math.ceil(good_fraction * trials), 25),
                seed=seed,
                group=True,
            )
        self.space, self._study = space, optuna.create_study(sampler=sampler)
        self._family = replace(_FAMILY, choices=tuple(space.families))
        self._asked: dict[int, optuna.Trial] = {}
        self._told = 0

    def _tell(self, trial: Trial) -> None:
        import optuna

        # A trial that failed or was cut short counts as poor, so that the sampler keeps away from its like.
        loss = trial.loss if trial.ranks else math.inf
        if (asked := self._asked.pop(trial.number, None)) is not None:
            self._study.tell(asked, loss)
        elif not trial.baseline and not trial.inputs and self.space.contains(trial):
            own = self.space.knobs_of(trial)
            knobs = {_key(trial.family, name, own[name]): own[name] for name in trial.params}
            distributions = {name: _distribution(knob) for name, knob in (knobs | {"family": self._family}).items()}
            params = dict(zip(distributions, [*trial.params.values(), trial.family], strict=True))
            self._study.add_trial(optuna.trial.create_trial(params=params, distributions=distributions, value=loss))

    def ask(self, history: History) -> Proposal | None:
        """The sampler's choice, or None if that has been tried before."""
        for trial in history.trials[self._told :]:
            self._tell(trial)
        self._told = len(history.trials)
        asked = self._study.ask()
        family = suggest(asked, "family", self._family)
        params = self.space.draw(family, lambda name, knob: suggest(asked, _key(family, name, knob), knob))
        proposal = Proposal(family=family, params=params)
        self._asked[history.number] = asked
        if proposal.key in history.seen:
            self.withdraw(history.number)
            return None
        return proposal

    def withdraw(self, number: int) -> None:
        """Forget the choice for this number, which will not be run."""
        import optuna

        if (asked := self._asked.pop(number, None)) is not None:
            self._study.tell(asked, state=optuna.trial.TrialState.FAIL)


class Tpe(Strategy):
    name = "tpe"
    summary = "Learns which settings tend to score well, and draws more like them."
    Settings = TpeSettings

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._study: ParzenStudy | None = None

    def ask(self, history: History) -> Proposal | Stop:
        if self._study is None:
            seed = int(self.rng(history.number).integers(2**31))
            self._study = ParzenStudy(self.space, seed, self.settings.good_fraction, RANDOM_TRIALS)
        return self._study.ask(history) or self.space.sample_unseen(self.rng(history.number), history.seen) or EXHAUSTED
