"""A search that has ended: the answer first, then the detail."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from ddmo.analysis import wording
from ddmo.analysis.wording import format_score
from ddmo.data.wording import counted
from ddmo.metrics import METRICS
from ddmo.search.record import SearchRecord
from ddmo.tracking import names
from ddmo.tracking.queries import LoggedSearch
from ddmo.ui.downloads import offer_download
from ddmo.ui.draft.admission import admit
from ddmo.ui.draft.link import begin
from ddmo.ui.draft.state import Draft
from ddmo.ui.findings import show_findings
from ddmo.ui.navigation import go_to, link_to, show_tabs
from ddmo.ui.reasoning import show_reasoning
from ddmo.ui.runs import tables
from ddmo.ui.runs.curve import show_curve
from ddmo.ui.runs.metric_table import show_metric_tables
from ddmo.ui.runs.resuming import offer_more_time, show_interruption, show_refusal
from ddmo.ui.text import muted, notice
from ddmo.ui.trial_script import show_trial_script

_LOCAL_MLFLOW = "http://127.0.0.1:5000"
_MOST_COMPARED = 6


def show_result(search: LoggedSearch, others: list[LoggedSearch]) -> None:
    record = search.record
    show_refusal(search)
    if search.state != "finished":
        show_interruption(search)
    if record.winner is not None and search.state != "interrupted":
        _show_scores(search)
        _show_verdict(search)
    warnings = [finding for finding in record.findings if finding.level == "warning"]
    show_findings(warnings, "warning", partial(_search_again, record))
    _offer_next_steps(search, others)
    show_tabs(_sections(search), "view")


def _show_scores(search: LoggedSearch) -> None:
    record, trials = search.record, search.trials
    assert record.winner is not None
    label, members = METRICS[record.metric].label, len(record.winner.weights)
    span = " to ".join(map(format_score, record.test_interval or ()))
    failed = sum(trial.state == "failed" for trial in trials)
    effort = f"In {record.seconds:,.0f} s" + f", {failed} failed" * bool(failed)
    tiles = []
    if record.test_rows:
        tiles.append(
            (f"Test {label}", format_score(record.test_score), f"95% interval {span}" if span else "No interval")
        )
    if outer := record.outer:
        tiles.append((f"Outer-fold {label}", format_score(outer.mean), f"± {format_score(outer.std)}, on every row"))
    tiles += [
        (f"Cross-validated {label}", format_score(record.cv_score), "Used to choose"),
        ("Winner", tables.family_label(record.winner.name), f"{members} trials" if members > 1 else "One model"),
        ("Trials", f"{sum(each.counts for each in trials):,}", effort),
    ]
    with st.grid(len(tiles), min_column_width=170):
        for title, value, remark in tiles:
            st.metric(title, value, delta_description=remark, border=True)


def _show_verdict(search: LoggedSearch) -> None:
    record = search.record
    if verdict := wording.verdict(record):
        beaten = [each.baseline for each in record.verdicts if each.beats]
        notice(
            verdict,
            "warning" if "dummy" not in beaten else "success" if len(beaten) == len(record.verdicts) else "info",
        )
    remarks = (
        f"The test set has {counted(record.test_rows, 'row')}." * bool(record.test_rows),
        wording.looks(record),
        "After it was scored, the model was refitted on every row." * record.refitted,
        wording.pruning_savings(record, search.trials),
        record.stop_reason,
    )
    muted(" ".join(filter(None, remarks)))


def mlflow_link(search: LoggedSearch) -> tuple[str, str | None]:
    """The search's page in MLflow's own UI, and what must be running for it to open."""
    server = str(search.store.location).rstrip("/")
    served = server.startswith(("http://", "https://"))
    page = f"#/experiments/{search.run.info.experiment_id}/runs/{search.run_id}"
    return (
        f"{server if served else _LOCAL_MLFLOW}/{page}",
        None if served else "Run `ddmo mlflow` in the app's folder first.",
    )


def _offer_next_steps(search: LoggedSearch, others: list[LoggedSearch]) -> None:
    record = search.record
    with st.container(horizontal=True, vertical_alignment="center"):
        if record.winner is not None:
            offer_download("Download the model", search.name, ".ddmo", search.model_bytes, type="primary")
        offer_more_time(search)
        if st.button("Search again", icon=":material/replay:", help="Opens the Search page with these options."):
            _search_again(record, {})
        url, hint = mlflow_link(search)
        st.link_button("Open in MLflow", url, icon=":material/open_in_new:", help=hint)
        if record.winner is not None:
            alike = [each.run_id for each in others if each.tags.get(names.SPLIT_DIGEST) == record.split_digest]
            link_to("Compare", runs=",".join(list(dict.fromkeys([search.run_id, *alike]))[:_MOST_COMPARED]))
            link_to("Model", "Inspect and predict", run=search.run_id)
            if record.target["task"] == "regression":
                link_to("Design", "Optimise", run=search.run_id)


def _search_again(record: SearchRecord, change: dict[str, Any]) -> None:
    draft = Draft.like(record)
    draft.change(**admit(change))
    begin(draft)
    go_to("Search", **draft.query())


def _show_config(search: LoggedSearch) -> None:
    content = search.artifact(names.CONFIG_FILE)
    offer_download("Download the config", "config", ".yaml", lambda: content)
    st.code(content.decode(), "yaml")


def _sections(search: LoggedSearch) -> dict[str, Callable[[], object]]:
    record, trials, winner = search.record, search.trials, search.record.winner
    notes = [finding for finding in record.findings if finding.level != "warning"]

    def show_progress() -> None:
        show_curve(search)
        if winner is None:
            tables.show_leaders(trials, record)
        else:
            tables.show_leaderboard(record)

    sections: list[tuple[str, object, Callable[[], object]]] = [
        ("Leaderboard", any(trial.ranks for trial in trials), show_progress),
        ("Blend", winner and len(winner.weights) > 1, partial(tables.show_blend, record, trials)),
        ("All metrics", winner and winner.report, partial(show_metric_tables, record)),
        ("Trials", trials, partial(tables.show_trials, record, trials)),
        ("Failures", wording.failure_causes(trials), partial(tables.show_failures, trials)),
        ("Reasoning", any(trial.counts for trial in trials), partial(show_reasoning, search)),
        ("Script", trials, partial(show_trial_script, search)),
        ("Audit notes", notes, partial(show_findings, notes, "note", partial(_search_again, record))),
        ("Config", True, partial(_show_config, search)),
    ]
    return {name: show for name, applies, show in sections if applies}
