"""The next points to simulate, and fitting the models again once they are in the table."""

from functools import partial

import streamlit as st

from ddmo.analysis.design.appending import appended, only_new_rows
from ddmo.analysis.design.batch import MOST_POINTS, Goal, next_batch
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
from ddmo.ui.downloads import offer_csv, offer_download
from ddmo.ui.draft.state import Draft
from ddmo.ui.frames import show_rows

_GOALS: dict[Goal, str] = {"optimum": "The optimum", "model": "The models"}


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
    own = shell.kept_table(study.opened[0].search.record.table_digest)
    suggesting = st.container()
    caption = "Upload the points with their responses filled in, or the whole table. Pending rows stay blank."
    with st.card("New results" if own else "The table of simulations so far", caption=caption if own else None):
        newer = _ask_results(study, own)
        if newer and st.button(f"Fit the models on {counted(len(newer.frame), 'row')}", icon=":material/refresh:"):
            keep_setup(_with_roles(study, newer), newer.kinds)
            start_searches(newer, [SearchConfig(**Draft.like(each.search.record).options) for each in study.opened])
    if table := newer or own:
        with suggesting, shell.errors_shown():
            _suggest(study, table)


def _ask_results(study: Study, own: Table | None) -> Table | None:
    table = shell.upload_table("A table of results", "newer_runs", like=own)
    if table is None or own is None or not only_new_rows(table, own, [column.name for column in study.columns]):
        return table
    likely = len(table.frame) <= len(own.frame)  # A longer one may be the old rows, rounded by a spreadsheet.
    if not st.checkbox(f"Add these rows to the {len(own.frame):,} that the models were fitted on", likely):
        return table
    table = appended(own, table)
    offer_csv("Download the whole table", table.name, table.frame, type="tertiary")
    return table


def _suggest(study: Study, table: Table) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        count = st.number_input("Points", 1, MOST_POINTS, 10, width=140)
        goals = list(_GOALS)[not study.setup.objectives :]
        goal = st.segmented_control(
            "To improve", goals, default=goals[0], required=True, format_func=_GOALS.__getitem__
        )
        request = (study.key, study.setup.to_json(), table.digest, count, goal)
        if st.button("Suggest points", type="primary", icon=":material/add_location_alt:"):
            st.session_state["suggested"] = request
    if st.session_state.get("suggested") != request:
        expect_errand()
        shell.muted(f"From {counted(len(table.frame), 'row')} of {table.name!r}.")
        return
    suggest = partial(next_batch, table, _with_roles(study, table), count, goal)
    batch = study.once(lambda: run_errand(suggest), "batch", *request)
    with shell.notice(" ".join(batch.notes), "success"):
        offer_download("Download the points", f"{table.name}_next", ".csv", batch.to_csv, type="primary")
    show_rows(batch.expected.drop(columns=OUTSIDE, errors="ignore"), 6)
    shell.muted("The responses here are predictions. The file has the table's own columns, with the responses blank.")
