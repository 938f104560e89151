"""Going on with a search that was cut short, or that needs more time."""

import streamlit as st

from ddmo.api.resuming import TableChangedError, own_journal, plan_resume
from ddmo.config import DEFAULT_SECONDS
from ddmo.errors import DdmoError
from ddmo.jobs import job_status
from ddmo.tracking.queries import LoggedSearch
from ddmo.ui.text import notice

_ICON = ":material/resume:"


def _obstacle(search: LoggedSearch) -> str | None:
    if own_journal(search) is None:
        return "It can be resumed in the folder where it ran."
    if isinstance(search.record.config["space"], str):
        return "Its space is a Python function, so only ddmo.resume can go on with it."
    return None


def show_interruption(search: LoggedSearch) -> None:
    """Why a search stopped short, with the button that goes on from there."""
    if search.state == "interrupted":
        text = "Its process ended before the search did. Every finished trial is kept."
    else:
        text = search.record.stop_reason
    obstacle = _obstacle(search)
    with notice(f"{text} {obstacle or ''}".strip(), "error" if search.state == "failed" else "warning"):
        if obstacle is None:
            hint = "Goes on with what was left of its budget."
            st.button("Resume", icon=_ICON, type="primary", help=hint, on_click=_start, args=(search, {}))


def offer_more_time(search: LoggedSearch) -> None:
    if _obstacle(search) is not None:
        return
    config, key = search.record.config, f"further_{search.id}"
    if config["time_budget"] is None and config["n_trials"] is not None:
        option, label, usual = "n_trials", "Further trials", config["n_trials"]
    else:
        option, label, usual = "time_budget", "Further seconds", round(config["time_budget"] or DEFAULT_SECONDS)
    with st.popover("More time", icon=":material/more_time:"), st.form("more_time", border=False):
        st.number_input(label, min_value=1, value=max(1, usual), key=key)
        if search.record.test_rows:
            st.caption("The test set is scored again at the end, and that look is counted.")
        st.form_submit_button(
            "Search on", icon=_ICON, type="primary", on_click=lambda: _start(search, {option: st.session_state[key]})
        )


def show_refusal(search: LoggedSearch) -> None:
    """Why this tab's last attempt to resume the search came to nothing, if it did."""
    if (attempt := st.session_state.get(f"resumed_{search.id}")) is None:
        return
    further, refusal = attempt
    if refusal is None:
        job = job_status(search.id)
        if job is not None and job.state == "failed" and job.error != search.record.stop_reason:
            notice(job.error, "error")
    elif isinstance(refusal, TableChangedError):
        with notice(f"{refusal.cause}. This folder still has the rows as they were.", "error"):
            st.button("Resume on the old rows", on_click=_start, args=(search, further, True))
    else:
        notice(refusal, "error")


def _start(search: LoggedSearch, further: dict[str, int], on_kept_rows: bool = False) -> None:
    refusal = None
    try:
        plan_resume(search, further.get("time_budget"), further.get("n_trials"), on_kept_rows=on_kept_rows).queue()
    except DdmoError as error:
        job = job_status(search.id)
        refusal = None if job is not None and job.active else error  # A double click has started it already.
    st.session_state[f"resumed_{search.id}"] = further, refusal
