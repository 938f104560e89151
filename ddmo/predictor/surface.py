"""A model as a function of its inputs: values, and uncertainty and gradients where its members have them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from ddmo.data import Column, Schema, Target
from ddmo.errors import ConfigError, DataError
from ddmo.models import LS, Kriging
from ddmo.models.features import SurrogateFeatures
from ddmo.predictor.blend import Blend
from ddmo.predictor.member import FoldModel, Member
from ddmo.predictor.predictor import Predictor
from ddmo.predictor.saved_estimator import SavedEstimator


@dataclass(frozen=True)
class _OnArrays:
    """A plain estimator as the last step of a member, which passes arrays and numbers its classes."""

    inner: Any

    def _call(self, method: str, X: np.ndarray, **options: Any) -> Any:
        names = getattr(self.inner, "feature_names_in_", None)
        try:
            return getattr(self.inner, method)(X if names is None else pd.DataFrame(X, columns=names), **options)
        except ValueError as error:
            if not np.isnan(X).any():
                raise
            raise DataError("This model takes no blank or text in its inputs; give a number in each.") from error

    @property
    def classes_(self) -> np.ndarray:
        return np.arange(len(self.inner.classes_))

    def predict(self, X: np.ndarray, **options: Any) -> Any:
        return self._call("predict", X, **options)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self._call("predict_proba", X)

    def predict_gradient(self, X: np.ndarray) -> np.ndarray:
        return self._call("predict_gradient", X)


def _core(model: FoldModel) -> Any:
    return model.estimator.inner if isinstance(model.estimator, _OnArrays) else model.estimator


def single_model(schema: Schema, target: Target, family: str, pipeline: Any) -> Predictor:
    return Predictor(schema, target, {0: Member(0, family, {}, [FoldModel(pipeline)])}, Blend({0: 1.0}))


def as_predictor(model: Any) -> Predictor:
    """A Predictor as it is; a plain estimator, saved or not, as one whose inputs are numbers."""
    if isinstance(model, Predictor):
        return model
    saved = model if isinstance(model, SavedEstimator) else SavedEstimator(model)
    estimator = saved.estimator
    if not hasattr(estimator, "n_features_in_"):
        raise ConfigError("The model is not fitted; give a fitted estimator, a model file or a run id.")
    classes = tuple(np.asarray(getattr(estimator, "classes_", ())).tolist())
    if classes and not hasattr(estimator, "predict_proba"):
        raise ConfigError("The classifier gives no probabilities; use one that has predict_proba.")
    numbered = [f"x{at}" for at in range(estimator.n_features_in_)]
    names = saved.feature_names or list(getattr(estimator, "feature_names_in_", numbered))
    ranges = _training_ranges(estimator)
    columns = (
        Column(name, "number", (), *ranges[at], sum(ranges[at]) / 2) if at in ranges else Column(name, "number")
        for at, name in enumerate(names)
    )
    target = Target(
        saved.target_name or getattr(estimator, "target_name_", "y"),
        "classification" if classes else "regression",
        "",
        classes,
        1 if len(classes) == 2 else None,
    )
    steps = SimpleNamespace(steps=[("model", _OnArrays(estimator))])
    return single_model(Schema(tuple(columns)), target, type(estimator).__name__, steps)


def _training_ranges(estimator: Any) -> dict[int, tuple[float, float]]:
    """Of the inputs that varied, if the estimator is a surrogate, which remembers them."""
    if (units := getattr(getattr(estimator, "estimators_", [estimator])[0], "units_", None)) is None:
        return {}
    ends = zip((units.centre - units.span / 2).tolist(), (units.centre + units.span / 2).tolist(), strict=True)
    return dict(zip(np.flatnonzero(units.varies).tolist(), ends, strict=True))


@dataclass(frozen=True, eq=False)
class Surface:
    """The predicted value or, of two classes, the probability of the positive one."""

    model: Predictor

    def __post_init__(self) -> None:
        if len(self.model.target.classes) > 2:
            raise ConfigError(f"The model of {self.name!r} has over two classes; use a model of a number or of two.")

    @property
    def name(self) -> str:
        return self.model.target_name

    def named(self, name: str) -> "Surface":
        return Surface(replace(self.model, target=replace(self.model.target, name=name)))

    def _parts(self) -> Iterator[tuple[float, Member, FoldModel]]:
        for trial, weight in self.model.blend.weights.items():
            member = self.model.members[trial]
            yield from ((weight / len(member.models), member, model) for model in member.models)

    @cached_property
    def _kriging(self) -> list[tuple[float, FoldModel]]:
        parts = self._parts()
        return [(w, model) for w, member, model in parts if isinstance(_core(model), Kriging) and not member.inputs]

    @property
    def has_uncertainty(self) -> bool:
        return bool(self._kriging)

    @cached_property
    def has_gradient(self) -> bool:
        return all(not member.inputs and hasattr(_core(m), "predict_gradient") for _, member, m in self._parts())

    def values(self, rows: pd.DataFrame) -> np.ndarray:
        answers = self.model.answer(self.model.schema.encode(rows))
        return answers if answers.ndim == 1 else answers[:, self.model.target.positive]

    def std(self, rows: pd.DataFrame) -> np.ndarray:
        """The standard deviation of the true response, by the Kriging members; NaN if there are none."""
        if not self._kriging:
            return np.full(len(rows), np.nan)
        features = self.model.schema.encode(rows)
        stds = [m.estimator.predict(m.prepare(m.matrix(features, [])), return_std=True)[1] for _, m in self._kriging]
        return np.sqrt(np.average(np.square(stds), axis=0, weights=[weight for weight, _ in self._kriging]))

    def gradient(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        """The derivative by each number column, for a surface that `has_gradient`."""
        schema, features = self.model.schema, self.model.schema.encode(rows)
        # Surrogates are given the numbers first, in their own units, and then the categories' flags.
        sources = [name for name, levels in zip(schema.sources, schema.levels, strict=True) if not levels]
        total = np.zeros((len(rows), len(sources)))
        for weight, _, model in self._parts():
            total += (
                weight * model.estimator.predict_gradient(model.prepare(model.matrix(features, [])))[:, : len(sources)]
            )
        numbers = {column.name for column in schema.columns if column.kind == "number"}
        return {name: slopes for name, slopes in zip(sources, total.T, strict=True) if name in numbers}


def equation(model: Predictor) -> str | None:
    """The polynomial in the user's column names, if the model is a single LS or the mean of several."""
    member = model.members[next(iter(model.blend.weights))]
    if len(model.members) > 1 or not all(isinstance(_core(each), LS) and not each.text for each in member.models):
        return None
    schema = model.schema
    if any(column.kind == "date" for column in schema.columns):
        return None
    sides = []
    for each in member.models:
        step = each.pipeline.steps[0][1]
        names = _surrogate_names(schema, step) if isinstance(step, SurrogateFeatures) else list(schema.names)
        sides.append(_core(each).equation(names, "y").removeprefix("y = "))
    mean = "(\n    " + "\n  + ".join(f"({side})" for side in sides) + f"\n) / {len(sides)}"
    return f"{model.target_name} = {sides[0] if len(sides) == 1 else mean}"


def _surrogate_names(schema: Schema, step: SurrogateFeatures) -> list[str]:
    names = [schema.names[at] for at in step.numbers_]
    if step.coder_ is None:
        return names
    categories = [schema.columns[at] for at in step.categories_]
    for at, code, _ in step.coder_.flags_.T:
        names.append(f"[{categories[at].name} is {(*categories[at].levels, 'blank')[code]}]")
    names += [f"score({categories[at].name})" for at in step.coder_.averaged_]
    return names + ["0"] * (len(names) == len(step.numbers_))
