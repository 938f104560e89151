"""Results go to standard output and all else to standard error. Users' text is never read as markup or escapes."""

import json
import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd

# Control characters, those that reorder a line, and the stand-ins for a path's undecodable bytes.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"[-+]?\d[\d.,e+\-]*( ?[%a-zA-Z]{1,2})?( ± .*)?|missing|")
_UNLIMITED_WIDTH = 10_000


def literal(text: object) -> str:
    """One line, in which whatever a terminal would obey is spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(text: object = "") -> None:
    print(literal(text))


def note(text: object = "") -> None:
    print(literal(text), file=sys.stderr)


def print_json(content: Mapping[str, Any]) -> None:
    """One object. NaN and infinity, which JSON lacks, become null."""
    print(json.dumps(_plain(content), allow_nan=False))


def _plain(value: Any) -> Any:
    if hasattr(value, "columns"):
        value = value.astype(object).where(value.notna(), None).to_dict("records")
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Numbers align right, and None is blank. No cell is cut short, and only a terminal's width wraps one."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [["" if cell is None else literal(cell) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, header in enumerate(headers):
        numeric = all(_NUMBER.fullmatch(row[place]) for row in cells)
        table.add_column(Text(literal(header)), justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*map(Text, row))
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)
    with console.capture() as captured:
        console.print(table)
    print(*(line.rstrip() for line in captured.get().splitlines()), sep="\n")


def print_frame(frame: "pd.DataFrame") -> None:
    """A frame as a table, with its floats shown as scores are."""
    from ddmo.analysis.wording import format_score

    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
    print_table(
        [str(name) for name in frame.columns],
        ([format_score(cell) if isinstance(cell, float) else cell for cell in row] for row in rows),
    )


def write_rows(frame: "pd.DataFrame", output: "Path | None") -> None:
    """Write a table to a file in the format of its suffix, or else to standard output as CSV."""
    from ddmo.data import to_csv_bytes, write_table

    if output is not None:
        write_table(frame, output)
        note(f"Wrote {len(frame):,} row{'s' * (len(frame) != 1)} to {output}.")
    elif sys.stdout.isatty():
        print(*map(literal, to_csv_bytes(frame).decode().splitlines()), sep="\n")
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(to_csv_bytes(frame))
