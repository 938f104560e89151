"""The answer at the top of the page: who leads, the standings, and their downloads."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from ddmo.analysis.entries import Entry, describe_basis, why_apart
from ddmo.analysis.rankings import RANKINGS, Weights
from ddmo.analysis.standings import conclusion, readable
from ddmo.analysis.wording import format_score
from ddmo.api.comparing import Pick, side_by_side
from ddmo.data import to_csv_bytes
from ddmo.ui import shell


def show_frame(frame: pd.DataFrame) -> None:
    """Floats show to four digits, and still sort as numbers."""
    formats = {
        name: st.column_config.NumberColumn(format=_number_format(values))
        for name, values in frame.items()
        if values.dtype.kind == "f"
    }
    st.dataframe(frame, hide_index=True, column_config=formats, placeholder="")


def _number_format(values: pd.Series) -> str:
    """As many decimals for the whole column as its typical value has as a score."""
    typical = format_score(values[values != 0].abs().median() if values.fillna(0).any() else 1)
    return "%.3e" if "e" in typical else f"%.{len(typical.partition('.')[2])}f"


def show_standings(groups: Sequence[Sequence[Entry]], tables: Sequence[pd.DataFrame], ranking: str) -> None:
    if len(groups) > 1:
        advice = "Each set is ranked on its own. Under Evaluate, their models can be scored on one labelled table."
        shell.notice(f"{why_apart(groups)}. {advice}", "warning")
    for group, table in zip(groups, tables, strict=True):
        verdict, *reasons = conclusion(table)
        shell.heading(verdict)
        if reasons:
            st.text(" ".join(reasons))
        show_frame(readable(table))
        shell.muted(f"{describe_basis(group[0].record)}. {RANKINGS[ranking].description}")


def offer_downloads(
    picks: Sequence[Pick], tables: Sequence[pd.DataFrame], ranking: str, weights: Weights | None
) -> None:
    def page() -> str:
        from ddmo.api.comparison_file import render_comparison

        return render_comparison(picks, ranking, weights)

    downloads = (
        ("Table as CSV", lambda: to_csv_bytes(side_by_side(tables)), "comparison.csv", "text/csv"),
        ("Comparison as HTML", page, "comparison.html", "text/html"),
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, content, name, mime in downloads:
            st.download_button(label, content, name, mime, on_click="ignore", icon=":material/download:")
        if len(tables) == 1 and pd.notna(tables[0]["rank"].iloc[0]):
            shell.link_to("Model", "Open the leader's search in Model", run=tables[0]["run_id"].iloc[0])
