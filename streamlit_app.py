import streamlit as st

from ddmo.jobs import warm_up
from ddmo.ui import shell
from ddmo.ui.draft.opening import offer_tables
from ddmo.ui.home import show_recent_searches
from ddmo.ui.sharing.bundles import offer_import

LEAD = "Give it a table. Get back a model, an honest score for it, and a record of every trial in MLflow."

with shell.page("Home", LEAD, title="Data-driven models"):
    offer_tables()
    recent = st.container()
    offer_import()  # First, so that the list has what it adds.
    with recent:
        show_recent_searches()
    warm_up()
