"""Beginning a draft from a file or a sample, and settling how its files are read."""

from collections.abc import Callable
from typing import Any

import numpy as np
import streamlit as st

from ddmo.data import AmbiguousError, Table
from ddmo.data.identifiers import find_identifiers
from ddmo.data.samples import SAMPLES
from ddmo.ui.draft.link import begin
from ddmo.ui.draft.sources import is_uploaded, keep_upload
from ddmo.ui.draft.state import Draft
from ddmo.ui.navigation import go_to
from ddmo.ui.text import errors_shown, muted, notice
from ddmo.ui.uploads import FORMATS, ask_reading

_TARGET_NAMES = ("target", "y", "label", "class", "outcome", "response")
_CANDIDATES = 5


def take_file(label: str, key: str, **look: Any) -> Any:
    """A file just uploaded, once. The widget is then empty again, so the file is not held in memory."""
    taken = st.session_state.get(f"{key}_taken", 0)
    if (file := st.file_uploader(label, key=f"{key}_{taken}", **look)) is not None:
        st.session_state[f"{key}_taken"] = taken + 1
    return file


def _open(draft: Draft) -> None:
    begin(draft)
    go_to("Data", **draft.query())


def offer_file(options: dict[str, Any] | None = None) -> None:
    if file := take_file("Upload a table", "table_file", label_visibility="collapsed"):
        _open(Draft(table=keep_upload(file.getvalue()), table_name=file.name, options=options or {}))
    muted(f"{FORMATS} One row per case, with a header. It stays on this machine.")


def offer_samples() -> None:
    for name, sample in SAMPLES.items():
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            if st.button(sample.label, key=f"sample_{name}", width=110):
                draft = Draft(table=keep_upload(sample.make().to_csv(index=False).encode()), table_name=name)
                draft.change(target=sample.target, exclude=list(sample.exclude))
                _open(draft)
            muted(sample.description)


def offer_tables(options: dict[str, Any] | None = None) -> None:
    left, right = st.columns(2)
    with left, st.card("Start from a file", icon=":material/upload_file:"):
        offer_file(options)
    with right, st.card("Or try a made-up sample", icon=":material/science:"):
        offer_samples()


def read_settled(read: Callable[[], Table | None], settle: Callable[..., None], key: str) -> Table | None:
    """A table; or None, having shown why it cannot be read or asked which way to read it."""
    with errors_shown():
        try:
            return read()
        except AmbiguousError as doubt:
            notice(doubt, "warning")
            if answer := ask_reading(doubt.option, doubt.choices, f"{key}_{doubt.option}"):
                settle(**{doubt.option: answer})
                st.rerun()
    return None


def propose_target(table: Table) -> str:
    """A column with a target's name; else the last that can be predicted and is no identifier."""
    if named := [name for name in table.kinds if name.lower() in _TARGET_NAMES]:
        return named[0]
    last = [name for name, kind in table.kinds.items() if kind not in ("date", "text")][-_CANDIDATES:]
    columns = {name: table.floats(name) for name in last}
    identifiers = find_identifiers(columns, table.kinds, np.zeros(len(table.frame)))
    return next((name for name in reversed(last) if name not in identifiers), list(table.kinds)[-1])


def open_table(draft: Draft) -> Table | None:
    """The draft's table, with a target proposed. Until there is one, the page asks for it."""
    table = read_settled(draft.read, draft.change, draft.table) if draft.table else None
    if table is None:
        # A link's options wait for the file that this machine lacks.
        offer_tables(None if is_uploaded(draft.table) else draft.options)
    elif "target" not in draft.options:
        draft.options["target"] = propose_target(table)
    return table
