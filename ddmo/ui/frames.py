"""Frames on a page. Numbers are shortened for the eye only, and so still sort as numbers."""

from typing import Any

import pandas as pd
import streamlit as st

from ddmo.analysis.wording import format_score

_MOST_STYLED_ROWS = 100
_ROWS_WITHOUT_SCROLLING = 15


def show_scores(frame: pd.DataFrame, **looks: Any) -> None:
    """A table with ddmo's own headers. Floats read as scores do everywhere, unless `looks` has their column."""
    if len(frame) > _MOST_STYLED_ROWS:  # Styling costs time by the cell.
        show_rows(frame, 4, **looks)
        return
    floats = [name for name in frame.select_dtypes(float) if name not in looks]
    _show(frame.style.format(format_score, subset=floats, na_rep=""), len(frame), looks)


def show_rows(frame: pd.DataFrame, digits: int = 5, **looks: Any) -> None:
    """A table with the user's columns. A repeated name gets a space, as Arrow needs."""
    names: list[str] = []
    for name in map(str, frame.columns):
        while name in names:
            name += " "
        names.append(name)
    frame = frame.set_axis(names, axis=1)
    floats = dict.fromkeys(frame.select_dtypes("float"), st.column_config.NumberColumn(format=f"%.{digits}g"))
    _show(frame, len(frame), floats | looks)


def percent() -> Any:
    return st.column_config.NumberColumn(format="percent")


def _show(table: Any, rows: int, looks: dict[str, Any]) -> None:
    height: Any = "content" if rows <= _ROWS_WITHOUT_SCROLLING else 460
    st.dataframe(table, hide_index=True, column_config=looks, placeholder="", height=height)
