"""The form as a config file, and back."""

import tempfile
from pathlib import Path

import streamlit as st

from ddmo.config import SearchConfig
from ddmo.errors import ConfigError, DdmoError
from ddmo.ui.downloads import offer_download
from ddmo.ui.draft.admission import admit, chosen_options
from ddmo.ui.draft.link import begin
from ddmo.ui.draft.opening import take_file
from ddmo.ui.draft.state import READING, Draft
from ddmo.ui.text import muted, notice


def with_config(draft: Draft, content: bytes, name: str) -> Draft:
    """The draft with a config file's options, which must suit its table."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "config").write_bytes(content)
        try:
            config = SearchConfig.load(file)
        except ConfigError as error:
            raise ConfigError(str(error).replace(str(file), name)) from None
    changed = draft.model_copy(update={"options": draft.only(*READING) | admit(chosen_options(config))})
    changed.dataset()
    return changed


def offer_config_file(draft: Draft, config: SearchConfig | None) -> None:
    muted("Every option on this page and the Data page. The same file works with ddmo run DATA --config FILE.")
    offer_download("Download the config", "config", ".yaml", config.to_yaml if config else str, disabled=config is None)
    if file := take_file("Load a config", "config_file", type=["yaml", "yml", "json"], max_upload_size=1):
        try:
            begin(with_config(draft, file.getvalue(), file.name))
            st.session_state["config_outcome"] = f"The options are now those of {file.name!r}.", "success"
        except DdmoError as error:
            st.session_state["config_outcome"] = str(error), "error"
        st.rerun()
    if outcome := st.session_state.pop("config_outcome", None):
        notice(*outcome)
