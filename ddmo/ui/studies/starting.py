"""Starting a race or a nested score with the options of the Search page."""

from collections.abc import Callable

import streamlit as st

from ddmo.analysis.races import CHECKPOINTS
from ddmo.api.nested import MOST_OUTER_FOLDS, plan_nested
from ddmo.api.races import DEFAULT_STRATEGIES, MOST_SEEDS, plan_race
from ddmo.api.studies import StudyPlan
from ddmo.config import SearchConfig
from ddmo.data import Table
from ddmo.search.strategies import STRATEGIES
from ddmo.ui.navigation import link_to
from ddmo.ui.sharing.sign_in import signed_in
from ddmo.ui.text import errors_shown, heading, muted, notice


def offer_studies(table: Table, config: SearchConfig | None, test: Table | None = None) -> None:
    """`config` is None while the form has a fault."""
    if config is None:
        notice("Correct the search's options first; a study uses them too.")
        return
    for column, offer in zip(st.columns(2, border=True), (_offer_race, _offer_nested), strict=True):
        with column, errors_shown():
            offer(table, config, test)


def _offer_race(table: Table, config: SearchConfig, test: Table | None) -> None:
    heading("Race strategies")
    muted("Each strategy runs once per seed, on the same split, folds and budget.")
    offered = [name for name, strategy in STRATEGIES.items() if strategy.listed]
    chosen = st.multiselect("Strategies", offered, DEFAULT_STRATEGIES, key="race_strategies")
    with st.container(horizontal=True):
        seeds = st.number_input("Seeds", 1, MOST_SEEDS, 5, key="race_seeds")
        about = "Leave it empty to give each search the budget that is set above."
        trials = st.number_input("Trials each", 1, None, CHECKPOINTS[-1], key="race_trials", help=about)
    budget = {} if trials is None else {"n_trials": trials, "time_budget": None}
    settings = {name: config.strategy_options if name == config.strategy else {} for name in chosen}
    _offer_start(
        "Start the race",
        len(chosen) * seeds,
        lambda: plan_race(table, config.replace(**budget), settings, seeds, None, test),
    )


def _offer_nested(table: Table, config: SearchConfig, test: Table | None) -> None:
    heading("Score the whole search")
    muted(
        "Nested cross-validation: the search runs once per outer fold, with its full budget, and is scored on the"
        " rows that it never saw." + " The test table is not used." * (test is not None)
    )
    folds = st.number_input("Outer folds", 2, MOST_OUTER_FOLDS, 5, key="nested_folds")
    _offer_start("Start the nested score", folds, lambda: plan_nested(table, config, folds))


def _offer_start(label: str, searches: int, plan: Callable[[], StudyPlan]) -> None:
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        clicked = st.button(label, icon=":material/play_arrow:", disabled=not searches)
        muted(f"Queues {searches} search{'es' * (searches != 1)}.")
    if clicked:
        with st.spinner("Queueing"):
            study = plan().queue(signed_in())
        with notice(f"{study.record.name} is queued.", "success"):
            link_to("Runs", "Watch", run=next(iter(study.record.searches)))
            link_to("Compare", "Results", study=study.run_id)
