"""Every regression metric of the finalists, under each ranking that uses test scores."""

import pandas as pd
import streamlit as st

from ddmo.analysis.rankings import RANKINGS, composite_scores, rank
from ddmo.metrics import metrics_for
from ddmo.search.record import Finalist, SearchRecord
from ddmo.ui.downloads import offer_csv
from ddmo.ui.frames import show_scores
from ddmo.ui.text import muted

_METRICS = metrics_for("regression")
_TITLES = {
    **{f"test_{name}": f"Test {metric.label}" for name, metric in _METRICS.items()},
    "predicted_r2_test": "Predicted R², test",
    "predicted_r2_train": "Predicted R², train",
    **{f"train_{name}": f"Train {metric.label}" for name, metric in _METRICS.items()},
}


def metric_table(finalists: list[Finalist], ranking: str) -> pd.DataFrame:
    reports = [finalist.report for finalist in finalists]
    table = pd.DataFrame(reports, columns=list(_TITLES), dtype=float).rename(columns=_TITLES)
    if ranking == "weighted_composite":
        table.insert(0, "Penalty", composite_scores(reports))
    table.insert(0, "Model", [finalist.name for finalist in finalists])
    table.insert(0, "Rank", rank(reports, ranking))
    return table.sort_values("Rank", kind="stable", ignore_index=True)


def show_metric_tables(record: SearchRecord) -> None:
    # The dummy's errors would set the scale of every penalty, and hide the differences between real models.
    finalists = [finalist for finalist in record.finalists if finalist.family != "dummy"] or record.finalists
    for name, ranking in RANKINGS.items():
        if ranking.uses_test:
            st.markdown(f"**{ranking.label}**")
            table, pinned = metric_table(finalists, name), st.column_config.Column(pinned=True)
            show_scores(table, Rank=pinned, Model=pinned)
            with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
                muted(ranking.description if record.test_rows else "With no test set, only the training scores rank.")
                offer_csv("Download as CSV", name, table, type="tertiary")
