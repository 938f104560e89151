"""The draft in the URL, by which it survives a refresh and a restart and can be sent to a colleague."""

import json

import streamlit as st

from ddmo.errors import ConfigError
from ddmo.ui.draft.admission import admit
from ddmo.ui.draft.state import Draft
from ddmo.ui.text import errors_shown


def _from_link(query: dict[str, str]) -> Draft:
    try:
        fields = {
            name: text if Draft.model_fields[name].annotation is str else json.loads(text)
            for name, text in query.items()
        }
        draft = Draft.model_validate(fields)
    except ValueError:
        raise ConfigError("This link is cut short or damaged; copy it again, or start from a table.") from None
    return draft.model_copy(update={"options": admit(draft.options)})


def current_draft() -> Draft:
    """This browser tab's draft. Widgets change it in place, and `publish` puts it in the URL."""
    query = {name: text for name, text in st.query_params.items() if name in Draft.model_fields}
    # A quick second click still carries the URL from before the first, so one that was seen before is no news.
    seen = st.session_state.setdefault("draft_links", [])
    if "table" in query and query not in seen:
        seen.append(query)
        with errors_shown():
            begin(_from_link(query))
    return st.session_state.setdefault("draft", Draft())


def begin(draft: Draft) -> None:
    st.session_state["draft"] = draft


def publish(draft: Draft) -> None:
    query = draft.query()
    if query not in (seen := st.session_state.setdefault("draft_links", [])):
        seen.append(query)
    for name in Draft.model_fields.keys() & st.query_params.keys() - query.keys():
        del st.query_params[name]
    if changed := {name: text for name, text in query.items() if st.query_params.get(name) != text}:
        st.query_params.update(changed)
