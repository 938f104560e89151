"""Read a column of any dtype as a given kind."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ddmo.config import Kind
from ddmo.data.cells import as_series, as_text
from ddmo.data.dates import read_dates, to_instants, to_seconds
from ddmo.data.numerals import read_booleans, read_numbers
from ddmo.data.spelling import OPTION_OF_KIND, Reading, settle

READERS: dict[Kind, Callable[[pa.Array], Reading]] = {
    "number": read_numbers,
    "date": read_dates,
    "boolean": read_booleans,
}
EXACT_WHOLE = 2**53


def native_kind(column: pd.Series) -> Kind | None:
    """The kind that a column's dtype states; None for text and mixed values."""
    kinds: dict[str, Kind] = {"b": "boolean", "M": "date", **dict.fromkeys("iufm", "number")}
    return kinds.get(column.dtype.kind)


def read_as(column: pd.Series, kind: Kind, unit: str | None = None) -> Reading:
    """Read a column of any dtype as numbers, dates or booleans."""
    native = native_kind(column)
    if native == kind == "date":
        return Reading(to_seconds(column))
    if native == kind or (native, kind) == ("boolean", "number"):
        column = column.dt.total_seconds() if column.dtype.kind == "m" else column
        plain = isinstance(column.dtype, np.dtype)
        return Reading(np.asarray(column.values, dtype=float) if plain else column.to_numpy(float, na_value=np.nan))
    return replace(read_numbers(as_text(column), unit), unit=unit) if unit else READERS[kind](as_text(column))


def settle_spellings(
    readings: Mapping[str, Reading],
    kinds: Mapping[str, Kind],
    given: Mapping[str, str | None],
    habits: Mapping[str, str],
    semicolons: bool = False,
) -> dict[str, str]:
    """The decimal mark or date order of each column. Between semicolons, 1.234 may well be a thousand."""
    spellings: dict[str, str] = {}
    for kind, option in OPTION_OF_KIND.items():
        of_kind = {name: reading for name, reading in readings.items() if kinds[name] == kind}
        spellings |= settle(of_kind, option, given.get(option), habits, not (semicolons and kind == "number"))
    return spellings


def typed_column(column: pd.Series, kind: Kind, values: np.ndarray | None) -> pd.Series:
    """The column in the dtype of its kind. Categories that came as numbers stay numbers: they may be labels."""
    if values is None:
        if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.categories.dtype.kind in "biuf":
            column = pd.Series(np.asarray(column))
        plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
        return column if plain and kind == "category" else as_series(as_text(column))
    if kind == "date":
        return pd.Series(to_instants(values))
    complete = bool(np.isfinite(values).all())
    if kind == "boolean":
        return pd.Series(values).astype(bool if complete else "boolean")
    whole = complete and column.dtype.kind != "f" and _are_whole(column, values)
    return pd.Series(values.astype("int64") if whole else values, copy=False)


def _are_whole(column: pd.Series, values: np.ndarray) -> bool:
    """Whole numbers, unless they were written as 1.0."""
    if not len(values) or (values != np.floor(values)).any() or np.abs(values).max() > EXACT_WHOLE:
        return False
    with suppress(ValueError):
        first = str(column.iloc[0]).replace(",", ".")
        return "." not in first or float(first) != values[0]
    return True
