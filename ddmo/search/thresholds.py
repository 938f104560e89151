"""The probability from which a model of two classes answers the positive one."""

import numpy as np

from ddmo.metrics import Outcome, decide
from ddmo.search.plan import Plan

_CANDIDATES = 60
_ROWS_READ = 20_000


def error_cost(plan: Plan, outcome: Outcome) -> float:
    """The mean cost per row, at the user's price for each kind of error."""
    assert outcome.positive is not None
    positive, negative, config = outcome.positive, 1 - outcome.positive, plan.config
    alarms, misses = outcome.confusion[negative, positive], outcome.confusion[positive, negative]
    return (alarms * (config.false_positive_cost or 0) + misses * (config.false_negative_cost or 0)) / len(
        outcome.actual
    )


def tunes_threshold(plan: Plan) -> bool:
    wanted = plan.guide.uses_threshold or plan.config.false_positive_cost is not None
    return wanted and plan.dataset.target.positive is not None


def best_threshold(plan: Plan, outcome: Outcome) -> float:
    """The threshold with the lowest cost, if costs are given, or else with the best score."""
    outcome = outcome.take(np.arange(0, len(outcome.actual), max(1, len(outcome.actual) // _ROWS_READ)))
    probability = outcome.predicted[:, outcome.positive or 0]
    distinct = np.unique(probability)
    between = np.concatenate([[0], (distinct[1:] + distinct[:-1]) / 2, [1]])
    # Candidates crowd where the positives lie, which for a rare class is a small share of the rows.
    shares = np.linspace(0, 1, _CANDIDATES // 2)
    pools = [probability, probability[outcome.actual == outcome.positive]]
    marks = np.concatenate([np.quantile(pool, shares) for pool in pools if len(pool)])
    candidates = np.union1d(between[np.searchsorted(distinct, marks)], [0.5, 1.0])

    def loss(threshold: float) -> float:
        decided = Outcome(outcome.actual, outcome.predicted, outcome.positive, threshold)
        priced = plan.config.false_positive_cost is not None
        return error_cost(plan, decided) if priced else plan.guide.loss(plan.guide(decided))

    losses = np.array([loss(threshold) for threshold in candidates])
    best = candidates[losses == losses.min()]
    return float(best[np.abs(best - 0.5).argmin()])


def cross_fitted_decisions(plan: Plan, out_of_fold: np.ndarray, parts: list[np.ndarray]) -> np.ndarray:
    """Decisions as certain probabilities, each part's made with the threshold that is best on the others."""
    outcome, decided = plan.outcome(out_of_fold), np.empty(len(out_of_fold), int)
    for part in parts:
        decided[part] = decide(out_of_fold[part], outcome.positive, best_threshold(plan, outcome.take(~part)))
    return np.eye(2)[decided]
