"""LightGBM on arrays, stored in its native text format."""

import time
from functools import cached_property
from typing import Any

import lightgbm
import numpy as np

from ddmo.models.learner import Classifying, Learner, Regressing, Rows, own_seed, softmax, thinned

_ROWS_WORTH_THREADS = 200
_ROUNDS_PER_PASS = 40
_COLUMNS_WORTH_REREADING = 200
_FEWEST_WATCHED = 1500


class Booster(Learner):
    """Gradient-boosted trees. The settings have LightGBM's names and defaults."""

    def __init__(
        self,
        n_estimators: int = 100,
        learning_rate: float = 0.1,
        num_leaves: int = 31,
        min_child_samples: int = 20,
        colsample_bytree: float = 1.0,
        subsample: float = 1.0,
        reg_lambda: float = 0.0,
        extra_trees: bool = False,
        max_bin: int = 255,
        early_stopping: bool = False,
        categorical: tuple[int, ...] = (),
        random_state: int = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.num_leaves = num_leaves
        self.min_child_samples = min_child_samples
        self.colsample_bytree = colsample_bytree
        self.subsample = subsample
        self.reg_lambda = reg_lambda
        self.extra_trees = extra_trees
        self.max_bin = max_bin
        self.early_stopping = early_stopping
        self.categorical = categorical
        self.random_state = random_state

    def _settings(self) -> dict[str, Any]:
        own = ("n_estimators", "early_stopping", "categorical")
        settings = {name: value for name, value in self.get_params().items() if name not in own}
        if self.n_classes_ > 2:
            settings["num_class"] = self.n_classes_
        objective = {0: "regression", 2: "binary"}.get(self.n_classes_, "multiclass")
        return settings | {"objective": objective, "subsample_freq": 1, "force_col_wise": True, "verbosity": -1}

    def _learn(self, X: np.ndarray, y: np.ndarray, held_out: Rows | None, max_seconds: float) -> None:
        deadline = time.perf_counter() + max_seconds
        settings = self._settings() | {
            "bin_construct_sample_cnt": 50_000,
            "random_state": own_seed(self.random_state, y),
        }
        rows = lightgbm.Dataset(X, y, categorical_feature=list(self.categorical), params=settings)
        booster = lightgbm.Booster(settings, rows)
        watching = self.early_stopping and held_out is not None
        if self.early_stopping and held_out is not None:
            booster.add_valid(rows.create_valid(*thinned(held_out, max(len(y), _FEWEST_WATCHED))), "held out")
        # Looking only now and then is quicker, and leaves less of the held-out rows' noise in the choice.
        stride = max(1, round(0.4 / self.learning_rate))
        best_loss, self.rounds_ = np.inf, 0
        for rounds in range(1, self.n_estimators + 1):
            last = booster.update() or rounds == self.n_estimators or time.perf_counter() > deadline
            if not watching:
                self.rounds_ = rounds
            elif rounds % stride == 0 or last:
                loss = booster.eval_valid()[0][2]
                if loss < best_loss * (1 - 2e-4):
                    best_loss, self.rounds_ = loss, rounds
                last = last or rounds - self.rounds_ > 4 * stride + self.rounds_ // 8
            if last:
                break
        self.trees_ = booster.model_to_string(num_iteration=self.rounds_).encode()
        self._booster = booster.free_dataset()

    @cached_property
    def _booster(self) -> lightgbm.Booster:
        return lightgbm.Booster(model_str=self.trees_.decode())

    def gains(self) -> np.ndarray:
        """How much the splits on each column reduced the loss."""
        return self._booster.feature_importance("gain")

    def _answer(self, X: np.ndarray) -> np.ndarray:
        many = len(X) >= _ROWS_WORTH_THREADS
        # A few trees at a time stay in the processor's cache, which about halves the time for many rows.
        step = _ROUNDS_PER_PASS if many and X.shape[1] <= _COLUMNS_WORTH_REREADING else self.rounds_
        X = np.ascontiguousarray(X)
        passes = [
            self._booster.predict(X, at, min(step, self.rounds_ - at), raw_score=True, num_threads=0 if many else 1)
            for at in range(0, self.rounds_, step)
        ]
        scores = np.sum(np.asarray(passes), axis=0).reshape(len(X), -1)
        return softmax(scores) if self.n_classes_ else scores


class BoosterRegressor(Regressing, Booster):
    pass


class BoosterClassifier(Classifying, Booster):
    pass
