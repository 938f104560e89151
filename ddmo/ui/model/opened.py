"""A search with its predictions and model, fetched once however often its page is drawn."""

from dataclasses import dataclass
from functools import cached_property

import streamlit as st

from ddmo.analysis.diagnostics import Rows
from ddmo.api.thresholds import THRESHOLD, winner_outcome
from ddmo.metrics import Outcome
from ddmo.predictor import Predictor, read_model
from ddmo.predictor.surface import as_predictor
from ddmo.tracking import names
from ddmo.tracking.queries import LoggedSearch


@dataclass(frozen=True, eq=False)
class Opened:
    search: LoggedSearch
    #: Names this state of this search in a cache.
    key: str
    #: The threshold that was saved into the model after it was scored.
    saved_threshold: float | None

    @cached_property
    def model(self) -> Predictor:
        return as_predictor(read_model(self.search.model_bytes()))

    @property
    def classes(self) -> list[str]:
        return [str(label) for label in self.search.record.target["classes"]]

    def outcome(self, rows: Rows) -> Outcome:
        return winner_outcome(self.search, rows)


@st.cache_resource(max_entries=12, show_spinner=False)
def _opened(key: str, saved_threshold: float | None, _search: LoggedSearch) -> Opened:
    return Opened(_search, key, saved_threshold)


def open_search(search: LoggedSearch) -> Opened:
    """A search gets another model when it is resumed, and when a threshold is saved into it."""
    logged = search.store.current_models(search.run.info.experiment_id, search.run_id).get(names.MODEL)
    saved = logged.tags.get(THRESHOLD) if logged else None
    key = f"{search.run_id}_{search.run.info.end_time}_{logged.model_id if logged else ''}"
    return _opened(key, None if saved is None else float(saved), search)
