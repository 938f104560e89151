"""The unit of work: one fit of one proposal. It runs in a worker."""

import inspect
import time
import warnings
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ddmo.data import Features
from ddmo.families import DUMMY, Family, Params, Problem
from ddmo.predictor.member import FoldModel

TEXT_COLUMNS = 32


@dataclass(frozen=True)
class Workload:
    """The rows that every fit of a search draws on. Each worker receives them once."""

    X: Features
    y: np.ndarray
    problem: Problem
    text_steps: dict[bytes, Any] = field(default_factory=dict)

    def text_step(self, train: np.ndarray) -> Any:
        """The text step for these training rows, which all trials on them share."""
        if self.X.text is None:
            return None
        from ddmo.models.text import TextComponents

        if (key := train.tobytes()) not in self.text_steps:
            self.text_steps[key] = TextComponents(TEXT_COLUMNS).fit(self.X.text[train])
        return self.text_steps[key]


@dataclass(frozen=True)
class Fit:
    """Learn from the `train` rows, and predict the `valid` ones."""

    family: Family
    params: Params
    train: np.ndarray
    valid: np.ndarray
    #: Earlier trials' predictions for every row of the workload.
    inputs: tuple[np.ndarray, ...] = ()
    max_seconds: float | None = None
    #: Columns to blank out, to see how the model does without them.
    hidden: tuple[int, ...] = ()


class Fitted(NamedTuple):
    model: FoldModel
    predicted: np.ndarray
    seconds: float
    predict_seconds: float


def fit(workload: Workload, task: Fit) -> Fitted:
    started = time.perf_counter()
    n_classes, y = workload.problem.n_classes, workload.y[task.train]
    blank = FoldModel(None, workload.text_step(task.train))
    train, valid = (
        blank.matrix(workload.X.take(rows), [each[rows] for each in task.inputs]) for rows in (task.train, task.valid)
    )
    train[:, task.hidden] = np.nan
    levels = workload.problem.levels
    problem = replace(workload.problem, rows=len(y), levels=levels + (0,) * (train.shape[1] - len(levels)))
    one_class = n_classes and (y == y[0]).all()
    model = blank._replace(pipeline=(DUMMY if one_class else task.family).build(task.params, problem))
    with warnings.catch_warnings(action="ignore"):  # A search tries poor settings on purpose; the score tells.
        for _, step in model.pipeline.steps[:-1]:
            train = train if step in (None, "passthrough") else step.fit_transform(train, y)
        extras: dict[str, Any] = {}
        if "max_seconds" in inspect.signature(model.estimator.fit).parameters:
            if len(valid):
                extras = {"X_val": model.prepare(valid), "y_val": workload.y[task.valid]}
            if task.max_seconds is not None:
                extras["max_seconds"] = max(1e-3, task.max_seconds - (time.perf_counter() - started))
        model.estimator.fit(train, y, **extras)
        fitted_at = time.perf_counter()
        predicted = model.predict(valid, n_classes) if len(valid) else np.empty(0)
    if not np.isfinite(predicted).all():
        raise FloatingPointError("The model predicted values that are not finite")
    ended = time.perf_counter()
    return Fitted(model, predicted, ended - started, ended - fitted_at)
