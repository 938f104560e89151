"""Scoring the picked models on one labelled table."""

from collections.abc import Sequence

import streamlit as st

from ddmo.analysis.entries import Entry
from ddmo.config import ReadOptions
from ddmo.data import read_cells
from ddmo.metrics import METRICS, metrics_for
from ddmo.ui import shell
from ddmo.ui.compare.charts import gap_chart
from ddmo.ui.downloads import offer_csv
from ddmo.ui.frames import show_scores

_MOST_MODELS = 20
_SCORES = "compare_scores"


def show_evaluation(entries: Sequence[Entry]) -> None:
    sources = {
        entry.name: entry.run_id[:12] + f":{entry.finalist.name}" * (entry.finalist is not entry.record.winner)
        for entry in entries
        if entry.finalist is not None
    }
    if not 0 < len(sources) <= _MOST_MODELS:
        shell.notice(f"{len(sources)} models are picked; pick from 1 to {_MOST_MODELS} to score them on a table.")
        return
    shell.muted("Score these models on the same labelled rows, whatever each was trained on. In a terminal:")
    st.code(f"ddmo evaluate {' '.join(sources.values())} TABLE", "bash", wrap_lines=True)
    cells = shell.upload("A table with the models' columns and the target", "labelled", read_cells, ReadOptions())
    if cells is None:
        return
    from ddmo.analysis.scoreboard import readable_scores
    from ddmo.api.evaluating import open_models, score_models

    record = entries[0].record
    metrics = list(metrics_for(record.target["task"]))
    metric = st.selectbox("Metric", metrics, metrics.index(record.metric), lambda name: METRICS[name].label, width=240)
    held = st.session_state.get(_SCORES)
    if held is None or held[0] is not cells or held[1] != (sources, metric):
        with st.spinner("Scoring"):
            scores = score_models(open_models(sources), cells, metric=metric)
        held = st.session_state[_SCORES] = (cells, (sources, metric), scores)
    table = held[2]
    show_scores(readable_scores(table))
    for note in table.attrs["notes"]:
        shell.notice(note, "warning")
    if table["gain"].notna().any():
        title = f"Improvement in {METRICS[metric].label} on {table['rows'][0]:,} rows; to the right is better"
        st.altair_chart(gap_chart(table.rename(columns={"model": "name"}), title))
    offer_csv("Scores as CSV", "scores", table)
