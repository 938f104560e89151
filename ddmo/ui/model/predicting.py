"""Predictions for an uploaded file, or for one row typed into a form."""

from typing import Any

import pandas as pd
import streamlit as st

from ddmo.analysis.wording import format_score
from ddmo.api.predicting import OUTSIDE, answer_rows, predict_beside
from ddmo.config import ReadOptions
from ddmo.data import Column, read_cells
from ddmo.data.wording import counted
from ddmo.predictor import Predictor, SavedEstimator
from ddmo.ui import shell
from ddmo.ui.downloads import offer_csv
from ddmo.ui.frames import percent, show_rows
from ddmo.ui.model.explaining import show_effects

_COVERAGES = (0.5, 0.8, 0.9, 0.95, 0.99)
_ROWS_SHOWN, _COLUMNS_SHOWN, _MOST_FIELDS, _CLASSES_SHOWN = 500, 60, 60, 10


def _ask_coverage(model: Predictor | SavedEstimator) -> float:
    if not (isinstance(model, Predictor) and model.residuals):
        return 0.9
    return st.segmented_control("Intervals cover", _COVERAGES, default=0.9, required=True, format_func="{:.0%}".format)


@st.cache_resource(max_entries=2, show_spinner="Predicting")
def _predict(
    key: tuple[object, ...], coverage: float, _model: Predictor | SavedEstimator, _cells: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    table, notes = predict_beside(_model, _cells, coverage)
    return table, notes + (_model.schema.notes(_cells) if isinstance(_model, Predictor) else [])


def show_file_predictions(model: Predictor | SavedEstimator, key: str) -> None:
    cells = shell.upload("Rows to predict; columns are matched by name", "predicted_rows", read_cells, ReadOptions())
    if cells is None:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        coverage = _ask_coverage(model)
        read = (key, st.session_state["predicted_rows"].file_id, cells.attrs, list(cells.columns), len(cells))
        table, notes = _predict(read, coverage, model, cells)
        offer_csv(f"Download {counted(len(table), 'prediction')}", "predictions", table, type="primary")
    for note in notes:
        shell.notice(note, "warning")
    width = cells.shape[1]
    head = table.iloc[:_ROWS_SHOWN]
    show_rows(pd.concat([head.iloc[:, width:], head.iloc[:, : min(width, _COLUMNS_SHOWN)]], axis=1))
    if len(table) > _ROWS_SHOWN or width > _COLUMNS_SHOWN:
        shell.muted("This is the start of the table; the download has all of it.")


def _ask(column: Column, key: str) -> Any:
    label, typical = shell.literal(column.name), column.typical
    if column.kind == "number":
        hint = None if column.low is None else f"Trained on {column.low:.6g} to {column.high:.6g}."
        if key not in st.session_state:  # With no default of its own, the field can be left blank.
            st.session_state[key] = None if typical is None else float(typical)
        step = 1.0 if column.integer else ((column.high or 0) - (column.low or 0)) / 100 or 1.0
        return st.number_input(label, value=None, step=float(f"{step:.0e}"), format="%.10g", key=key, help=hint)
    if column.kind in ("category", "boolean"):
        options: list[Any] = list(column.levels) if column.kind == "category" else [False, True]
        st.session_state.setdefault(key, typical)
        return st.selectbox(label, options, None, key=key, placeholder="Blank")
    return st.text_input(label, str(typical or ""), key=key) or None


def show_form(model: Predictor, key: str, background: pd.DataFrame | None) -> None:
    columns = model.schema.columns
    left, right = st.columns([3, 2])
    with left, st.card("Inputs", caption="They start at typical values. An empty field is a blank."):
        asked = columns[:_MOST_FIELDS]
        if len(columns) > _MOST_FIELDS:
            names = st.multiselect("Inputs to set; the others stay typical", model.feature_names, key=f"asked_{key}")
            asked = tuple(column for column in columns if column.name in names)
        with st.grid(3):
            typed = {column.name: _ask(column, f"field_{key}_{column.name}") for column in asked}
    row = pd.DataFrame([{column.name: column.typical for column in columns} | typed], dtype=object)
    with right:
        _show_answer(model, row)
        if background is not None:
            show_effects(model, key, row, background)


def _show_answer(model: Predictor, row: pd.DataFrame) -> None:
    with st.card("Prediction"):
        coverage = _ask_coverage(model)
        answer = answer_rows(model, row, coverage if model.residuals else None).to_dict("records")[0]
        if classes := model.target.classes:
            shell.heading(f"{model.target_name}: {answer['prediction']}")
            chances = {
                "Class": list(map(str, classes)),
                "Probability": [answer[f"probability_{each}"] for each in classes],
            }
            show_rows(pd.DataFrame(chances).nlargest(_CLASSES_SHOWN, "Probability"), Probability=percent())
        else:
            shell.heading(f"{model.target_name}: {format_score(answer['prediction'])}")
            if "lower" in answer:
                st.text(f"{coverage:.0%} interval: {format_score(answer['lower'])} to {format_score(answer['upper'])}")
    if answer[OUTSIDE]:
        shell.notice("An input lies outside the training range, so this is less sure.", "warning")
    for note in model.schema.notes(row):
        shell.notice(note, "warning")
