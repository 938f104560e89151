"""Guess a column's kind."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ddmo.config import Kind
from ddmo.data.cells import as_text, matches, without_markers
from ddmo.data.dates import read_dates
from ddmo.data.kinds import EXACT_WHOLE, native_kind, read_as
from ddmo.data.numerals import read_booleans, read_numbers, read_plain_numbers, shared_unit
from ddmo.data.spelling import Reading

_SAMPLE = 500
_FEW_LABELS = 20
_CODE = r"0\d+|\d{16,}"  # a leading zero, or more digits than a float holds
_MAY_BE_NUMBER = re.compile(r"\W*(?:[A-Z]{1,3}\W+)?\d")  # these two only spare most labels the full readers
_MAY_BE_DATE = re.compile(r"(?:\D{0,24}\d){3}")
_WORD = re.compile(r"[^\W\d_]{2}\S*")
_UNSPACED_LETTER = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")


def guess_kind(column: pd.Series, typed_source: bool) -> tuple[Kind, Reading | None]:
    """A column's kind, with its reading if it is read as floats. `typed_source` means that text was meant as text."""
    if kind := native_kind(column):
        if column.dtype.kind in "iu" and (column.abs() > EXACT_WHOLE).any():
            return "category", None
        return kind, read_as(column, kind)
    cells = as_text(column, trim=typed_source)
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
    texts = values.to_pylist()
    if texts and all(text.lower() in ("true", "false") for text in texts):
        reading = read_booleans(cells)
        return ("category", None) if reading.unreadable else ("boolean", reading)
    if _mostly(_MAY_BE_NUMBER, texts) and len(read_numbers(values).unreadable) * 2 < len(texts):
        reading = read_numbers(cells)
        if _fits(reading, len(filled)) and not _has_codes(cells, reading):
            return "number", reading
    elif _mostly(_MAY_BE_DATE, texts) and len(read_dates(values).unreadable) * 2 < len(texts):
        if _fits(reading := read_dates(cells), len(filled)):
            return "date", reading
    elif (unit := shared_unit(values)) and _fits(reading := read_as(column, "number", unit), len(filled)):
        return "number", reading
    return "text" if _is_prose(filled, texts) else "category", None


def _mostly(pattern: re.Pattern[str], texts: list[str]) -> bool:
    return sum(bool(pattern.match(text)) for text in texts) * 2 > len(texts)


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


def _is_prose(filled: pa.Array, texts: list[str]) -> bool:
    joined = " ".join(text[:200] for text in texts)
    words = max(len(_WORD.findall(joined)), len(_UNSPACED_LETTER.findall(joined)) / 3) / max(len(texts), 1)
    if words < 1.8:
        return False
    count = len(filled.unique())
    if count > len(filled) / 2:
        return words >= 3 or count > _FEW_LABELS
    return (words >= 3 and count > 2 * _FEW_LABELS) or (words >= 5 and count > _FEW_LABELS / 2)
