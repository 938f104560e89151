"""The restricted likelihood of a Gaussian process, with its trend and variance concentrated out."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from ddmo.models.linalg import solve_lower

LOG_NOISE_BOUNDS = (-40.0, 7.0)
_LEAST_VARIANCE = 1e-24


def jitter(rows: int) -> float:
    """Return the share of the diagonal that outweighs the rounding errors of a Cholesky factor."""
    return 1e-16 * (500 + rows / 2)


@dataclass(frozen=True)
class Noise:
    """What is known of the noise beforehand: its variance, or the scatter among repeats of the same points."""

    variance: float | None = None
    scatter: float = 0.0
    repeats: float = 0.0


class Regression:
    """Generalised least squares of (n, k) values on a trend's basis, given the Cholesky factor of the correlation."""

    def __init__(self, factor: np.ndarray, basis: np.ndarray, values: np.ndarray) -> None:
        self.factor = factor
        white = solve_lower(factor, np.column_stack([basis, values]))
        self.trend_space, self.triangle = np.linalg.qr(white[:, : basis.shape[1]])
        white = white[:, basis.shape[1] :]
        self.trend_part = self.trend_space.T @ white
        self.residuals = white - self.trend_space @ self.trend_part
        self.weights = solve_lower(factor, self.residuals, transposed=True)
        self.energy = (self.residuals**2).sum(axis=0)
        self.freedom = len(basis) - basis.shape[1]

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        white = solve_lower(self.factor, columns)
        return white - self.trend_space @ (self.trend_space.T @ white)

    def precision(self) -> np.ndarray:
        """Return the lower triangle of the inverse correlation with the trend projected out; the rest is zero."""
        inverse = lapack.dpotri(self.factor, lower=True)[0]
        trend = solve_lower(self.factor, self.trend_space, transposed=True)
        return blas.dsyrk(-1.0, trend, beta=1.0, c=inverse, lower=True, overwrite_c=True)


class Likelihood(Regression):
    """The negative log likelihood, `loss`, where the noise variance is `ratio` times the process variance."""

    def __init__(self, factor: np.ndarray, basis: np.ndarray, values: np.ndarray, ratio: float, noise: Noise) -> None:
        super().__init__(factor, basis, values)
        self.noise = noise
        self.scatter = noise.scatter / ratio
        energy, freedom = self.energy + self.scatter, max(self.freedom + noise.repeats, 1)
        if noise.variance:
            self.variance = np.full(len(energy), noise.variance / ratio)
        else:
            self.variance = np.maximum(energy / freedom, _LEAST_VARIANCE)
        volume = np.log(factor.diagonal()).sum() + np.log(np.abs(self.triangle.diagonal())).sum()
        fit = freedom * np.log(self.variance) + energy / self.variance + noise.repeats * np.log(ratio)
        self.loss = float((volume + fit / 2).sum())

    def slopes(self, traces: np.ndarray, pushes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the exact gradient of the loss, and the average information, which stands in for its Hessian.

        For each parameter, with D the derivative of the correlation, `traces` holds tr(precision D) and `pushes`,
        of shape (k, parameters, n), holds D weights. The last parameter is the log noise ratio.
        """
        size = len(traces)
        # The log process variance joins as one more parameter, and is eliminated at the end.
        gradient, information = np.zeros(size + 1), np.zeros((size + 1, size + 1))
        for output, variance in enumerate(self.variance):
            white = np.column_stack([self.whiten(pushes[output].T), self.residuals[:, output]])
            gradient += (np.append(traces, self.freedom) - self.residuals[:, output] @ white / variance) / 2
            information += white.T @ white / (2 * variance)
            gradient[-2:] += (self.noise.repeats - self.scatter / variance) / 2
            information[-2:, -2:] += self.scatter / variance / 2
        if self.noise.variance:
            tied = np.eye(size + 1, size)
            tied[-1, -1] = -1
            return gradient @ tied, tied.T @ information @ tied
        coupling = information[-1, :-1]
        return gradient[:-1], information[:-1, :-1] - np.outer(coupling, coupling) / max(information[-1, -1], 1e-12)
