"""scikit-learn's tree ensembles, kept as a few flat arrays.

Stored whole, they are several times larger, take seconds to save and milliseconds to answer one row, and hold node
indices that nothing checks when a file is opened.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.tree._tree import NODE_DTYPE, Tree

from ddmo.errors import ModelFileError
from ddmo.models.learner import Classifying, Learner, Regressing, Rows, softmax

_LEAF = -1
_STORED_NODE = np.dtype(
    [("left_child", "i4"), ("right_child", "i4"), ("feature", "i4"), ("threshold", "f4"), ("missing_go_to_left", "u1")]
)


class PackedTrees(Learner):
    """Holds every tree's nodes end to end, and a row of values for each node."""

    def _pack(self, trees: Sequence[Sequence[np.ndarray]], values: Sequence[np.ndarray]) -> None:
        """Each tree is given as one array per stored field."""
        self.starts_ = np.cumsum([0, *map(len, values)])
        self.values_ = np.concatenate(values, dtype=np.float32)
        self.nodes_ = np.empty(len(self.values_), _STORED_NODE)
        for name, parts in zip(_STORED_NODE.names or (), zip(*trees, strict=True), strict=True):
            self.nodes_[name] = _round_down(np.concatenate(parts)) if name == "threshold" else np.concatenate(parts)
        self.__dict__.pop("_trees", None)

    @cached_property
    def _trees(self) -> list[Tree]:
        self._check_nodes()
        nodes = np.zeros(len(self.nodes_), NODE_DTYPE)
        for name in _STORED_NODE.names or ():
            nodes[name] = self.nodes_[name]
        trees = []
        for part in np.split(nodes, self.starts_[1:-1]):
            tree = Tree(self.n_features_in_, np.ones(1, np.intp), 1)
            tree.__setstate__(
                {"max_depth": 0, "node_count": len(part), "nodes": part, "values": np.zeros((len(part), 1, 1))}
            )
            trees.append(tree)
        return trees

    def _check_nodes(self) -> None:
        """The compiled walk trusts its indices, so each must point further on in the same tree."""
        sizes, nodes = np.diff(self.starts_), self.nodes_
        sound = nodes.dtype == _STORED_NODE and self.starts_[0] == 0 and (sizes > 0).all() and sizes.sum() == len(nodes)
        if sound:
            place, size = np.arange(len(nodes)) - np.repeat(self.starts_[:-1], sizes), np.repeat(sizes, sizes)
            inside = (nodes["feature"] >= 0) & (nodes["feature"] < self.n_features_in_)
            for side in ("left_child", "right_child"):
                inside &= (nodes[side] > place) & (nodes[side] < size)
            sound = (inside | (nodes["left_child"] == _LEAF)).all()
        if not sound:
            raise ModelFileError("The model's trees are damaged; get the file again from its source.")

    def _leaf_sums(self, X: np.ndarray, groups: int) -> np.ndarray:
        """The sum of the values that the rows reach, with the trees dealt in turn into `groups`."""
        if X.shape[1] != self.n_features_in_:
            raise ValueError(f"X has {X.shape[1]} columns, but the trees were grown on {self.n_features_in_}.")
        X = np.ascontiguousarray(X, np.float32)
        sums = np.empty((len(X), groups * self.values_.shape[1]))
        block = max(1, 2_000_000 // (len(self._trees) * self.values_.shape[1]))
        for start in range(0, len(X), block):
            rows = X[start : start + block]
            leaves = np.array([tree.apply(rows) for tree in self._trees]) + self.starts_[:-1, None]
            total = self.values_[leaves].reshape(-1, groups, len(rows), self.values_.shape[1]).sum(axis=0, dtype=float)
            sums[start : start + block] = total.transpose(1, 0, 2).reshape(len(rows), -1)
        return sums


def _round_down(thresholds: np.ndarray) -> np.ndarray:
    """The float32 thresholds that send every float32 value the same way as these do."""
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, -np.inf), nearest)


class Forest(PackedTrees):
    """A random forest or, with `extra`, extremely randomised trees."""

    def __init__(
        self,
        extra: bool = False,
        n_estimators: int = 100,
        max_features: float = 0.5,
        min_samples_leaf: int = 1,
        random_state: int = 0,
    ) -> None:
        self.extra = extra
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def _learn(self, X: np.ndarray, y: np.ndarray, held_out: Rows | None, max_seconds: float) -> None:
        settings = self.get_params()
        name = ("ExtraTrees" if settings.pop("extra") else "RandomForest") + _role(self)
        trees = [each.tree_ for each in getattr(ensemble, name)(**settings).fit(X, y).estimators_]
        self._pack(
            [(t.children_left, t.children_right, t.feature, t.threshold, t.missing_go_to_left) for t in trees],
            [tree.value[:, 0] for tree in trees],
        )

    def _answer(self, X: np.ndarray) -> np.ndarray:
        votes = self._leaf_sums(X, groups=1)
        if not self.n_classes_:
            return votes / len(self._trees)
        # Half a vote is shared out, so that no class is ever impossible.
        return (votes + 0.5 / self.n_classes_) / (votes.sum(axis=1, keepdims=True) + 0.5)


class HistBoosting(PackedTrees):
    """scikit-learn's histogram gradient boosting, with its names for the settings."""

    def __init__(
        self,
        max_iter: int = 100,
        learning_rate: float = 0.1,
        max_leaf_nodes: int = 31,
        min_samples_leaf: int = 20,
        l2_regularization: float = 0.0,
        max_features: float = 1.0,
        random_state: int = 0,
    ) -> None:
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.l2_regularization = l2_regularization
        self.max_features = max_features
        self.random_state = random_state

    def _learn(self, X: np.ndarray, y: np.ndarray, held_out: Rows | None, max_seconds: float) -> None:
        # Its own early stopping would split the rows at random, whatever their groups or order.
        model = getattr(ensemble, "HistGradientBoosting" + _role(self))(early_stopping=False, **self.get_params())
        model.fit(np.where(np.isnan(X).all(axis=0), 0, np.asarray(X, np.float32)), y)  # It cannot bin only blanks.
        self.offsets_ = model._baseline_prediction[0]
        trees: list[Any] = [tree.nodes for stage in model._predictors for tree in stage]
        lefts = [np.where(tree["is_leaf"], _LEAF, tree["left"].astype(int)) for tree in trees]
        self._pack(
            [
                (left, tree["right"], tree["feature_idx"], tree["num_threshold"], tree["missing_go_to_left"])
                for left, tree in zip(lefts, trees, strict=True)
            ],
            [tree["value"][:, None] for tree in trees],
        )

    def _answer(self, X: np.ndarray) -> np.ndarray:
        scores = self.offsets_ + self._leaf_sums(X, groups=len(self.offsets_))
        return softmax(scores) if self.n_classes_ else scores


def _role(learner: Learner) -> str:
    return "Classifier" if learner.n_classes_ else "Regressor"


class ForestRegressor(Regressing, Forest):
    pass


class ForestClassifier(Classifying, Forest):
    pass


class HistBoostingRegressor(Regressing, HistBoosting):
    pass


class HistBoostingClassifier(Classifying, HistBoosting):
    pass
