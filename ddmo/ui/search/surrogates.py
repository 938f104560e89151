"""Fitting the surrogates as they are configured, with no search."""

from functools import partial
from typing import Any

import streamlit as st

from ddmo.analysis.wording import failure_causes
from ddmo.api.catalogue import SURROGATES
from ddmo.config import ReadOptions, SearchConfig
from ddmo.errors import ConfigError
from ddmo.families import Knob, Problem
from ddmo.jobs import job_status
from ddmo.tracking.location import Location
from ddmo.tracking.queries import find_search
from ddmo.ui.draft.fields import Save, ask_option, bound, parse_value, select
from ddmo.ui.draft.state import DATA_OPTIONS, Draft
from ddmo.ui.navigation import link_to
from ddmo.ui.picking import current_store
from ddmo.ui.runs.live import is_live, watch
from ddmo.ui.runs.metric_table import show_metric_tables
from ddmo.ui.search.form import ask_validation
from ddmo.ui.search.launch import plain_plan, plan_for, start
from ddmo.ui.text import errors_shown, muted, notice

_SHARED = (*ReadOptions.model_fields, *DATA_OPTIONS, "seed", "workers", "refit", "experiment", "share_data")


def surrogate_config(draft: Draft, families: list[str]) -> SearchConfig:
    space = {name: settings for name, settings in draft.surrogates.items() if name in families and settings}
    return SearchConfig(
        **draft.only(*_SHARED),
        strategy="defaults",
        time_budget=None,
        families=tuple(families),
        space=space or None,
        name=draft.value("name") or "surrogates",
    )


def show_surrogates(draft: Draft) -> None:
    action, result = st.container(), st.container()
    st.subheader("Settings", anchor=False)
    settings = st.container()
    st.subheader("Validation", anchor=False)
    ask_validation(draft)
    if Location.of().remote:
        ask_option(draft, "share_data")
    with action, errors_shown():
        problem = plain_plan(draft).space.problem
        with settings, st.grid(len(SURROGATES)):
            families = [name for name in SURROGATES if _ask_settings(draft, name, problem)]
        if not families:
            raise ConfigError("No surrogate can take this table; run a search instead.")
        plan, _ = plan_for(draft, surrogate_config(draft, families))
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            clicked = st.button("Fit surrogates", type="primary", icon=":material/play_arrow:")
            muted("Fits each once, with the settings below and no time limit. It is logged like any search.")
        if clicked:
            draft.fit = start(draft, plan.config)
            st.rerun()
    if draft.fit:
        with result:
            _show_fit(draft.fit)


def _ask_settings(draft: Draft, name: str, problem: Problem) -> bool:
    """One surrogate's card. Says whether it can take the table."""
    family = SURROGATES[name]
    with st.card(family.estimator_name, caption=None if family.label == family.estimator_name else family.label):
        if refusal := family.refusal(problem):
            muted(f"Left out, because {refusal}.")
            return False
        for setting, knob in family.space(problem).items():
            value = draft.surrogates.get(name, {}).get(setting, knob.default)
            _ask_setting(setting, knob, f"surrogate_{name}_{setting}", value, partial(_save, draft, name, setting))
    return True


def _ask_setting(name: str, knob: Knob, key: str, value: Any, save: Save) -> None:
    label = name.replace("_", " ").capitalize()
    if isinstance(knob.default, bool):
        st.checkbox(label, **bound(key, bool(value), save))
    elif isinstance(knob.default, str):
        select(
            label,
            knob.choices or (),
            key,
            value,
            save,
            accept_new_options=True,
            help="Choose one, or type another that the model has.",
        )
    else:
        text = "" if value is None else str(value)
        blank = "Learned" if knob.default is None else str(knob.default)
        st.text_input(label, placeholder=blank, **bound(key, text, lambda typed: save(parse_value(typed))))


def _save(draft: Draft, family: str, setting: str, value: Any) -> None:
    settings = {name: each for name, each in draft.surrogates.get(family, {}).items() if name != setting}
    if value is not None:
        settings[setting] = value if isinstance(value, int | float) else str(value)
    draft.surrogates = draft.surrogates | {family: settings}


def _show_fit(search_id: str) -> None:
    search, job = find_search(current_store(), search_id), job_status(search_id)
    if is_live(search, job):
        watch(search_id)
    elif search is None or search.record.winner is None:
        notice((job and job.error) or "The last fit ended without a model; fit the surrogates again.", "warning")
    else:
        for cause, _ in failure_causes(search.trials):
            notice(cause, "error")
        show_metric_tables(search.record)
        with st.container(horizontal=True):
            link_to("Runs", "The full result", run=search.run_id)
            link_to("Model", "Use the model", run=search.run_id)
            link_to("Design", "Optimise on it", run=search.run_id)
