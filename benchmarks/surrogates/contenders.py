"""Each contender fits a table and returns a function that predicts, and one for the standard deviation if it has any.

The peers get inputs scaled to [0, 1], and are told whether there is noise where they have a setting for it.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import egobox
import numpy as np
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from smt.surrogate_models import KRG

from ddmo.models import LS, RBF, Kriging, WeightedEnsemble

Predict = Callable[[np.ndarray], np.ndarray]
Fitted = tuple[Predict, Predict | None]


def smt(X: np.ndarray, y: np.ndarray, noisy: bool) -> Fitted:
    model = KRG(print_global=False, eval_noise=noisy)
    model.set_training_values(X, y)
    model.train()
    return model.predict_values, lambda X: np.sqrt(model.predict_variances(X))


def gpx(X: np.ndarray, y: np.ndarray, noisy: bool) -> Fitted:
    model = egobox.Gpx.builder(seed=0).fit(X, y)
    return model.predict, lambda X: np.sqrt(model.predict_var(X))


def scikit_learn(X: np.ndarray, y: np.ndarray, noisy: bool) -> Fitted:
    kernel = kernels.ConstantKernel() * kernels.RBF(np.ones(X.shape[1])) + kernels.WhiteKernel(1e-2, (1e-10, 10))
    model = GaussianProcessRegressor(kernel, normalize_y=True).fit(X, y)
    return model.predict, lambda X: model.predict(X, return_std=True)[1]


def ours(estimator: Any, X: np.ndarray, y: np.ndarray, noisy: bool) -> Fitted:
    model = clone(estimator).fit(X, y)
    return model.predict, (lambda X: model.predict(X, return_std=True)[1]) if isinstance(model, Kriging) else None


PEERS = {"SMT": smt, "egobox": gpx, "scikit-learn": scikit_learn}
OURS = {
    "Kriging": partial(ours, Kriging()),
    "Plain Kriging": partial(ours, Kriging(kernel="gaussian", plain=True)),
    "RBF": partial(ours, RBF()),
    "LS": partial(ours, LS()),
    "Ensemble": partial(ours, WeightedEnsemble()),
}
