"""The models and the set-up that the page is about. Both live in the URL."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import streamlit as st

from ddmo.analysis.design.problem import shared_columns
from ddmo.analysis.design.setup import DesignSetup
from ddmo.api.setups import keep_setup, kept_setup
from ddmo.data import Column
from ddmo.predictor.surface import Surface
from ddmo.tracking.queries import LoggedSearch
from ddmo.ui import shell
from ddmo.ui.model.opened import Opened, open_search

Found = TypeVar("Found")


@st.cache_resource(max_entries=64, show_spinner="Asking the models")
def _once(key: tuple[object, ...], _compute: Callable[[], object]) -> object:
    return _compute()


@dataclass(frozen=True, eq=False)
class Study:
    opened: list[Opened]
    surfaces: list[Surface]
    columns: list[Column]
    setup: DesignSetup
    #: The names of the table's columns, under which the set-up is kept.
    header: list[str]

    @property
    def responses(self) -> list[str]:
        return [surface.name for surface in self.surfaces]

    @property
    def key(self) -> str:
        return ",".join(each.key for each in self.opened)

    def once(self, compute: Callable[[], Found], *key: object) -> Found:
        """Computed once for these models, this set-up and `key`. The result is shared: do not change it."""
        return _once((self.key, self.setup.to_json(), *key), compute)  # type: ignore[return-value]

    def adopt(self, setup: DesignSetup) -> None:
        keep_setup(setup, self.header)
        st.query_params["setup"] = setup.to_json()
        st.rerun()


def current_study(searches: list[LoggedSearch]) -> Study:
    """The set-up is the URL's, or else the one kept for this table's columns."""
    opened = [open_search(search) for search in searches]
    surfaces = [Surface(each.model) for each in opened]
    columns, responses = shared_columns(surfaces), [surface.name for surface in surfaces]
    table = shell.kept_table(opened[0].search.record.table_digest)
    header = list(table.kinds) if table else [*(column.name for column in columns), *responses]
    setup = DesignSetup()
    with shell.errors_shown():
        linked = st.query_params.get("setup")
        setup = DesignSetup.parse(linked) if linked else kept_setup(header) or setup
        st.query_params["setup"] = setup.to_json()
    return Study(opened, surfaces, columns, setup, header)
