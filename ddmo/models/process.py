"""A Gaussian process conditioned on its samples, in unit coordinates."""

from weakref import WeakKeyDictionary

import numpy as np

from ddmo.models import polynomial
from ddmo.models.covariances import PlainCovariance, ProductCovariance
from ddmo.models.likelihood import Likelihood, Noise, Regression, jitter
from ddmo.models.linalg import regularised_cholesky, solve_lower
from ddmo.models.samples import Samples, blocks
from ddmo.models.warps import BoxCox

# The n × n factor that uncertainty needs is built on first use and kept here, so that no saved model holds it.
_REGRESSIONS: WeakKeyDictionary["Process", Regression] = WeakKeyDictionary()


class Process:
    def __init__(
        self,
        samples: Samples,
        degree: int,
        noise: Noise,
        covariance: PlainCovariance | ProductCovariance,
        warp: BoxCox | None,
        ratio: float,
    ) -> None:
        self.covariance, self.warp, self.points = covariance, warp, samples.points
        self.terms = polynomial.trend_terms(degree, samples.points)
        values, stretch = warp.forward(samples.values) if warp else (samples.values, 1.0)
        self.nugget = ratio * stretch**2 / samples.counts + covariance.diagonal * jitter(len(samples))
        fit = Likelihood(self._factor(), polynomial.evaluate(self.terms, self.points), values[:, None], ratio, noise)
        self.weights = fit.weights[:, 0]
        self.coefficients = np.linalg.solve(fit.triangle, fit.trend_part[:, 0])
        self.loss = fit.loss
        self.variance = float(fit.variance[0])
        self.noise_variance = float(ratio * self.variance)

    def mean(self, points: np.ndarray) -> np.ndarray:
        latent = self._latent(points)
        return self.warp.inverse(latent)[0] if self.warp else latent

    def std(self, points: np.ndarray, widening: float) -> np.ndarray:
        """Return the standard deviation of the noise-free response, counting the uncertainty of the trend."""
        fit, left = self._regression(), np.empty(len(points))
        for rows in blocks(len(points), len(self.points), cells=2_000_000):
            white = solve_lower(fit.factor, self._covariances(points[rows]).T)
            trend = np.linalg.solve(fit.triangle.T, polynomial.evaluate(self.terms, points[rows]).T)
            trend -= fit.trend_space.T @ white
            left[rows] = self.covariance.diagonal - np.einsum("ij,ij->j", white, white) + (trend**2).sum(axis=0)
        std = widening * np.sqrt(self.variance * np.maximum(left, self.covariance.diagonal * np.finfo(float).eps))
        if not self.warp:
            return std
        latent = self._latent(points)
        return (self.warp.inverse(latent + 2 * std)[0] - self.warp.inverse(latent - 2 * std)[0]) / 4

    def gradient(self, points: np.ndarray) -> np.ndarray:
        centres = self.covariance.embed(self.points)
        total = polynomial.gradient(self.terms, self.coefficients, points)
        for rows in blocks(len(points), centres.size):
            total[rows] += self.covariance.gradient(points[rows], centres, self.weights)
        return total * self.warp.inverse(self._latent(points))[1][:, None] if self.warp else total

    def left_out_error(self, values: np.ndarray) -> float:
        """Return the mean squared error of predicting each sample's value from the others."""
        misses = self.weights / np.maximum(self._regression().precision().diagonal(), 1e-12)
        if self.warp:
            misses = values - self.warp.inverse(self.warp.forward(values)[0] - misses)[0]
        return float(np.mean(misses**2))

    def _regression(self) -> Regression:
        if self not in _REGRESSIONS:
            basis = polynomial.evaluate(self.terms, self.points)
            _REGRESSIONS[self] = Regression(self._factor(), basis, basis[:, :0])
        return _REGRESSIONS[self]

    def _latent(self, points: np.ndarray) -> np.ndarray:
        embedded, centres = self.covariance.embed(points), self.covariance.embed(self.points)
        total = polynomial.evaluate(self.terms, points) @ self.coefficients
        for rows in blocks(len(points), centres.shape[1]):
            total[rows] += self.covariance.weighted_drops(embedded[rows], centres, self.weights)
        return total

    def _covariances(self, points: np.ndarray) -> np.ndarray:
        embedded, centres = self.covariance.embed(points), self.covariance.embed(self.points)
        table = np.empty((len(points), len(centres)))
        for rows in blocks(len(points), len(centres)):
            table[rows] = self.covariance.drops(embedded[rows], centres)
        return table + self.covariance.diagonal

    def _factor(self) -> np.ndarray:
        def upper_triangle() -> np.ndarray:
            centres = self.covariance.embed(self.points)
            matrix = np.zeros((len(centres), len(centres)))
            for rows in blocks(len(centres), len(centres)):
                matrix[rows, rows.start :] = self.covariance.drops(centres[rows], centres[rows.start :])
            matrix += self.covariance.diagonal
            np.fill_diagonal(matrix, self.covariance.diagonal + self.nugget)
            return matrix

        return regularised_cholesky(upper_triangle)
