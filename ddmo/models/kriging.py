"""Kriging: a Gaussian process with a trend, whose settings are learned by maximum likelihood."""

from typing import Any, Self

import numpy as np

from ddmo.errors import ConfigError
from ddmo.models.base import Surrogate, check_choice, check_number
from ddmo.models.candidates import Settings
from ddmo.models.kernels import KERNELS
from ddmo.models.learning import learn
from ddmo.models.samples import Samples, Units, refuse_past_limit

TRENDS = ("constant", "linear", "quadratic")
# As shares of the response's range. Less noise than this is lost in rounding, and more leaves only the trend.
_LEAST_NOISE, _MOST_NOISE = 1e-7, 1e3


class Kriging(Surrogate):
    """Gaussian-process regression with uncertainty and gradients.

    Parameters
    ----------
    kernel : "auto", "gaussian", "matern52", "matern32" or "exponential"
    trend : "constant", "linear" or "quadratic"
    noise : the standard deviation of the noise in the response's units; 0 interpolates, None estimates it.
    length_scale : one number or one per input, as a share of the input's range; None learns them. Implies `plain`.
    plain : fit one kernel of the distance, with no product, bent inputs or response power. Quicker, less accurate.
    """

    def __init__(
        self,
        kernel: str = "auto",
        trend: str = "constant",
        noise: float | None = None,
        length_scale: Any = None,
        plain: bool = False,
    ) -> None:
        self.kernel = kernel
        self.trend = trend
        self.noise = noise
        self.length_scale = length_scale
        self.plain = plain

    def fit(self, X: Any, y: Any) -> Self:
        check_choice("kernel", self.kernel, ("auto", *KERNELS))
        check_choice("trend", self.trend, TRENDS)
        check_number("noise", self.noise)
        X, y = self._training_table(X, y)
        refuse_past_limit(self, len(X))
        self.units_ = units = Units(X, y)
        samples = Samples.merged(units.inputs(X), units.response(y))
        settings = Settings(
            kernel=self.kernel,
            degree=TRENDS.index(self.trend),
            noise_variance=self._given_noise_variance(),
            length_scale=self._given_lengths(),
            plain=self.plain or self.length_scale is not None,
            origin=_origin(units),
        )
        self.processes_, self.weights_, settled = learn(samples, settings)
        # The variance takes the learned settings as certain, and is too small by more the more of them there are.
        self.widening_ = 1.05 + 1.6 * settled
        best = self.processes_[0]
        self.kernel_ = best.covariance.kernel
        self.length_scale_ = np.full(self.n_features_in_, np.inf)
        self.length_scale_[units.varies] = best.covariance.lengths
        noise = np.sqrt(self.weights_ @ [each.noise_variance for each in self.processes_]) * units.y_span
        self.noise_ = float(noise if self.noise is None else self.noise)
        return self

    def predict(self, X: Any, return_std: bool = False, include_noise: bool = False) -> Any:
        """Predict, and on request give the standard deviation: of the true response, or of a new noisy sample."""
        X = self._query_table(X)
        points = self.units_.inputs(X)
        means = np.array([each.mean(points) for each in self.processes_])
        mean = self.units_.restore(self.weights_ @ means)
        if not return_std:
            return mean
        within = np.array([each.std(points, self.widening_) for each in self.processes_])
        std = self.units_.y_span * np.sqrt(self.weights_ @ (within**2 + (means - self.weights_ @ means) ** 2))
        return mean, np.hypot(std, self.noise_) if include_noise else std

    def predict_gradient(self, X: Any) -> np.ndarray:
        """Return the derivative of the prediction by each input, with shape (rows, inputs)."""
        X = self._query_table(X)
        slopes = [each.gradient(self.units_.inputs(X)) for each in self.processes_]
        return self.units_.restore_gradient(np.tensordot(self.weights_, slopes, axes=1))

    def _given_noise_variance(self) -> float | None:
        if self.noise is None:
            return None
        share = _coarse(self.noise / (self.units_.y_span or 1.0))
        return min(share, _MOST_NOISE) ** 2 if share > _LEAST_NOISE else 0.0

    def _given_lengths(self) -> np.ndarray | None:
        if self.length_scale is None:
            return None
        given = np.ravel(self.length_scale)
        if len(given) not in (1, self.n_features_in_):
            raise ConfigError(
                f"length_scale has {len(given)} values; give one, or one for each of the {self.n_features_in_} inputs."
            )
        lengths = np.broadcast_to(given, self.n_features_in_)[self.units_.varies]
        for length in lengths.tolist():
            check_number("length_scale", length, positive=True)
        return lengths.astype(float)


def _origin(units: Units) -> float:
    """Place the origin of the response's power, in unit coordinates: at the user's zero if that is outside the data."""
    zero = _coarse(float(units.response(np.zeros(1))[0]))
    if zero < 0:
        return float(np.clip(zero, -10, -1e-7))
    return float(np.clip(zero, 1 + 1e-7, 11)) if zero > 1 else -0.1


def _coarse(value: float) -> float:
    """Drop the last digits, which differ from one choice of units to another."""
    return float(f"{value:.10g}")
