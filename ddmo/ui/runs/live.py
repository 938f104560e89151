"""A search that waits or runs. The view redraws itself until the search has ended."""

import time

import streamlit as st

from ddmo.analysis.wording import format_score
from ddmo.jobs import JobStatus, cancel, job_status
from ddmo.metrics import METRICS
from ddmo.search.trial import ranked
from ddmo.tracking.queries import LoggedSearch, find_search
from ddmo.ui.picking import current_store
from ddmo.ui.runs.curve import show_curve
from ddmo.ui.runs.tables import family_label, show_leaders
from ddmo.ui.text import errors_shown, muted, notice


def is_live(search: LoggedSearch | None, job: JobStatus | None) -> bool:
    return (job is not None and job.active) or (search is not None and search.state == "running")


@st.fragment(run_every=1.5)
def watch(search_id: str) -> None:
    with errors_shown():
        job, search = job_status(search_id), find_search(current_store(), search_id)
        state, watched = job and job.state, f"watched_{search_id}"
        before, st.session_state[watched] = st.session_state.get(watched, state), state
        if state != before or not is_live(search, job):
            if not is_live(search, job):
                st.session_state.pop(f"cancelling_{search_id}", None)  # It may be resumed, and cancelled again.
            st.rerun()  # The rest of the page names the state too.
        if search is not None and search.state == "running" and search.trials:
            _show_progress(search)
        elif job is not None and job.state == "queued":
            with notice(f"Waiting for free cores, at place {job.place} in the queue. Its time has not begun to count."):
                _offer_cancel(search_id)
        else:
            with notice("Starting: the table is being split and audited, and the baselines come first."):
                _offer_cancel(search_id)


def _offer_cancel(search_id: str) -> None:
    def ask() -> None:
        st.session_state[asked] = cancel(search_id)

    asked = f"cancelling_{search_id}"
    if st.session_state.get(asked) is False:
        muted("It runs elsewhere; cancel it there.")
        return
    st.button(
        "Cancelling" if asked in st.session_state else "Cancel",
        icon=":material/stop:",
        help="Ends the search, and keeps the best model so far.",
        on_click=ask,
        disabled=asked in st.session_state,
        key="cancel",
    )


def _show_progress(search: LoggedSearch) -> None:
    record, trials = search.record, search.trials
    seconds, counted = time.time() - record.started_at - record.paused_seconds, sum(trial.counts for trial in trials)
    budget, limit = record.config["time_budget"], record.config["n_trials"]
    done = max(seconds / budget if budget else 0, counted / limit if limit else 0)
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        text = "Finishing the model" if done >= 1 else "Searching. It goes on if you close this tab."
        st.progress(min(max(done, 0.0), 1.0), text)
        _offer_cancel(search.id)
    best = next(iter(ranked(trials)), None)
    with st.grid(4):
        label = f"Best {METRICS[record.metric].label} (used to choose)"
        st.metric(label, format_score(best.score) if best else "–", border=True)
        st.metric("Leading family", family_label(best.family) if best else "–", border=True)
        st.metric("Trials", f"{counted:,}" + (f" of {limit:,}" if limit else ""), border=True)
        st.metric("Seconds", f"{seconds:,.0f}" + (f" of {budget:,g}" if budget else ""), border=True)
    show_curve(search)
    show_leaders(trials, record)
