"""Which search is best, whether by more than noise, and why."""

import streamlit as st

from ddmo.analysis.entries import group_entries
from ddmo.analysis.standings import standings
from ddmo.api.comparing import entries_of
from ddmo.ui import shell
from ddmo.ui.compare import choosing, details
from ddmo.ui.compare.evaluating import show_evaluation
from ddmo.ui.compare.inside import show_inside
from ddmo.ui.compare.managing import show_management
from ddmo.ui.compare.tables import offer_downloads, show_standings
from ddmo.ui.sharing.bundles import offer_export
from ddmo.ui.studies import show_studies

SECTIONS = [
    "Convergence",
    "Is it real?",
    "Speed and size",
    "Settings",
    "Inside a search",
    "Studies",
    "Evaluate",
    "Share",
    "Manage",
]

with shell.page("Compare", "Which search is best, and is the difference real?"):
    if "study" in st.query_params and "runs" not in st.query_params:
        show_studies([])
        st.stop()

    listing = choosing.read_listing()
    if not (searches := choosing.pick_searches(listing)):
        if listing.searches:
            shell.notice("Pick one search to look inside it, or several to rank them.")
        else:
            shell.show_empty_store()
        st.stop()

    with st.container(horizontal=True, vertical_alignment="bottom"):
        ranking, weights = choosing.pick_ranking(searches)
        picks = choosing.pick_finalists(searches)
    entries = entries_of(picks)
    groups = group_entries(entries)
    tables = [standings(group, ranking, weights) for group in groups]
    show_standings(groups, tables, ranking)
    offer_downloads(picks, tables, ranking, weights)

    tabs = st.tabs(SECTIONS, key="view", bind="query-params")
    section, tab = next((name, tab) for name, tab in zip(SECTIONS, tabs, strict=True) if tab.open)
    with tab, shell.errors_shown():
        if section == "Convergence":
            details.show_convergence(searches, tables[details.pick_group(groups)])
        elif section == "Is it real?":
            at = details.pick_group(groups)
            details.show_differences(groups[at], tables[at])
        elif section == "Speed and size":
            details.show_costs(tables[details.pick_group(groups)])
        elif section == "Settings":
            details.show_settings(searches)
        elif section == "Inside a search":
            show_inside(searches)
        elif section == "Studies":
            show_studies(searches)
        elif section == "Evaluate":
            show_evaluation(entries)
        elif section == "Share":
            offer_export(searches)
        else:
            show_management(searches)
