"""A whole search as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from ddmo.engine import run
from ddmo.errors import DataError


class AutoEstimator(BaseEstimator):
    """Runs `ddmo.run` on the rows that `fit` gets, all of them, since the caller does the testing.

    `time_budget="auto"` is 60 s, or no limit beside `n_trials`. `options` takes any other field of `SearchConfig`.
    After `fit`, `result_` is the search's result and `model_` its predictor.
    """

    _task: str

    def __init__(
        self,
        time_budget: float | str | None = "auto",
        n_trials: int | None = None,
        metric: str | None = None,
        strategy: str = "auto",
        families: Any = None,
        folds: int = 5,
        seed: int = 0,
        workers: int | None = None,
        store: Any = None,
        experiment: str | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.time_budget = time_budget
        self.n_trials = n_trials
        self.metric = metric
        self.strategy = strategy
        self.families = families
        self.folds = folds
        self.seed = seed
        self.workers = workers
        self.store = store
        self.experiment = experiment
        self.options = options

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """A frame with text names is matched by name, and anything else by position."""
        named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)
        if named and not reset and hasattr(self, "feature_names_in_"):
            return X
        if not isinstance(X, pd.DataFrame):
            X = X.toarray() if sparse.issparse(X) else X if isinstance(X, np.ndarray) else np.array(X, dtype=object)
            if X.ndim != 2:
                raise DataError(f"X has the shape {X.shape}; give a table of rows and columns.")
        validate_data(self, X, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)])
        return pd.DataFrame(X).infer_objects().set_axis(names, axis=1)

    def _search(self, X: Any, y: np.ndarray, name: Any) -> None:
        table = self._frame(X, reset=True)
        if len(y) != len(table):
            raise DataError(f"X has {len(table)} rows and y has {len(y)}; give one target for each row.")
        target = name if isinstance(name, str) else "y"
        while target in table.columns:
            target += "_"
        options = self.get_params(deep=False)
        if options["time_budget"] == "auto":
            del options["time_budget"]
        options |= {"task": self._task, "test_ratio": None} | (options.pop("options") or {})
        self.result_ = run(table.assign(**{target: y}), target, **options)
        self.model_ = self.result_.model

    def _rows(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return self._frame(X, reset=False)


class AutoRegressor(RegressorMixin, AutoEstimator):
    _task = "regression"

    def fit(self, X: Any, y: Any) -> Self:
        self._search(X, column_or_1d(y), getattr(y, "name", None))
        return self

    def predict(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.model_.predict(rows)


class AutoClassifier(ClassifierMixin, AutoEstimator):
    _task = "classification"

    def fit(self, X: Any, y: Any) -> Self:
        labels = column_or_1d(y)
        self._search(X, labels, getattr(y, "name", None))
        # The engine reads text as a file's cells, so "1" may be the class 1 there. Callers get their own labels back.
        self.classes_ = np.unique(labels[self.model_.target.usable(pd.Series(labels))])
        self.columns_ = self.model_.target.encode(pd.Series(self.classes_))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.model_.predict_proba(rows)[:, self.columns_]

    def predict(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        decided = np.searchsorted(self.model_.classes_, self.model_.predict(rows))
        return self.classes_[np.argsort(self.columns_)[decided]]
