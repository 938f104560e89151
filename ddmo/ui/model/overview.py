"""The top of the Model page, for a search or a model file, and the tabs below it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from ddmo.analysis import wording
from ddmo.analysis.wording import format_score
from ddmo.api.comparing import ALL
from ddmo.api.comparison_file import render_comparison
from ddmo.config import ReadOptions
from ddmo.data import read_cells
from ddmo.data.wording import counted, listed
from ddmo.metrics import METRICS
from ddmo.predictor import Predictor, SavedEstimator, read_model
from ddmo.predictor.surface import as_predictor
from ddmo.tracking.queries import LoggedSearch
from ddmo.ui import shell
from ddmo.ui.downloads import offer_download
from ddmo.ui.model import explaining, performance
from ddmo.ui.model.opened import Opened, open_search
from ddmo.ui.model.predicting import show_file_predictions, show_form
from ddmo.ui.model.serving import show_serving
from ddmo.ui.model.threshold import show_threshold
from ddmo.ui.refit import offer_refit
from ddmo.ui.runs.tables import family_label
from ddmo.ui.sharing.registering import offer_registration

_NO_MODEL = {
    "running": "This search is still running; its model appears here when it ends.",
    "interrupted": "This search's process ended before it had a model; resume it to get one.",
}


def show_search_model(search: LoggedSearch) -> None:
    if search.state in _NO_MODEL or search.record.winner is None:
        reason = _NO_MODEL.get(search.state) or f"This search has no model. {search.record.stop_reason}"
        with shell.notice(reason, "info" if search.state == "running" else "warning"):
            shell.link_to("Runs", "See the search", run=search.run_id)
        return
    opened = open_search(search)
    _show_answer(opened)
    sections: dict[str, Callable[[], object]] = {"Performance": partial(performance.show_performance, opened)}
    if opened.search.record.target["positive"] is not None:
        sections["Threshold"] = partial(show_threshold, opened)
    sections |= {
        "Worst rows": partial(performance.show_worst_rows, opened),
        "What matters": partial(explaining.show_search_columns, opened),
        "One row": partial(explaining.show_search_row, opened),
        "Predict a file": lambda: show_file_predictions(opened.model, opened.key),
        "Predict a form": lambda: show_form(opened.model, opened.key, explaining.rows_at_hand(opened)),
        "Refit": partial(offer_refit, search),
        "Serve": partial(show_serving, search),
        "Register": partial(offer_registration, search),
    }
    shell.show_tabs(sections, "view")


def _show_answer(opened: Opened) -> None:
    search, record = opened.search, opened.search.record
    label, winner = METRICS[record.metric].label, record.finalists[0]
    span = " to ".join(map(format_score, record.test_interval or ()))
    fitted = record.train_rows + (record.test_rows if record.refitted and not record.test_table_digest else 0)
    with st.grid(3):
        if record.test_rows:
            remark = f"95% interval {span}" if span else f"On {counted(record.test_rows, 'row')}"
            st.metric(f"Test {label}", format_score(record.test_score), delta_description=remark, border=True)
        else:
            score = format_score(record.cv_score)
            st.metric(f"Cross-validated {label}", score, delta_description="Used to choose", border=True)
        members = f"{len(winner.weights)} trials" if len(winner.weights) > 1 else "One model"
        st.metric("Model", family_label(winner.name), delta_description=members, border=True)
        inputs = counted(len(record.table_schema["columns"]), "input")
        st.metric("Learned from", counted(fitted, "row"), delta_description=inputs, border=True)
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        refitted = " The model was refitted on every row after it was scored." * record.refitted
        saved = opened.saved_threshold
        moved = "" if saved is None else f" Its threshold was set to {saved:.4g} after it was scored."
        shell.muted(f"It predicts {record.target['name']!r}. {wording.verdict(record)}{refitted}{moved}")
        if not opened.classes:
            shell.link_to("Design", "Optimise", run=search.run_id)
        hint = "One HTML file for a colleague: the score, the finalists, any saved threshold and the audit's warnings."
        offer_download("Report", search.name, ".html", partial(render_comparison, [(search, ALL)]), help=hint)
        offer_download("Download the model", search.name, ".ddmo", search.model_bytes, type="primary")


@st.cache_resource(max_entries=2, show_spinner="Opening the model")
def _read(file_id: str, _content: bytes) -> Predictor | SavedEstimator:
    return read_model(_content)


def show_model_file() -> None:
    if (file := st.file_uploader("A model file", key="model_file", label_visibility="collapsed")) is None:
        return
    loaded = _read(file.file_id, file.getvalue())
    model = as_predictor(loaded)
    families = ", ".join(dict.fromkeys(member.family for member in model.members.values()))
    threshold = "" if model.threshold is None else f" Its threshold is {model.threshold:.4g}."
    shell.notice(
        f"It predicts {model.target_name!r} from {listed(model.feature_names)} ({families}).{threshold}", "success"
    )

    def explain() -> None:
        label = "Rows with the target filled in, best of all ones that the model has not seen"
        if (rows := shell.upload(label, "explained_rows", read_cells, ReadOptions())) is not None:
            explaining.show_given_rows(model, rows, f"{file.file_id}_{st.session_state['explained_rows'].file_id}")

    sections: dict[str, Callable[[], object]] = {
        "Predict a file": partial(show_file_predictions, loaded, file.file_id),
        "Predict a form": partial(show_form, model, file.file_id, None),
        "What matters": explain,
    }
    shell.show_tabs(sections, "use")
