"""The best point on the models, or the Pareto front."""

import pandas as pd
import streamlit as st

from ddmo.analysis.design.optimum import OUTSIDE, find_optimum
from ddmo.analysis.wording import format_score
from ddmo.data.wording import counted
from ddmo.ui import shell
from ddmo.ui.design.charts import front_chart
from ddmo.ui.design.study import Study
from ddmo.ui.downloads import offer_csv
from ddmo.ui.frames import show_rows


def optimum_of(study: Study) -> pd.DataFrame:
    return study.once(lambda: find_optimum(study.surfaces, study.setup), "optimum")


def show_optimum(study: Study) -> None:
    if not (objectives := list(study.setup.objectives)):
        shell.notice("Edit the set-up to choose what to minimise or maximise. Two or more give a Pareto front.")
        return
    found = optimum_of(study)
    if len(found) == 1:
        _show_point(study, found)
    else:
        front = found[objectives[:3]].set_axis(list("xyz"[: len(objectives)]), axis=1).assign(point=found.index + 1)
        caption = f"At each of these {counted(len(found), 'point')}, one objective can only gain if another loses."
        with st.card("Pareto front", caption=caption):
            st.altair_chart(front_chart(front, objectives[0], objectives[1], [*objectives, None][2]), width="stretch")
        show_rows(pd.concat([front["point"], found.drop(columns=OUTSIDE)], axis=1))
    if found[OUTSIDE].any():
        shell.notice("An input lies outside the training range, where the models are guessing.", "warning")
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        shell.muted("These are the models' predictions; simulate a point before you rely on it.")
        offer_csv("Download", "optimum", found)


def _show_point(study: Study, found: pd.DataFrame) -> None:
    with st.grid(max(3, min(len(study.surfaces), 4))):
        for name in sorted(study.responses, key=lambda name: name not in study.setup.objectives):
            std = found.get(f"{name} std")
            remark = "Predicted" if std is None else f"± {2 * std.iloc[0]:.2g}, two standard deviations"
            st.metric(shell.literal(name), format_score(found[name].iloc[0]), delta_description=remark, border=True)
    show_rows(found[[column.name for column in study.columns]], 6)
