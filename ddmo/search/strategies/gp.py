"""Bayesian optimisation with expected improvement (Jones et al. 1998), on ddmo's Kriging."""

from typing import Any

import numpy as np
from pydantic import Field

from ddmo.config import Options
from ddmo.families import Knob
from ddmo.search.strategies.base import EXHAUSTED, History, Stop, Strategy
from ddmo.search.strategies.surrogate import Encoding, LossModel, evidence
from ddmo.search.trial import Proposal, Trial, ranked

_RANDOM_CANDIDATES = 300
_LEADERS, _NEIGHBOURS = 4, 40
#: An expected improvement under this, in units of the losses' usual spread, means that the model sees nothing left.
_NEGLIGIBLE = 0.01
#: Even then it gets one trial in this many, to go on refining the best.
_TRUSTED_EVERY = 5


class GpSettings(Options):
    length_scale: float | None = Field(
        default=None, gt=0, description="Fix the length scale, as a share of each knob's range; fitted if unset."
    )
    random_trials: int = Field(default=6, ge=2, description="Random trials at the start, and at least one per family.")


class BayesianOptimisation(Strategy):
    name = "gp"
    summary = "Models the score with a Gaussian process, and tries where the expected improvement is highest."
    Settings = GpSettings

    def ask(self, history: History) -> Proposal | Stop:
        rng, encoding, families = self.rng(history.number), Encoding(self.space.knobs), list(self.space.families)
        started = [each.family for each in (*history.trials, *history.pending.values()) if not each.baseline]
        # The model can say nothing of a family that it has never seen.
        if untried := [family for family in families if family not in started]:
            first = self.space.sample(rng, untried[rng.integers(len(untried))])
            if first.key not in history.seen:
                return first
        if len(started) >= self.settings.random_trials and (trials := evidence(encoding, history.trials)):
            drawn = (self.space.sample(rng) for _ in range(_RANDOM_CANDIDATES))
            near = (self._neighbour(each, rng) for each in ranked(trials)[:_LEADERS] for _ in range(_NEIGHBOURS))
            if candidates := [
                each for each in (*drawn, *near) if each.key not in history.seen and encoding.covers(each)
            ]:
                return self._most_promising(candidates, trials, encoding, history)
        return self.space.sample_unseen(rng, history.seen) or EXHAUSTED

    def _neighbour(self, trial: Trial, rng: np.random.Generator) -> Proposal:
        reach = 0.3 * 0.05 ** rng.random()

        def value_of(name: str, knob: Knob) -> Any:
            known = name in trial.params and knob.allows(trial.params[name])
            if not known or (knob.choices is not None and rng.random() < reach):
                return knob.from_unit(rng.random())
            if knob.choices is not None:
                return trial.params[name]
            return knob.from_unit(knob.to_unit(trial.params[name]) + reach * rng.normal())

        return Proposal(family=trial.family, params=self.space.draw(trial.family, value_of))

    def _most_promising(
        self, candidates: list[Proposal], trials: list[Trial], encoding: Encoding, history: History
    ) -> Proposal:
        model, points = LossModel(encoding, trials, self.settings.length_scale), encoding(candidates)
        running = encoding([each for each in history.pending.values() if encoding.covers(each)])
        gains = model.expected_improvement(points)
        # A fitted model that expects nothing anywhere may only be too sure that the score is smooth. The trial then
        # goes where a narrow peak could hide: into a wide gap, or beside a trial that may be standing on its foot.
        too_sure = self.settings.length_scale is None and gains.max() < _NEGLIGIBLE
        explores = bool(too_sure and history.number % _TRUSTED_EVERY)
        merits = model.room_for_surprise(points, running) if explores else gains * model.novelty(points, running)
        best = int(merits.argmax())
        notes = {"improvement": float(gains[best]), "explores": explores, "pending": sorted(history.pending)}
        return candidates[best].model_copy(update={"notes": notes})
