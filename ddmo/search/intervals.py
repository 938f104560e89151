"""Prediction intervals from out-of-fold errors."""

import numpy as np

from ddmo.metrics import Outcome

_QUANTILES = 201


def residual_quantiles(outcome: Outcome) -> tuple[float, ...]:
    """Evenly spaced quantiles of the absolute error, at the ranks that a new row's error would have among them."""
    if outcome.task != "regression":
        return ()
    return tuple(np.quantile(np.abs(outcome.errors), np.linspace(0, 1, _QUANTILES), method="weibull").tolist())
