"""Ridge and lasso on centred terms, each with its leave-one-out error in closed form."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path

_RIDGES_PER_ROW = np.append(np.logspace(2, -12, 43), 0.0)
_MOST_LASSO_STEPS_TRIED = 500
_LASSO_STEPS_SCORED = 40


class Solution(NamedTuple):
    coefficients: np.ndarray
    alpha: float
    error: float


def ridge(table: np.ndarray, values: np.ndarray, copies: np.ndarray, alpha: float | None) -> Solution:
    """Minimise |residuals|² + alpha |coefficients|²."""
    left, singular, right = _decompose(table)
    alphas = len(table) * _RIDGES_PER_ROW if alpha is None else np.array([float(alpha)])
    kept = singular[:, None] ** 2 / (singular[:, None] ** 2 + alphas)
    projected = left.T @ values
    errors = _left_out_error(values[:, None] - left @ (kept * projected[:, None]), left**2 @ kept, copies)
    best = errors.argmin()
    return Solution(right.T @ (kept[:, best] * projected / singular), float(alphas[best]), float(errors[best]))


def lasso(table: np.ndarray, values: np.ndarray, copies: np.ndarray, alpha: float | None) -> Solution:
    """Minimise |residuals|² / 2n + alpha |coefficients|₁. The error is exact while leaving a row out flips no sign."""
    # The path ends at a fixed small penalty; larger values let it run on to an exact fit.
    boost = 1e6
    steps = _MOST_LASSO_STEPS_TRIED if alpha is None else 20 * table.shape[1]
    with warnings.catch_warnings():
        # Raised when the path drops a term that repeats others, or ends early at an exact fit; both are wanted.
        warnings.simplefilter("ignore", ConvergenceWarning)
        alphas, _, path = lars_path(
            table, boost * values, Gram="auto", method="lasso", alpha_min=boost * (alpha or 0), max_iter=steps
        )
    last = len(alphas) - 1
    tried = np.unique(np.geomspace(1, last + 1, _LASSO_STEPS_SCORED).round().astype(int)) - 1
    solutions = []
    for step in tried if alpha is None else [last]:
        coefficients = path[:, step] / boost
        # With few rows to spare, leaving one out does flip signs, and the closed form flatters the fit.
        if alpha is None and np.count_nonzero(coefficients) > 0.75 * (1 / copies).sum():
            continue
        left = _decompose(table[:, coefficients != 0])[0]
        error = _left_out_error((values - table @ coefficients)[:, None], (left**2).sum(axis=1)[:, None], copies)
        solutions.append(Solution(coefficients, float(alpha or alphas[step] / boost), float(error[0])))
    return min(solutions, key=lambda solution: solution.error)


def _decompose(table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    left, singular, right = np.linalg.svd(table, full_matrices=False)
    kept = singular > 1e-9 * singular.max(initial=0)
    return left[:, kept], singular[kept], right[kept]


def _left_out_error(residuals: np.ndarray, leverages: np.ndarray, copies: np.ndarray) -> np.ndarray:
    room = 1 - copies[:, None] * (leverages + 1 / len(residuals))
    errors = ((residuals / np.maximum(room, 1e-9)) ** 2).mean(axis=0)
    return np.where(room.min(axis=0) > 1e-9, errors, np.inf)


PENALTIES: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray, float | None], Solution]] = {
    "ridge": ridge,
    "lasso": lasso,
}
