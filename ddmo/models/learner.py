"""What the search's own estimators share: one algorithm each, made a classifier or a regressor by a mixin."""

import zlib
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

Rows = tuple[np.ndarray, np.ndarray]


def thinned(rows: Rows, most: int) -> Rows:
    """At most so many rows, from all along a table that may be sorted."""
    stride = -(-len(rows[1]) // most)
    return np.ascontiguousarray(rows[0][::stride]), rows[1][::stride]


def own_seed(seed: int, y: np.ndarray) -> int:
    """A seed that differs from fold to fold, so that their errors cancel in the mean, but not with the units."""
    return zlib.crc32(np.argsort(y[:200], kind="stable").astype("<i8").tobytes(), seed) >> 1


def softmax(logits: np.ndarray) -> np.ndarray:
    """Probabilities per class. A single column is the log-odds of the second of two classes."""
    if logits.shape[1] == 1:
        logits = np.hstack([np.zeros_like(logits), logits])
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


class Learner(BaseEstimator):
    """Learns class indices, or a standardised response so that its settings do not depend on units."""

    n_classes_: int

    def _learn(self, X: np.ndarray, y: np.ndarray, held_out: Rows | None, max_seconds: float) -> None:
        raise NotImplementedError

    def _answer(self, X: np.ndarray) -> np.ndarray:
        """A column with the standardised response, or a probability per class."""
        raise NotImplementedError

    def _adopt_target(self, y: np.ndarray) -> None:
        raise NotImplementedError

    def _encode(self, X: Any, y: Any) -> Rows:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None, max_seconds: float = np.inf) -> Self:
        """An iterative learner stops where the validation rows stop improving, or when `max_seconds` are up."""
        self._adopt_target(np.asarray(y))
        self.n_features_in_ = np.shape(X)[1]
        held_out = None if X_val is None else self._encode(X_val, y_val)
        self._learn(*self._encode(X, y), held_out if held_out and len(held_out[1]) else None, max_seconds)
        return self

    def __getstate__(self) -> dict[str, Any]:
        # Private attributes are caches, rebuilt on first use.
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)


class Regressing(RegressorMixin, Learner):
    def _adopt_target(self, y: np.ndarray) -> None:
        self.n_classes_, self.y_mean_, self.y_scale_ = 0, float(y.mean()), float(y.std())

    def _encode(self, X: Any, y: Any) -> Rows:
        return np.asarray(X), (np.asarray(y) - self.y_mean_) / (self.y_scale_ or 1.0)

    def predict(self, X: Any) -> np.ndarray:
        return self.y_mean_ + self.y_scale_ * self._answer(np.asarray(X))[:, 0].astype(float)


class Classifying(ClassifierMixin, Learner):
    def _adopt_target(self, y: np.ndarray) -> None:
        self.classes_ = np.unique(y)
        self.n_classes_ = len(self.classes_)

    def _encode(self, X: Any, y: Any) -> Rows:
        known = np.isin(y, self.classes_)
        X, y = (np.asarray(each) if known.all() else np.asarray(each)[known] for each in (X, y))
        return X, np.searchsorted(self.classes_, y)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._answer(np.asarray(X))

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
