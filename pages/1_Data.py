import streamlit as st

from ddmo.jobs import warm_up
from ddmo.ui import shell
from ddmo.ui.data.details import show_details, size_of
from ddmo.ui.data.target import ask_target, describe_split, show_audit
from ddmo.ui.draft.link import current_draft, publish
from ddmo.ui.draft.opening import offer_file, offer_samples, open_table

with shell.page("Data"):
    draft = current_draft()
    table = open_table(draft)
    publish(draft)
    if table is not None:
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                shell.heading(table.name)
                shell.muted(size_of(table))
            with st.popover("Another table", icon=":material/upload_file:"):
                offer_file()
                offer_samples()
            onward = st.empty()
        with st.card("What to predict", icon=":material/target:"):
            ask_target(draft, table)
        dataset = show_audit(draft)
        if onward.button("Set up the search", type="primary", icon=":material/arrow_forward:", disabled=not dataset):
            shell.go_to("Search", **draft.query())
        if dataset is not None:
            shell.muted(describe_split(draft, dataset))
        show_details(draft, table, dataset)
        warm_up()
