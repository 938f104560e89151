"""Naming, annotating, archiving and restoring searches."""

from collections.abc import Callable, Sequence
from typing import NoReturn

import streamlit as st

from ddmo.tracking import curation
from ddmo.tracking.queries import LoggedSearch
from ddmo.ui import shell
from ddmo.ui.compare.choosing import forget_listing
from ddmo.ui.compare.inside import pick_one


def show_management(searches: Sequence[LoggedSearch]) -> None:
    search = pick_one(searches)
    with st.form(f"about_{search.run_id}", width=720):
        name = st.text_input("Name", search.name, max_chars=curation.LONGEST_NAME)
        note = st.text_area("Note", search.note, max_chars=curation.LONGEST_NOTE)
        if st.form_submit_button("Save", type="primary"):
            curation.rename(search, name)
            curation.annotate(search, note)
            _reload()
    active = [each for each in searches if not each.archived]
    archived = [each for each in searches if each.archived]
    with st.container(horizontal=True):
        if search.archived:
            _offer("Restore", curation.restore, [search])
        else:
            _offer("Archive", curation.archive, [search])
        if len(active) > 1:
            _offer(f"Archive all {len(active)} picked", curation.archive, active)
        if len(archived) > 1:
            _offer(f"Restore all {len(archived)} picked", curation.restore, archived)
    shell.muted("An archived search leaves the lists but keeps its models and links. Filter finds it again.")


def _offer(label: str, action: Callable[[LoggedSearch], None], searches: Sequence[LoggedSearch]) -> None:
    if st.button(label, icon=f":material/{'archive' if action is curation.archive else 'unarchive'}:"):
        for search in searches:
            action(search)
        _reload()


def _reload() -> NoReturn:
    forget_listing()
    st.rerun()
