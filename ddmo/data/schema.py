"""The inputs of a model, and the one way in which rows become features, in training and prediction alike."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from ddmo.data.cells import as_text
from ddmo.data.column import Column
from ddmo.data.dates import DAY, calendar_part
from ddmo.data.features import Features
from ddmo.data.grid import check_names
from ddmo.data.kinds import READERS, read_as, settle_spellings
from ddmo.data.spelling import Reading
from ddmo.data.table import Table
from ddmo.data.wording import counted, listed
from ddmo.errors import DataError

Rows: TypeAlias = pd.DataFrame | np.ndarray


@dataclass(frozen=True)
class Schema:
    """The input columns. If `time` names one of their dates, every other date also gives its age on that day."""

    columns: tuple[Column, ...]
    time: str | None = None

    @classmethod
    def learn(cls, table: Table, names: Iterable[str], time: str | None = None) -> Self:
        columns = tuple(Column.learn(table, name) for name in names)
        return cls(columns, time if any(column.name == time and column.kind == "date" for column in columns) else None)

    def to_dict(self) -> dict[str, Any]:
        names = [each.name for each in fields(Column)]  # asdict's deep copies take long on a wide table.
        columns = [
            {name: getattr(c, name) for name in names} | {"levels": list(c.levels), "parts": list(c.parts)}
            for c in self.columns
        ]
        return {"columns": columns, "time": self.time}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        columns = (Column(**{**c, "levels": tuple(c["levels"]), "parts": tuple(c["parts"])}) for c in stored["columns"])
        return cls(tuple(columns), stored["time"])

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def levels(self) -> tuple[int, ...]:
        """For each column of `Features.values`: its number of category codes, or 0 if it is numeric."""
        return tuple(len(column.levels) for column, _ in self._features)

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """For each column of `Features.values`: the user's column behind it."""
        return tuple(column.name for column, _ in self._features)

    @cached_property
    def _features(self) -> list[tuple[Column, str]]:
        features = []
        for column in self.columns:
            if column.kind != "text":
                aged = column.kind == "date" and self.time not in (None, column.name)
                features += [(column, part) for part in ("value", *column.parts, *(["age"] if aged else []))]
        return features

    def encode(self, rows: Rows) -> Features:
        cells = self._select(rows)
        floats, _ = self._read(cells, rows)
        values = np.empty((len(self._features), len(rows)))
        for feature, (column, part) in zip(values, self._features, strict=True):
            if column.kind == "category":
                feature[:] = column.lookup.find(cells[column.name])[0]
            elif column.kind != "date":
                feature[:] = floats[column.name]
            elif part == "value":
                feature[:] = floats[column.name] / DAY
            elif part == "age":
                feature[:] = (floats[str(self.time)] - floats[column.name]) / DAY
            else:
                feature[:] = calendar_part(floats[column.name], part)
        values[np.isinf(values)] = np.nan
        if texts := [cells[column.name] for column in self.columns if column.kind == "text"]:
            from ddmo.data.ngrams import hash_text

            return Features(values.T.copy(), hash_text(texts))
        return Features(values.T.copy())

    def notes(self, rows: Rows) -> list[str]:
        """What `encode` reads as blank although the cell is filled."""
        cells = self._select(rows)
        _, readings = self._read(cells, rows)
        notes = []
        for column in self.columns:
            if column.name in readings and readings[column.name].unreadable:
                notes.append(readings[column.name].complaint(column.name, column.kind))
            elif column.kind == "category" and (unseen := column.lookup.find(cells[column.name])[1]).any():
                examples = listed(as_text(cells[column.name][unseen]).unique()[:3].to_pylist())
                notes.append(
                    f"The column {column.name!r} has a category unseen in training in "
                    f"{counted(unseen.sum(), 'row')} ({examples}), read as blank."
                )
        return notes

    def outside_range(self, rows: Rows) -> np.ndarray:
        """Which rows have a number or a date beyond those of the training rows."""
        floats, _ = self._read(self._select(rows), rows)
        outside = np.zeros(len(rows), dtype=bool)
        for column in self.columns:
            if column.kind != "boolean" and column.low is not None and column.high is not None:
                outside |= (floats[column.name] < column.low) | (floats[column.name] > column.high)
        return outside

    def _read(self, cells: dict[str, pd.Series], rows: Rows) -> tuple[dict[str, np.ndarray], dict[str, Reading]]:
        kinds = {column.name: column.kind for column in self.columns if column.kind in READERS}
        readings = {c.name: read_as(cells[c.name], c.kind, c.unit) for c in self.columns if c.name in kinds}
        habits = {column.name: column.spelling for column in self.columns if column.spelling}
        spellings = settle_spellings(readings, kinds, getattr(rows, "attrs", {}), habits)
        return {name: reading.spelled(spellings.get(name)) for name, reading in readings.items()}, readings

    def _select(self, rows: Rows) -> dict[str, pd.Series]:
        if not isinstance(rows, pd.DataFrame):
            array = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)
            if array.ndim != 2 or array.shape[1] != len(self.names):
                raise DataError(
                    f"The rows have the shape {array.shape}, but the model takes {counted(len(self.names), 'column')}; "
                    f"pass a DataFrame, or a 2-D array of {listed(self.names)}."
                )
            return {name: pd.Series(array[:, place]).infer_objects() for place, name in enumerate(self.names)}
        labels = rows.columns.tolist()
        found = {str(label): label for label in labels}
        if missing := [name for name in self.names if name not in found]:
            found |= _loosely_named(missing, [label for label in labels if str(label) not in self.names])
        if missing := [name for name in missing if name not in found]:
            raise DataError(f"The rows lack the column {listed(missing)}, which the model needs; add it, by that name.")
        if not rows.columns.is_unique:
            check_names([str(label) for label in labels if str(label) in self.names])
        return {name: rows[found[name]] for name in self.names}


def _loosely_named(names: list[str], spare: list[Any]) -> dict[str, Any]:
    """Match names to the spare headers that differ only in padding or case, where just one does."""
    headers: dict[str, list[Any]] = {}
    for label in spare:
        headers.setdefault(str(label).strip().casefold(), []).append(label)
    return {name: same.pop() for name in names if len(same := headers.get(name.strip().casefold(), [])) == 1}
