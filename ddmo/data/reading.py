"""Read a source into a typed table, or into its cells as they were typed."""

import logging
import re
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ddmo.config import Kind, ReadOptions, SearchConfig
from ddmo.data.cells import as_text, each_column
from ddmo.data.grid import Cells
from ddmo.data.guessing import guess_kind
from ddmo.data.kinds import READERS, read_as, settle_spellings, typed_column
from ddmo.data.numerals import shared_unit
from ddmo.data.sources import open_cells
from ddmo.data.spelling import OPTION_OF_KIND, Reading
from ddmo.data.table import Table
from ddmo.data.wording import listed
from ddmo.errors import DataError, unknown_name

Source: TypeAlias = str | PathLike[str] | bytes | pd.DataFrame | Table
_SUFFIXES = re.compile(r"(\.(csv|tsv|tab|txt|dat|xls[xmb]?|ods|parquet|pq|gz|bz2|xz|zip))+$", re.IGNORECASE)
_SPELLINGS = {",": "a decimal comma", "dmy": "the day first", "mdy": "the month first"}

logger = logging.getLogger("ddmo")


def read_table(source: Source, **read_options: Any) -> pd.DataFrame:
    """Read CSV, TSV, Excel or Parquet as a search would. What was skipped or assumed is logged as a warning.

    The options are sheet, encoding, decimal, date_order and kinds.
    """
    table = load_table(source, ReadOptions(**read_options))
    for remark in table.remarks:
        logger.warning("%s", remark)
    return table.frame


def load_table(
    source: Source, options: ReadOptions | None = None, name: str | None = None, like: Table | None = None
) -> Table:
    """Read a table and type its columns. A test table is read `like` the training table: by its kinds and spellings."""
    if isinstance(source, Table):
        return source
    options = options or ReadOptions()
    cells = _open(source, options)
    for column in options.kinds:
        if column not in cells.columns and like is None:
            raise DataError(unknown_name("column", column, cells.columns))
    stated = {**options.kinds, **(like.kinds if like else {})}
    rows = max(map(len, cells.columns.values()))

    def read(column: str) -> tuple[Kind, Reading | None]:
        if column not in stated:
            return guess_kind(cells.columns[column], cells.typed)
        unit = like.units.get(column) if like else None
        return stated[column], _read_stated(column, cells.columns[column], stated[column], unit)

    found = dict(zip(cells.columns, each_column(read, cells.columns, rows), strict=True))
    kinds = {column: kind for column, (kind, _) in found.items()}
    readings = {column: reading for column, (_, reading) in found.items() if reading}
    spellings = settle_spellings(readings, kinds, _given(options), like.spellings if like else {}, cells.semicolons)
    floats = {column: reading.spelled(spellings.get(column)) for column, reading in readings.items()}
    typed = {
        column: typed_column(values, kinds[column], floats.get(column)) for column, values in cells.columns.items()
    }
    units = {column: reading.unit for column, reading in readings.items() if reading.unit}
    notes = cells.notes + _notes(readings, kinds, spellings)
    name = name or (Path(source).name if isinstance(source, str | PathLike) else "table")
    return Table(pd.DataFrame(typed), _SUFFIXES.sub("", name) or name, kinds, notes, spellings, units)


def read_cells(source: Source, options: ReadOptions | None = None, name: str | None = None) -> pd.DataFrame:
    """The cells as they were typed, for `Schema.encode` to read. The options ride along in the frame's `attrs`."""
    if isinstance(source, Table):
        return source.frame
    options = options or ReadOptions()
    frame = pd.DataFrame(_open(source, options).columns)
    frame.attrs = {option: value for option, value in _given(options).items() if value}
    return frame


def _open(source: Source, options: ReadOptions) -> Cells:
    cells = open_cells(source, options, options.target if isinstance(options, SearchConfig) else None)
    if not any(len(column) for column in cells.columns.values()):
        raise DataError("The table has no rows; it needs a header and at least one row of data below it.")
    return cells


def _given(options: ReadOptions) -> dict[str, str | None]:
    return {option: getattr(options, option) for option in OPTION_OF_KIND.values()}


def _read_stated(name: str, column: pd.Series, kind: Kind, unit: str | None) -> Reading | None:
    if kind not in READERS:
        return None
    reading = read_as(column, kind, unit)
    if reading.unreadable and kind == "number" and not unit:
        reading = read_as(column, kind, shared_unit(as_text(column).unique()))
    if reading.unreadable and np.isnan(reading.values).all():
        raise DataError(
            f"The column {name!r} cannot be read as a {kind}, since it holds {listed(reading.unreadable[:3])}; "
            "correct its cells or choose another kind."
        )
    return reading


def _notes(readings: dict[str, Reading], kinds: dict[str, Kind], spellings: dict[str, str]) -> list[str]:
    notes = [f"Read {name!r} as numbers in {each.unit!r}." for name, each in readings.items() if each.unit]
    for spelling, words in _SPELLINGS.items():
        if names := [
            n for n, each in readings.items() if spellings.get(n) == spelling and (each.proven or each.doubtful)
        ]:
            notes.append(f"Read {listed(names)} with {words}.")
    return notes + [each.complaint(name, kinds[name]) for name, each in readings.items() if each.unreadable]
