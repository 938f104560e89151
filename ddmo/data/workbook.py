"""Excel and OpenDocument workbooks: choose the sheet, and read its cells."""

import io
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ddmo.data.cells import TEXT, as_series, cell_text
from ddmo.data.grid import Cells, tidy
from ddmo.data.header import HEAD_ROWS, find_header
from ddmo.data.spelling import AmbiguousError
from ddmo.data.wording import listed
from ddmo.errors import DataError, unknown_name


def read_workbook(data: bytes, sheet: str | None, target: str | None) -> Cells:
    """Read the named sheet; or the only one with a table; or the only one with the target."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is not None and sheet not in book.sheet_names:
            raise DataError(unknown_name("sheet", sheet, book.sheet_names))
        shown = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        names = shown if sheet is None else [sheet]
        grids = {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in names}
    except CalamineError as error:
        raise DataError(f"The workbook cannot be opened ({error}); save it again, without a password.") from None
    heads = {name: [[_heading(cell) for cell in row] for row in grid[:HEAD_ROWS]] for name, grid in grids.items()}
    sheet = _choose(heads, target)
    at = find_header(heads[sheet])
    header = heads[sheet][at]
    columns = [_column(cells) for cells in zip_longest(*grids[sheet][at + 1 :])] or [_column(())] * len(header)
    named, notes = tidy(header, columns, at)
    return Cells(named, [f"Read the sheet {sheet!r}.", *notes])


def _heading(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _choose(heads: dict[str, list[list[str]]], target: str | None) -> str:
    filled = [name for name, head in heads.items() if any(map(any, head))]
    tables = [name for name in filled if sum(sum(map(bool, row)) > 1 for row in heads[name]) > 1] or filled
    if not tables:
        raise DataError("The workbook is empty; save a sheet with a header and at least one row.")
    with_target = [name for name in tables if target in heads[name][find_header(heads[name])]]
    if len(with_target or tables) > 1:
        message = f"The workbook has tables on the sheets {listed(tables)}; set the option sheet to one of them."
        raise AmbiguousError(message, "sheet", tuple(tables))
    return (with_target or tables)[0]


def _column(cells: tuple[Any, ...]) -> pd.Series:
    """Fractions stay floats, so that no decimal mark can move them. The rest is read as a CSV file's text is."""
    if all(type(cell) in (int, float) or cell == "" for cell in cells):
        numbers = np.array([np.nan if cell == "" else cell for cell in cells], dtype=float)
        if (numbers % 1 > 0).any():
            return pd.Series(numbers)
    return as_series(pa.array([cell_text(cell) for cell in cells], TEXT))
