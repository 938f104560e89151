"""Choosing a threshold, on out-of-fold rows so that the test score stays honest, and saving it into the model."""

from dataclasses import replace

import streamlit as st

from ddmo.analysis import diagnostics
from ddmo.api.thresholds import log_threshold
from ddmo.predictor import model_bytes
from ddmo.ui import shell
from ddmo.ui.downloads import offer_download
from ddmo.ui.model.charts import confusion_chart
from ddmo.ui.model.opened import Opened

_SCORES = {"precision": "Precision", "recall": "Recall", "flagged": "Rows flagged", "cost": "Cost per row"}


def _ask_cost(label: str, key: str, searched_with: float | None) -> float:
    return st.number_input(label, 1e-9, None, float(searched_with or 1), 1.0, "%g", key, persist_state="session")


def show_threshold(opened: Opened) -> None:
    search, record, outcome = opened.search, opened.search.record, opened.outcome("out-of-fold")
    key = f"threshold_{search.run_id}_{search.run.info.end_time}"
    own = 0.5 if outcome.threshold is None else outcome.threshold
    saved = opened.saved_threshold
    st.session_state.setdefault(key, own if saved is None else saved)
    left, right = st.columns([3, 2])
    with left, st.card("Threshold", caption="Chosen on out-of-fold rows, so that the test score stays honest."):
        label = f"Answer {shell.literal(opened.classes[outcome.positive or 0])} from this probability up"
        threshold = st.slider(label, 0.0, 1.0, step=0.001, format="%.3f", key=key, persist_state="session")
        with st.container(horizontal=True, wrap=False, vertical_alignment="bottom"):
            alarm, miss = (
                _ask_cost(title, f"{option}_{key}", record.config[option])
                for title, option in (
                    ("Cost of a false alarm", "false_positive_cost"),
                    ("Cost of a miss", "false_negative_cost"),
                )
            )

            def take_cheapest() -> None:
                st.session_state[key] = diagnostics.cheapest_threshold(outcome, (alarm, miss))

            st.button("Find the cheapest", on_click=take_cheapest)
        scores = diagnostics.at_threshold(outcome, threshold, (alarm, miss))
        for column, (name, title) in zip(st.columns(len(_SCORES)), _SCORES.items(), strict=True):
            score = scores[name]
            column.metric(title, "None" if score != score else f"{score:.4g}" if name == "cost" else f"{score:.1%}")
    with right, st.card("Confusion matrix", height="stretch"):
        counts = diagnostics.confusion(replace(outcome, threshold=threshold), opened.classes)
        st.altair_chart(confusion_chart(counts), width="stretch")
    with st.container(horizontal=True, vertical_alignment="center"):
        saving = st.button("Save into the model", icon=":material/save:", type="primary")
        offer_download(
            "Download with this threshold",
            f"{search.name}_{threshold:g}",
            ".ddmo",
            lambda: model_bytes(opened.model.with_threshold(threshold)),
        )
        now = "" if saved is None else f", and now has {saved:.4g}"
        shell.muted(f"The model was scored with the threshold {own:.4g}{now}.")
    if saving:
        log_threshold(search, threshold)
        st.rerun()
    if saved == threshold:
        shell.notice("It is saved: predictions, downloads and MLflow's copy of this model all use it.", "success")
