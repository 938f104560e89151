"""How the winner errs, from its logged predictions."""

import altair as alt
import pandas as pd
import streamlit as st

from ddmo.analysis import diagnostics
from ddmo.analysis.diagnostics import Rows
from ddmo.api.explaining import Diagnosis, diagnose_search
from ddmo.data.wording import counted
from ddmo.metrics import METRICS
from ddmo.ui import shell
from ddmo.ui.downloads import offer_csv
from ddmo.ui.frames import percent, show_rows, show_scores
from ddmo.ui.model import charts
from ddmo.ui.model.opened import Opened

#: Fewer test rows than this make a poor picture, so the out-of-fold ones are shown first.
_FEW_TEST_ROWS = 100
_MOST_COLUMNS = 100


@st.cache_resource(max_entries=8, show_spinner=False)
def _diagnosis(key: str, rows: Rows, _opened: Opened) -> Diagnosis:
    return diagnose_search(_opened.search, rows)


def _choose_rows(opened: Opened) -> Diagnosis:
    record = opened.search.record
    sides: list[Rows] = ["test", "out-of-fold"] if record.test_rows else ["out-of-fold"]
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        rows = st.segmented_control(
            "Rows",
            sides,
            default=sides[-1 if record.test_rows < _FEW_TEST_ROWS else 0],
            required=True,
            format_func=lambda side: f"{side.capitalize()} rows",
            key=f"rows_{opened.key}",
            label_visibility="collapsed",
        )
        if rows == "test":
            shell.muted(f"{counted(record.test_rows, 'row')} that the search never saw.")
        else:
            shell.muted("Each training row as predicted by a model that had not seen it. These rows chose the winner.")
    return _diagnosis(opened.key, rows, opened)


def show_performance(opened: Opened) -> None:
    found = _choose_rows(opened)
    drawn: dict[str, alt.Chart | charts.Layers]
    if found.residuals is not None:
        drawn = {
            "Predicted against actual": charts.parity_chart(found.residuals),
            "Residuals": charts.residual_chart(found.residuals),
        }
        drawn |= {} if found.coverage is None else {"Interval coverage": charts.coverage_chart(found.coverage)}
    else:
        assert found.curves is not None
        drawn = {"Calibration": charts.calibration_chart(found.calibration)}
        if len(found.curves):
            recall = {"Precision and recall": charts.precision_recall_chart(found.curves)}
            drawn = {"ROC": charts.roc_chart(found.curves), **recall, **drawn}
    for column, (title, chart) in zip(st.columns(len(drawn)), drawn.items(), strict=True):
        with column, st.card(title):
            st.altair_chart(chart, width="stretch")
    if opened.classes:
        left, right = st.columns(2)
        with left, st.card("Confusion matrix"):
            st.altair_chart(charts.confusion_chart(found.confusion), width="stretch")
        with right, st.card("The top k rows"):
            _show_top_rows(opened, found.rows)
    with st.card(
        "Every metric", caption="Out-of-fold scores are over all folds' rows together, and were used to choose."
    ):
        table = found.metrics.rename(index=lambda name: METRICS[name].label).T
        show_scores(table.rename(index=str.capitalize).reset_index(names="Rows"))


def _show_top_rows(opened: Opened, rows: Rows) -> None:
    outcome, classes = opened.outcome(rows), opened.classes
    with st.container(horizontal=True, wrap=False):
        name = st.selectbox("Likeliest to be", classes, outcome.positive or 0)
        k = st.number_input("Another k", 1, len(outcome.actual), None, placeholder="Rows")
    table = diagnostics.top_rows(outcome, classes.index(name))
    if k is not None:
        table = pd.concat([diagnostics.top_rows(outcome, classes.index(name), [k]), table[table["k"] != k]])
    shares = dict.fromkeys(("Share", "Precision", "Recall"), percent())
    show_rows(table.rename(columns=lambda name: name if name == "k" else name.capitalize()), 3, **shares)


def show_worst_rows(opened: Opened) -> None:
    found, record = _choose_rows(opened), opened.search.record
    worst = found.worst
    table = shell.table_of(opened.search, test=found.rows == "test" and record.test_table_digest is not None)
    if table is not None:
        cells = table.frame.iloc[worst["row"] - 1].drop(columns=record.target["name"]).reset_index(drop=True)
        worst = pd.concat([worst, cells], axis=1)
    show_rows(worst.iloc[:, :_MOST_COLUMNS])
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        shell.muted("Rows are counted from the first row of data. A wrong label or a typing slip often shows up here.")
        offer_csv("Download", "worst_rows", worst)
