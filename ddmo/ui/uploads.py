"""Tables from the browser, and from the folder that keeps them by digest."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import streamlit as st

from ddmo.config import ReadOptions, SearchConfig
from ddmo.data import AmbiguousError, Table, find_table, keep_table, load_table
from ddmo.tracking.location import Location
from ddmo.tracking.queries import LoggedSearch
from ddmo.tracking.store import is_id
from ddmo.ui.text import errors_shown, notice

Read = TypeVar("Read")

FORMATS = "CSV, TSV, Excel or Parquet, packed or not."
_QUESTIONS = {"sheet": "Sheet", "encoding": "Code page", "decimal": "Decimal mark", "date_order": "Order of dates"}
_ANSWERS = {
    ("decimal", "."): "A point: 1,234.5",
    ("decimal", ","): "A comma: 1.234,5",
    ("date_order", "dmy"): "Day first: 31/12/2025",
    ("date_order", "mdy"): "Month first: 12/31/2025",
}


def ask_reading(option: str, choices: tuple[str, ...], key: str, current: str | None = None) -> str | None:
    """A select box for one of the options that settle how a file is read."""
    return st.selectbox(
        _QUESTIONS[option],
        choices,
        index=choices.index(current) if current in choices else None,
        format_func=lambda choice: _ANSWERS.get((option, choice), choice),
        key=key,
        width=320,
    )


def upload(label: str, key: str, read: Callable[[bytes, ReadOptions, str], Read], options: ReadOptions) -> Read | None:
    """What `read(content, options, name)` makes of an uploaded file; None until there is one that can be read.

    A file that can be read in several ways is settled here, and a bad one gets its sentence.
    """
    if (file := st.file_uploader(label, key=key, help=FORMATS)) is None:
        st.session_state.pop(f"{key}_read", None)
        return None
    if st.session_state.get(f"{key}_read", [None])[0] != file.file_id:
        st.session_state[f"{key}_read"] = (file.file_id, {})
    outcomes = st.session_state[f"{key}_read"][1]
    with errors_shown():
        while True:
            if (attempt := repr(options)) not in outcomes:
                try:
                    outcomes[attempt] = read(file.getvalue(), options, file.name)
                except AmbiguousError as doubt:
                    outcomes[attempt] = doubt
            if not isinstance(outcome := outcomes[attempt], AmbiguousError):
                return outcome
            notice(outcome, "warning")
            if (answer := ask_reading(outcome.option, outcome.choices, f"{file.file_id}_{outcome.option}")) is None:
                break
            options = options.replace(**{outcome.option: answer})
    return None


def upload_table(label: str, key: str, options: ReadOptions | None = None, like: Table | None = None) -> Table | None:
    """An uploaded table, typed. For rows to predict on, use `upload` with `read_cells`."""
    return upload(label, key, partial(load_table, like=like), options or ReadOptions())


@st.cache_resource(max_entries=4, show_spinner=False)
def _open_kept(digest: str, folder: Path, written_at: int) -> Table | None:
    return find_table(digest, folder)


def kept_table(digest: str) -> Table | None:
    """The table of this digest, if this machine has it. It is shared between pages: do not change its frame."""
    folder = Location.of().tables
    file = next(folder.glob(f"{digest}.parquet"), None) if is_id(digest) else None
    return _open_kept(digest, folder, file.stat().st_mtime_ns) if file else None


def table_of(search: LoggedSearch, test: bool = False) -> Table | None:
    """A search's table, or its supplied test table. If this machine lacks it, asks for the file and returns None."""
    record = search.record
    digest = record.test_table_digest if test else record.table_digest
    if digest is None:
        return None
    if (table := kept_table(digest)) is not None:
        return table
    like = table_of(search) if test else None
    if test and like is None:
        return None
    what = "its test table" if test else f"the table {record.table_name!r}"
    notice(f"This view needs the rows of {what}, which the store does not hold; upload the file.")
    options = SearchConfig(**{name: record.config[name] for name in ("target", *ReadOptions.model_fields)})
    table = upload_table("The search's table", f"table_{digest}", options, like)
    if table is not None and table.digest != digest:
        notice("That file holds other rows or columns than the search used; upload the same file.", "error")
    elif table is not None:
        keep_table(table, Location.of().tables)
        st.rerun()
    return None
