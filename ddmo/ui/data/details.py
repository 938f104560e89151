"""The tabs below the audit: columns, rows, how the file was read, and the test table."""

from functools import partial
from typing import get_args

import pandas as pd
import streamlit as st

from ddmo.config import Kind
from ddmo.data import AmbiguousError, Dataset, Table
from ddmo.data.wording import counted
from ddmo.errors import DdmoError
from ddmo.ui.data.profile import distribution, distribution_chart, profile
from ddmo.ui.draft.fields import select
from ddmo.ui.draft.opening import read_settled, take_file
from ddmo.ui.draft.sources import keep_upload
from ddmo.ui.draft.state import READING, Draft
from ddmo.ui.navigation import show_tabs
from ddmo.ui.text import muted, notice

_COLUMNS_SHOWN, _ROWS_SHOWN = 300, 200


def size_of(table: Table) -> str:
    return f"{counted(len(table.frame), 'row')} and {counted(len(table.kinds), 'column')}"


def show_details(draft: Draft, table: Table, dataset: Dataset | None) -> None:
    sections = {
        "Columns": partial(_show_columns, draft, table, dataset),
        "Preview": partial(_show_rows, table),
        "How it was read": partial(_show_reading, draft, table),
        "Test table": partial(_show_test_table, draft),
    }
    show_tabs(sections, "section")


@st.cache_data(max_entries=4, show_spinner=False)
def _profile(digest: str, _table: Table) -> pd.DataFrame:
    return profile(_table, list(_table.kinds)[:_COLUMNS_SHOWN])


def _role(name: str, draft: Draft, dataset: Dataset) -> str:
    role = next((role for role in ("target", "group", "time") if draft.value(role) == name), None)
    return role or ("input" if name in dataset.schema.names else "left out")


def _show_columns(draft: Draft, table: Table, dataset: Dataset | None) -> None:
    overview, one = st.columns([3, 2])
    columns = _profile(table.digest, table)
    if dataset is not None:
        columns.insert(2, "Role", [_role(name, draft, dataset) for name in columns["Column"]])
    with overview:
        looks = {
            "Blank": st.column_config.NumberColumn(format="percent"),
            "Distinct": st.column_config.NumberColumn(format="localized"),
            "Distribution": st.column_config.BarChartColumn(y_min=0, width="small"),
        }
        st.dataframe(columns, hide_index=True, column_config=looks)
        if len(table.kinds) > _COLUMNS_SHOWN:
            muted(f"The first {_COLUMNS_SHOWN} columns. Any other can be looked at on the right.")
    with one:
        with st.container(horizontal=True, wrap=False):
            names = list(table.kinds)
            first = names.index(draft.value("target")) if draft.value("target") in names else 0
            name = st.selectbox("Column", names, first, key=f"column_{draft.table}")
            select("Kind", get_args(Kind), "kind", table.kinds[name], partial(_change_kind, draft, name), width=140)
        if refusal := st.session_state.pop("kind_refusal", None):
            notice(refusal, "error")
        if len(counts := distribution(table, name)):
            st.altair_chart(distribution_chart(counts), width="stretch")
        blanks, distinct = table.frame[name].isna().sum(), table.frame[name].nunique()
        partly = f" The commonest {len(counts)} of {distinct:,} values." * (
            "value" in counts and distinct > len(counts)
        )
        muted((f"Blank in {counted(blanks, 'row')}." if blanks else "No blanks.") + partly)


def _change_kind(draft: Draft, name: str, kind: Kind) -> None:
    before = draft.options
    draft.change(kinds=draft.value("kinds") | {name: kind}, **{"task": None} if name == draft.value("target") else {})
    try:
        draft.read()
    except AmbiguousError:
        pass  # The page asks.
    except DdmoError as error:
        draft.options, st.session_state["kind_refusal"] = before, str(error)


def _show_rows(table: Table) -> None:
    st.dataframe(table.frame.iloc[:_ROWS_SHOWN, :_COLUMNS_SHOWN], hide_index=True, placeholder="")
    if len(table.frame) > _ROWS_SHOWN or len(table.kinds) > _COLUMNS_SHOWN:
        muted(f"The start of {size_of(table)}.")


def _show_reading(draft: Draft, table: Table) -> None:
    answers = draft.only(*READING, "kinds")
    notes = [*table.notes, *(f"The kind of {name!r} was set to {kind}." for name, kind in draft.value("kinds").items())]
    st.text("\n".join(notes) or "Every cell was read as it stands.")
    if answers:
        st.button(
            "Read it afresh",
            help="Forgets your answers on the sheet, the decimal mark, the order of dates and the kinds.",
            on_click=lambda: draft.change(**dict.fromkeys(answers)),
        )


def _show_test_table(draft: Draft) -> None:
    if not draft.test:
        muted("Without one, a share of the rows is locked away as the test set. With one, every row above trains.")
        if file := take_file("Upload a test table", "test_file", label_visibility="collapsed"):
            draft.test, draft.test_name = keep_upload(file.getvalue()), file.name
            st.rerun()
        return
    if test := read_settled(draft.read_test, draft.test_reading.update, draft.test):
        notice(f"The winner is scored on {test.name!r}, which has {size_of(test)}.", "success")
        for note in test.notes:
            muted(note)
    if st.button("Remove the test table"):
        draft.test, draft.test_name, draft.test_reading = "", Draft().test_name, {}
        st.rerun()
