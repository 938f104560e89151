"""A kernel of one input as a matrix product, which needs exponentials for each point instead of for each pair."""

from collections.abc import Callable
from itertools import count
from math import factorial

import numpy as np

from ddmo.models.kernels import TWICE_ORDER, drop

#: In length scales. Farther from the origin, the series grows long and the polynomials lose digits.
_REACH = 4.0
#: With fewer pairs, the factors cost more than they save.
_LEAST_PAIRS = 10_000
_NEGLIGIBLE = 1e-17
#: The linear and quadratic coefficients of the polynomial that multiplies exp(−distance).
_MATERN = {"matern52": (1.0, 1 / 3), "matern32": (1.0, 0.0), "exponential": (0.0, 0.0)}


def pairwise_drops(kernel: str, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    gaps = a[:, None] - b
    return drop(kernel, np.square(gaps, out=gaps))


def drops_by_rows(kernel: str, a: np.ndarray, b: np.ndarray) -> Callable[[slice], np.ndarray]:
    """Return a function that gives `pairwise_drops` for a block of `a`, equal to it within rounding."""
    if a.size * b.size < _LEAST_PAIRS or max(np.abs(a).max(), np.abs(b).max()) > _REACH:
        return lambda rows: pairwise_drops(kernel, a[rows], b)
    if kernel == "gaussian":
        left, right = _gaussian_factors(a, b)
        return lambda rows: left[rows] @ right
    ahead, behind = _matern_factors(kernel, a, b), _matern_factors(kernel, -a, -b)
    # Each formula holds on one side of b, and on the other lies wholly above the kernel, or for 3/2 below it.
    choose = np.maximum if kernel == "matern32" else np.minimum
    return lambda rows: choose(ahead[0][rows] @ ahead[1], behind[0][rows] @ behind[1])


def _gaussian_factors(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The kernel is exp(−a²/2) exp(−b²/2) exp(ab), and the last is a power series."""
    largest = float(np.abs(a).max() * np.abs(b).max())
    terms = next(power for power in count(1) if largest**power / factorial(power + 1) < _NEGLIGIBLE)
    both = np.concatenate([a, b])
    table = np.empty((terms + 2, len(both)))
    table[0] = np.expm1(-0.5 * both**2)
    table[1] = np.exp(-0.5 * both**2)
    for power in range(1, terms + 1):
        np.multiply(table[power], both * power**-0.5, out=table[power + 1])
    left, right = table[:, : len(a)], table[:, len(a) :]
    # The first term less one is (u − 1) v + (v − 1), which keeps its digits near zero.
    left[1], right[:2] = 1, right[[1, 0]]
    return left.T, right


def _matern_factors(kernel: str, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where a ≥ b, the kernel is a polynomial of a − b, times exp(−a) exp(b)."""
    linear, quadratic = _MATERN[kernel]
    a, b = a * TWICE_ORDER[kernel] ** 0.5, b * TWICE_ORDER[kernel] ** 0.5
    u, v = np.exp(-a), np.exp(b)
    left = np.array([u, u * a, u * a**2, np.ones_like(a)])
    right = np.array(
        [v * (1 - linear * b + quadratic * b**2), v * (linear - 2 * quadratic * b), v * quadratic, -np.ones_like(b)]
    )
    return left.T, right
