"""The options of a search. Every choice comes from a registry, and every option from SearchConfig."""

from functools import partial

import streamlit as st

from ddmo.config import ReadOptions, SearchConfig
from ddmo.data import Target
from ddmo.families import FAMILIES
from ddmo.metrics import choose_metric, metrics_for
from ddmo.search.strategies import STRATEGIES
from ddmo.ui.draft.admission import SERVER_OPTIONS
from ddmo.ui.draft.fields import ask_among, ask_field, ask_option, ask_splitting_columns
from ddmo.ui.draft.state import DATA_OPTIONS, Draft
from ddmo.ui.text import muted

_FIRST = ("time_budget", "n_trials", "metric", "strategy", "strategy_options", "families", "space")
_VALIDATION = ("test_ratio", "folds", "split_seed")
_TRIALS = ("pruner", "plateau", "trial_timeout", "seed", "workers", "warm_start")
_COSTS = ("false_positive_cost", "false_negative_cost")
_MODEL = ("max_members", "refit", *_COSTS)
_ELSEWHERE = {*ReadOptions.model_fields, *DATA_OPTIONS, *SERVER_OPTIONS, *_FIRST, *_TRIALS, *_MODEL}


def ask_essentials(draft: Draft, target: Target) -> None:
    metrics = {name: metric.label for name, metric in metrics_for(target.task).items()}
    families = {name: family.label for name, family in FAMILIES.items() if target.task in family.tasks}
    with st.grid(4):
        ask_option(draft, "time_budget")
        ask_option(draft, "n_trials")
        default = f"{choose_metric(None, len(target.classes)).label} (default)"
        ask_among(draft, "metric", metrics, format_func=lambda name: metrics.get(name, name), placeholder=default)
        ask_among(draft, "strategy", [name for name, strategy in STRATEGIES.items() if strategy.listed])
    _ask_strategy_settings(draft)
    everything = "All that suit the table and the budget"
    ask_among(draft, "families", families, format_func=lambda name: families.get(name, name), placeholder=everything)


def _ask_strategy_settings(draft: Draft) -> None:
    if (strategy := STRATEGIES.get(draft.value("strategy"))) is None:
        return

    def save(name: str, value: object) -> None:
        settings = draft.value("strategy_options") | {name: value}
        draft.change(strategy_options={name: value for name, value in settings.items() if value is not None})

    muted(f"{strategy.name}: {strategy.summary}")
    if fields := strategy.Settings.model_fields:
        with st.grid(4, vertical_alignment="bottom"):
            for name, field in fields.items():
                value = draft.value("strategy_options").get(name, field.default)
                ask_field(name, field, f"setting_{strategy.name}_{name}", value, partial(save, name))


def _ask_all(draft: Draft, names: tuple[str, ...]) -> None:
    with st.grid(4, vertical_alignment="bottom"):
        for name in names:
            ask_option(draft, name)


def ask_validation(draft: Draft) -> None:
    with st.grid(5, min_column_width=170):
        for name in _VALIDATION[bool(draft.test) :]:
            ask_option(draft, name)
        ask_splitting_columns(draft)


def ask_trials(draft: Draft) -> None:
    _ask_all(draft, _TRIALS)


def ask_final_model(draft: Draft, target: Target) -> None:
    has_costs = len(target.classes) == 2 or bool(draft.only(*_COSTS))
    _ask_all(draft, tuple(name for name in _MODEL if has_costs or name not in _COSTS))


def ask_the_rest(draft: Draft) -> None:
    """Whatever no other section asks for, so that a new option appears by itself."""
    _ask_all(draft, tuple(name for name in SearchConfig.model_fields if name not in _ELSEWHERE))
