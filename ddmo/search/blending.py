"""Blend weights from out-of-fold predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize

from ddmo.predictor.blend import Blend, log_probabilities
from ddmo.search.plan import Plan

_CELLS_READ = 1_000_000
_SMALLEST_SHARE = 0.03
#: The pull towards equal weights, in rows' worth of evidence.
_SHRINKAGE = 4.0

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]


@dataclass(frozen=True)
class Blender:
    """Fits non-negative weights: on log loss for classes, and on squared or absolute error for values."""

    #: A row per trial: its errors, or its log-probabilities with a last axis of classes.
    columns: np.ndarray
    actual: np.ndarray
    trials: np.ndarray
    absolute: bool

    @classmethod
    def of(cls, plan: Plan, predicted: dict[int, np.ndarray], rows: np.ndarray | None = None) -> Self:
        stacked = list(predicted.values())
        rows = np.arange(len(plan.scored_rows)) if rows is None else rows
        rows = rows[:: max(1, len(rows) // max(5000, _CELLS_READ // (len(stacked) * stacked[0][0].size)))]
        columns, actual = np.array([each[rows] for each in stacked]), plan.dataset.y[plan.scored_rows[rows]]
        if columns.ndim == 3:
            return cls(log_probabilities(columns), actual, np.array(list(predicted)), absolute=False)
        errors = (columns - actual) / (np.abs(actual) if plan.guide.name == "mape" else 1)
        unit = np.sqrt((errors**2).mean(axis=1).min()) or 1.0
        return cls(errors / unit, actual, np.array(list(predicted)), plan.guide.name in ("mae", "mape"))

    def fit(self, max_members: int) -> Blend:
        """Fit on every trial, then again without those that add next to nothing."""
        chosen = np.arange(len(self.trials))
        while True:
            weights, offsets = self._solve(self.columns[chosen])
            order = np.argsort(-weights, kind="stable")
            useful = max(1, int((weights >= _SMALLEST_SHARE * weights.sum()).sum()))
            if useful == len(chosen) <= max_members:
                return Blend(
                    dict(zip(self.trials[chosen[order]].tolist(), weights[order].tolist(), strict=True)), offsets
                )
            # Going down to the cap in halves lets members that overlap pass their weight on.
            chosen = chosen[order[: min(useful, max(max_members, useful // 2))]]

    def _solve(self, columns: np.ndarray) -> tuple[np.ndarray, tuple[float, ...] | None]:
        from ddmo.models.linalg import one_thread

        members, rows, classes = len(columns), len(self.actual), columns.shape[2] if columns.ndim == 3 else 0
        data_loss = self._log_loss(columns) if classes else self._error(columns)

        def penalised(point: np.ndarray) -> tuple[float, np.ndarray]:
            loss, slope = data_loss(point)
            weights = point[:members]
            apart = np.concatenate([weights - weights.mean(), point[members:] / 2])
            pull = _SHRINKAGE / rows
            # Values' weights must sum to one. Log-probabilities' are only nudged, for when classes separate fully.
            excess, firmness = weights.sum() - 1, 0.1 / rows if classes else 10.0
            slope += 2 * pull * np.concatenate([apart[:members], apart[members:] / 2])
            slope[:members] += 2 * firmness * excess
            return loss + pull * apart @ apart + firmness * excess**2, slope

        start = np.concatenate([np.full(members, 1 / members), np.zeros(classes)])
        bounds = [(0, None)] * members + [(None, None)] * classes
        options = {"maxiter": 60, "ftol": 1e-6}
        with one_thread():  # The workers hold every core, so a second thread would only be waited for.
            point = minimize(penalised, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
        weights = point[:members]
        return (weights, tuple(point[members:].tolist())) if classes else (weights / weights.sum(), None)

    def _error(self, errors: np.ndarray) -> Objective:
        gram = errors @ errors.T / errors.shape[1]

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            total = max(weights.sum(), 1e-12)
            shares = weights / total
            if self.absolute:
                error = shares @ errors
                size = np.sqrt(error**2 + 1e-3)
                value, slope = size.mean(), errors @ (error / size) / len(error)
            else:
                slope = gram @ shares
                value = shares @ slope / 2
            return float(value), (slope - shares @ slope) / total

        return loss

    def _log_loss(self, logs: np.ndarray) -> Objective:
        members, rows, classes = logs.shape
        flat = np.ascontiguousarray(logs.transpose(0, 2, 1)).reshape(members, -1)
        truth = np.arange(classes)[:, None] == self.actual

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            logits = (point[:members] @ flat).reshape(classes, rows) + point[members:, None]
            logits -= logits.max(axis=0)
            odds = np.exp(logits)
            total = odds.sum(axis=0)
            miss = (odds / total - truth) / rows
            value = (np.log(total).sum() - np.vdot(logits, truth)) / rows
            return float(value), np.concatenate([flat @ miss.ravel(), miss.sum(axis=1)])

        return loss


def held_out_parts(plan: Plan) -> list[np.ndarray]:
    """Masks over the scored rows, for judging on each part what was fitted on the others."""
    if len(plan.folds) > 1:
        parts = plan.scored_folds % min(len(plan.folds), 10)
    else:
        parts = np.arange(len(plan.scored_rows)) * 2 // len(plan.scored_rows)
    return [parts == part for part in np.unique(parts)]


def cross_fitted_blend(plan: Plan, predicted: dict[int, np.ndarray], max_members: int) -> tuple[Blend, np.ndarray]:
    """The blend, and out-of-fold predictions in which each part's weights were fitted without that part."""
    out_of_fold = np.empty_like(next(iter(predicted.values())))
    for part in held_out_parts(plan):
        blend = Blender.of(plan, predicted, np.flatnonzero(~part)).fit(max_members)
        out_of_fold[part] = blend.combine({trial: predicted[trial][part] for trial in blend.weights})
    return Blender.of(plan, predicted).fit(max_members), out_of_fold
