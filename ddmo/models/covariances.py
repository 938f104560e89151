"""The two covariance structures of a fitted Kriging model, between points in unit coordinates."""

import numpy as np

from ddmo.models.kernels import decay, drop, profile, radial_gradient, squared_distances
from ddmo.models.warps import bend_inputs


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
        product, total = np.zeros((2, len(A), len(B)))
        for a, b, share, solo in zip(A.T, B.T.copy(), self.shares, self.solos, strict=True):
            gaps = a[:, None] - b
            value = drop(self.kernel, np.square(gaps, out=gaps))
            total += solo * value
            value *= share
            value *= product + 1
            product += value
        return product + total

    def gradient(self, points: np.ndarray, centres: np.ndarray, weights: np.ndarray) -> np.ndarray:
        bent, stretch = bend_inputs(points, self.bends)
        gaps = (bent / self.lengths).T[:, :, None] - centres.T[:, None, :]
        values = profile(self.kernel, gaps**2)
        shares, solos = self.shares[:, None, None], self.solos[:, None, None]
        factors = 1 - shares + shares * values
        by_value = shares * factors.prod(axis=0) / factors + solos
        return -((by_value * decay(self.kernel, gaps**2, values) * gaps) @ weights).T * stretch / self.lengths
