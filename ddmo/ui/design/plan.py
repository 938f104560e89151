"""A first, space-filling plan, for when there is no table yet."""

import streamlit as st

from ddmo.analysis.design.batch import MOST_PLAN_POINTS, first_plan
from ddmo.analysis.design.setup import DesignSetup
from ddmo.api.setups import keep_setup
from ddmo.data import Column
from ddmo.ui import shell
from ddmo.ui.design.form import INPUT_COLUMNS, input_table, lines, ranges_of
from ddmo.ui.downloads import offer_csv
from ddmo.ui.frames import show_rows


def show_first_plan() -> None:
    examples = input_table([Column(name, "number", low=0, high=1) for name in ("x1", "x2")], DesignSetup())
    with st.form("first_plan"):
        shell.muted("Give each input a range or its levels; add rows for more inputs.")
        edited = st.data_editor(
            examples, column_config=INPUT_COLUMNS, num_rows="dynamic", hide_index=True, placeholder=""
        )
        left, middle, right = st.columns([2, 2, 1])
        responses = left.text_area("Responses to simulate, one a line", "y")
        ties = middle.text_area("Ties among inputs, one a line", placeholder="x1 + x2 <= 1")
        count = right.number_input("Points", 1, MOST_PLAN_POINTS, 20, help="Ten for each input is a usual start.")
        if not st.form_submit_button("Make the plan", type="primary"):
            return
    batch = first_plan(DesignSetup(responses=lines(responses), ties=lines(ties), **ranges_of(edited, {})), count)
    keep_setup(batch.setup, batch.rows.columns)
    with shell.notice(" ".join([*batch.notes, "Fill in the responses, and upload the file as the table."]), "success"):
        offer_csv("Download the plan", "plan", batch.rows, type="primary")
    show_rows(batch.rows, 6)
