"""The orders in which candidates can stand. A candidate is a mapping of scores, such as `Finalist.report`."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from ddmo.errors import ConfigError, unknown_name
from ddmo.metrics import Metric

Candidate = Mapping[str, Any]
Weights = Mapping[str, float]

#: Scores that agree to this many digits differ only by rounding, and tie.
_DIGITS = 12


@dataclass(frozen=True)
class Ranking:
    label: str
    description: str
    #: Such a ranking is for regression, and makes the leader's test score optimistic.
    uses_test: bool


RANKINGS = {
    "cv": Ranking("Cross-validation", "Ranked by the cross-validation score, which also chose each winner.", False),
    "standard": Ranking(
        "Standard (uses test scores)",
        "Ranked by test RMSE, then MAE and R². Choosing by test scores makes the leader's look better than it is.",
        True,
    ),
    "weighted_composite": Ranking(
        "Weighted composite (uses test scores)",
        "Ranked by a weighted sum of penalties. Choosing by test scores makes the leader's look better than it is.",
        True,
    ),
}
DEFAULT_WEIGHTS = {
    "test_rmse": 0.30,
    "test_r2": 0.20,
    "test_mae": 0.15,
    "predicted_r2_test": 0.15,
    "predicted_r2_train": 0.10,
    "train_r2": 0.05,
    "r2_gap": 0.05,
}
_STANDARD = ("test_rmse", "test_mae", "test_r2", "predicted_r2_test", "predicted_r2_train")
_GREATER_IS_BETTER = {"test_r2", "train_r2", "predicted_r2_test", "predicted_r2_train"}


def choose_ranking(name: str) -> Ranking:
    if name not in RANKINGS:
        raise ConfigError(unknown_name("ranking", name, RANKINGS))
    return RANKINGS[name]


def rank(
    candidates: Sequence[Candidate], ranking: str, metric: Metric | None = None, weights: Weights | None = None
) -> list[int]:
    """Each candidate's rank, from 1. Ties share the lowest, and a missing score comes after every known one.

    `cv` reads each candidate's `cv_score`, which is of `metric`. Only `weighted_composite` takes `weights`.
    """
    choose_ranking(ranking)
    if weights is not None and ranking != "weighted_composite":
        raise ConfigError(f"The ranking {ranking} takes no weights; leave them out, or choose weighted_composite.")
    if ranking == "cv":
        if metric is None:
            raise ConfigError("The ranking cv needs the metric of the scores; give it, or choose another ranking.")
        return rank_scores([each.get("cv_score") for each in candidates], metric)
    if ranking == "standard":
        return _places([tuple(_loss(each, name) for name in _STANDARD) for each in candidates])
    missing = [sum(_loss(each, name) == math.inf for name in _shares(weights)) for each in candidates]
    return _places(list(zip(missing, composite_scores(candidates, weights), strict=True)))


def rank_scores(scores: Sequence[float | None], metric: Metric) -> list[int]:
    return _places([_rounded(metric.loss(score)) for score in scores])


def composite_scores(candidates: Sequence[Candidate], weights: Weights | None = None) -> list[float]:
    """The weighted sum of penalties, each scaled from 0 for the best candidate to 1 for the worst or a missing one."""
    totals = [0.0] * len(candidates)
    for name, share in _shares(weights).items():
        losses = [_loss(each, name) for each in candidates]
        known = [loss for loss in losses if loss < math.inf]
        low, high = min(known, default=0), max(known, default=0)
        for at, loss in enumerate(losses):
            totals[at] += share * (1 if loss == math.inf else (loss - low) / (high - low or 1))
    return [round(total, _DIGITS) for total in totals]


def _shares(weights: Weights | None) -> dict[str, float]:
    """The weights above zero, scaled to sum to one."""
    weights = DEFAULT_WEIGHTS if weights is None else weights
    for name, weight in weights.items():
        if name not in DEFAULT_WEIGHTS:
            raise ConfigError(unknown_name("weight", name, DEFAULT_WEIGHTS))
        if not isinstance(weight, Real) or not 0 <= float(weight) < math.inf:
            raise ConfigError(f"The weight {name} cannot be {weight!r}; give a number of 0 or more.")
    if not (total := sum(weights.values())):
        raise ConfigError("Every weight is zero; give at least one above zero.")
    return {name: weight / total for name, weight in weights.items() if weight}


def _loss(candidate: Candidate, name: str) -> float:
    """A criterion turned so that lower is better. A missing one is infinite."""
    if name == "r2_gap":
        value = round(abs(_loss(candidate, "train_r2") - _loss(candidate, "test_r2")), _DIGITS)
    else:
        value = math.nan if candidate.get(name) is None else candidate[name]
    if not math.isfinite(value):
        return math.inf
    return _rounded(-value if name in _GREATER_IS_BETTER else value)


def _rounded(value: float) -> float:
    return float(f"{value:.{_DIGITS}g}")


def _places(keys: Sequence[Any]) -> list[int]:
    ordered = sorted(keys)
    return [bisect_left(ordered, key) + 1 for key in keys]
