"""The split and the losses that ddmo and its peers share. Peers import this from their own environments."""

import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import train_test_split

MOST_CLASSES = 20
BULK_ROWS = 100_000


@dataclass(frozen=True)
class Case:
    """One table, split 70 to 30. The target is its last column."""

    train: pd.DataFrame
    test: pd.DataFrame
    target: str
    metric: str

    @property
    def task(self) -> str:
        return "regression" if self.metric == "rmse" else "classification"

    @property
    def test_features(self) -> pd.DataFrame:
        return self.test.drop(columns=self.target)

    def loss(self, predicted: np.ndarray) -> float:
        """`predicted` holds values, or a probability per class in sorted order."""
        actual = self.test[self.target]
        if self.metric == "rmse":
            return float(root_mean_squared_error(actual, predicted))
        classes, codes = np.unique(actual, return_inverse=True)
        if self.metric == "roc_auc":
            return float(1 - roc_auc_score(codes, predicted[:, 1]))
        return float(log_loss(codes, predicted, labels=range(len(classes))))

    def measure(self, predict: Callable[[pd.DataFrame], np.ndarray], bulk: bool) -> dict[str, float]:
        """The test loss, and the seconds to predict one row and, with `bulk`, many drawn from the test rows."""
        features = self.test_features
        measured = {"loss": self.loss(predict(features))}
        measured["row_seconds"] = float(np.median(timeit.repeat(lambda: predict(features[:1]), number=1, repeat=5)))
        if bulk:
            many = features.sample(BULK_ROWS, replace=True, random_state=0, ignore_index=True)
            measured["bulk_seconds"] = timeit.timeit(lambda: predict(many), number=1)
        return measured


def load_case(path: Path, split: int) -> Case:
    table = pd.read_csv(path)
    target = table.columns[-1]
    distinct = table[target].nunique()
    metric = "roc_auc" if distinct == 2 else "log_loss" if distinct <= MOST_CLASSES else "rmse"
    strata = None if metric == "rmse" else table[target]
    train, test = train_test_split(table, test_size=0.3, random_state=split, stratify=strata)
    return Case(train, test, target, metric)
