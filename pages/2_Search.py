from contextlib import suppress
from functools import partial

import streamlit as st

from ddmo.errors import DdmoError
from ddmo.jobs import warm_up
from ddmo.ui import shell
from ddmo.ui.data.target import describe_split
from ddmo.ui.draft.link import current_draft, publish
from ddmo.ui.draft.opening import open_table
from ddmo.ui.search.launch import show_search_form
from ddmo.ui.search.surrogates import show_surrogates

with shell.page("Search"):
    draft = current_draft()
    table = open_table(draft)
    publish(draft)
    if table is not None:
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            summary = st.container()
            shell.link_to("Data", "Change the data", **draft.query())
        with summary, suppress(DdmoError):  # The form gives the sentence, beside the option that mends it.
            st.text(describe_split(draft, draft.dataset()))
        target = draft.target()
        search = partial(show_search_form, draft, target)
        if target.task == "regression":
            shell.show_tabs({"Search": search, "Fit surrogates": partial(show_surrogates, draft)}, "mode")
        else:
            search()
        warm_up()
