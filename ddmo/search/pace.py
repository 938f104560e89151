"""How long a proposal will take: its family's model of the cost, corrected by the trials timed so far."""

import math
from statistics import median
from typing import TYPE_CHECKING

from ddmo.search.plan import Plan
from ddmo.search.trial import Proposal

if TYPE_CHECKING:
    from ddmo.search.strategies import History

#: Trials quicker than this say more about overheads than about the model of cost.
_TELLING_SECONDS = 0.02


class Pace:
    def __init__(self, plan: Plan, history: "History") -> None:
        self.plan = plan
        self._ratios: dict[str, list[float]] = {}
        for trial in () if plan.repeats else history.trials:
            if trial.state == "complete" and (modelled := self._modelled(trial)) * len(plan.folds) > _TELLING_SECONDS:
                # A baseline's time can include a cold worker's imports, so it counts only for so much.
                ratio = trial.seconds / len(plan.folds) / modelled
                self._ratios.setdefault("" if trial.baseline else trial.family, []).append(
                    min(ratio, 2) if trial.baseline else ratio
                )
        everything = [ratio for ratios in self._ratios.values() for ratio in ratios]
        self._machine = median([*everything, 1.0])
        #: Wall seconds that will be left when a new proposal starts. Pending trials are taken to be half done.
        self.left = math.inf
        if history.seconds_left is not None:
            self.left = history.seconds_left - sum(map(self.seconds, history.pending.values())) / 2

    def _modelled(self, proposal: Proposal) -> float:
        return self.plan.families[proposal.family].cost(proposal.params, self.plan.space.problem)

    @property
    def _folds_per_worker(self) -> float:
        """A trial's folds share the workers, but one fold is never split."""
        return max(1, len(self.plan.folds) / self.plan.workers)

    def seconds(self, proposal: Proposal) -> float:
        """Wall seconds for all of its folds."""
        ratio = median(self._ratios.get(proposal.family, [self._machine])[-5:])
        return self._folds_per_worker * min(ratio * self._modelled(proposal), proposal.fold_seconds or math.inf)

    def fold_seconds(self, wall_seconds: float) -> float:
        return wall_seconds / self._folds_per_worker
