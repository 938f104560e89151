"""Radial basis functions, their leave-one-out error and their linear system."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cho_solve, eigh

from ddmo.models import polynomial
from ddmo.models.kernels import profile, squared_distances
from ddmo.models.linalg import regularised_cholesky
from ddmo.models.samples import Samples, blocks

_SMOOTHINGS = np.logspace(2, -15, 52)
_MOST_ROUNDING = 2e-10
_TINY = 1e-300


class Radial(NamedTuple):
    """A function of the squared distance, signed to be positive definite beside a constant or linear tail."""

    value: Callable[[np.ndarray], np.ndarray]
    # The derivative by the distance, over the distance.
    slope: Callable[[np.ndarray], np.ndarray]
    needs_linear_tail: bool
    has_shape: bool


# The first three are written less their value at zero: the tail absorbs a constant, and rounding errors shrink.
RADIALS = {
    "gaussian": Radial(lambda s: np.expm1(-s), lambda s: -2 * profile("gaussian", 2 * s), False, True),
    "multiquadric": Radial(lambda s: -s / (1 + np.sqrt(1 + s)), lambda s: -1 / np.sqrt(1 + s), False, True),
    "inverse_multiquadric": Radial(lambda s: -s / (1 + s + np.sqrt(1 + s)), lambda s: -((1 + s) ** -1.5), False, True),
    "linear": Radial(lambda s: -np.sqrt(s), lambda s: -1.0 * (s > 1e-14) / np.sqrt(s + _TINY), False, False),
    "cubic": Radial(lambda s: s * np.sqrt(s), lambda s: 3 * np.sqrt(s), True, False),
    "thin_plate": Radial(lambda s: s * np.log(s + _TINY) / 2, lambda s: np.log(s + _TINY) + 1, True, False),
}


class System:
    """The equations for the weights of one kernel on some samples. A merged point weighs as much as its rows."""

    def __init__(self, samples: Samples, scales: np.ndarray, kernel: str, degree: int) -> None:
        self.samples, self.kernel, self.centres = samples, kernel, samples.points * scales
        self.roots = np.sqrt(samples.counts)
        self.terms = polynomial.trend_terms(degree, samples.points, RADIALS[kernel].needs_linear_tail)
        self.tail, self.triangle = np.linalg.qr(polynomial.evaluate(self.terms, samples.points) * self.roots[:, None])
        self.values = samples.values * self.roots
        self.beyond_tail = self.values - self.tail @ (self.tail.T @ self.values)

    def best_smoothing(self, given: float | None) -> tuple[float, float]:
        """Return the least mean squared leave-one-out error, by Rippa's formula, and its smoothing."""
        matrix, _, size = self._projected()
        spectrum, vectors = eigh(matrix.T, overwrite_a=True, check_finite=False, driver="evd")
        vectors -= self.tail @ (self.tail.T @ vectors)
        floor = self._least_smoothing(size) + max(0.0, -2 * spectrum[0])
        tried = np.maximum(size * _SMOOTHINGS if given is None else np.array([given]), floor)
        inverse = 1 / (spectrum[:, None] + tried)
        weights = vectors @ (inverse * (vectors.T @ self.beyond_tail)[:, None])
        # A point that alone settles a term of the tail cannot be left out.
        testable = (self.tail**2).sum(axis=1) < 1 - 1e-8
        if not testable.any():
            return np.inf, float(tried[-1])
        # One row leaves at a time, while the other repeats of its point stay.
        counts, scatter = self.samples.counts[testable, None], self.samples.scatter[testable, None]
        room = (counts - 1 + vectors[testable] ** 2 @ inverse * tried) / counts
        errors = ((scatter + (weights[testable] * tried) ** 2) / room**2).sum(axis=0) / counts.sum()
        if given is None:
            # Huge weights that cancel leave a ragged surface, on which an optimiser's finite differences fail.
            errors[np.finfo(float).eps * size * np.linalg.norm(weights, axis=0) > _MOST_ROUNDING] = np.inf
        return float(errors.min()), float(tried[errors.argmin()])

    def solve(self, smoothing: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the weights of the centres and the coefficients of the tail."""
        couplings = []

        def smoothed() -> np.ndarray:
            matrix, coupling, size = self._projected()
            couplings.append(coupling)
            np.fill_diagonal(matrix, matrix.diagonal() + max(smoothing, self._least_smoothing(size)))
            return matrix

        weights = cho_solve((regularised_cholesky(smoothed), True), self.beyond_tail, check_finite=False)
        weights -= self.tail @ (self.tail.T @ weights)
        tail_part = self.tail.T @ self.values - couplings[-1].T @ weights
        return weights * self.roots, np.linalg.solve(self.triangle, tail_part)

    def _least_smoothing(self, size: float) -> float:
        return 1e-14 * size * len(self.centres)

    def _projected(self) -> tuple[np.ndarray, np.ndarray, float]:
        """Return the kernel matrix with the tail's directions made inert, its product with the tail, and its size."""
        matrix, size = np.empty((len(self.centres),) * 2), 0.0
        for rows in blocks(len(matrix), len(matrix), cells=500_000):
            squared = squared_distances(self.centres[rows], self.centres)
            np.fill_diagonal(squared[:, rows], 0)
            matrix[rows] = RADIALS[self.kernel].value(squared) * self.roots * self.roots[rows, None]
            size += np.abs(matrix[rows]).sum() / matrix.size
        size = size or 1.0
        coupling = matrix @ self.tail
        half = coupling - self.tail @ (self.tail.T @ coupling + size * np.eye(self.tail.shape[1])) / 2
        matrix = blas.dsyr2k(-1.0, half, self.tail, beta=1.0, c=matrix.T, lower=True, overwrite_c=True).T
        return matrix, coupling, size
