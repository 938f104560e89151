"""The next points to simulate, and fitting the models again once they are in the table."""

from functools import partial

import streamlit as st

from ddmo.analysis.design.batch import MOST_POINTS, next_batch
from ddmo.analysis.design.optimum import OUTSIDE
from ddmo.analysis.design.setup import DesignSetup
from ddmo.api.setups import keep_setup
from ddmo.config import SearchConfig
from ddmo.data import Table
from ddmo.data.wording import counted
from ddmo.jobs.errands import expect_errand, run_errand
from ddmo.ui import shell
from ddmo.ui.design.sources import start_searches
from ddmo.ui.design.study import Study
from ddmo.ui.downloads import offer_download
from ddmo.ui.draft.state import Draft
from ddmo.ui.frames import show_rows

_GOALS = {"optimum": "The optimum", "model": "The models"}


def _with_roles(study: Study, table: Table) -> DesignSetup:
    """The set-up with the roles that the columns have in the models."""
    responses = list(
        dict.fromkeys([*study.responses, *(name for name in study.setup.responses if name in table.kinds)])
    )
    inputs = {column.name for column in study.columns}
    configs = [each.search.record.config for each in study.opened]
    left_out = (name for config in configs for name in (*config["exclude"], config["group"]))
    exclude = [name for name in dict.fromkeys(left_out) if name in table.kinds and name not in (*responses, *inputs)]
    return study.setup.replace(responses=responses, exclude=exclude)


def show_next_points(study: Study) -> None:
    search = study.opened[0].search
    own = shell.kept_table(search.record.table_digest)
    label = (
        "The table with newer results or pending rows, if there are any" if own else "The table of simulations so far"
    )
    newer = shell.upload_table(label, "newer_runs")
    if (table := newer or own) is None:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        count = st.number_input("Points", 1, MOST_POINTS, 10, width=140)
        goals = list(_GOALS)[not study.setup.objectives :]
        goal = st.segmented_control(
            "To improve", goals, default=goals[0], required=True, format_func=_GOALS.__getitem__
        )
        request = (study.key, study.setup.to_json(), table.digest, count, goal)
        if st.button("Suggest points", type="primary", icon=":material/add_location_alt:"):
            st.session_state["suggested"] = request
        refitting = newer is not None and st.button("Fit the models on this table", icon=":material/refresh:")
    if refitting:
        keep_setup(_with_roles(study, table), table.kinds)
        configs = [SearchConfig(**Draft.like(each.search.record).options) for each in study.opened]
        start_searches(table, configs)
    if st.session_state.get("suggested") != request:
        expect_errand()
        shell.muted(f"From {counted(len(table.frame), 'row')} of {table.name!r}.")
        return
    suggest = partial(next_batch, table, _with_roles(study, table), count, goal)
    batch = study.once(lambda: run_errand(suggest), "batch", *request)
    with shell.notice(" ".join(batch.notes), "success"):
        offer_download("Download the points", f"{table.name}_next", ".csv", batch.to_csv, type="primary")
    show_rows(batch.expected.drop(columns=OUTSIDE, errors="ignore"), 6)
    shell.muted("The file has the table's own columns, with the responses blank. Fill them in and append the rows.")
