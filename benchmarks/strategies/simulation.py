"""Running a strategy on a formula in place of a table, with no workers and no store."""

from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np

from ddmo.config import SearchConfig
from ddmo.data import Fold
from ddmo.families import Family, Knob, Params, Problem
from ddmo.metrics import METRICS
from ddmo.search.plan import Plan
from ddmo.search.space import Space
from ddmo.search.strategies import STRATEGIES, History, Stop, Wait
from ddmo.search.trial import Proposal, Trial

#: A proposal's loss, or None if it fails.
Formula = Callable[[Proposal], float | None]


@dataclass
class Knobs(Family):
    """A family that is only its knobs."""

    name: str
    knobs: dict[str, Knob] = field(default_factory=dict)
    label: str = "Formula"

    def space(self, problem: Problem) -> dict[str, Knob]:
        return self.knobs

    def build(self, params: Params, problem: Problem) -> Any:
        raise TypeError("A formula has no pipeline.")


def formula_plan(strategy: str, families: list[Family], rows: int = 4000, workers: int = 1, **options: Any) -> Plan:
    config = SearchConfig(target="y", strategy=strategy, **{"time_budget": None, **options})
    problem = Problem(rows, (0,) * 10)
    space = Space(
        problem, {each.name: each for each in families}, {each.name: each.space(problem) for each in families}
    )
    space = STRATEGIES[strategy].shape_space(config, space)
    halves = np.arange(2 * rows).reshape(2, -1)
    folds = [Fold(*halves), Fold(*halves[::-1])]
    zeros: Any = SimpleNamespace(y=np.zeros(2 * rows), target=SimpleNamespace(classes=(), positive=None))
    return Plan(config, zeros, space, space.families, folds, METRICS["rmse"], METRICS["rmse"], workers, 1)


def finished(number: int, proposal: Proposal, loss: float | None) -> Trial:
    scores = {"score": loss, "mean_loss": loss, "fold_scores": [loss] * 2, "fold_losses": [loss] * 2, "seconds": 1.0}
    outcome = {"state": "failed"} if loss is None else {"state": "complete", **scores}
    return Trial.model_validate(dict(proposal) | outcome | {"number": number})


def simulate(
    plan: Plan, formula: Formula, enough: Callable[[Trial], bool] = lambda _: False, forgetful: bool = False
) -> tuple[list[Trial], str]:
    """The trials, and why they ended. A result is told only once every worker is busy, as in a counted search.

    A `forgetful` strategy is made anew for each question, as if the search had just been resumed.
    """
    kind, limit = STRATEGIES[plan.config.strategy], plan.config.n_trials
    strategy, seen = kind(plan), set[str]()
    trials: list[Trial] = []
    pending: dict[int, Proposal] = {}
    reason = None

    def out_of_fold(number: int) -> np.ndarray:
        """Errors of the trial's own, as large as its loss, about a target of zeros."""
        return trials[number].loss * np.random.default_rng(number).normal(size=len(plan.scored_rows))

    while pending or reason is None:
        if reason is None and len(pending) < plan.workers:
            number = len(trials) + len(pending)
            left = None if limit is None else limit - sum(each.counts for each in (*trials, *pending.values()))
            history = History(number, list(trials), dict(pending), seen, left, None, out_of_fold)
            answer = (kind(plan) if forgetful else strategy).ask(history)
            if isinstance(answer, Stop):
                reason = answer.reason
                continue
            if not isinstance(answer, Wait):
                if left == 0 and answer.counts:
                    reason = "All trials were run."
                else:
                    pending[number] = answer
                    seen.add(answer.key)
                continue
        proposal = pending.pop(oldest := min(pending))
        trials.append(finished(oldest, proposal, formula(proposal)))
        if enough(trials[-1]):
            return trials, "It was enough."
    return trials, reason
