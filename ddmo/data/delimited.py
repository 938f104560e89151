"""CSV and its relatives: find the separator and the header, then parse with Arrow."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from ddmo.data.cells import TEXT, as_series, each_column, trimmed
from ddmo.data.decoding import decode
from ddmo.data.grid import Cells, tidy
from ddmo.data.header import HEAD_ROWS, NUMBER_LIKE, find_header
from ddmo.data.limits import MAX_BYTES, check_width
from ddmo.errors import DataError

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}  # the first wins a tie
_HEAD_BYTES = 2**20
_BATCH_CELLS = 200_000
_OTHER_FORMAT = re.compile(rb'\s*(?:\[\s*[{\[]|\{\s*"|<[?!]|<html|%PDF)|[^\n]*\0|(?s:.*)[\x01-\x08]')


def read_delimited(data: bytes, code_page: str | None) -> Cells:
    data, encoding, doubt = decode(data, code_page)
    if _OTHER_FORMAT.match(data[:1000]):
        raise DataError("The file is not a table that can be read; save it as CSV, TSV, Excel or Parquet.")
    if doubt:
        raise doubt
    data = data.replace(b"\0", b"")  # fixed-width exports pad their text with it
    csv.field_size_limit(MAX_BYTES)
    separator = _find_separator(data)
    head, ends = _head(data, separator)
    at = find_header(head)
    header, lines_above = head[at], ends[at]
    check_width(len(header))
    start = sum(len(line.encode()) for line in islice(_lines(data), lines_above))
    columns = _parse_regular(data, start, separator, len(header))
    notes = [f"Read as {encoding}, separated by {_SEPARATORS[separator]}."]
    if columns is None:
        columns, short = _parse_irregular(data[start:], separator, len(header), lines_above)
        notes += [f"Lines that end early were filled with blanks: {short:,}."] if short else []
    texts = each_column(lambda column: as_series(trimmed(column.combine_chunks())), columns, len(columns[0]))
    named, tidied = tidy(header, texts, at)
    return Cells(named, notes + tidied, semicolons=separator == ";")


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _head(data: bytes, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    reader = csv.reader(_lines(data), delimiter=separator, skipinitialspace=True)
    rows, ends, size = [], [], 0
    for row in islice(reader, HEAD_ROWS):
        rows.append(row)
        ends.append(reader.line_num)
        size += sum(map(len, row)) + len(row)
        if size > _HEAD_BYTES and len(rows) > 20:
            break
    return rows, ends


def _find_separator(data: bytes) -> str:
    """The separator that cuts most lines into the same number of cells."""
    shares: dict[str, float] = {}
    for separator in _SEPARATORS:
        if separator.encode() not in data[:_HEAD_BYTES] or (separator == " " and any(shares.values())):
            continue
        rows = [row for row in _head(data, separator)[0] if row]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            continue
        width, count = widths.most_common(1)[0]
        numbers = [sum(bool(NUMBER_LIKE.fullmatch(cell)) for cell in row) for row in rows[:10] + rows[-1:]]
        if separator == " ":
            credible = count == len(rows) and numbers[-1] > width / 2
        else:  # one column of decimal commas has a header of one cell, and no other
            lone = len(rows[0]) == 1 and all(
                found == len(row) for found, row in zip(numbers[1:], rows[1:10], strict=False)
            )
            credible = not lone and (widths.total() * 2 >= len(rows) or len(rows[-1]) == width == len(rows[-2]))
        shares[separator] = (count + widths.total()) / len(rows) if credible else 0
    best = max(shares, key=shares.__getitem__, default=",")
    return best if shares.get(best) else next((mark for mark in ",\t" if mark.encode() not in data), "|")


def _parse_regular(data: bytes, start: int, separator: str, width: int) -> list[pa.ChunkedArray] | None:
    """Parse rows of equal length; None if the file needs the careful parser."""
    quotes = b'"' in data
    if separator == " " or (quotes and f'{separator} "'.encode() in data):
        return None
    names = [str(place) for place in range(width)]
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:]),
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(2**22, width * 2**12)),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quotes, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
        # Arrow lets a stray quote swallow the lines after it, so cells of several lines need the strict parser.
        if not quotes or table.num_rows == data.count(b"\n", start) + (not data.endswith(b"\n")):
            return table.columns
    return None


def _parse_irregular(body: bytes, separator: str, width: int, lines_above: int) -> tuple[list[pa.ChunkedArray], int]:
    """Parse row by row, filling short rows. Gives the columns and the number of those rows."""
    reader = csv.reader(_lines(body), delimiter=separator, skipinitialspace=True, strict=True)
    batches: list[list[pa.Array]] = []
    rows: list[list[str]] = []
    short, line = 0, lines_above + 1

    def flush() -> None:
        batches.append([pa.array(cells, TEXT) for cells in (zip(*rows, strict=True) if rows else [()] * width)])
        rows.clear()

    try:
        for row in reader:
            if any(cell.strip() for cell in row[width:]):
                raise DataError(
                    f"Line {line:,} has {len(row):,} cells but the header has {width:,}; name every column, "
                    f"and put quotes around a cell that holds {separator!r}."
                )
            short += 1 < len(row) < width
            rows.append(row[:width] + [""] * (width - len(row)))
            line = lines_above + reader.line_num + 1
            if len(rows) * width > _BATCH_CELLS:
                flush()
    except csv.Error:
        raise DataError(f"A quote on line {line:,} is not closed at the end of its cell; close or remove it.") from None
    flush()
    return [pa.chunked_array(parts, TEXT) for parts in zip(*batches, strict=True)], short
