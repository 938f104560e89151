"""A column of any dtype as trimmed text, and the cells that stand for a blank."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

Result = TypeVar("Result")
_ROWS_WORTH_THREADS = 20_000

TEXT = pa.large_string()
NO_TEXT = pa.scalar(None, TEXT)
_EMPTY = pa.scalar("", TEXT)
GROUP_OR_FRACTION = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # a thousand, or just over one

# Blank among numbers, dates and booleans only: among categories, NA is Namibia.
_MARKERS = pa.array(
    [
        *("na", "n/a", "n.a.", "n.a", "n/d", "nd", "n.d.", "k.a.", "nan", "-nan", "nat", "<na>", "null", "\\n", "nil"),
        *("none", "missing", "unknown", "blank", "(blank)", "(null)", "undefined", "tbd", "not available"),
        *("-", "--", "---", "–", "—", "−", "?", "??", ".", "..", "...", "…", "*", "$-", "$ -"),
        *("#n/a", "#na", "#nv", "#div/0!", "#value!", "#wert!", "#ref!", "#name?", "#num!", "#null!", "#spill!"),
        *("#calc!", "#error!", "1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan", "0000-00-00", "0000-00-00 00:00:00"),
    ],
    TEXT,
)


def each_column(job: Callable[[Any], Result], columns: Iterable[Any], rows: int) -> list[Result]:
    """Do a job for every column; on a long table in threads, since Arrow releases the interpreter's lock."""
    if rows < _ROWS_WORTH_THREADS:
        return [job(column) for column in columns]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(job, columns))


def cell_text(value: Any) -> str | None:
    """One value as text that reads back as the same value; None for a blank."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip()) or None
    if pd.isna(value) is True:
        return None
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if isinstance(value, float | np.floating | Decimal):
        text = str(value).removesuffix(".0")
        return f"{text}0" if GROUP_OR_FRACTION.fullmatch(text) else text
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def as_text(column: pd.Series, trim: bool = True) -> pa.Array:
    """The column's cells as trimmed text, with null for an empty one. A file's cells need no second `trim`."""
    if isinstance(column.dtype, pd.StringDtype):
        cells = pa.array(column.array)
        cells = (cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells).cast(TEXT)
        return trimmed(cells) if trim else cells
    if column.dtype == object:
        return pa.array([cell_text(value) for value in column.tolist()], TEXT)
    codes, values = pd.factorize(column)
    return pa.array([cell_text(value) for value in values], TEXT).take(pa.array(codes, mask=codes < 0))


def trimmed(cells: pa.Array) -> pa.Array:
    """Trim the cells, and join the accents that macOS stores apart from their letters."""
    cells = pc.utf8_trim_whitespace(cells)
    if pc.string_is_ascii(cells).false_count:
        cells = pc.utf8_normalize(cells, "NFC")
    empty = pc.equal(cells, _EMPTY)
    return pc.if_else(empty, NO_TEXT, cells) if empty.true_count else cells


def as_series(cells: pa.Array) -> pd.Series:
    return pd.Series(pd.array(cells, dtype=pd.StringDtype("pyarrow", na_value=np.nan)), copy=False)


def without_markers(cells: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(pc.utf8_lower(cells), _MARKERS), NO_TEXT, cells)


def distinct(cells: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Each cell's place among the distinct values, or -1 for a blank; and those values."""
    encoded = cells.dictionary_encode()
    return encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary


def spread(values: Any, codes: np.ndarray) -> np.ndarray:
    """Turn a number for each distinct value into one for each cell, with NaN for a blank."""
    return np.append(np.asarray(values, dtype=float), np.nan)[codes]


def to_floats(cells: pa.Array) -> np.ndarray:
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)


def matches(cells: pa.Array, pattern: str) -> pa.Array:
    """Which cells match as a whole, in either case."""
    return pc.match_substring_regex(cells, f"(?i)^(?:{pattern})$")
