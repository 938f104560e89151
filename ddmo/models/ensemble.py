"""A weighted mean of regressors, with weights fitted on out-of-fold predictions."""

from typing import Any, Self

import numpy as np
from scipy.optimize import nnls
from sklearn.base import clone

from ddmo.errors import ConfigError, DataError
from ddmo.models.base import Surrogate
from ddmo.models.kriging import Kriging
from ddmo.models.ls import LS
from ddmo.models.rbf import RBF
from ddmo.models.samples import refuse_past_limit, some_rows

_WEIGHING_ROWS = 500
# Kriging gains most from the rows that a fold withholds, so its out-of-fold error overstates its final one most.
_KRIGING_DISCOUNT = 0.7
# The square of the standard errors by which a mix must beat the leading member before it counts at all.
_CAUTION = 3.0


class WeightedEnsemble(Surrogate):
    """Regressors mixed with non-negative weights that sum to one.

    Parameters
    ----------
    estimators : a list of regressors, or of (name, regressor) pairs; None is LS, RBF and Kriging.
    folds : how many folds give the out-of-fold predictions.
    random_state : the seed of the folds.
    """

    def __init__(self, estimators: Any = None, folds: int = 5, random_state: int | None = 0) -> None:
        self.estimators = estimators
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        if not isinstance(self.folds, int | np.integer) or self.folds < 2:
            raise ConfigError(f"folds must be a whole number of 2 or more, not {self.folds!r}.")
        self.names_, members = self._members()
        X, y = self._training_table(X, y)
        if any(isinstance(member, Kriging | RBF) for member in members):
            refuse_past_limit(self, len(X))
        self.weights_ = self._weigh(members, X, y)
        self.estimators_ = [clone(member).fit(X, y) for member in members]
        return self

    def predict(self, X: Any) -> np.ndarray:
        X = self._query_table(X)
        return np.sum([weight * np.ravel(member.predict(X)) for _, member, weight in self._weighted()], axis=0)

    def predict_gradient(self, X: Any) -> np.ndarray:
        """Return the derivative of the prediction by each input, with shape (rows, inputs)."""
        X = self._query_table(X)
        for name, member, _ in self._weighted():
            if not hasattr(member, "predict_gradient"):
                raise ConfigError(f"The member {name!r} has no predict_gradient; use members that have one.")
        return np.sum([weight * member.predict_gradient(X) for _, member, weight in self._weighted()], axis=0)

    def _weighted(self) -> list[tuple[str, Any, float]]:
        return [each for each in zip(self.names_, self.estimators_, self.weights_, strict=True) if each[2] > 0]

    def _members(self) -> tuple[list[str], list[Any]]:
        given = [LS(), RBF(), Kriging()] if self.estimators is None else self.estimators
        listed = given if isinstance(given, list | tuple) else []
        pairs = [each if isinstance(each, tuple) else (type(each).__name__, each) for each in listed]
        if not pairs or not all(len(pair) == 2 and hasattr(pair[1], "fit") for pair in pairs):
            raise ConfigError(f"estimators must be a list of regressors or (name, regressor) pairs, not {given!r}.")
        return [name for name, _ in pairs], [member for _, member in pairs]

    def _weigh(self, members: list[Any], X: np.ndarray, y: np.ndarray) -> np.ndarray:
        # Repeats of a point share a fold, or whichever member memorises best would win.
        distinct, point = np.unique(X, axis=0, return_inverse=True)
        if len(members) == 1 or len(distinct) < 3 or np.ptp(y) == 0:
            return np.full(len(members), 1 / len(members))
        chosen = np.random.default_rng(self.random_state).permutation(some_rows(len(distinct), _WEIGHING_ROWS))
        used = np.isin(point, chosen)
        errors = np.zeros((len(y), len(members)))
        for fold in np.array_split(chosen, min(self.folds, len(chosen))):
            held = np.isin(point, fold)
            for index, member in enumerate(members):
                fitted = clone(member).fit(X[used & ~held], y[used & ~held])
                errors[held, index] = np.ravel(fitted.predict(X[held])) - y[held]
        if not (finite := np.isfinite(errors).all(axis=0)).all():
            raise DataError(f"The member {self.names_[finite.argmin()]!r} predicts NaN or infinity; leave it out.")
        discounts = [_KRIGING_DISCOUNT if isinstance(member, Kriging) else 1.0 for member in members]
        return _cautious_weights(errors[used] / np.ptp(y), leader=(np.abs(errors).sum(axis=0) * discounts).argmin())


def _cautious_weights(errors: np.ndarray, leader: int) -> np.ndarray:
    """Move from the leading member towards the best mix, as far as the mix's gain stands out from chance."""
    alone = np.eye(errors.shape[1])[leader]
    if (least := np.linalg.norm(errors @ alone)) == 0:
        return alone
    # Any positive solution of this system, scaled to sum to one, is the least-squares mix.
    mix = nnls(np.vstack([errors / least, np.ones(len(alone))]), np.append(np.zeros(len(errors)), 1.0))[0]
    mix /= mix.sum()
    pulls = (errors @ alone) * (errors @ (alone - mix)) / least**2
    if pulls.sum() <= 0:
        return alone
    trust = max(0.0, 1 - _CAUTION * len(pulls) * pulls.var() / pulls.sum() ** 2)
    return alone + trust * (mix - alone)
