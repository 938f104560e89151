"""The likelihood of the product covariance, its input bends and the response's power, learned together."""

import numpy as np
from scipy.linalg import blas, block_diag, lapack
from scipy.special import expit

from ddmo.models.covariances import ProductCovariance
from ddmo.models.kernels import decay, profile
from ddmo.models.length_scales import LOG_LENGTH_BOUNDS, noise_bounds
from ddmo.models.likelihood import Likelihood, Noise, jitter
from ddmo.models.linalg import cholesky
from ddmo.models.samples import Samples
from ddmo.models.scoring import Optimum, Prior, Slopes, kindred, minimise
from ddmo.models.warps import BoxCox, bend_by_rate


def start_from_plain(plain: np.ndarray, least_log_ratio: float) -> np.ndarray:
    """Turn a plain fit into a start: an input with a long length scale gets a small share instead."""
    lengths = np.minimum(plain[:-1], 0.3)
    shares = 2 * (lengths - plain[:-1])
    return np.concatenate([lengths, shares, shares - 1, np.zeros(len(lengths)), [1.0, max(plain[-1], least_log_ratio)]])


def fresh_start(inputs: int, log_ratio: float) -> np.ndarray:
    return np.append(np.repeat([-0.7, -1.0, -1.0, 0.0], inputs), [1.0, log_ratio])


class ProductProblem:
    """Parameters: per input, the log length, logit share, log solo weight and bend; then the power and log noise ratio.

    Symmetric matrices are held as packed lower triangles, which halves the work done per input.
    """

    def __init__(self, samples: Samples, basis: np.ndarray, noise: Noise, kernel: str, origin: float) -> None:
        self.samples, self.basis, self.noise, self.kernel, self.origin = samples, basis, noise, kernel, origin
        self.columns, self.rows = np.triu_indices(len(samples))
        self.column_sizes = np.arange(len(samples), 0, -1)
        self.inputs = samples.points.shape[1]
        self.work = np.empty((3, self.inputs, len(self.rows)))

    def solve(self, max_steps: int, tolerance: float, start: np.ndarray, warp: bool) -> Optimum:
        # Mean, common and own deviation, and bounds of each group of parameters.
        groups = [
            (self.inputs, 0.0, 1.0, 0.7, LOG_LENGTH_BOUNDS),
            (self.inputs, 0.0, 2.0, 3.0, (-30.0, 10.0)),
            (self.inputs, -4.0, 3.0, 4.0, (-30.0, 8.0)),
            (self.inputs, 0.0, 0.2, 0.5, (-6.0, 6.0)),
            (1, 1.0, 0.0, 0.7, (-1.0, 3.0) if warp else (1.0, 1.0)),
            (1, -10.0, 0.0, 12.0, noise_bounds(self.noise)),
        ]
        sizes, means, commons, owns, bounds = zip(*groups, strict=True)
        precision = block_diag(*map(kindred, sizes, commons, owns))
        prior = Prior(np.repeat(means, sizes), precision, *np.repeat(bounds, sizes, axis=0).T)
        return minimise(self, start, prior, max_steps, tolerance)

    def decode(self, parameters: np.ndarray) -> tuple[ProductCovariance, BoxCox]:
        lengths, shares, solos, bends = parameters[:-2].reshape(4, -1)
        covariance = ProductCovariance(self.kernel, np.exp(lengths), expit(shares), np.exp(solos), bends.copy())
        return covariance, BoxCox(self.samples.values, self.origin, float(parameters[-2]))

    def __call__(self, parameters: np.ndarray) -> tuple[float, Slopes] | None:
        """The slopes read `work`, so they must be asked for before the next call."""
        covariance, warp = self.decode(parameters)
        ratio = np.exp(parameters[-1])
        size = len(self.samples)
        gaps, values, factors = self.work
        for index, embedded in enumerate(covariance.embed(self.samples.points).T):
            gaps[index] = self._gaps(embedded)
            values[index] = profile(self.kernel, gaps[index] ** 2)
            np.multiply(values[index], covariance.shares[index], out=factors[index])
            factors[index] += 1 - covariance.shares[index]
        product = factors.prod(axis=0)
        matrix = lapack.dtpttr(size, product + covariance.solos @ values, uplo="L")[0]
        warped, stretch = warp.forward(self.samples.values)
        # The noise is even in the user's response, so the warp stretches it.
        noises = ratio * stretch**2 / self.samples.counts
        np.fill_diagonal(matrix, covariance.diagonal * (1 + jitter(size)) + noises)
        if (factor := cholesky(matrix)) is None:
            return None
        fit = Likelihood(factor, self.basis, warped[:, None], ratio, self.noise)
        return fit.loss, lambda: self._slopes(fit, covariance, warp, product, noises)

    def _gaps(self, column: np.ndarray) -> np.ndarray:
        gaps = column.take(self.rows, mode="clip")
        gaps -= column.repeat(self.column_sizes)
        return gaps

    def _slopes(
        self, fit: Likelihood, covariance: ProductCovariance, warp: BoxCox, product: np.ndarray, noises: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        size, weights, precision = len(noises), fit.weights[:, 0], fit.precision()
        diagonal = precision.diagonal().copy()
        np.fill_diagonal(precision, diagonal / 2)
        packed = lapack.dtrttp(precision, uplo="L")[0]
        traces, pushes = np.empty(4 * self.inputs + 2), np.empty((4 * self.inputs + 2, size))

        def record(position: int, scale: float, derivative: np.ndarray) -> None:
            traces[position] = 2 * scale * (packed @ derivative)
            pushes[position] = blas.dspmv(size, scale, derivative, weights, lower=True)

        by_bend = bend_by_rate(self.samples.points, covariance.bends) / covariance.lengths
        for index, (gap, value, factor) in enumerate(zip(*self.work, strict=True)):
            share, solo = covariance.shares[index], covariance.solos[index]
            others = product / factor
            record(self.inputs + index, share * (1 - share), others * (value - 1))
            record(2 * self.inputs + index, solo, value)
            others += solo / share
            others *= value if self.kernel == "gaussian" else decay(self.kernel, gap**2, value)
            others *= gap
            record(index, share, others * gap)
            others *= self._gaps(by_bend[:, index])
            record(3 * self.inputs + index, -share, others)
        logs = warp.logs(self.samples.values)
        for position, derivative in ((-2, 2 * logs * noises), (-1, noises)):
            traces[position], pushes[position] = diagonal @ derivative, derivative * weights
        # Moving the values one way has the slope of moving the correlation twice as far the other way.
        pushes[-2] -= 2 * warp.unit * bend_by_rate(logs, warp.power)
        return fit.slopes(traces, pushes[None])
