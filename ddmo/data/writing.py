"""Write tables that a spreadsheet opens without running their text as formulas."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ddmo.errors import DataError

# With \s or \d in a pattern, pandas leaves Arrow for a loop in Python.
_SIGNED_NUMBER = r"[-+](?:[$€£]?[0-9.,' ]*(?:[eE][-+]?[0-9]+)? ?[%€]?|inf)"
_PLAIN_NUMBER = r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]?\d\d?)?"
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_575, 16_384, 32_767


def to_csv_bytes(frame: pd.DataFrame, separator: str = ",") -> bytes:
    """UTF-8 CSV in which an apostrophe precedes any text that would start a formula."""
    safe = pd.DataFrame(
        {place: _defused(column) for place, (_, column) in enumerate(frame.reset_index(drop=True).items())}
    )
    header = _defused(pd.Series([str(name) for name in frame.columns], dtype=str)).tolist()
    # Left to itself, pandas writes a wide table a few rows at a time.
    return safe.to_csv(index=False, header=header, sep=separator, lineterminator="\r\n", chunksize=10_000).encode()


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write CSV, TSV, Excel or Parquet, by the path's suffix."""
    writers = {".csv": to_csv_bytes, ".tsv": _to_tsv, ".xlsx": _to_workbook, ".parquet": _to_parquet}
    path = Path(path)
    if path.suffix.lower() not in writers:
        raise DataError(f"The format of {path.name!r} is not known; end the name in .csv, .tsv, .xlsx or .parquet.")
    try:
        path.write_bytes(writers[path.suffix.lower()](frame))
    except OSError as error:
        raise DataError(f"The file {path} cannot be written ({error.strerror}); choose another path.") from None


def _defused(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "biufmM":
        return column
    text = column.astype(str)
    bare = text.str.strip()
    formulas = (bare.str.match("[-=+@]") | text.str.match("[\t\r]")) & ~bare.str.fullmatch(_SIGNED_NUMBER)
    return text.mask(formulas, "'" + text) if formulas.any() else text


def _to_tsv(frame: pd.DataFrame) -> bytes:
    return to_csv_bytes(frame, "\t")


def _to_parquet(frame: pd.DataFrame) -> bytes:
    frame = frame.rename(columns=str).infer_objects()
    return frame.astype({name: str for name, dtype in frame.dtypes.items() if dtype == "object"}).to_parquet(
        index=False
    )


def _to_workbook(frame: pd.DataFrame) -> bytes:
    from xlsxwriter import Workbook

    if len(frame) > _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise DataError("The table is larger than an Excel sheet; write it as .csv or .parquet.")
    data = io.BytesIO()
    options = {"in_memory": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with Workbook(data, options) as book:
        sheet = book.add_worksheet()
        for place, (name, column) in enumerate(frame.items()):
            for row, cell in enumerate([str(name), *_sheet_cells(column)]):
                if isinstance(cell, str):  # write() would take some text for a formula or a link
                    if len(cell) > _CELL_LENGTH:
                        raise DataError(f"A cell of {name!r} is too long for Excel; write it as .csv or .parquet.")
                    sheet.write_string(row, place, cell)
                elif cell is not None:
                    sheet.write(row, place, cell)
    return data.getvalue()


def _sheet_cells(column: pd.Series) -> list[Any]:
    """Text becomes numbers only where the whole column is plain numbers, so that 007 stays as typed."""
    if isinstance(column.dtype, pd.StringDtype) and column.dropna().str.fullmatch(_PLAIN_NUMBER).all():
        column = column.astype(float)
    return [_sheet_cell(cell) for cell in column.tolist()]


def _sheet_cell(cell: Any) -> Any:
    if pd.isna(cell) is True:
        return None
    too_large = (isinstance(cell, float) and np.isinf(cell)) or (isinstance(cell, int) and abs(cell) >= 10**15)
    return cell if (isinstance(cell, int | float) and not too_large) or hasattr(cell, "isoformat") else str(cell)
