"""The sections that need feature rows: what matters to a model, and what moved one prediction."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from ddmo.analysis import explanations
from ddmo.analysis.wording import format_score
from ddmo.api.explaining import held_out_importance
from ddmo.metrics import METRICS, Metric, choose_metric
from ddmo.predictor import Predictor
from ddmo.predictor.surface import equation
from ddmo.ui import shell
from ddmo.ui.downloads import offer_csv
from ddmo.ui.frames import show_rows
from ddmo.ui.model import effect_charts
from ddmo.ui.model.opened import Opened

_MOST_COLUMNS = 100


@st.cache_data(max_entries=64, show_spinner="Asking the model")
def _once(key: tuple[object, ...], _compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    return _compute()


def rows_at_hand(opened: Opened) -> pd.DataFrame | None:
    table = shell.kept_table(opened.search.record.table_digest)
    return None if table is None else table.frame


def show_equation(model: Predictor) -> None:
    if text := equation(model):
        with st.card("Equation"):
            st.code(text, None, wrap_lines=True)


def show_search_columns(opened: Opened) -> None:
    search, record = opened.search, opened.search.record
    show_equation(opened.model)
    table = shell.table_of(search)
    held = table and (shell.table_of(search, test=True) if record.test_table_digest else table)
    if table is not None and held is not None:
        found = _once((opened.key, "importance"), lambda: held_out_importance(search, held, final=opened.model))
        rows = "the test rows" if record.test_rows else "training rows, since there is no test set"
        _show_columns(opened.model, table.frame, opened.key, found, METRICS[record.metric], rows)


def show_given_rows(model: Predictor, rows: pd.DataFrame, key: str) -> None:
    show_equation(model)
    found = _once((key, "importance"), lambda: explanations.permutation_importance(model, rows))
    _show_columns(model, rows, key, found, choose_metric(None, len(model.target.classes)), "these rows")


def _show_columns(model: Predictor, rows: pd.DataFrame, key: str, found: pd.DataFrame, metric: Metric, on: str) -> None:
    left, right = st.columns(2)
    with left, st.card("Importance", caption=f"How much worse the score gets when a column is shuffled, on {on}."):
        title = f"{'Fall' if metric.greater_is_better else 'Rise'} in {metric.label}"
        st.altair_chart(effect_charts.importance_chart(found, title), width="stretch")
        offer_csv("Download every column's", "importance", found, type="tertiary")
    ranged = {column.name for column in model.schema.columns if column.kind != "text"}
    if names := [name for name in found["column"] if name in ranged]:
        caption = "The mean prediction if every row had this value."
        caption += " The band holds 80% of the rows." * (len(model.target.classes) < 3)
        with right, st.card("Partial dependence", caption=caption), shell.errors_shown():
            name = st.selectbox("Column", names, key=f"column_{key}", label_visibility="collapsed")
            curve = _once((key, "dependence", name), lambda: explanations.dependence(model, rows, name))
            st.altair_chart(effect_charts.curve_chart(curve, name, _answer_title(model)), width="stretch")


def _answer_title(model: Predictor) -> str:
    target = model.target
    if target.positive is not None:
        return f"Probability of {target.classes[target.positive]}"
    return "Probability" if target.classes else target.name


def show_effects(model: Predictor, key: str, row: pd.DataFrame, background: pd.DataFrame) -> None:
    cells = repr(row.iloc[0].tolist())
    effects = _once((key, "row", cells), lambda: explanations.row_effects(model, row, background))
    what = "prediction" if effects.attrs["class"] is None else f"probability of {effects.attrs['class']!r}"
    typical, own = (format_score(effects.attrs[end]) for end in ("typical", "prediction"))
    with st.card("What moved it"):
        st.text(f"The {what} is {own}; over a sample of the table's rows it averages {typical}.")
        st.altair_chart(effect_charts.effects_chart(effects, f"Effect on the {what}"), width="stretch")


def show_search_row(opened: Opened) -> None:
    if (table := shell.table_of(opened.search)) is None:
        return
    rows = table.frame
    number = st.number_input("Row, counted from 1", 1, len(rows), key=f"row_{opened.key}", width=220)
    row = rows.iloc[[number - 1]]
    show_rows(row.iloc[:, :_MOST_COLUMNS])
    show_effects(opened.model, opened.key, row, rows)
