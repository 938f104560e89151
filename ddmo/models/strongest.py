"""Steps that act on the columns that a short run of boosting finds strongest."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from ddmo.models.booster import BoosterRegressor
from ddmo.models.categories import target_columns

_CELLS_READ = 400_000


def strongest_columns(X: np.ndarray, y: np.ndarray, classes: bool) -> np.ndarray:
    """Column indices, strongest first."""
    stride = max(1, len(X) // int(np.clip(_CELLS_READ // X.shape[1], 1000, 3000)))
    X, targets = X[::stride], target_columns(y[::stride], classes)
    scout = BoosterRegressor(
        n_estimators=max(4, 20 // targets.shape[1]), learning_rate=0.25, num_leaves=12, min_child_samples=5, max_bin=31
    )
    gains = sum(scout.fit(X, target).gains() for target in targets.T)
    return np.argsort(-np.asarray(gains), kind="stable")


class KeepStrongest(TransformerMixin, BaseEstimator):
    """Keeps at most `count` columns, for models whose cost or error grows quickly with width."""

    def __init__(self, count: int = 64, classes: bool = False) -> None:
        self.count = count
        self.classes = classes

    def fit(self, X: Any, y: Any) -> Self:
        wide = X.shape[1] > self.count
        self.columns_ = strongest_columns(X, np.asarray(y), self.classes)[: self.count] if wide else None
        return self

    def transform(self, X: Any) -> np.ndarray:
        return X if self.columns_ is None else X[:, self.columns_]


class Crosses(TransformerMixin, BaseEstimator):
    """Appends the ratios, sums and differences of the strongest number columns, which trees find hard to build."""

    def __init__(self, count: int = 6, levels: tuple[int, ...] = (), classes: bool = False) -> None:
        self.count = count
        self.levels = levels
        self.classes = classes

    def fit(self, X: Any, y: Any) -> Self:
        X = np.asarray(X, float)
        varied = np.flatnonzero((np.diff(np.sort(X[:1000], axis=0), axis=0) > 0).sum(axis=0) > 2)
        numbers = np.setdiff1d(varied, np.flatnonzero(self.levels))
        order = strongest_columns(X, np.asarray(y), self.classes)
        chosen = order[np.isin(order, numbers)][: self.count]
        self.pairs_ = chosen[np.array(np.triu_indices(len(chosen), 1))]
        self.spreads_ = np.ones(X.shape[1])
        self.spreads_[chosen] = np.nanstd(X[:5000, chosen], axis=0)
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = np.asarray(X, float)
        first, second = (X[:, columns] / self.spreads_[columns] for columns in self.pairs_)
        ratios = np.divide(first, second, out=np.full_like(first, np.nan), where=second != 0)
        return np.hstack([X, ratios, first + second, first - second])
