"""Checking a draft as the engine will, and starting it."""

import threading
import time
from collections.abc import Callable
from functools import partial

import streamlit as st

from ddmo.config import SearchConfig
from ddmo.data import Finding, Target
from ddmo.engine.checks import check_config
from ddmo.engine.planning import make_plan
from ddmo.errors import DdmoError
from ddmo.jobs import submit
from ddmo.search.plan import Plan
from ddmo.search.workers import core_count
from ddmo.tracking.location import Location
from ddmo.ui.draft.state import DATA_OPTIONS, Draft
from ddmo.ui.findings import show_draft_findings
from ddmo.ui.navigation import go_to, show_tabs
from ddmo.ui.search import form
from ddmo.ui.search.config_file import offer_config_file
from ddmo.ui.search.space import edit_space
from ddmo.ui.sharing.sign_in import signed_in
from ddmo.ui.studies import offer_studies
from ddmo.ui.text import errors_shown, muted, notice

DOUBLE_CLICK_SECONDS = 3.0
_starting = threading.Lock()


def plan_for(draft: Draft, config: SearchConfig) -> tuple[Plan, list[Finding]]:
    check_config(config)
    return make_plan(config, draft.dataset(), config.workers or core_count(), Location.of().remote)


def plain_plan(draft: Draft) -> Plan:
    """The plan with only the data's options, which stands while the others are being corrected."""
    return plan_for(draft, SearchConfig(**draft.only(*DATA_OPTIONS, "time_budget"), n_trials=1))[0]


def start(draft: Draft, config: SearchConfig) -> str:
    """Queue the search, and return its id. A double click runs the page twice at once, but starts one search."""
    last, request = st.session_state.setdefault("last_start", {}), (draft.table, draft.test, config)
    table, test = draft.read(), draft.read_test()
    with st.spinner("Starting"), _starting:
        if last.get("request") != request or time.monotonic() > last["at"] + DOUBLE_CLICK_SECONDS:
            last.update(id=submit(table, config, test, author=signed_in()), request=request, at=time.monotonic())
    return last["id"]


def show_search_form(draft: Draft, target: Target) -> None:
    with st.container(border=True):
        form.ask_essentials(draft, target)
        config = _offer_start(draft)
    sections: dict[str, Callable[[], object]] = {
        "Validation": partial(form.ask_validation, draft),
        "Trials": partial(form.ask_trials, draft),
        "Space": lambda: edit_space(draft, plain_plan(draft).space.problem),
        "Final model": partial(form.ask_final_model, draft, target),
        "Record": partial(form.ask_the_rest, draft),
        "Studies": lambda: offer_studies(draft.read(), config, draft.read_test()),
        "Config file": partial(offer_config_file, draft, config),
    }
    show_tabs(sections, "settings")


def _offer_start(draft: Draft) -> SearchConfig | None:
    """The Start button, with what is known of the search by now. Returns the config, if it can run."""
    remarks = st.container()
    try:
        plan, findings = plan_for(draft, draft.config())
    except DdmoError as error:
        plan = None
        with remarks:
            notice(error, "error")
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        clicked = st.button("Start the search", type="primary", icon=":material/play_arrow:", disabled=plan is None)
        if plan is None:
            return None
        muted(f"Families: {', '.join(plan.space.families)}.")
    with remarks:
        show_draft_findings(findings, draft)
    if clicked:
        with errors_shown():
            go_to("Runs", run=start(draft, plan.config))
    return plan.config
