"""Kriging: a Gaussian process with a trend, whose settings are learned by maximum likelihood."""

from typing import Any, Self

import numpy as np

from ddmo.errors import ConfigError
from ddmo.models.base import Surrogate, check_choice, check_number
from ddmo.models.kernels import KERNELS
from ddmo.models.learning import Settings, learn
from ddmo.models.linalg import one_thread
from ddmo.models.samples import Samples, Units, refuse_past_limit

TRENDS = ("constant", "linear", "quadratic")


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
            noise_variance=None if self.noise is None else _coarse(self.noise / (units.y_span or 1.0)) ** 2,
            length_scale=self._given_lengths(),
            plain=self.plain or self.length_scale is not None,
            origin=_origin(units),
        )
        with one_thread():
            self.process_, optimum = learn(samples, settings)
        self.widening_ = 1.0
        self.settled_ = optimum.settled
        self.kernel_ = self.process_.covariance.kernel
        self.length_scale_ = np.full(self.n_features_in_, np.inf)
        self.length_scale_[units.varies] = self.process_.covariance.lengths
        self.noise_ = float(np.sqrt(self.process_.noise_variance) * units.y_span if self.noise is None else self.noise)
        return self

    def predict(self, X: Any, return_std: bool = False, include_noise: bool = False) -> Any:
        """Predict, and on request give the standard deviation: of the true response, or of a new noisy sample."""
        X = self._query_table(X)
        points = self.units_.inputs(X)
        mean = self.units_.restore(self.process_.mean(points))
        if not return_std:
            return mean
        std = self.units_.y_span * self.process_.std(points, self.widening_)
        return mean, np.hypot(std, self.noise_) if include_noise else std

    def predict_gradient(self, X: Any) -> np.ndarray:
        """Return the derivative of the prediction by each input, with shape (rows, inputs)."""
        X = self._query_table(X)
        return self.units_.restore_gradient(self.process_.gradient(self.units_.inputs(X)))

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
