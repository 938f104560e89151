"""Maximum-likelihood length scales and noise for a plain kernel: one function of the scaled distance."""

import numpy as np
from scipy.linalg import blas, block_diag

from ddmo.models.kernels import decay, profile, squared_distances
from ddmo.models.likelihood import LOG_NOISE_BOUNDS, Likelihood, Noise, jitter
from ddmo.models.linalg import cholesky, one_thread
from ddmo.models.scoring import Optimum, Prior, Slopes, kindred, minimise

LOG_LENGTH_BOUNDS = (np.log(2e-3), np.log(1e5))


def learn_length_scales(
    X: np.ndarray, y: np.ndarray, kernel: str = "matern52", max_steps: int = 12
) -> tuple[np.ndarray, float]:
    """Return a length scale per input, in the units of X, and the ratio of noise variance to signal variance.

    `y` is (n,) or (n, k); the k outputs share the kernel, and each has its own mean and variance.
    """
    X, values = np.asarray(X, dtype=float), np.asarray(y, dtype=float).reshape(len(X), -1)
    # The standard deviation of a uniform spread is 0.29 of its range; unlike the range, one outlier barely moves it.
    span = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0) / 0.29, 1.0)
    values = (values - values.mean(axis=0)) / np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1.0)
    ones = np.ones(len(X))
    problem = PlainProblem((X - X.mean(axis=0)) / span, values, ones[:, None], ones, Noise(), kernel)
    with one_thread():
        best = problem.solve(max_steps, tolerance=0.2, start=plain_start(X.shape[1], log_ratio=-3.0)).parameters
    return np.exp(best[:-1]) * span, float(np.exp(best[-1]) + jitter(len(X)))


class PlainProblem:
    """The likelihood over the log length scales and the log noise ratio, for points of about unit range."""

    def __init__(
        self, points: np.ndarray, values: np.ndarray, basis: np.ndarray, counts: np.ndarray, noise: Noise, kernel: str
    ) -> None:
        self.points, self.values, self.basis, self.counts = points, values, basis, counts
        self.noise, self.kernel = noise, kernel

    def solve(
        self, max_steps: int, tolerance: float, start: np.ndarray, length_scale: np.ndarray | None = None
    ) -> Optimum:
        inputs = self.points.shape[1]
        low, high = np.array([LOG_LENGTH_BOUNDS] * inputs + [noise_bounds(self.noise)]).T
        if length_scale is not None:
            low[:-1] = high[:-1] = np.log(length_scale)
        precision = block_diag(kindred(inputs, common=1.5, own=1.5), 1 / 12**2)
        return minimise(self, start, Prior(plain_start(inputs, -10.0), precision, low, high), max_steps, tolerance)

    def __call__(self, parameters: np.ndarray) -> tuple[float, Slopes] | None:
        scaled, ratio = self.points / np.exp(parameters[:-1]), np.exp(parameters[-1])
        squared = squared_distances(scaled, scaled)
        correlation = profile(self.kernel, squared)
        matrix = correlation.copy().T
        np.fill_diagonal(matrix, 1 + jitter(len(matrix)) + ratio / self.counts)
        if (factor := cholesky(matrix)) is None:
            return None
        fit = Likelihood(factor, self.basis, self.values, ratio, self.noise)

        def slopes() -> tuple[np.ndarray, np.ndarray]:
            # Each derivative is rate × (a − b)², and expanding the square turns its sums into matrix products.
            rate = decay(self.kernel, squared, correlation).T
            np.fill_diagonal(rate, 0)
            precision = fit.precision()
            noise_trace = precision.diagonal() @ (ratio / self.counts)
            precision *= rate
            powers = np.column_stack([np.ones(len(scaled)), scaled, scaled**2])
            inputs = scaled.shape[1]
            sums = blas.dsymm(1.0, precision, powers[:, : inputs + 1], lower=True)
            traces = 2 * (scaled * (scaled * sums[:, :1] - sums[:, 1:])).sum(axis=0)
            pushes = []
            for weights in fit.weights.T:
                plain, first, second = np.split(rate @ (powers * weights[:, None]), [1, inputs + 1], axis=1)
                by_length = scaled * (scaled * plain - 2 * first) + second
                pushes.append(np.vstack([by_length.T, weights * ratio / self.counts]))
            return fit.slopes(np.append(traces, noise_trace), np.array(pushes))

        return fit.loss, slopes


def plain_start(inputs: int, log_ratio: float) -> np.ndarray:
    """Return length scales near the distance between two random points, and the log noise ratio."""
    return np.append(np.full(inputs, np.log(0.35 * np.sqrt(max(inputs, 1)))), log_ratio)


def noise_bounds(noise: Noise) -> tuple[float, float]:
    return (LOG_NOISE_BOUNDS[0],) * 2 if noise.variance == 0 else LOG_NOISE_BOUNDS
