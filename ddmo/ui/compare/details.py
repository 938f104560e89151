"""The sections that set one group's searches side by side."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from ddmo.analysis.convergence import AXES, baseline_table, describe_curves
from ddmo.analysis.entries import Entry, describe_basis
from ddmo.analysis.standings import PAIRED_TEST, readable, standings
from ddmo.api.comparing import curves_of, settings_of
from ddmo.metrics import METRICS
from ddmo.tracking.queries import LoggedSearch
from ddmo.ui import shell
from ddmo.ui.compare.charts import convergence_chart, cost_chart, gap_chart
from ddmo.ui.frames import show_scores

_MOST_GAPS = 60


def pick_group(groups: Sequence[Sequence[Entry]]) -> int:
    if len(groups) == 1:
        return 0
    labels = [f"{number}. {describe_basis(group[0].record)}" for number, group in enumerate(groups, 1)]
    return labels.index(st.selectbox("Set of searches", labels, key="set", bind="query-params"))


def show_convergence(searches: Sequence[LoggedSearch], table: pd.DataFrame) -> None:
    by_id = {search.run_id: search for search in searches}
    ordered = [by_id[run_id] for run_id in table["run_id"].unique()]
    with st.container(horizontal=True, vertical_alignment="center"):
        axis = st.segmented_control(
            "Axis",
            list(AXES),
            default="trial",
            required=True,
            format_func=lambda name: f"By {name.removesuffix('s')}",
            key="by",
            bind="query-params",
            label_visibility="collapsed",
        )
        hint = "Searches that differ only in their seed are drawn as their mean, with a band."
        bands = st.toggle("Bands over seeds", True, key="bands", bind="query-params", help=hint)
    if (curves := curves_of(ordered, axis, bands)).empty:
        shell.notice("No trial of these searches has a score yet.")
        return
    baselines = baseline_table([search.record for search in ordered])
    st.altair_chart(convergence_chart(curves, baselines, AXES[axis], f"Best {METRICS[table['metric'][0]].label}"))
    shell.muted(describe_curves(curves, baselines))


def show_differences(group: Sequence[Entry], table: pd.DataFrame) -> None:
    scored = table["name"][table["cv_score"].notna()].tolist()
    if len(scored) < 2:
        shell.notice("A paired test needs two models with scores; pick another search on these folds, or Finalists.")
        return
    against = st.selectbox("Against", scored, key="against", bind="query-params", width=420)
    tested = standings(group, against=against).dropna(subset="verdict")
    if tested["gain"].isna().all():
        shell.notice("A paired test needs scores on two folds or more; give these searches a longer time budget.")
        return
    label = METRICS[table["metric"][0]].label
    st.altair_chart(gap_chart(tested.head(_MOST_GAPS), f"Improvement in {label}; to the right is better"))
    shell.muted(PAIRED_TEST + f" The chart has the first {_MOST_GAPS}." * (len(tested) > _MOST_GAPS))
    headers = {"name": "Model", "verdict": "Verdict", "gain": "Gain", "gain_low": "95% from", "gain_high": "95% to"}
    show_scores(tested.dropna(subset="gain")[[*headers, "p_value"]].rename(columns=headers | {"p_value": "p"}))


def show_costs(table: pd.DataFrame) -> None:
    shown, label = readable(table), f"CV {METRICS[table['metric'][0]].label}"
    costs = [header for header in shown if header.startswith(("Predict,", "Size,"))]
    if not costs or label not in shown:
        shell.notice("None of these searches has a model with a score.")
        return
    for column, header in zip(st.columns(len(costs)), costs, strict=True):
        points = (
            table[["name", "rank", "verdict"]]
            .fillna({"verdict": "tie"})
            .assign(cost=shown[header], score=shown[label])
            .dropna()
        )
        column.altair_chart(cost_chart(points[points["cost"] > 0], header, label))
    shell.muted(
        "Each point has its rank. The leader is blue, a tie with it grey, and a model that is clearly worse red."
        " Prediction was timed in batches during the search, on the machine that ran it."
    )


def show_settings(searches: Sequence[LoggedSearch]) -> None:
    if len(searches) < 2:
        shell.notice("Pick another search to see how their settings differ.")
    elif (settings := settings_of(searches)).empty:
        shell.notice("These searches have the same table, options and library versions.")
    else:
        st.dataframe(settings, height="content")
