"""Registering a search's model under a name and an alias."""

import re

import streamlit as st

from ddmo.tracking.queries import LoggedSearch
from ddmo.tracking.registry import list_registered, register
from ddmo.ui import shell


def offer_registration(search: LoggedSearch) -> None:
    shell.muted("Scripts and servers ask for a model by its name and alias. Moving the alias gives them a newer one.")
    suggested = re.sub(r"\W+", "-", f"{search.record.table_name} {search.record.target['name']}").strip("-")[:200]
    with st.form(f"register_{search.run_id}", width=720):
        with st.container(horizontal=True):
            name = st.text_input("Name", suggested, key=f"register_name_{search.run_id}")
            alias = st.text_input("Alias", placeholder="Such as champion", key=f"register_alias_{search.run_id}")
        submitted = st.form_submit_button("Register", type="primary")
    if submitted:
        with shell.errors_shown():
            registered = register(search, name.strip(), alias.strip() or None)
            shell.notice(f"It is version {registered.version} of {registered.name}.", "success")
    for each in list_registered(search.store, search):
        uris = [f"models:/{each.name}@{alias}" for alias in each.aliases] + [each.uri]
        st.code("\n".join(f"ddmo.load_model({uri!r})" for uri in uris), width=720)
