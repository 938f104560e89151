"""Which columns of an engineer's table are inputs and which are responses, and which rows are finished."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ddmo.analysis.design.relations import parse_relations
from ddmo.analysis.design.setup import DesignSetup
from ddmo.data import Column, Table
from ddmo.data.identifiers import find_identifiers
from ddmo.data.kinds import read_as
from ddmo.errors import ConfigError, unknown_name


def response_values(table: Table, name: str) -> np.ndarray:
    """NaN wherever a run left no number: a blank, infinity, or a word such as 'failed'."""
    values = read_as(table.frame[name], "number").spelled(table.spellings.get(name))
    return np.where(np.isfinite(values), values, np.nan)


def blank_with(table: Table, responses: list[str]) -> list[str]:
    """Other columns that are blank in just the rows where every response is, and so come from the simulation too."""
    blank = np.all([np.isnan(response_values(table, name)) for name in responses], axis=0)
    numbers = (name for name, kind in table.kinds.items() if kind == "number" and name not in responses)
    return [name for name in numbers if blank.any() and (np.isfinite(table.floats(name)) != blank).all()]


@dataclass(frozen=True, eq=False)
class Roles:
    """`counters` number the rows. Any column that has no role is left blank in a suggestion."""

    inputs: list[Column]
    responses: list[str]
    counters: list[str]
    #: Whether each row has a number in every response.
    finished: np.ndarray

    @classmethod
    def of(cls, table: Table, setup: DesignSetup) -> Self:
        for name in (*setup.responses, *setup.objectives, *setup.exclude, *setup.named_inputs):
            if name not in table.kinds:
                raise ConfigError(unknown_name("column", name, table.kinds))
        stated = {*setup.named_inputs, *(n for tie in parse_relations(setup.ties, table.kinds) for n in tie.weights)}
        limited = [name for each in parse_relations(setup.constraints, table.kinds) for name in each.weights]
        goals = [name for name in (*setup.objectives, *limited) if name not in stated]
        if not (responses := list(dict.fromkeys(setup.responses or goals))):
            raise ConfigError("No column is named as a response; name the simulated ones, or one to minimize.")
        if both := [name for name in responses if name in stated]:
            raise ConfigError(f"The response {both[0]!r} is set up as an input; limit it with a constraint instead.")
        values = np.array([response_values(table, name) for name in responses])
        for name, column in zip(responses, values, strict=True):
            if np.isnan(column).all() and table.frame[name].nunique() > 1:
                raise ConfigError(f"The response {name!r} holds no numbers; choose a column that does.")
        finished = ~np.isnan(values).any(axis=0)
        # Once the blank rows are filled in, only the kept set-up can still tell that these are no inputs.
        responses += [name for name in blank_with(table, responses) if name not in (*stated, *setup.exclude)]
        outputs = {*responses, *setup.exclude}
        candidates = {
            name: table.floats(name)
            for name, kind in table.kinds.items()
            if name in stated
            or (name not in outputs and kind not in ("text", "date") and table.frame[name].notna().any())
        }
        labels = {
            n: look for n, look in find_identifiers(candidates, table.kinds, values[0]).items() if n not in stated
        }
        inputs = [_column(table, name, finished, setup) for name in candidates if name not in labels]
        if not inputs:
            raise ConfigError("No column is left as an input; name fewer responses, or exclude fewer columns.")
        return cls(inputs, responses, [name for name in labels if table.kinds[name] == "number"], finished)


def _column(table: Table, name: str, finished: np.ndarray, setup: DesignSetup) -> Column:
    column = Column.learn(table, name)
    if column.kind != "category":
        return column
    if given := [*setup.levels.get(name, ()), *([setup.fixed[name]] if name in setup.fixed else [])]:
        unseen = pd.Series(given)[column.lookup.find(pd.Series(given))[1]]  # A new level is worth a try.
        return replace(column, levels=(*column.levels, *dict.fromkeys(unseen)))
    # A level that only blank rows have may be a status such as 'failed'.
    return replace(column, levels=Column.learn(table.take(np.flatnonzero(finished)), name).levels or column.levels)
