"""What is fixed for the whole of a search, and its clock."""

import math
import time
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ddmo.config import SearchConfig
from ddmo.data import Dataset, Fold
from ddmo.families import Family
from ddmo.metrics import Metric, Outcome
from ddmo.search.space import Space


@dataclass(frozen=True)
class Clock:
    """Seconds since the search began, not counting any time between a stop and a resume."""

    origin: float = field(default_factory=time.monotonic)

    def __call__(self) -> float:
        return time.monotonic() - self.origin


@dataclass(frozen=True, eq=False)
class Plan:
    config: SearchConfig
    dataset: Dataset
    space: Space
    #: Every family that a proposal may name: the space's and the baselines'.
    families: dict[str, Family]
    folds: list[Fold]
    metric: Metric
    #: The metric that ranks. It is `metric`, unless these rows leave that undefined.
    guide: Metric
    workers: int
    #: The most trials that the final model may blend.
    max_members: int

    @property
    def repeats(self) -> bool:
        """Whether the search must come out the same every time, and so may not depend on any timing."""
        return self.config.time_budget is None and self.config.cluster is None

    @property
    def waves(self) -> int:
        return math.ceil(len(self.folds) / self.workers)

    @cached_property
    def scored_rows(self) -> np.ndarray:
        """The training rows that have an out-of-fold prediction, fold after fold. Such predictions keep this order."""
        return np.concatenate([fold.valid for fold in self.folds])

    @cached_property
    def scored_folds(self) -> np.ndarray:
        """The fold of each scored row."""
        return np.repeat(np.arange(len(self.folds)), [len(fold.valid) for fold in self.folds])

    def outcome(self, out_of_fold: np.ndarray, threshold: float | None = None) -> Outcome:
        return Outcome(self.dataset.y[self.scored_rows], out_of_fold, self.dataset.target.positive, threshold)

    def spread(self, out_of_fold: np.ndarray) -> np.ndarray:
        """Out-of-fold predictions in the order of the training rows, blank where a row has none."""
        full = np.full((len(self.dataset.y), *out_of_fold.shape[1:]), np.nan)
        full[self.scored_rows] = out_of_fold
        return full
