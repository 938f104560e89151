"""How much of a score, or of a difference between two, is noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from ddmo.metrics import Metric, Outcome

_RESAMPLES = 200
_ROWS_PER_RESAMPLE = 2000
_NORMAL_QUANTILE = 1.959964
_ROUNDING = 1e-12


class Difference(NamedTuple):
    """How much better the first is than the second, with a 95% interval."""

    gain: float
    low: float
    high: float


@dataclass(frozen=True)
class Bootstrap:
    """Several models' scores on the same rows, and on the same resamples of those rows."""

    metric: Metric
    outcomes: Sequence[Outcome]
    scores: np.ndarray
    #: A row per resample: how far each model's score moved.
    deviations: np.ndarray

    @classmethod
    def of(cls, metric: Metric, outcomes: Sequence[Outcome], units: np.ndarray | None = None) -> "Bootstrap":
        """Rows of one unit, such as a group, are drawn together."""
        rows = len(outcomes[0].actual)
        codes = np.arange(rows) if units is None else np.unique(units, return_inverse=True)[1]
        sizes, order = np.bincount(codes), np.argsort(codes, kind="stable")
        starts = np.cumsum(sizes) - sizes
        # A large table is resampled in part, and the deviations shrunk by the square-root law.
        drawn = min(len(sizes), max(20, round(len(sizes) * _rows_needed(outcomes[0]) / rows)))
        scores, rng, resampled = np.array([metric(each) for each in outcomes]), np.random.default_rng(0), []
        for _ in range(_RESAMPLES):
            picked = rng.integers(len(sizes), size=drawn)
            counts = sizes[picked]
            sample = order[np.repeat(starts[picked] - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())]
            resampled.append([metric(each.take(sample)) for each in outcomes])
        # With few units the bootstrap is too sure of itself, as the normal is beside Student's t.
        widening = stdtrit(max(1, len(sizes) - 1), 0.975) / _NORMAL_QUANTILE * np.sqrt(drawn / max(1, len(sizes) - 1))
        with np.errstate(invalid="ignore"):
            return cls(metric, outcomes, scores, (np.array(resampled) - scores) * widening)

    def interval(self, model: int = 0) -> tuple[float, float] | None:
        score, outcome = self.scores[model], self.outcomes[model]
        if (bounds := _bounds(score, self.deviations[:, model])) is None:
            return None
        if bounds[0] == bounds[1] and outcome.task == "classification":
            bounds = (score, self.metric(_with_three_wrong(outcome)))
        low, high = sorted(np.clip(bounds, *self.metric.bounds))
        return float(low), float(high)

    def difference(self, first: int, second: int) -> Difference | None:
        sign = 1 if self.metric.greater_is_better else -1
        with np.errstate(invalid="ignore"):
            gain = sign * (self.scores[first] - self.scores[second])
            bounds = _bounds(gain, sign * (self.deviations[:, first] - self.deviations[:, second]))
        return bounds and Difference(float(gain), *bounds)


def _rows_needed(outcome: Outcome) -> float:
    """Enough rows that a resample still holds some fifty of a rare positive class."""
    share = 1.0 if outcome.positive is None else max(np.mean(outcome.actual == outcome.positive), 1e-3)
    return max(_ROWS_PER_RESAMPLE, 50 / share)


def _bounds(estimate: float, deviations: np.ndarray) -> tuple[float, float] | None:
    known = deviations[np.isfinite(deviations)]
    if not np.isfinite(estimate) or not len(known):
        return None
    low, high = np.quantile(known, [0.025, 0.975])
    return float(estimate + min(low, 0)), float(estimate + max(high, 0))


def _with_three_wrong(outcome: Outcome) -> Outcome:
    """No error in n rows still allows a rate of 3 in n, which no resample of those rows can show."""
    predicted = outcome.predicted.copy()
    predicted[:3] = np.roll(predicted[:3], 1, axis=1)
    return replace(outcome, predicted=predicted)


def fold_difference(
    metric: Metric, first: Sequence[float | None], second: Sequence[float | None], valid_to_train: float
) -> tuple[Difference, float] | None:
    """A paired t test on shared folds, corrected for their overlap (Nadeau and Bengio 2003), and its p-value."""
    gains = np.array(
        [
            0 if math.isclose(a, b, rel_tol=_ROUNDING) else metric.loss(b) - metric.loss(a)
            for a, b in zip(first, second, strict=True)
            if a is not None and b is not None
        ]
    )
    if len(gains) < 2:
        return None
    gain, error = float(gains.mean()), float(gains.std(ddof=1) * np.sqrt(1 / len(gains) + valid_to_train))
    margin = float(stdtrit(len(gains) - 1, 0.975)) * error
    p_value = 2 * float(stdtr(len(gains) - 1, -abs(gain) / error)) if error else float(gain == 0)
    return Difference(gain, gain - margin, gain + margin), p_value


def judged(gap: Difference | None, is_reference: bool = False) -> dict[str, float | str | None]:
    """A difference as the columns of a table. It is a tie as long as its interval holds zero."""
    if gap is None or is_reference:
        return {"verdict": "reference" if is_reference else None, "gain": None, "gain_low": None, "gain_high": None}
    verdict = "better" if gap.low > 0 else "worse" if gap.high < 0 else "tie"
    return {"verdict": verdict, "gain": gap.gain, "gain_low": gap.low, "gain_high": gap.high}
