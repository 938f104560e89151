"""Support vector machines that need no scaled response, and give probabilities without an inner split."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, SVR

from ddmo.models.learner import Classifying, Learner, Regressing, Rows


class SupportVectors(Learner):
    """A Gaussian kernel, with `gamma` relative to one over the number of columns."""

    def __init__(self, C: float = 1.0, gamma: float = 1.0, epsilon: float = 0.1) -> None:
        self.C = C
        self.gamma = gamma
        self.epsilon = epsilon

    def _learn(self, X: np.ndarray, y: np.ndarray, held_out: Rows | None, max_seconds: float) -> None:
        settings = {"C": self.C, "gamma": self.gamma / X.shape[1]}
        self.machine_ = (SVC(**settings) if self.n_classes_ else SVR(epsilon=self.epsilon, **settings)).fit(X, y)
        if self.n_classes_:
            # Margins on training rows flatter, so the link sees few of them and is held back.
            rows = np.union1d(np.arange(0, len(X), max(1, len(X) // 500)), np.unique(y, return_index=True)[1])
            self.link_ = LogisticRegression(C=50 / len(rows)).fit(self._margins(X[rows]), y[rows])

    def _margins(self, X: np.ndarray) -> np.ndarray:
        return self.machine_.decision_function(X).reshape(len(X), -1)

    def _answer(self, X: np.ndarray) -> np.ndarray:
        return self.link_.predict_proba(self._margins(X)) if self.n_classes_ else self.machine_.predict(X)[:, None]


class SupportVectorRegressor(Regressing, SupportVectors):
    pass


class SupportVectorClassifier(Classifying, SupportVectors):
    pass
