"""The two covariance structures of a fitted Kriging model, between points in unit coordinates."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ddmo.models.kernels import decay, drop, profile, radial_gradient, squared_distances
from ddmo.models.samples import blocks
from ddmo.models.separable import drops_by_rows, pairwise_drops
from ddmo.models.warps import bend_inputs

_CELLS_IN_CACHE = 15_000


class PlainCovariance:
    """One kernel of the distance, with a length scale per input."""

    diagonal = 1.0

    def __init__(self, kernel: str, lengths: np.ndarray) -> None:
        self.kernel, self.lengths = kernel, lengths

    def embed(self, points: np.ndarray) -> np.ndarray:
        return points / self.lengths

    def drops(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        """Return the covariance between two sets of embedded points, less `diagonal`."""
        return drop(self.kernel, squared_distances(A, B))

    def weighted_drops(self, A: np.ndarray, B: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.concatenate([self.drops(A[rows], B) @ weights for rows in blocks(len(A), len(B))])

    def gradient(self, points: np.ndarray, centres: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the gradient, by the points, of their weighted covariance with the embedded centres."""
        embedded = self.embed(points)
        squared = squared_distances(embedded, centres)
        rate = decay(self.kernel, squared, profile(self.kernel, squared))
        return -radial_gradient(rate * weights, embedded, centres) / self.lengths


class ProductCovariance:
    """∏(1 − share + share·k) + ∑ solo·k, with k a kernel of one bent input.

    A small share keeps an input out of interactions, and its solo weight lets it act alone all the same.
    """

    def __init__(
        self, kernel: str, lengths: np.ndarray, shares: np.ndarray, solos: np.ndarray, bends: np.ndarray
    ) -> None:
        self.kernel, self.lengths, self.shares, self.solos, self.bends = kernel, lengths, shares, solos, bends
        self.diagonal = float(1 + solos.sum())

    def embed(self, points: np.ndarray) -> np.ndarray:
        return bend_inputs(points, self.bends)[0] / self.lengths

    def drops(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        by_input = (pairwise_drops(self.kernel, a, b) for a, b in zip(A.T, B.T.copy(), strict=True))
        return self._combine(by_input, lambda table: table)

    def weighted_drops(self, A: np.ndarray, B: np.ndarray, weights: np.ndarray) -> np.ndarray:
        inputs = [drops_by_rows(self.kernel, a, b) for a, b in zip(A.T, B.T.copy(), strict=True)]
        total = np.empty(len(A))
        for rows in blocks(len(A), len(B), _CELLS_IN_CACHE):
            total[rows] = self._combine((each(rows) for each in inputs), lambda table: table @ weights)
        return total

    def _combine(self, by_input: Iterable[np.ndarray], linear: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Return a linear map of the drops. Mapping each term by itself saves passes over the tables."""
        product: Any = 0.0
        total: Any = 0.0
        for value, share, solo in zip(by_input, self.shares, self.solos, strict=True):
            total += solo * linear(value)
            value *= share
            value *= product + 1
            product += value
        return linear(product) + total

    def gradient(self, points: np.ndarray, centres: np.ndarray, weights: np.ndarray) -> np.ndarray:
        bent, stretch = bend_inputs(points, self.bends)
        gaps = (bent / self.lengths).T[:, :, None] - centres.T[:, None, :]
        values = profile(self.kernel, gaps**2)
        shares, solos = self.shares[:, None, None], self.solos[:, None, None]
        factors = 1 - shares + shares * values
        by_value = shares * factors.prod(axis=0) / factors + solos
        return -((by_value * decay(self.kernel, gaps**2, values) * gaps) @ weights).T * stretch / self.lengths
