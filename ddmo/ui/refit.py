"""Refitting a finished search's recipe on an uploaded table."""

import streamlit as st

from ddmo.api.refitting import plan_refit, read_like, recipe
from ddmo.config import ReadOptions
from ddmo.engine.lineage import REFIT_FINDINGS, prepare_search
from ddmo.families.custom import Custom
from ddmo.jobs import submit
from ddmo.tracking.queries import LoggedSearch, find_search
from ddmo.ui.navigation import go_to, link_to
from ddmo.ui.sharing.sign_in import signed_in
from ddmo.ui.text import errors_shown, muted, notice
from ddmo.ui.uploads import upload


def offer_refit(search: LoggedSearch) -> None:
    with errors_shown():
        members = recipe(search)
        if (origin := search.record.origin) and (old := find_search(search.store, origin)):
            with notice(f"This model is itself a refit of {old.name}."):
                link_to("Model", "Open that one", run=old.run_id)
        if any(member.family == Custom.name for member in members):
            notice("Its recipe comes from a Python function, which the app cannot run; refit it in Python.")
            st.code(f"ddmo.refit({search.run_id!r}, new_table, space=build)", "python")
            return
        families = ", ".join(dict.fromkeys(member.family for member in members))
        muted(
            f"Fits this model's settings ({families}) on a new or longer table, with no search."
            " The new model is scored on rows that did not choose them, then fitted on every row."
        )
        _offer_start(search)


def _offer_start(search: LoggedSearch) -> None:
    reading = ReadOptions(**{name: search.record.config[name] for name in ReadOptions.model_fields})
    key, location = f"refit_{search.id}", search.store.location
    if (table := upload("The new table", key, lambda *file: read_like(search, *file), reading)) is None:
        return
    share = location.remote and st.checkbox("Let models that hold feature rows reach the remote store")
    table, config = plan_refit(search, table, share_data=share)
    inputs = [name for name in table.kinds if name not in (config.target, *config.keep)]
    config = config.replace(exclude=st.multiselect("Columns to leave out", inputs, list(config.exclude)))
    findings = prepare_search(table, config, None, search.id, location).findings
    for finding in sorted(findings, key=lambda finding: finding.level != "warning"):
        if finding.level == "warning" or finding.code in REFIT_FINDINGS:
            notice(finding, finding.level)
    if st.button(f"Refit on {len(table.frame):,} rows", type="primary", icon=":material/autorenew:"):
        with st.spinner("Starting"):
            started = submit(table, config, origin=search.id, author=signed_in())
        go_to("Runs", run=started)
