"""The home page's list of recent searches."""

from typing import Any

import streamlit as st

from ddmo.analysis.wording import format_score
from ddmo.metrics import METRICS
from ddmo.tracking import names
from ddmo.tracking.queries import LoggedSearch
from ddmo.ui.navigation import link_to
from ddmo.ui.picking import started
from ddmo.ui.runs.listing import list_entries
from ddmo.ui.text import muted

_SHOWN = 6
_COLOURS: dict[str, Any] = {"finished": "green", "running": "blue", "failed": "red", "interrupted": "orange"}


def _score(search: LoggedSearch | None) -> str:
    if search is None or (metric := METRICS.get(search.tags.get(names.METRIC, ""))) is None:
        return ""
    if "test_score" in search.metrics:
        return f"Test {metric.label} {format_score(search.metrics['test_score'])}"
    chosen = search.metrics.get("cv_score")
    return "" if chosen is None else f"CV {metric.label} {format_score(chosen)} (used to choose)"


def show_recent_searches() -> None:
    with st.card("Recent searches", icon=":material/history:"):
        with st.spinner("Opening the store"):
            entries = list_entries()
        if not entries:
            muted("None yet. Each search appears here, and in MLflow with every trial and its model.")
        for entry in entries[:_SHOWN]:
            what, score, state, link = st.columns([5, 3, 1.5, 1.2], vertical_alignment="center")
            with what, st.container(gap=None):
                st.text(entry.name)
                muted(f"{entry.target} in {entry.table} · {started(entry.started_at)}")
            score.text(_score(entry.search))
            state.badge(entry.state if entry.state.isalpha() else "unknown", color=_COLOURS.get(entry.state, "gray"))
            with link:
                link_to("Runs", "Open", run=entry.id)
        if len(entries) > _SHOWN:
            link_to("Compare", f"All {len(entries):,} searches")
