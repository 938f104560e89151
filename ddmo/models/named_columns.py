"""A user's own estimator, given the table as the user knows it."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ddmo.models.learner import softmax

_MICROSECONDS_PER_DAY = 86_400e6


class OnNamedColumns(BaseEstimator):
    """Turns the encoded matrix back into a DataFrame, and class indices back into labels, for `estimator`.

    Each of `columns` is a name, a kind, a position in the matrix and, for a category, its levels.
    """

    def __init__(self, estimator: Any, columns: list[tuple[str, str, int, list[str]]], labels: list[Any]) -> None:
        self.estimator = estimator
        self.columns = columns
        self.labels = labels

    def frame(self, X: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({name: _decoded(X[:, at], kind, levels) for name, kind, at, levels in self.columns})

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.estimator.fit(self.frame(X), np.array(self.labels)[y] if self.labels else y)
        if self.labels:
            self.classes_ = np.array([self.labels.index(label) for label in self.estimator.classes_])
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.estimator.predict(self.frame(X))

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """A classifier without probabilities gives the softmax of its margins, or else all to its one answer."""
        frame = self.frame(X)
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(frame)
        if hasattr(self.estimator, "decision_function"):
            return softmax(self.estimator.decision_function(frame).reshape(len(X), -1))
        return (self.estimator.predict(frame)[:, None] == self.estimator.classes_).astype(float)


def _decoded(values: np.ndarray, kind: str, levels: list[str]) -> Any:
    if kind == "category":
        return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), pd.Index(levels, dtype="str"))
    if kind == "date":
        return np.round(values * _MICROSECONDS_PER_DAY, -1).astype("datetime64[us]")
    return values
