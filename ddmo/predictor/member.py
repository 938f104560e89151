"""One trial's fitted models, as they stand in a predictor."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from ddmo.predictor import safe

if TYPE_CHECKING:
    from ddmo.data import Features

_ABSENT_CLASS = 1e-6
_BLOCK_ROWS = 4000


class FoldModel(NamedTuple):
    """A fitted pipeline, and the fitted step that turns free text into its last columns, if there is text."""

    pipeline: Any
    text: Any = None

    def matrix(self, features: "Features", inputs: list[np.ndarray]) -> np.ndarray:
        """What the pipeline takes: the encoded columns, text components, then earlier members' predictions."""
        parts = [features.values]
        if self.text is not None:
            parts.append(self.text.transform(features.text))
        parts += [as_columns(predicted) for predicted in inputs]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def prepare(self, matrix: np.ndarray) -> np.ndarray:
        # Pipeline.predict spends longer on routing metadata than these steps spend on a row.
        for _, step in self.pipeline.steps[:-1]:
            matrix = matrix if step in (None, "passthrough") else step.transform(matrix)
        return matrix

    @property
    def estimator(self) -> Any:
        return self.pipeline.steps[-1][1]

    def predict(self, matrix: np.ndarray, n_classes: int) -> np.ndarray:
        """Values, or a probability for every class, including any that this fold never saw."""
        prepared = self.prepare(matrix)
        if not n_classes:
            return np.asarray(self.estimator.predict(prepared), float).ravel()
        probabilities = np.full((len(matrix), n_classes), _ABSENT_CLASS)
        probabilities[:, self.estimator.classes_] = self.estimator.predict_proba(prepared)
        return probabilities / probabilities.sum(axis=1, keepdims=True)


def as_columns(predicted: np.ndarray) -> np.ndarray:
    """Predictions as features of a second layer. Of two classes, one probability says all."""
    columns = predicted.reshape(len(predicted), -1)
    return columns[:, 1:] if columns.shape[1] == 2 else columns


@dataclass(frozen=True, eq=False)
class Member:
    """Its prediction is the mean over `models`: one per fold, or a single refitted one."""

    trial: int
    family: str
    params: dict[str, Any]
    models: list[FoldModel] = field(repr=False)
    inputs: tuple[int, ...] = ()
    holds_rows: bool = False

    def predict(self, features: "Features", inputs: list[np.ndarray], n_classes: int) -> np.ndarray:
        each = (model.predict(model.matrix(features, inputs), n_classes) for model in self.models)
        return sum(each, np.zeros(1)) / len(self.models)

    def describe(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("trial", "family", "params", "inputs", "holds_rows")}

    @cached_property
    def packed(self) -> bytes:
        """The models as skops bytes, made once however many files they go into."""
        return safe.dumps([list(model) for model in self.models])

    @classmethod
    def unpack(cls, description: dict[str, Any], packed: bytes) -> "Member":
        models = [FoldModel(*parts) for parts in safe.loads(packed)]
        fields: dict[str, Any] = description | {"inputs": tuple(description["inputs"]), "models": models}
        member = cls(**fields)
        member.__dict__["packed"] = packed
        return member


def predict_members(members: dict[int, Member], features: "Features", n_classes: int) -> dict[int, np.ndarray]:
    """Each member's prediction. A long table goes in blocks, which bounds the memory and uses every core."""
    if len(features) < 2 * _BLOCK_ROWS:
        return _predict_block(members, features, n_classes)
    blocks = np.array_split(np.arange(len(features)), len(features) // _BLOCK_ROWS)
    # BLAS has one limit for the process, and OpenMP one for each thread.
    libraries = ThreadpoolController()
    alone = partial(libraries.select(user_api="openmp").limit, limits=1)
    with libraries.limit(limits=1, user_api="blas"), ThreadPoolExecutor(cpu_count(), initializer=alone) as threads:
        parts = list(threads.map(lambda rows: _predict_block(members, features.take(rows), n_classes), blocks))
    return {trial: np.concatenate([part[trial] for part in parts]) for trial in members}


def _predict_block(members: dict[int, Member], features: "Features", n_classes: int) -> dict[int, np.ndarray]:
    """A member's inputs are earlier trials, so trial order serves."""
    predicted: dict[int, np.ndarray] = {}
    for trial, member in sorted(members.items()):
        predicted[trial] = member.predict(features, [predicted[earlier] for earlier in member.inputs], n_classes)
    return predicted
