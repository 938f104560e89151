"""The blend of the trials so far, as a guide to where more effort would pay."""

import math
from typing import TYPE_CHECKING

import numpy as np

from ddmo.metrics import METRICS
from ddmo.search.blending import Blender
from ddmo.search.plan import Plan
from ddmo.search.trial import Trial

if TYPE_CHECKING:
    from ddmo.search.strategies import History

_ROWS_READ = 4000
#: The share by which the blend's loss must fall to count as a gain.
_GAIN = 0.003


class Standing:
    """Each new trial is blended with the members so far, which costs little however long the search."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.shares: dict[int, float] = {}
        #: How many trials were known at the last gain.
        self.last_gain = 0
        self._rows = np.arange(0, len(plan.scored_rows), max(1, len(plan.scored_rows) // _ROWS_READ))
        self._metric = METRICS["log_loss" if plan.space.problem.n_classes else "rmse"]
        self._trials: dict[int, Trial] = {}
        self._predicted: dict[int, np.ndarray] = {}
        self._loss = math.inf

    def update(self, history: "History") -> None:
        for trial in history.trials[len(self._trials) :]:
            self._trials[trial.number] = trial
            if trial.ranks and trial.family != "dummy":
                self._add(trial.number, history.out_of_fold(trial.number))

    def _add(self, number: int, out_of_fold: np.ndarray) -> None:
        predicted = self._predicted | {number: out_of_fold}
        blend = Blender.of(self.plan, predicted, self._rows).fit(max(self.plan.max_members, 3))
        self.shares, self._predicted = blend.shares, {trial: predicted[trial] for trial in blend.weights}
        loss = self._metric(self.plan.outcome(blend.combine(self._predicted)))
        if loss < (1 - _GAIN) * self._loss:
            self._loss, self.last_gain = loss, len(self._trials)

    def members(self) -> list[tuple[Trial, float]]:
        return [(self._trials[number], share) for number, share in self.shares.items()]

    def share(self, family: str) -> float:
        return sum(share for trial, share in self.members() if trial.family == family)

    def promise(self, family: str) -> float:
        """What more of this family is worth beside an untried one: less if it is far behind and has no weight."""
        losses = [
            (each.family, each.means.get(self._metric.name) or math.inf) for each in self._trials.values() if each.ranks
        ]
        own = min((loss for name, loss in losses if name == family), default=math.inf)
        closeness = min(1.0, self._loss / own) if math.isfinite(own) else 0.0
        return 0.6 * closeness**6 + self.share(family)
