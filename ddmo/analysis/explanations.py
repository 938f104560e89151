"""What a model makes of each of the user's columns: importance, partial dependence, and one row's reasons."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ddmo.data import Column, Features, Schema
from ddmo.data.dates import DAY, to_instants
from ddmo.errors import ConfigError, DataError, unknown_name
from ddmo.metrics import Outcome, choose_metric
from ddmo.predictor import Predictor

#: Each explanation predicts about this many rows at most, and this many cells at a time.
_ROWS_PREDICTED = 100_000
_CELLS_AT_ONCE = 4_000_000
_IMPORTANCE_ROWS = (100, 2_000)
_REPEATS = 3
_DEPENDENCE_ROWS = 100
_GRID_POINTS = 25
_MOST_CLASSES = 8
_SHAPLEY_ROWS = 6_000
_MOST_ORDERS = 200


def _sample(count: int, size: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(count)[:size]


def _class_sample(actual: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Each class in its share of the rows, and none left out."""
    order = rng.permutation(len(actual))
    place = pd.Series(actual[order]).groupby(actual[order]).cumcount().to_numpy()
    return order[np.argsort(place / np.bincount(actual)[actual[order]], kind="stable")[:size]]


def _players(schema: Schema) -> Iterator[tuple[str, np.ndarray, bool]]:
    """Each column's name, its features, and whether it is the free text, whose columns are hashed together."""
    sources = np.array(schema.sources, dtype=object)
    yield from ((each.name, sources == each.name, False) for each in schema.columns if each.kind != "text")
    if texts := [each.name for each in schema.columns if each.kind == "text"]:
        yield " + ".join(texts), np.zeros(len(sources), bool), True


