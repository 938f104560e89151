"""Name the columns of a grid of cells, and keep the rows and columns that hold data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from ddmo.data.cells import TEXT, cell_text, without_markers
from ddmo.data.header import HEAD_ROWS, NUMBER_LIKE
from ddmo.data.limits import check_width
from ddmo.data.wording import counted, listed
from ddmo.errors import DataError

_TOTAL = re.compile(r"(?:grand )?(?:totals?|summe|gesamt):?", re.IGNORECASE)
_LONGEST_FOOTER = 10


@dataclass(frozen=True, eq=False)
class Cells:
    """A table before its kinds are known."""

    columns: dict[str, pd.Series]
    notes: list[str] = field(default_factory=list)
    typed: bool = False  # the source has dtypes of its own
    semicolons: bool = False


def check_names(names: Sequence[str]) -> None:
    check_width(len(names))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise DataError(f"The header repeats the name {listed(repeated)}; give each column a name of its own.")


def tidy(header: Sequence[str], columns: list[pd.Series], titles: int) -> tuple[dict[str, pd.Series], list[str]]:
    """Name the columns and drop what is not data. Text cells are trimmed already. Gives the columns and notes."""
    names = [" ".join((cell_text(name) or "").splitlines()) for name in header] + [""] * (len(columns) - len(header))
    named = [(name, column) for name, column in zip(names, columns, strict=True) if name or column.notna().any()]
    notes = [f"Skipped {counted(titles, 'line')} above the header."] if titles else []
    if len(named) < len(columns):
        notes.append(f"Skipped {counted(len(columns) - len(named), 'empty column')}.")
    names = [name or f"column {place + 1}" for place, (name, _) in enumerate(named)]
    columns = [column for _, column in named]
    empty = _rows_equal_to([""] * len(named), columns)
    skipped = {
        "empty row": empty,
        "repeated header": _rows_equal_to([name for name, _ in named], columns) & (len(named) > 1),
        "row of units": _units_row(columns),
        "closing line": _footer(columns, empty),
    }
    notes += [f"Skipped {counted(rows.sum(), what)}." for what, rows in skipped.items() if rows.any()]
    kept = ~np.logical_or.reduce(list(skipped.values()))
    if not kept.all():
        columns = [column[kept].reset_index(drop=True) for column in columns]
    if _are_data(names, columns):
        raise DataError("The first row holds values, not column names; add a header above it.")
    check_names(names)
    return dict(zip(names, columns, strict=True)), notes


def _are_data(names: list[str], columns: list[pd.Series]) -> bool:
    """Whether a header is fractions, or numbers beside labels that recur below. Years and 0, 1, 2 are names."""
    words = {place: name for place, name in enumerate(names) if not NUMBER_LIKE.fullmatch(name)}
    if not words:
        return any(re.search(r"\d[.,]\d", name) for name in names)
    return len(words) < len(names) and all((columns[place] == name).any() for place, name in words.items())


def _rows_equal_to(texts: list[str], columns: list[pd.Series]) -> np.ndarray:
    equal = np.ones(len(columns[0]), dtype=bool)
    for text, column in zip(texts, columns, strict=True):
        equal &= (column == text if text else column.isna()).to_numpy()
        if not equal.any():
            break
    return equal


def _units_row(columns: list[pd.Series]) -> np.ndarray:
    """A first row with words over the columns of numbers, and nothing over the others."""
    rows = np.zeros(len(columns[0]), dtype=bool)
    if len(rows) < 4:
        return rows
    units = []
    for column in columns:
        if pd.isna(cell := column.iloc[0]):
            continue
        numbers_below = all(NUMBER_LIKE.fullmatch(str(below)) for below in column.iloc[1:6].dropna())
        if NUMBER_LIKE.fullmatch(str(cell)) or not (numbers_below or cell == "-" or cell[0] in "[("):
            return rows
        units.append(cell)
    rows[0] = len(columns) > 1 and len(without_markers(pa.array(units, TEXT)).drop_null()) > 0
    return rows


def _footer(columns: list[pd.Series], empty: np.ndarray) -> np.ndarray:
    """The remarks and the row of totals that end a report."""
    footer = np.zeros(len(empty), dtype=bool)
    rows = np.flatnonzero(~empty)
    if len(columns) < 2:
        return footer
    for row in rows[:1:-1][:_LONGEST_FOOTER]:
        label = columns[0].iloc[row]
        if not isinstance(label, str):
            break
        above = columns[0].iloc[: min(rows[-1] - 1, row, HEAD_ROWS)].dropna().astype(str)
        if _TOTAL.fullmatch(label):
            closing = not (above == label).any() and _holds_sums(columns[1:], row)
        else:
            unlike_data = empty[row - 1] or above.str.contains(" ").mean() < 0.5
            remark = (" " in label and unlike_data) or label == "```"
            closing = remark and all(pd.isna(column.iloc[row]) for column in columns[1:])
        if not closing:
            break
        footer[row] = True
    return footer


def _holds_sums(columns: list[pd.Series], row: int) -> bool:
    return all(pd.isna(cell := column.iloc[row]) or NUMBER_LIKE.fullmatch(str(cell)) for column in columns)
