"""Several models' scores on one labelled table, with paired intervals."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ddmo.analysis.rankings import rank_scores
from ddmo.analysis.significance import Bootstrap, judged
from ddmo.config import ReadOptions
from ddmo.data import Target, load_table
from ddmo.errors import ConfigError, DataError, DdmoError
from ddmo.metrics import METRICS, Metric, Outcome, finite, score_all
from ddmo.predictor import Predictor, SavedEstimator

Model = Predictor | SavedEstimator


def shared_target(models: Mapping[str, Model], name: str) -> Target:
    """The target as the first searched model has it, with any class that only another one knows."""
    searched_first = sorted(models.values(), key=lambda model: isinstance(model, SavedEstimator))
    first, *others = (_target(model, name) for model in searched_first)
    for other in others:
        if other.task != first.task:
            raise ConfigError("Some of these models predict classes and some numbers; evaluate each kind on its own.")
        if other.classes and not (known := first.usable(pd.Series(other.classes))).all():
            new = tuple(label for label, is_known in zip(other.classes, known, strict=True) if not is_known)
            first = replace(first, classes=first.classes + new, positive=None)
    return first


def _target(model: Model, name: str) -> Target:
    if isinstance(model, Predictor):
        return replace(model.target, name=name)
    classes = tuple(np.asarray(getattr(model, "classes_", ())).tolist())
    return Target(name, "classification" if classes else "regression", "", classes, 1 if len(classes) == 2 else None)


def outcome_on(name: str, model: Model, rows: pd.DataFrame, target: Target) -> Outcome:
    """A model's answers for these labelled rows, with its classes in the order of `target`."""
    actual, own = target.encode(rows[target.name]), _target(model, target.name)
    try:
        answers = _answers(model, rows, target)
    except (ValueError, AttributeError) as error:
        cause = " ".join(str(error).split())
        cause = cause if isinstance(error, DdmoError) else f"{cause[:200].rstrip('.')}; check the table against it."
        raise DataError(f"The model {name!r} cannot be scored: {cause}") from None
    if not target.classes:
        return Outcome(actual, answers.ravel())
    places, probabilities = target.encode(pd.Series(own.classes)), np.zeros((len(rows), len(target.classes)))
    probabilities[:, places] = answers
    threshold = model.threshold if isinstance(model, Predictor) else None
    if threshold is not None and places[own.positive] != target.positive:
        threshold = float(np.nextafter(1 - threshold, 2))
    return Outcome(actual, probabilities, target.positive, threshold)


def _answers(model: Model, rows: pd.DataFrame, target: Target) -> np.ndarray:
    if isinstance(model, Predictor):
        return model.answer(model.schema.encode(rows))

    needed = [name for name in rows if name != target.name and name in (model.feature_names or rows)]
    inputs = load_table(rows[needed], ReadOptions(**_read_options(rows))).frame if needed else rows[needed]
    inputs = inputs if model.feature_names else inputs.to_numpy()
    return np.asarray(model.predict_proba(inputs) if target.classes else model.predict(inputs), dtype=float)


def _read_options(rows: pd.DataFrame) -> dict[str, Any]:
    return {option: rows.attrs.get(option) for option in ("decimal", "date_order")}


def scoreboard(outcomes: Mapping[str, Outcome], metric: Metric, units: np.ndarray | None) -> pd.DataFrame:
    """A row per model, best first. `gain` is over the leader, on the same resamples of the rows."""
    bootstrap = Bootstrap.of(metric, list(outcomes.values()), units)
    scores = [finite(score) for score in bootstrap.scores]
    places = rank_scores(scores, metric)
    leader, rows = places.index(1), []
    for at, (name, outcome) in enumerate(outcomes.items()):
        low, high = bootstrap.interval(at) or (None, None)
        row: dict[str, Any] = {
            "rank": None if scores[leader] is None else places[at],
            "model": name,
            "metric": metric.name,
        }
        row |= {"score": scores[at], "low": low, "high": high}
        row |= judged(bootstrap.difference(at, leader), at == leader and scores[at] is not None)
        rows.append(row | {"rows": len(outcome.actual)} | {key: finite(s) for key, s in score_all(outcome).items()})
    table = pd.DataFrame(rows).sort_values("rank", kind="stable", ignore_index=True)
    numbers = table.columns.difference(["rank", "model", "metric", "verdict", "rows"])
    return table.astype(dict.fromkeys(numbers, float) | {"rank": "Int64"})


def readable_scores(table: pd.DataFrame) -> pd.DataFrame:
    """A scoreboard under the headers that people read."""
    headers = {"rank": "Rank", "model": "Model", "score": METRICS[table["metric"].iloc[0]].label}
    headers |= {"low": "95% from", "high": "95% to", "verdict": "Versus leader", "gain": "Gain"}
    headers |= {"gain_low": "Gain from", "gain_high": "Gain to"}
    return table[list(headers)].replace({"verdict": {"reference": "leader"}}).rename(columns=headers)
