"""Exporting searches to a bundle, and importing one."""

import io
from collections.abc import Sequence

import streamlit as st

from ddmo.tracking.bundles import Tally, read_bundle, write_bundle
from ddmo.tracking.queries import LoggedSearch
from ddmo.ui import shell
from ddmo.ui.compare.choosing import forget_listing
from ddmo.ui.downloads import offer_download

_PACKED = "packed_bundle"


def _show_remarks(tally: Tally) -> None:
    for remark in tally.remarks("the tick box"):
        shell.notice(remark, "warning")


def offer_export(searches: Sequence[LoggedSearch]) -> None:
    shell.muted("One file with the picked searches, their trials and models. A colleague imports it on the Home page.")
    share_data = st.checkbox("Take along the tables, and the models that hold their rows", key="export_rows")
    wanted = share_data, [(each.run_id, each.name, each.note, each.run.info.end_time) for each in searches]
    if st.session_state.get(_PACKED, [None])[0] != wanted:
        st.session_state.pop(_PACKED, None)
    if st.button("Make the bundle", icon=":material/package_2:"):
        with st.spinner("Packing"):
            tally = write_bundle(shell.current_store(), searches, file := io.BytesIO(), share_data)
        st.session_state[_PACKED] = wanted, tally, file
    if _PACKED in st.session_state:
        _, tally, file = st.session_state[_PACKED]
        with shell.notice(f"It holds {tally}, in {file.tell() / 1e6:,.2f} MB.", "success"):
            name = searches[0].name if len(searches) == 1 else "searches"
            offer_download("Download the bundle", name, ".bundle", file.getvalue, type="primary")
        _show_remarks(tally)


def offer_import() -> None:
    with st.expander("Import a colleague's searches", icon=":material/move_to_inbox:"), shell.errors_shown():
        file = st.file_uploader("A bundle from Compare's Share tab, or from `ddmo export`", key="bundle")
        if file is None:
            return
        store = shell.current_store()
        share_data = store.location.remote and st.checkbox("Let models that hold feature rows reach the remote store")
        if st.button("Import", type="primary"):
            with st.spinner("Importing"):
                tally = read_bundle(store, file, share_data)
            forget_listing()
            with shell.notice(f"Imported {tally}.", "success"):
                shell.link_to("Compare", "Compare them", runs=",".join(tally.run_ids))
            _show_remarks(tally)
