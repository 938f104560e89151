"""Where the models come from: a search per response of a table, or searches that have finished."""

import streamlit as st

from ddmo.analysis.design.problem import check_responses
from ddmo.analysis.design.roles import blank_with
from ddmo.analysis.design.setup import DesignSetup
from ddmo.analysis.wording import format_score
from ddmo.api.setups import keep_setup, kept_setup
from ddmo.api.targets import target_configs
from ddmo.config import SearchConfig
from ddmo.data import Table
from ddmo.data.wording import counted, listed
from ddmo.jobs import cancel, job_status, submit, warm_up
from ddmo.predictor.surface import Surface
from ddmo.tracking import names
from ddmo.tracking.queries import LoggedSearch, find_search, list_searches
from ddmo.ui import shell
from ddmo.ui.design.plan import show_first_plan
from ddmo.ui.design.study import Study
from ddmo.ui.model.opened import open_search
from ddmo.ui.runs.tables import family_label
from ddmo.ui.sharing.sign_in import signed_in

_FAMILIES = {"Surrogates": ("kriging", "rbf", "ls"), "Kriging alone": ("kriging",), "Any family": None}
_MOST_SURROGATE_ROWS = 2_000
#: Below this out-of-fold R², conclusions from a model come with a warning.
_WEAK_FIT = 0.8


def open_models(ids: list[str]) -> None:
    """Go to these searches, by either id; with none, back to the start."""
    st.session_state.pop("remembered_models", None)
    # Streamlit refuses to clear a parameter that is bound to a widget, as the open tab's is.
    shell.go_to("Design", **{"models": ",".join(ids)} if ids else {})


def start_searches(table: Table, configs: list[SearchConfig]) -> None:
    with st.spinner("Starting"):
        ids = [submit(table, config, author=signed_in()) for config in configs]
    open_models(ids)


def finished_searches() -> list[LoggedSearch]:
    """The searches that the URL names, once they have ended. Until then the page is drawn here."""
    if run := st.query_params.get("run"):
        open_models([run])
    found, waiting = [], []
    for wanted in dict.fromkeys(filter(None, (shell.remembered("models") or "").split(","))):
        job, search = job_status(wanted), find_search(shell.current_store(), wanted)
        if (job and job.active) or (search and search.state == "running"):
            waiting.append(wanted)
        elif search is None:
            missing = "A search was cancelled before it began." if job else f"There is no search {wanted!r} here."
            shell.notice((job and job.error) or missing, "warning")
        elif names.WINNER not in search.tags:
            with shell.notice(
                f"The search {search.name!r} has no model. {search.tags.get(names.STOP_REASON, '')}", "warning"
            ):
                shell.link_to("Runs", "See the search", run=search.run_id)
        else:
            found.append(search)
    if waiting:
        _wait_for(waiting)
        return []
    with shell.errors_shown():
        check_responses([Surface(open_search(search).model) for search in found])
        if found:
            return found
    shell.muted("For tables whose rows are expensive: model each response, find the optimum, and plan the next runs.")
    starts = {"From a table": _ask_table, "From finished searches": _ask_searches, "No data yet": show_first_plan}
    shell.show_tabs(starts, "start")
    return []


@st.fragment(run_every=1)
def _wait_for(ids: list[str]) -> None:
    for wanted in ids:
        job = job_status(wanted)
        if job is None and (search := find_search(shell.current_store(), wanted)) and search.state == "running":
            text = f"The search {search.name!r} is still running."
        elif job is not None and job.active:
            text = f"{'Fitting' if job.state == 'running' else 'Waiting to fit'} the model of {job.target!r}."
        else:
            st.rerun()
        with shell.notice(text):
            shell.link_to("Runs", "Watch", run=wanted)
    if st.button("Stop, and keep the best so far", icon=":material/stop:"):
        for wanted in reversed(ids):
            cancel(wanted)
    if st.button("Other models", type="tertiary"):
        open_models([])


def _ask_table() -> None:
    if (
        table := shell.upload_table("A row per simulation; failed and pending ones have blank responses", "runs")
    ) is None:
        return
    warm_up()
    numbers, kept = [name for name, kind in table.kinds.items() if kind == "number"], kept_setup(table.kinds)
    guessed = [name for name in numbers if name == numbers[-1] or name in blank_with(table, numbers[-1:])]
    with st.card("A model for each response"):
        known = [name for name in (kept.responses if kept else ()) if name in numbers]
        responses = st.multiselect("Responses; none is an input of another", numbers, known or guessed)
        others = [name for name in table.kinds if name not in responses]
        exclude = st.multiselect("Columns to leave out", others, [n for n in others if kept and n in kept.exclude])
        with st.container(horizontal=True):
            usual = "Surrogates" if len(table.frame) <= _MOST_SURROGATE_ROWS else "Any family"
            hint = "Kriging, RBF and LS are smooth, and have gradients. Kriging also knows how sure it is."
            kind = st.segmented_control("Models", list(_FAMILIES), default=usual, required=True, help=hint)
            seconds = st.number_input("Seconds for each", 5, 3600, 15, width=180)
        shell.muted(
            f"{counted(len(table.frame), 'row')}. Every other column is an input, apart from row numbers and ids."
        )
        if st.button("Fit the models", type="primary", icon=":material/play_arrow:", disabled=not responses):
            keep_setup((kept or DesignSetup()).replace(responses=responses, exclude=exclude), table.kinds)
            config = SearchConfig(
                target=responses[0], exclude=tuple(exclude), families=_FAMILIES[kind], time_budget=seconds
            )
            start_searches(table, target_configs(table, responses, config.replace(task="regression", refit=True)))


def _ask_searches() -> None:
    searches = (each for each in list_searches(shell.current_store()) if names.WINNER in each.tags)
    labels = {each.run_id: f"{shell.search_label(each)} · {each.run_id[:6]}" for each in searches}
    if not labels:
        shell.notice("No search in this store has a model yet; start from a table.")
        return
    chosen = st.multiselect("A search for each response", list(labels), format_func=labels.__getitem__)
    if st.button("Use these models", type="primary", disabled=not chosen):
        open_models(chosen)


def show_models(study: Study) -> None:
    record = study.opened[0].search.record
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            shell.heading(record.table_name)
            shell.muted(f"{counted(len(study.columns), 'input')} and {counted(len(study.surfaces), 'response')}")
        if st.button("Other models", icon=":material/swap_horiz:"):
            open_models([])
    weak = []
    with st.grid(max(3, min(len(study.opened), 4))):
        for opened, surface in zip(study.opened, study.surfaces, strict=True):
            winner = opened.search.record.finalists[0]
            fit = winner.report.get("predicted_r2_train")
            weak += [surface.name] * (not opened.classes and (fit or 0) < _WEAK_FIT)
            with st.container(border=True, gap=None):
                with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
                    shell.heading(surface.name)
                    shell.link_to("Model", "Inspect", run=opened.search.run_id)
                score = "The positive class's probability" if opened.classes else f"R² {format_score(fit)} out of fold"
                shell.muted(f"{family_label(winner.name)} · {score}")
    if weak:
        shell.notice(
            f"The model of {listed(weak)} fits poorly, so check what it says with more simulations.", "warning"
        )