def permutation_importance(
    model: Predictor, rows: pd.DataFrame, metric: str | None = None, seed: int = 0
) -> pd.DataFrame:
    """By how much the metric worsens when each `column` is shuffled: `importance`, and its `std` over the shuffles."""
    target, rng = model.target, np.random.default_rng(seed)
    score = choose_metric(metric, len(target.classes))
    if target.name not in rows.columns:
        raise DataError(f"The table lacks the target {target.name!r}, which importance is scored against; add it.")
    if len(rows := rows[target.usable(rows[target.name])]) < 2:
        raise DataError(f"The target {target.name!r} is known in under two rows; give rows in which it is filled in.")
    actual = target.encode(rows[target.name])
    size = int(np.clip(_ROWS_PREDICTED // (_REPEATS * len(model.schema.columns)), *_IMPORTANCE_ROWS))
    chosen = _class_sample(actual, size, rng) if target.classes else _sample(len(rows), size, seed)
    features, actual = model.schema.encode(rows.iloc[chosen]), actual[chosen]

    def loss(answers: np.ndarray) -> float:
        return score.loss(score(Outcome(actual, answers, target.positive, model.threshold)))

    if not np.isfinite(base := loss(model.answer(features))):
        raise DataError(f"These rows do not define {score.label}; give other rows, or choose another metric.")
    repeats = int(np.clip(_ROWS_PREDICTED // (len(actual) * len(model.schema.columns)), 1, _REPEATS))
    donors = features.take(np.concatenate([rng.permutation(len(actual)) for _ in range(repeats)]))
    copies, found = features.take(np.tile(np.arange(len(actual)), repeats)), []
    for name, own, is_text in _players(model.schema):
        shuffled = Features(np.where(own, donors.values, copies.values), (donors if is_text else copies).text)
        losses = np.array([loss(answers) for answers in np.split(model.answer(shuffled), repeats)])
        found.append((name, losses.mean() - base, losses.std()))
    table = pd.DataFrame(found, columns=["column", "importance", "std"])
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def dependence(model: Predictor, rows: pd.DataFrame, name: str, seed: int = 0) -> pd.DataFrame:
    """The mean `prediction` when every row is given each `value`; 80% of rows lie from `low` to `high`.

    For classes it is the probability of each `class`: the positive one of two, or else the likeliest few.
    """
    schema, columns = model.schema, {column.name: column for column in model.schema.columns}
    if name not in columns:
        raise ConfigError(unknown_name("input", name, columns))
    if columns[name].kind == "text":
        raise ConfigError(f"The input {name!r} is free text, which has no range; choose another.")
    rows = rows.iloc[_sample(len(rows), _DEPENDENCE_ROWS, seed)]
    values = _grid(columns[name], schema.encode(rows).values[:, schema.sources.index(name)])
    varied = rows.iloc[np.tile(np.arange(len(rows)), len(values))].reset_index(drop=True)
    varied[name] = np.repeat(values, len(rows))
    answers = model.answer(schema.encode(varied)).reshape(len(values), len(rows), -1)
    classes, positive = model.target.classes, model.target.positive
    shown = np.sort(np.argsort(-answers.mean(axis=(0, 1)))[:_MOST_CLASSES]) if positive is None else [positive]
    parts = []
    for index in shown:
        low, high = np.quantile(answers[:, :, index], [0.1, 0.9], axis=1)
        part = pd.DataFrame(
            {"value": values, "prediction": answers[:, :, index].mean(axis=1), "low": low, "high": high}
        )
        parts.append(part.assign(**{"class": classes[index]}) if classes else part)
    return pd.concat(parts, ignore_index=True)


def _grid(column: Column, seen: np.ndarray) -> np.ndarray:
    if column.kind == "category":
        return np.array(column.levels[:_GRID_POINTS], dtype=object)
    if column.kind == "boolean":
        return np.array([False, True])
    if not len(seen := seen[np.isfinite(seen)]):
        raise DataError(f"The column {column.name!r} is blank in these rows; choose another.")
    values = np.unique(np.quantile(seen, np.linspace(0.01, 0.99, _GRID_POINTS), method="nearest"))
    return to_instants(values * DAY) if column.kind == "date" else values


def row_effects(model: Predictor, row: pd.DataFrame, background: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Each `column`'s `value` and `effect`, a sampled Shapley value, the largest first.

    The effects add up from `attrs["typical"]`, the mean over background rows, to `attrs["prediction"]`. For classes
    these are probabilities of `attrs["class"]`: the positive one of two, or else the likeliest.
    """
    if len(row) != 1:
        raise DataError(f"One row is explained at a time, not {len(row):,}; pick one.")
    schema, rng, players = model.schema, np.random.default_rng(seed), list(_players(model.schema))
    own, orders = schema.encode(row), int(np.clip(_SHAPLEY_ROWS // (2 * len(players) + 2), 1, _MOST_ORDERS))
    others = schema.encode(background.iloc[np.resize(_sample(len(background), orders, seed), orders)])
    answer = model.answer(own).reshape(-1)
    index = int(answer.argmax()) if model.target.positive is None else model.target.positive
    # Columns take the row's values one after another: in a random order, and in its reverse, which cancels much noise.
    turns = np.argsort(rng.random((orders, len(players))), axis=1)
    turns, donors = np.vstack([turns, len(players) - 1 - turns]), np.tile(np.arange(orders), 2)
    batches = np.array_split(np.arange(len(turns)), min(len(turns), 1 + _cells(turns, own) // _CELLS_AT_ONCE))
    walks = [model.answer(_walk(own, others.take(donors[at]), turns[at], players)) for at in batches]
    path = np.concatenate(walks).reshape(len(turns), len(players) + 1, -1)[:, :, index]
    effects = np.take_along_axis(np.diff(path, axis=1), turns, axis=1).mean(axis=0)
    cells, names = row.to_dict("records")[0], [n for n, _, _ in players]
    table = pd.DataFrame({"column": names, "value": pd.Series(map(cells.get, names), dtype=object), "effect": effects})
    table = table.sort_values("effect", key=np.abs, ascending=False, kind="stable", ignore_index=True)
    label = model.target.classes[index] if model.target.classes else None
    table.attrs = {"typical": float(path[:, 0].mean()), "prediction": float(answer[index]), "class": label}
    return table


def _cells(turns: np.ndarray, own: Features) -> int:
    return turns.size * own.values.shape[1]


def _walk(own: Features, others: Features, turns: np.ndarray, players: list[tuple[str, np.ndarray, bool]]) -> Features:
    """For each of the other rows, every step on the way from it to the row that is explained."""
    switched = (turns[:, None, :] < np.arange(len(players) + 1)[:, None]).reshape(-1, len(players))
    starts = np.repeat(np.arange(len(others)), len(players) + 1)
    owner = np.array([features for _, features, _ in players]).argmax(axis=0)
    values = np.where(switched[:, owner], own.values, others.values[starts])
    if own.text is None:
        return Features(values)
    from scipy.sparse import vstack

    return Features(
        values, vstack([others.text, own.text], format="csr")[np.where(switched[:, -1], len(others), starts)]
    )
