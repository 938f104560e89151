"""A search's finalists, blend, trials and failures as tables."""

import re
from typing import Any

import pandas as pd
import streamlit as st

from ddmo.analysis.tables import leaderboard, trial_table
from ddmo.analysis.wording import failure_causes
from ddmo.data.wording import counted
from ddmo.metrics import METRICS
from ddmo.search.record import SearchRecord
from ddmo.search.trial import Trial, finalists_among
from ddmo.ui.downloads import offer_csv
from ddmo.ui.frames import show_scores
from ddmo.ui.text import literal, muted, notice


def family_label(name: str) -> str:
    """A family's or a finalist's name, safe in Markdown."""
    return name.replace("_", " ") if re.fullmatch(r"[a-z0-9_]+", name) else literal(name)


def _settings(params: dict[str, Any]) -> str:
    return ", ".join(
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}" for name, value in params.items()
    )


def _chosen_by(record: SearchRecord) -> str:
    return f"CV {METRICS[record.metric].label} (used to choose)"


def show_leaderboard(record: SearchRecord) -> None:
    board = leaderboard(record)
    columns = {
        "Rank": board["rank"],
        "Model": board["model"],
        _chosen_by(record): board["cv_score"],
        "± over folds": board["cv_std"],
        **({f"Test {METRICS[record.metric].label}": board["test_score"]} if record.test_rows else {}),
        "Trial": board["trial"],
        "Size": board["size_bytes"].astype("Int64"),
        "Settings": board["params"].map(_settings),
    }
    show_scores(pd.DataFrame(columns), Size=st.column_config.NumberColumn(format="bytes"))
    muted("Cross-validation (CV) set this order and chose the winner, so the top CV score is a little optimistic.")
    offer_csv("Download as CSV", "leaderboard", board, type="tertiary")


def show_leaders(trials: list[Trial], record: SearchRecord) -> None:
    """The leaderboard while the search runs: no test score exists yet."""
    rows = [
        (
            f"baseline_{trial.family}" if trial.baseline else trial.family,
            trial.score,
            trial.number,
            _settings(trial.params),
        )
        for trial in finalists_among(trials)
    ]
    show_scores(pd.DataFrame(rows, columns=["Model", _chosen_by(record), "Trial", "Settings"]))


def show_blend(record: SearchRecord, trials: list[Trial]) -> None:
    assert record.winner is not None
    members = {trial.number: trial for trial in trials}
    rows = [
        (share, number, members[number].family, members[number].score, _settings(members[number].params))
        for number, share in sorted(record.winner.weights.items(), key=lambda pair: -pair[1])
    ]
    frame = pd.DataFrame(rows, columns=["Weight", "Trial", "Family", _chosen_by(record), "Settings"])
    show_scores(frame, Weight=st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1))
    muted("The winner averages these trials' predictions. The weights were fitted on out-of-fold predictions.")


def show_trials(record: SearchRecord, trials: list[Trial]) -> None:
    table = trial_table(trials)
    columns = {
        "Trial": table["number"],
        "Family": table["family"].mask(table["baseline"], "baseline_" + table["family"]),
        "State": table["state"],
        _chosen_by(record): table["score"].where(table["ranks"]),
        "Partial score": table["score"].mask(table["ranks"]),
        "Seconds": table["seconds"],
        **{name.capitalize(): table[name] for name in ("bracket", "rung", "resource")},
        "Settings": table["params"].map(_settings),
    }
    show_scores(pd.DataFrame(columns).dropna(axis=1, how="all"))
    if (table["score"].notna() & ~table["ranks"]).any():
        muted("A partial score comes from some of the folds or part of the resource, and does not rank.")
    offer_csv("Download as CSV", "trials", table, type="tertiary")


def show_failures(trials: list[Trial]) -> None:
    for cause, count in failure_causes(trials):
        notice(f"{counted(count, 'trial')} of {cause}", "warning")
