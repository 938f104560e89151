"""The answer at the top of the page: who leads, the standings, and their downloads."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from ddmo.analysis.entries import Entry, describe_basis, why_apart
from ddmo.analysis.rankings import RANKINGS, Weights
from ddmo.analysis.standings import conclusion, readable
from ddmo.api.comparing import Pick, side_by_side
from ddmo.ui import shell
from ddmo.ui.downloads import offer_csv, offer_download
from ddmo.ui.frames import show_scores


def show_standings(groups: Sequence[Sequence[Entry]], tables: Sequence[pd.DataFrame], ranking: str) -> None:
    if len(groups) > 1:
        advice = "Each set is ranked on its own. Under Evaluate, their models can be scored on one labelled table."
        shell.notice(f"{why_apart(groups)}. {advice}", "warning")
    for group, table in zip(groups, tables, strict=True):
        verdict, *reasons = conclusion(table)
        shell.heading(verdict)
        if reasons:
            st.text(" ".join(reasons))
        show_scores(readable(table))
        shell.muted(f"{describe_basis(group[0].record)}. {RANKINGS[ranking].description}")


def offer_downloads(
    picks: Sequence[Pick], tables: Sequence[pd.DataFrame], ranking: str, weights: Weights | None
) -> None:
    def page() -> str:
        from ddmo.api.comparison_file import render_comparison

        return render_comparison(picks, ranking, weights)

    with st.container(horizontal=True, vertical_alignment="center"):
        offer_csv("Table as CSV", "comparison", side_by_side(tables))
        offer_download("Comparison as HTML", "comparison", ".html", page)
        if len(tables) == 1 and pd.notna(tables[0]["rank"].iloc[0]):
            shell.link_to("Model", "Open the leader's search in Model", run=tables[0]["run_id"].iloc[0])
