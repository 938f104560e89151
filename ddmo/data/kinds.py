"""Guess each column's kind, and read a column as a given kind."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ddmo.config import Kind
from ddmo.data.cells import as_series, as_text, matches, without_markers
from ddmo.data.dates import read_dates, to_instants, to_seconds
from ddmo.data.numerals import read_booleans, read_numbers, read_plain_numbers, shared_unit
from ddmo.data.spelling import OPTION_OF_KIND, Reading, settle

READERS: dict[Kind, Callable[[pa.Array], Reading]] = {
    "number": read_numbers,
    "date": read_dates,
    "boolean": read_booleans,
}
_SAMPLE = 500
_FEW_LABELS = 20
_EXACT_WHOLE = 2**53
_CODE = r"0\d+|\d{16,}"  # a leading zero, or more digits than a float holds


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
    spellings = {}
    for kind, option in OPTION_OF_KIND.items():
        of_kind = {name: reading for name, reading in readings.items() if kinds[name] == kind}
        spellings |= settle(of_kind, option, given.get(option), habits, not (semicolons and kind == "number"))
    return spellings


def guess_kind(column: pd.Series, typed_source: bool) -> tuple[Kind, Reading | None]:
    """A column's kind, with its reading if it is read as floats. `typed_source` means that text was meant as text."""
    if kind := native_kind(column):
        if column.dtype.kind in "iu" and (column.abs() > _EXACT_WHOLE).any():
            return "category", None
        return kind, read_as(column, kind)
    cells = as_text(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category", None
    filled = cells.drop_null() if cells.null_count else cells
    sample = filled if len(filled) <= _SAMPLE else filled.take(np.arange(_SAMPLE) * len(filled) // _SAMPLE)
    if typed_source and isinstance(column.dtype, pd.StringDtype) and _are_labels(filled, sample):
        return "category", None
    if plain := read_plain_numbers(cells):
        return ("category", None) if _has_codes(cells, plain) else ("number", plain)
    values = without_markers(sample.unique()).drop_null()
    if not len(values):
        values = without_markers(filled.unique()).drop_null()[:_SAMPLE]
    if 0 < len(values) == matches(values, "true|false").true_count:
        reading = read_booleans(cells)
        return ("category", None) if reading.unreadable else ("boolean", reading)
    if pc.match_substring_regex(values, r"\d").true_count * 2 > len(values):
        if len(read_numbers(values).unreadable) * 2 < len(values):
            reading = read_numbers(cells)
            if _fits(reading, len(filled)) and not _has_codes(cells, reading):
                return "number", reading
        elif len(read_dates(values).unreadable) * 2 < len(values):
            if _fits(reading := read_dates(cells), len(filled)):
                return "date", reading
        elif (unit := shared_unit(values)) and _fits(reading := read_as(column, "number", unit), len(filled)):
            return "number", reading
    return "text" if _is_prose(filled, values) else "category", None


def _are_labels(filled: pa.Array, sample: pa.Array) -> bool:
    labels = r"-?\d+|true|false"
    if not 0 < len(sample) == matches(sample, labels).true_count:
        return False
    values = filled.unique()
    return len(values) == matches(values, labels).true_count <= _FEW_LABELS


def _has_codes(cells: pa.Array, reading: Reading) -> bool:
    if reading.proven or reading.doubtful:
        return False
    suspects = pc.or_(pc.starts_with(cells, "0"), pa.array(np.abs(reading.values) >= 1e15))
    return matches(cells.filter(suspects).unique(), _CODE).true_count > 0


def _fits(reading: Reading, filled: int) -> bool:
    """Whether the unreadable cells are slips, as 'error' among measurements is, and not levels, as '4+' is."""
    if not reading.unreadable or reading.unreadable_rows <= filled / 100:
        return True
    values = np.unique(reading.values[np.isfinite(reading.values)])
    measured = len(values) > 10 or bool((values % 1).any())
    return measured and len(reading.unreadable) <= min(max(3, len(values) / 20), len(values) / 3)


def _is_prose(filled: pa.Array, values: pa.Array) -> bool:
    if not len(values):
        return False
    spaced = pc.count_substring_regex(values, r"\pL{2,}\S*(?:\s|$)").to_numpy().mean()
    unspaced = pc.count_substring_regex(values, r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]").to_numpy().mean()
    words = max(spaced, unspaced / 3)
    if words < 1.8:
        return False
    count = len(filled.unique())
    if count > len(filled) / 2:
        return words >= 3 or count > _FEW_LABELS
    return (words >= 3 and count > 2 * _FEW_LABELS) or (words >= 5 and count > _FEW_LABELS / 2)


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
    if not len(values) or (values != np.floor(values)).any() or np.abs(values).max() > _EXACT_WHOLE:
        return False
    with suppress(ValueError):
        first = str(column.iloc[0]).replace(",", ".")
        return "." not in first or float(first) != values[0]
    return True
