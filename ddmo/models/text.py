"""A few dense columns from hashed n-grams."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

_ROWS_READ = 10_000
_MOST_GRAMS = 4096


class TextComponents(TransformerMixin, BaseEstimator):
    """TF-IDF over the commonest hashed n-grams, then an SVD. It always gives `count` columns."""

    def __init__(self, count: int = 32) -> None:
        self.count = count

    def fit(self, X: Any, y: Any = None) -> Self:
        X = X[:_ROWS_READ]
        rows_with = np.bincount(X.indices, minlength=X.shape[1])
        self.grams_ = np.sort(np.argsort(-rows_with, kind="stable")[:_MOST_GRAMS]).astype(np.int32)
        self.rarity_ = np.log((1 + X.shape[0]) / (1 + rows_with[self.grams_])).astype(np.float32) + 1
        directions = randomized_svd(self._weigh(X), self.count, n_iter=3, random_state=0)[2]
        self.directions_ = np.zeros((len(self.grams_), self.count), np.float32)
        self.directions_[:, : len(directions)] = directions.T
        return self

    def _weigh(self, X: Any) -> Any:
        return normalize(X[:, self.grams_].multiply(self.rarity_).tocsr())

    def transform(self, X: Any) -> np.ndarray:
        return self._weigh(X) @ self.directions_
