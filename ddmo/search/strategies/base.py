"""A strategy only proposes. The loop owns folds, budgets, workers and failures."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Set
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ddmo.config import Options, SearchConfig
from ddmo.search.plan import Plan
from ddmo.search.space import Space
from ddmo.search.trial import Proposal, Trial


@dataclass(frozen=True)
class History:
    """All that a strategy is told. A resumed search tells the same, so a strategy needs no memory of its own."""

    #: The number that the next proposal will get.
    number: int
    #: Finished trials, baselines and warm starts included, in the order in which they became known.
    trials: list[Trial]
    #: Proposals whose results are not known yet, by number.
    pending: dict[int, Proposal]
    #: The key of every proposal so far.
    seen: Set[str]
    #: What is left of `n_trials`. At 0, only promotions are taken.
    trials_left: int | None
    #: Wall seconds left for trials; None without a time budget.
    seconds_left: float | None
    #: A ranking trial's out-of-fold predictions, by number. A resume keeps them all only if the strategy blends.
    out_of_fold: Callable[[int], np.ndarray]

    def noted(self, note: str) -> dict[int, Proposal]:
        """The proposals that carry this note, in order of number. Those that have finished are trials."""
        everything = {trial.number: trial for trial in self.trials} | self.pending
        return {number: everything[number] for number in sorted(everything) if note in everything[number].notes}


@dataclass(frozen=True)
class Stop:
    """No more proposals; pending ones still finish. The reason is a sentence for the user."""

    reason: str


@dataclass(frozen=True)
class Wait:
    """Ask again once another pending trial has finished."""


EXHAUSTED = Stop("Every setting in the space has been tried.")


class Strategy(ABC):
    name: ClassVar[str]
    #: One sentence for forms and help.
    summary: ClassVar[str]
    #: The model of `strategy_options`.
    Settings: ClassVar[type[Options]] = Options
    #: How many trials the final model blends, unless the user says.
    max_members: ClassVar[int] = 1
    #: Whether it stops by itself, and so may run with no budget of time or trials.
    finite: ClassVar[bool] = False
    #: Whether forms and help offer it.
    listed: ClassVar[bool] = True

    def __init__(self, plan: Plan) -> None:
        self.plan, self.space = plan, plan.space
        self.settings: Any = self.Settings(**plan.config.strategy_options)

    @classmethod
    def shape_space(cls, config: SearchConfig, space: Space) -> Space:
        """The space that this strategy searches, given the user's. The loop can run every family in it."""
        return space

    def preview(self) -> str:
        """A sentence to show before the start, where the size of the search is known by then."""
        return ""

    @abstractmethod
    def ask(self, history: History) -> Proposal | Wait | Stop: ...

    def rng(self, *keys: int) -> np.random.Generator:
        """Randomness that depends only on the seed and the keys, such as the trial's number."""
        return np.random.default_rng([self.plan.config.seed, *keys])
