"""Inside one search: knob importance, slices, parallel coordinates and failures."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd
import streamlit as st

from ddmo.analysis import knobs
from ddmo.api.comparing import unique_names
from ddmo.metrics import METRICS
from ddmo.search.record import SearchRecord
from ddmo.search.trial import Trial
from ddmo.tracking.queries import LoggedSearch
from ddmo.ui import shell
from ddmo.ui.compare.knob_charts import importance_chart, parallel_chart, slice_chart
from ddmo.ui.frames import show_scores
from ddmo.ui.picking import choose
from ddmo.ui.theme import MAX_MARKS


def pick_one(searches: Sequence[LoggedSearch]) -> LoggedSearch:
    wanted = shell.remembered("search")
    search = next((each for each in searches if each.run_id == wanted), searches[0])
    with st.container(width=360):
        choose("Search", unique_names(searches), search.run_id, "search")
    return search


def show_inside(searches: Sequence[LoggedSearch]) -> None:
    row = st.container(horizontal=True)
    with row:
        search = pick_one(searches)
    trials = knobs.comparable_trials(search.trials)
    counts = Counter(trial.family for trial in trials)
    varied = [family for family, _ in counts.most_common() if knobs.knob_values(trials, family)]
    if varied:
        family = row.selectbox(
            "Family", varied, key="family", bind="query-params", width=240, label_visibility="collapsed"
        )
        _show_knobs(search.record, trials, family)
    else:
        shell.notice("No family has two complete trials with different settings, so there are no knobs to look at.")
    if len(counts) > 1:
        st.subheader("Families", anchor=False)
        points = pd.DataFrame([(t.number, t.family, t.score) for t in trials], columns=["trial", "value", "score"])
        st.altair_chart(slice_chart(_thinned(points), "Family", METRICS[search.record.metric].label, log=False))
    st.subheader("Failures", anchor=False)
    if (failures := knobs.failure_table(search.trials)).empty:
        shell.muted("No trial failed or timed out.")
    else:
        show_scores(failures.rename(columns=str.capitalize))


def _show_knobs(record: SearchRecord, trials: list[Trial], family: str) -> None:
    metric, importance = METRICS[record.metric], knobs.knob_importance(trials)
    importance = importance[importance["family"] == family]
    share = "" if trials[0].fraction == 1 else f" at {trials[0].fraction:.0%} of the full resource"
    found = f"{sum(trial.family == family for trial in trials)} complete trials{share}"
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Knob importance", anchor=False)
        if importance.empty:
            shell.muted(f"This family has {found}; it takes at least {knobs.FEWEST_TRIALS}.")
        else:
            st.altair_chart(importance_chart(importance))
            shell.muted(
                f"From {found}. Each bar is the share of the spread in their ranks that the knob explains alone,"
                " beyond chance."
            )
    with right:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader("Slice", anchor=False, width=80)
            names = list(importance["knob"]) or list(knobs.knob_values(trials, family))
            knob = st.selectbox("Knob", names, key="knob", bind="query-params", label_visibility="collapsed")
        points = _thinned(knobs.slice_table(trials, family, knob))
        log = knobs.is_logarithmic(record, family, knob, points["value"])
        st.altair_chart(slice_chart(points, knob, metric.label, log))
    if len(names) > 1:
        st.subheader("Parallel coordinates", anchor=False)
        lines = _thinned(knobs.parallel_table(record, trials, family))
        st.altair_chart(parallel_chart(lines, metric.label, metric.greater_is_better))


def _thinned(rows: pd.DataFrame) -> pd.DataFrame:
    """Evenly spaced trials, as many as a chart may have."""
    return rows[rows["trial"].isin(rows["trial"].unique()[:: 1 + len(rows) // MAX_MARKS])]
