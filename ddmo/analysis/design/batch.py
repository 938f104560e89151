"""The next points to simulate, in the table's own columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ddmo.analysis.design.acquisition import Chooser
from ddmo.analysis.design.filling import fill_space
from ddmo.analysis.design.optimum import describe
from ddmo.analysis.design.problem import Problem
from ddmo.analysis.design.relations import parse_relations
from ddmo.analysis.design.roles import Roles, response_values
from ddmo.analysis.design.setup import DesignSetup
from ddmo.analysis.design.space import Space
from ddmo.data import Column, Schema, Table, Target, to_csv_bytes
from ddmo.data.wording import counted, listed
from ddmo.errors import ConfigError
from ddmo.families.base import pipeline
from ddmo.models import Kriging
from ddmo.models.features import SurrogateFeatures
from ddmo.models.linalg import one_thread
from ddmo.predictor.surface import Surface, single_model

Goal = Literal["optimum", "model"]
MOST_POINTS = 200
MOST_PLAN_POINTS = 2_000


@dataclass(frozen=True, eq=False)
class Batch:
    """`rows` can be appended to the table. `expected` has the same points with the models' predictions, if any."""

    rows: pd.DataFrame
    expected: pd.DataFrame
    notes: list[str]
    #: The set-up with every response named, so that none becomes an input when the objectives change.
    setup: DesignSetup
    decimal_comma: bool = False

    def to_csv(self) -> bytes:
        """For a table with decimal commas: with those, between semicolons."""
        if not self.decimal_comma:
            return to_csv_bytes(self.rows)
        typed = self.rows.copy()
        for name in typed.select_dtypes("float"):
            typed[name] = typed[name].astype(str).str.replace(".", ",")
        return to_csv_bytes(typed, ";")


def _check_count(count: int, most: int) -> None:
    if not isinstance(count, int | np.integer) or not 1 <= count <= most:
        raise ConfigError(f"A batch takes from 1 to {most:,} points, not {count!r}; choose a number between.")


def first_plan(setup: DesignSetup, count: int, seed: int = 0) -> Batch:
    """A space-filling plan from the set-up alone, with a blank column for each response."""
    _check_count(count, MOST_PLAN_POINTS)
    if not (setup.bounds or setup.levels):
        raise ConfigError("With no table, a plan needs each input's range; give bounds or levels.")
    columns = []
    for name in setup.named_inputs:
        given = (*setup.levels.get(name, ()), *([setup.fixed[name]] if name in setup.fixed else []))
        numeric = name in setup.bounds or all(_is_plain_number(text) for text in given)
        columns.append(Column(name, "number") if numeric else Column(name, "category", tuple(dict.fromkeys(given))))
    space = Space(columns, setup)
    rows = _rows(space, fill_space(space, count, np.empty((0, len(columns))), np.random.default_rng(seed)))
    responses = [name for name in dict.fromkeys([*setup.responses, *setup.objectives]) if name not in space.names]
    parse_relations(setup.constraints, [*space.names, *responses])
    notes = [f"A space-filling plan over {listed(space.names)}.", *_shortfall(len(rows), count)]
    return Batch(rows.reindex(columns=[*space.names, *responses]), rows, notes, setup.replace(responses=responses))


def _is_plain_number(text: str) -> bool:
    return not (text[:1] == "0" and text[1:2].isdigit()) and bool(np.isfinite(pd.to_numeric(text, errors="coerce")))


def next_batch(
    table: Table, setup: DesignSetup, count: int, goal: Goal | None = None, given: Sequence[Surface] = (), seed: int = 0
) -> Batch:
    """A response without a `given` model that has uncertainty gets a Kriging model, fitted here on the table."""
    _check_count(count, MOST_POINTS)
    if goal not in (None, "optimum", "model"):
        raise ConfigError(f"The goal cannot be {goal!r}; choose optimum or model.")
    if goal == "optimum" and not setup.objectives:
        raise ConfigError("There is no optimum to improve; name a response to minimize or to maximize.")
    roles, rng = Roles.of(table, setup), np.random.default_rng(seed)
    space = Space(roles.inputs, setup)
    if not space.free.any():
        raise ConfigError("Every input is fixed or constant; give at least one a range, with bounds or levels.")
    points, finished = space.points(table.frame), roles.finished
    notes = [f"Inputs: {listed(space.names)}. Responses: {listed(roles.responses)}."]
    if unused := [name for name in table.kinds if name not in (*space.names, *roles.responses, *roles.counters)]:
        notes.append(f"Not taken as inputs, and left blank: {listed(unused)}.")
    if not finished.all():
        notes.append(f"The points keep away from {counted((~finished).sum(), 'failed or pending row')}.")
    if finished.sum() < space.free.sum() + 2:
        notes.append(
            f"With {counted(finished.sum(), 'finished row')} there is too little to model, so they fill the space."
        )
        expected = rows = _rows(space, fill_space(space, count, points, rng))
    else:
        ready = {each.name: each for each in given if each.has_uncertainty}
        surfaces = [ready.get(name) or _kriging(table, space.names, name) for name in roles.responses]
        aims = setup.replace(minimize=(), maximize=(), constraints=()) if goal == "model" else setup
        with one_thread():
            problem = Problem(surfaces, space, aims, rng)
            rows = _rows(space, Chooser(problem, points[finished], points[~finished], rng).choose(count))
        expected = describe(surfaces, rows) if len(rows) else rows
        notes.append(f"They aim to improve the {'optimum' if aims.objectives else 'models where these know least'}.")
    notes += _shortfall(len(rows), count)
    rows = rows.reindex(columns=list(table.kinds))
    for name in roles.counters:
        rows[name] = int(np.nanmax(table.floats(name))) + 1 + np.arange(len(rows))
    return Batch(rows, expected, notes, setup.replace(responses=roles.responses), "," in table.spellings.values())


def _shortfall(found: int, count: int) -> list[str]:
    if not found:
        raise ConfigError("Every allowed point is in the table already; widen the bounds or free an input.")
    return [f"The space has only {counted(found, 'new point')}."] * (found < count)


def _rows(space: Space, points: np.ndarray) -> pd.DataFrame:
    """To a millionth of each range, which is short enough to type. A tie needs every digit."""
    points = points.copy()
    for at in np.flatnonzero(space.free & ~space.whole & ~space.tied):
        digits = 6 - int(np.ceil(np.log10(space.span[at])))
        points[:, at] = np.clip([round(v, digits) for v in points[:, at].tolist()], space.low[at], space.high[at])
    return space.frame(points)


def _kriging(table: Table, inputs: list[str], response: str) -> Surface:
    values = response_values(table, response)
    known = table.take(np.flatnonzero(~np.isnan(values)))
    schema = Schema.learn(known, inputs)
    fitted = pipeline(SurrogateFeatures(schema.levels), Kriging())
    fitted.fit(schema.encode(known.frame).values, values[~np.isnan(values)])
    return Surface(single_model(schema, Target(response, "regression", ""), "kriging", fitted))
