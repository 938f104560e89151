"""One family's progress in a frugal search, and what its next improvement should cost."""

import math
from dataclasses import dataclass, field

from ddmo.search.trial import Trial

#: Each sample has this many times the rows of the last.
GROWTH = 4


@dataclass
class Climb:
    """The amounts `spent` are running totals, now and at its last two improvements."""

    family: str
    trials: list[Trial] = field(default_factory=list)
    #: Where the local search stands. A restart moves it away from `best`.
    here: Trial | None = None
    best: Trial | None = None
    spent: float = 0.0
    spent_at_best: float = 0.0
    spent_before: float = 0.0
    best_cost: float = 0.0
    last_gain: float = 0.0
    misses: int = 0
    can_grow: bool = True

    def add(self, trial: Trial, cost: float) -> None:
        self.trials.append(trial)
        self.spent += cost
        self.misses += 1
        if trial.state != "complete" or trial.mean_loss is None:
            self.can_grow &= trial.promotes is None
            return
        if self.here is None or trial.loss < self.here.loss or trial.notes["move"] in ("grow", "restart"):
            self.here, self.misses = trial, 0
        if self.best is None or trial.loss < self.best.loss or trial.promotes is not None:
            self.last_gain = abs(self.best.loss - trial.loss) if self.best else 0.0
            self.best, self.best_cost = trial, cost
            self.spent_before, self.spent_at_best = self.spent_at_best, self.spent

    @property
    def cost_of_new_settings(self) -> float:
        return max(self.spent - self.spent_at_best, self.spent_at_best - self.spent_before)

    @property
    def cost_of_more_rows(self) -> float:
        return GROWTH * self.best_cost if self.can_grow and self.best and self.best.fraction < 1 else math.inf

    def cost_of_improvement(self, best_loss: float) -> float:
        """The paper's ECI: to improve on itself or, if that is more, to catch up with the best at its last pace."""
        if self.best is None:
            return self.spent * 2 ** min(len(self.trials), 50)
        gap = self.best.loss - best_loss
        # With one result there is no pace yet, and the paper takes the loss itself for the gain.
        catching_up = 2 * gap * (self.spent - self.spent_before) / (self.last_gain or abs(self.best.loss) or 1.0)
        return max(catching_up, min(self.cost_of_new_settings, self.cost_of_more_rows))
