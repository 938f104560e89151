"""A search with its predictions and model, fetched once however often its page is drawn."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import streamlit as st

from ddmo.analysis.diagnostics import Rows, scored_rows
from ddmo.data import to_csv_bytes
from ddmo.metrics import Outcome
from ddmo.predictor import Predictor, read_model
from ddmo.predictor.surface import as_predictor
from ddmo.search.predictions import outcome_of
from ddmo.tracking.queries import LoggedSearch


@dataclass(frozen=True, eq=False)
class Opened:
    search: LoggedSearch
    #: Names this state of this search in a cache.
    key: str

    @cached_property
    def model(self) -> Predictor:
        return as_predictor(read_model(self.search.model_bytes()))

    @property
    def classes(self) -> list[str]:
        return [str(label) for label in self.search.record.target["classes"]]

    def outcome(self, rows: Rows) -> Outcome:
        record = self.search.record
        return outcome_of(scored_rows(self.search.predictions, rows), record, record.finalists[0].name)


@st.cache_resource(max_entries=12, show_spinner=False)
def _opened(key: str, _search: LoggedSearch) -> Opened:
    return Opened(_search, key)


def open_search(search: LoggedSearch) -> Opened:
    # A search that is resumed ends again, with another model.
    return _opened(f"{search.run_id}_{search.run.info.end_time}", search)


def offer_download(label: str, name: str, suffix: str, content: Callable[[], bytes], **looks: Any) -> None:
    file = re.sub(r"[^\w-]+", "_", name)[:80] + suffix
    kind = "text/csv" if suffix == ".csv" else "application/octet-stream"
    st.download_button(label, content, file, kind, icon=":material/download:", on_click="ignore", **looks)


def offer_csv(label: str, name: str, frame: pd.DataFrame, **looks: Any) -> None:
    offer_download(label, name, ".csv", lambda: to_csv_bytes(frame), **looks)


def show_frame(frame: pd.DataFrame, digits: int = 5, **formats: str) -> None:
    """With floats to a few significant digits, whatever their size. A repeated name gets a space, as Arrow needs."""
    names: list[str] = []
    for name in map(str, frame.columns):
        while name in names:
            name += " "
        names.append(name)
    frame = frame.set_axis(names, axis=1)
    floats = dict.fromkeys(frame.select_dtypes("float"), f"%.{digits}g")
    looks = {name: st.column_config.NumberColumn(format=form) for name, form in (floats | formats).items()}
    st.dataframe(frame, hide_index=True, placeholder="", column_config=looks)
