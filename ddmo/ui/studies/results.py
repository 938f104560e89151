"""A race or a nested score, as far as its searches have got."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from ddmo.analysis.nested import SCORE_HEADINGS, NestedScore
from ddmo.analysis.races import Axis, Race
from ddmo.analysis.wording import format_score
from ddmo.api.studies import read_study
from ddmo.jobs import cancel, list_jobs
from ddmo.tracking.queries import LoggedSearch
from ddmo.tracking.studies import LoggedStudy, list_studies
from ddmo.ui.navigation import link_to, remember
from ddmo.ui.picking import choose, current_store, started
from ddmo.ui.studies.charts import nested_chart, race_chart
from ddmo.ui.text import muted, notice

_REFRESH_SECONDS = 3
_AXES: dict[Axis, str] = {"trials": "Trials", "seconds": "Seconds of fitting"}
_BASELINES = {"linear": "linear baseline", "lightgbm": "default booster"}


def show_studies(searches: list[LoggedSearch]) -> None:
    """The study in `?study=`; else the newest that has one of these searches; else the newest."""
    if not (studies := list_studies(current_store())):
        with notice("There is no race or nested score in this store yet."):
            link_to("Search", "Start one")
        return
    wanted, ids = st.query_params.get("study"), {search.id for search in searches}
    study = next((each for each in studies if each.run_id == wanted), None)
    if study is None and wanted:
        notice(f"There is no study {wanted!r} in this store; choose another.", "warning")
    study = study or next((each for each in studies if ids & each.record.searches.keys()), studies[0])
    remember("study", study.run_id)
    labels = {each.run_id: f"{each.run.info.run_name} · {started(each.run.info.start_time / 1000)}" for each in studies}
    choose("Study", labels, study.run_id, "study")
    waiting = bool(_active(study))
    st.fragment(_show_study, run_every=_REFRESH_SECONDS if waiting else None)(study, waiting)


def _active(study: LoggedStudy) -> list[str]:
    """Newest first, so that cancelling them in turn lets none start."""
    return [job.id for job in list_jobs(study.store.location) if job.active and job.id in study.record.searches]


def _show_study(study: LoggedStudy, was_waiting: bool) -> None:
    if active := _active(study):
        if notice(f"Searches still running or queued: {len(active)}.").button("Cancel the rest"):
            for search_id in active:
                cancel(search_id, study.store.location)
    elif was_waiting:
        st.rerun()
    outcome = read_study(study)
    if outcome.table.empty:
        muted("None of its searches has finished.")
    elif isinstance(outcome, Race):
        _show_race(outcome)
    else:
        _show_nested(outcome)
    if not active and not outcome.table.empty:
        link_to("Compare", "Compare or share its searches", runs=",".join(study.record.searches))


def _show_race(race: Race) -> None:
    answer, table = st.container(), st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        axis = st.segmented_control("Along", list(_AXES), default="trials", format_func=_AXES.__getitem__) or "trials"
        reach = st.number_input(
            "Score to reach", value=None, format="%g", placeholder=format_score(race.goal), key=race.run_id, width=180
        )
    race = race if reach is None else replace(race, reach=reach)
    with answer:
        notice(" ".join(race.summary()))
    table.dataframe(race.readable(), hide_index=True)
    if not (curves := race.curves(axis)).empty:
        scores = {_BASELINES[name]: score for name, score in race.baselines.items() if name in _BASELINES}
        lines = pd.DataFrame({"name": list(scores), "score": list(scores.values())}).astype({"score": float})
        st.altair_chart(race_chart(curves, lines, _AXES[axis], f"Best cross-validated {race.metric.label}"))
        baselines = ", ".join(f"{name} {format_score(score)}" for name, score in scores.items())
        muted(
            "The mean over seeds, with a band of one standard deviation."
            f" Baselines do not count towards a strategy's best ({baselines})."
        )


def _show_nested(nested: NestedScore) -> None:
    tiles = [
        (f"Nested {nested.metric.label}", nested.mean, f"± {format_score(nested.std)} over outer folds"),
        ("The search's own best", nested.search_score, "Used to choose"),
        ("Default booster", nested.booster_mean, f"± {format_score(nested.booster_std)} on the same folds"),
    ]
    with st.grid(len(tiles)):
        for title, score, remark in tiles:
            st.metric(title, format_score(score), delta_description=remark, border=True)
    notice(" ".join(nested.summary()))
    scores = nested.table.rename(columns=SCORE_HEADINGS).melt("fold", list(SCORE_HEADINGS.values()), "name", "score")
    st.altair_chart(nested_chart(scores.dropna(), nested.metric.label))
    st.dataframe(nested.readable(), hide_index=True)
