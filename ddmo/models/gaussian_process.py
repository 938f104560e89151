"""A quick Gaussian process for noisy tables, on Kriging's kernels and likelihood."""

from functools import cached_property

import numpy as np
from scipy.linalg import block_diag, lapack
from scipy.optimize import minimize

from ddmo.models.kernels import correlation, left_factor, profile, right_factor
from ddmo.models.learner import Classifying, Learner, Regressing, Rows, softmax
from ddmo.models.length_scales import LOG_LENGTH_BOUNDS, PlainProblem, plain_start
from ddmo.models.likelihood import Noise
from ddmo.models.scoring import Prior, kindred, minimise

_CELLS_PER_BLOCK = 100_000
_LINK_ROWS = 600
_STEPS = 10
#: The range of a standardised column, were it uniform.
_TYPICAL_RANGE = 3.45


class GaussianProcess(Learner):
    """Learns a length scale per input from `learn_rows` rows, then conditions on all of them in float32.

    The inputs should be standardised. `spread` is how far their log length scales are expected to differ.
    Classes are one-hot targets, turned into probabilities by a logistic link fitted on leave-one-out answers.
    """

    def __init__(
        self, kernel: str = "exponential", learn_rows: int = 300, spread: float = 0.4, noise_factor: float = 1.0
    ) -> None:
        self.kernel = kernel
        self.learn_rows = learn_rows
        self.spread = spread
        self.noise_factor = noise_factor

    def _learn(self, X: np.ndarray, y: np.ndarray, held_out: Rows | None, max_seconds: float) -> None:
        targets = np.eye(self.n_classes_)[y] if self.n_classes_ else y[:, None]
        targets = targets[:, 1:] if self.n_classes_ == 2 else targets
        rows = self._learning_rows(y)
        lengths, noise = self._length_scales(X[rows].astype(float), targets[rows])
        self.lengths_, self.mean_ = lengths.astype(np.float32), targets.mean(axis=0)
        # Reversed, because a leading sample of the rows is the fair one and the link reads the trailing rows.
        self.points_, targets = np.ascontiguousarray(X[::-1], np.float32), targets[::-1]
        self.__dict__.pop("_right_factor", None)
        factor = self._factor(max(noise * self.noise_factor, 2e-7 * len(X)))
        self.weights_ = lapack.spotrs(factor, (targets - self.mean_).astype(np.float32), lower=True)[0]
        if self.n_classes_:
            # The inverse's last diagonal entries depend on the factor's last block alone.
            last = slice(-_LINK_ROWS, None)
            precision = (lapack.strtri(np.tril(factor[last, last]), lower=True)[0] ** 2).sum(axis=0)
            self._fit_link(targets[last] - self.mean_ - self.weights_[last] / precision[:, None], y[::-1][last])

    def _length_scales(self, X: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, float]:
        """The length scales and the noise ratio. A firm prior keeps many inputs and few noisy rows from overfitting."""
        ones, inputs = np.ones(len(X)), X.shape[1]
        values = (targets - targets.mean(axis=0))[:, np.ptp(targets, axis=0) > 0]
        start = plain_start(inputs, log_ratio=-3.0)
        if values.size:
            points = (X - X.mean(axis=0)) / _TYPICAL_RANGE
            likelihood = PlainProblem(points, values / values.std(), ones[:, None], ones, Noise(), self.kernel)
            precision = block_diag(kindred(inputs, common=1.5, own=self.spread), 1 / 5**2)
            low, high = np.array([LOG_LENGTH_BOUNDS] * inputs + [(-12, 4)]).T
            start = minimise(likelihood, start, Prior(start, precision, low, high), _STEPS, tolerance=0.3).parameters
        return np.exp(start[:-1]) * _TYPICAL_RANGE, float(np.exp(start[-1]))

    def _learning_rows(self, y: np.ndarray) -> np.ndarray:
        """A sample in which each class has a say."""
        count = min(len(y), self.learn_rows)
        chances = np.bincount(y)[y] ** -0.5 if self.n_classes_ else np.ones(len(y))
        return np.random.default_rng(0).choice(len(y), count, replace=False, p=chances / chances.sum())

    def _blocks(self, rows: int, fewest: int) -> list[slice]:
        """Blocks small enough to stay in the processor's cache."""
        step = max(fewest, _CELLS_PER_BLOCK // len(self.points_))
        return [slice(start, start + step) for start in range(0, rows, step)]

    def _factor(self, noise: float) -> np.ndarray:
        points = self.points_
        matrix = np.zeros((len(points), len(points)), np.float32)
        for ridge in noise * 10.0 ** np.arange(8):
            for block in self._blocks(len(points), fewest=64):
                matrix[block, block.start :] = correlation(
                    points[block], points[block.start :], self.lengths_, self.kernel
                )
            np.fill_diagonal(matrix, 1 + ridge)
            factor, failed = lapack.spotrf(matrix.T, lower=True, overwrite_a=True, clean=False)
            if not failed:
                return factor
        raise np.linalg.LinAlgError("The kernel matrix is not positive definite, even with more noise.")

    def _fit_link(self, answers: np.ndarray, y: np.ndarray) -> None:
        truth = np.eye(self.n_classes_)[y]
        prior = np.log(self.mean_ / (1 - self.mean_) if self.n_classes_ == 2 else self.mean_)
        start = np.append(4.0, prior)

        def loss(link: np.ndarray) -> tuple[float, np.ndarray]:
            probabilities = softmax(link[0] * answers + link[1:])
            miss = (probabilities - truth)[:, -answers.shape[1] :]
            pull = (link - start) * np.append(0.02, np.full(len(prior), 0.3))
            value = -np.log(probabilities[truth > 0] + 1e-12).sum() + pull @ (link - start) / 2
            return value, np.append((miss * answers).sum(), miss.sum(axis=0)) + pull

        bounds = [(0, None)] + [(None, None)] * len(prior)
        self.link_ = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-5}).x

    @cached_property
    def _right_factor(self) -> np.ndarray:
        return np.ascontiguousarray(right_factor(self.points_ / self.lengths_.astype(float)))

    def _answer(self, X: np.ndarray) -> np.ndarray:
        # The weights are large and cancel, so sums are in float64, which keeps a row's answer the same in any batch.
        left, weights = left_factor(X / self.lengths_.astype(float)), self.weights_.astype(float)
        answers = np.empty((len(X), weights.shape[1]))
        for block in self._blocks(len(X), fewest=8):
            squared = np.abs(left[block] @ self._right_factor, dtype=np.float32)
            answers[block] = profile(self.kernel, squared).astype(float) @ weights
        return softmax(self.link_[0] * answers + self.link_[1:]) if self.n_classes_ else answers + self.mean_


class GaussianProcessRegressor(Regressing, GaussianProcess):
    pass


class GaussianProcessClassifier(Classifying, GaussianProcess):
    pass
