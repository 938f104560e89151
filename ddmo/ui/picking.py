"""The store, and the searches that the URL names."""

from datetime import datetime

import streamlit as st

from ddmo.tracking import names
from ddmo.tracking.queries import LoggedSearch, find_search, list_searches
from ddmo.tracking.store import Store, open_store
from ddmo.ui.navigation import link_to, remember, remembered
from ddmo.ui.text import notice


def current_store() -> Store:
    """The store of the server's folder or environment, opened once. The browser has no say in it."""
    return open_store()


def started(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%d %b %H:%M}"


def shared_by(search: LoggedSearch) -> str:
    """The author, where the store may hold several people's searches."""
    return search.tags.get(names.AUTHOR, "") if search.store.location.remote else ""


def search_label(search: LoggedSearch) -> str:
    """Users' text: safe as a select box's option, but not in Markdown."""
    state = "" if search.state == "finished" else search.state
    subject = f"{search.params.get('target', '')} in {search.tags.get(names.TABLE, '')}"
    parts = (search.name, subject, shared_by(search), started(search.run.info.start_time / 1000), state)
    return " · ".join(filter(None, parts))


def show_empty_store() -> None:
    with notice("There are no searches in this store yet."):
        link_to("Data", "Start from a table")


def choose(label: str, options: dict[str, str], current: str, parameter: str) -> None:
    """A select box of ids by their labels, which keeps its choice in a parameter of the URL."""
    # The browser sends a label back, so equal ones must differ.
    labels = list(options.values())
    shown = {each: f"{text} · {each[:6]}" if labels.count(text) > 1 else text for each, text in options.items()}
    key = f"choose_{parameter}"
    st.session_state[key] = current
    st.selectbox(
        label,
        list(options),
        format_func=shown.__getitem__,
        key=key,
        on_change=lambda: remember(parameter, st.session_state[key]),
        label_visibility="collapsed",
    )


def pick_search(among: list[LoggedSearch] | None = None) -> LoggedSearch | None:
    """A select box for the search in `?run=`, by either id; else the newest with a model. None if there is none.

    A search that the URL names is returned even if it is not `among` those offered.
    """
    store = current_store()
    searches = list_searches(store) if among is None else among
    linked, wanted = "run" in st.query_params, remembered("run")
    search = next((each for each in searches if wanted in (each.run_id, each.id)), None)
    if search is None and linked and wanted and (search := find_search(store, wanted)) is None:
        notice(f"There is no search {wanted!r} in this store; choose another.", "warning")
    if search is None and not searches:
        show_empty_store()
        return None
    search = search or next((each for each in searches if names.WINNER in each.tags), searches[0])
    remember("run", search.run_id)
    offered = {each.run_id: search_label(each) for each in (*searches, search)}
    choose("Search", offered, search.run_id, "run")
    return search
