"""Radial basis functions with a polynomial tail, tuned by leave-one-out error."""

from typing import Any, Self

import numpy as np

from ddmo.errors import ConfigError
from ddmo.models import polynomial
from ddmo.models.base import Surrogate, check_choice, check_number
from ddmo.models.kernels import radial_gradient, squared_distances
from ddmo.models.length_scales import learn_length_scales
from ddmo.models.linalg import one_thread
from ddmo.models.radial import RADIALS, System
from ddmo.models.samples import Samples, Units, blocks, refuse_past_limit

_SURVEY_ROWS = 400
_LEARNING_ROWS = 1_200
_FIRST_SHAPES = (0.7, 2.5, 9.0)
_SHAPE_BOUNDS = (0.05, 300.0)


class RBF(Surrogate):
    """A sum of radial basis functions, one on each sample, and a polynomial.

    Parameters
    ----------
    kernel : "auto", "gaussian", "multiquadric", "inverse_multiquadric", "linear", "cubic" or "thin_plate"
    shape : multiplies the distance in the first three kernels, so larger is narrower; None chooses it.
    smoothing : added to the kernel matrix's diagonal; 0 interpolates, None chooses it.
    degree : the degree of the polynomial tail.
    weigh_inputs : stretch the inputs by how much they matter; otherwise all ranges count alike.
    """

    def __init__(
        self,
        kernel: str = "auto",
        shape: float | None = None,
        smoothing: float | None = None,
        degree: int = 1,
        weigh_inputs: bool = True,
    ) -> None:
        self.kernel = kernel
        self.shape = shape
        self.smoothing = smoothing
        self.degree = degree
        self.weigh_inputs = weigh_inputs

    def fit(self, X: Any, y: Any) -> Self:
        check_choice("kernel", self.kernel, ("auto", *RADIALS))
        check_number("shape", self.shape, positive=True)
        check_number("smoothing", self.smoothing)
        if not isinstance(self.degree, int | np.integer) or self.degree < 0:
            raise ConfigError(f"degree must be a whole number of 0 or more, not {self.degree!r}.")
        X, y = self._training_table(X, y)
        refuse_past_limit(self, len(X))
        self.units_ = Units(X, y)
        samples = Samples.merged(self.units_.inputs(X), self.units_.response(y))
        with one_thread():
            stretch = self._stretch(samples.subset(_LEARNING_ROWS // 2))
            self.kernel_, self.shape_, self.smoothing_ = self._choose(samples, stretch)
        self.scales_ = stretch * self.shape_
        system = System(samples, self.scales_, self.kernel_, self.degree)
        self.centres_, self.terms_ = system.centres, system.terms
        self.weights_, self.coefficients_ = system.solve(self.smoothing_)
        return self

    def predict(self, X: Any) -> np.ndarray:
        X = self._query_table(X)
        points = self.units_.inputs(X)
        total = polynomial.evaluate(self.terms_, points) @ self.coefficients_
        for rows in blocks(len(points), len(self.centres_), cells=200_000):
            squared = squared_distances(points[rows] * self.scales_, self.centres_)
            total[rows] += RADIALS[self.kernel_].value(squared) @ self.weights_
        return self.units_.restore(total)

    def predict_gradient(self, X: Any) -> np.ndarray:
        """Return the derivative of the prediction by each input, with shape (rows, inputs)."""
        X = self._query_table(X)
        points = self.units_.inputs(X)
        total = polynomial.gradient(self.terms_, self.coefficients_, points)
        for rows in blocks(len(points), len(self.centres_), cells=200_000):
            scaled = points[rows] * self.scales_
            slopes = RADIALS[self.kernel_].slope(squared_distances(scaled, self.centres_))
            total[rows] += radial_gradient(slopes * self.weights_, scaled, self.centres_) * self.scales_
        return self.units_.restore_gradient(total)

    def _stretch(self, samples: Samples) -> np.ndarray:
        """Scale the inputs so that the box around the samples has a diagonal of one."""
        stretch = np.ones(samples.points.shape[1])
        if self.weigh_inputs and len(stretch) > 1:
            stretch /= learn_length_scales(samples.points, samples.values)[0]
        return stretch / np.linalg.norm(stretch)

    def _choose(self, samples: Samples, stretch: np.ndarray) -> tuple[str, float, float]:
        """Compare the kernels on a few rows, then tune the best on more."""
        survey = samples.subset(_SURVEY_ROWS)
        kernels = RADIALS if self.kernel == "auto" else [self.kernel]
        tuned = {kernel: self._tune(survey, stretch, kernel, *_FIRST_SHAPES) for kernel in kernels}
        kernel = min(tuned, key=tuned.__getitem__)
        _, shape, smoothing = tuned[kernel]
        if len(samples) > len(survey):
            _, shape, smoothing = self._tune(samples.subset(_LEARNING_ROWS), stretch, kernel, shape)
        return kernel, shape, smoothing if self.smoothing is None else self.smoothing

    def _tune(self, samples: Samples, stretch: np.ndarray, kernel: str, *starts: float) -> tuple[float, float, float]:
        """Return the least error with its shape and smoothing, walking downhill from the best start."""

        def score(shape: float) -> tuple[float, float, float]:
            error, smoothing = System(samples, stretch * shape, kernel, self.degree).best_smoothing(self.smoothing)
            return error, shape, smoothing

        if not RADIALS[kernel].has_shape:
            return score(1.0)
        if self.shape is not None:
            return score(float(self.shape))
        best = min(map(score, starts))
        for factor in (1.5, 1 / 1.5):
            first = best
            while _SHAPE_BOUNDS[0] < best[1] * factor < _SHAPE_BOUNDS[1]:
                if (trial := score(best[1] * factor))[0] >= 0.99 * best[0]:
                    break
                best = trial
            if best is not first:
                break
        return best
