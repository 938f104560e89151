"""A table and the options chosen for it so far."""

import json
from typing import Any, Self

import streamlit as st
from pydantic import BaseModel

from ddmo.config import ReadOptions, SearchConfig
from ddmo.data import Dataset, Table, Target, prepare
from ddmo.errors import ConfigError, unknown_name
from ddmo.search.record import SearchRecord
from ddmo.ui.draft.admission import reusable
from ddmo.ui.draft.sources import read_source

#: The answers that settle an ambiguous file.
READING = ("sheet", "encoding", "decimal", "date_order")
#: What the split and the audit depend on.
DATA_OPTIONS = ("target", "task", "positive", "exclude", "keep", "test_ratio", "folds", "group", "time", "split_seed")
_OF_THE_TASK = ("positive", "metric", "families", "space", "false_positive_cost", "false_negative_cost")
#: What makes no sense any more once an option has changed.
_OUTDATES = {
    "sheet": (*DATA_OPTIONS, *_OF_THE_TASK, "kinds"),
    "target": ("task", *_OF_THE_TASK),
    "task": _OF_THE_TASK,
    "strategy": ("strategy_options",),
}
#: The roles that a column loses when it is given another.
_CLASHES = {
    "target": ("exclude", "keep", "group", "time"),
    "keep": ("exclude",),
    "exclude": ("keep",),
    "group": ("keep",),
}


def _without(held: str | list[str] | None, taken: list[str]) -> str | list[str] | None:
    if isinstance(held, list):
        return [column for column in held if column not in taken]
    return None if held in taken else held


class Draft(BaseModel):
    #: Digests and names.
    table: str = ""
    table_name: str = "table"
    test: str = ""
    test_name: str = "test"
    #: Fields of SearchConfig. They need not agree with each other yet.
    options: dict[str, Any] = {}
    test_reading: dict[str, Any] = {}
    #: Each surrogate's settings, and the id of the search that last fitted them.
    surrogates: dict[str, dict[str, bool | int | float | str]] = {}
    fit: str = ""

    @classmethod
    def like(cls, record: SearchRecord) -> Self:
        """The set-up of an earlier search, as far as a browser may give it."""
        test = record.test_table_digest or ""
        return cls(table=record.table_digest, table_name=record.table_name, test=test, options=reusable(record.config))

    def query(self) -> dict[str, str]:
        return {
            name: value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)
            for name, value in self.model_dump(exclude_defaults=True).items()
        }

    def value(self, name: str) -> Any:
        """An option as the config will have it."""
        if name == "time_budget" and self.options.get("n_trials") is not None:
            return self.options.get(name)
        field = SearchConfig.model_fields[name]
        return self.options.get(name, None if field.is_required() else field.default)

    def change(self, **changes: Any) -> None:
        """Set options. An empty value unsets one, unless it means 'none' as it does for the time budget."""
        outdated = {other for name in changes for other in _OUTDATES.get(name, ())}
        options = {name: value for name, value in self.options.items() if name not in outdated}
        if changes.get("target") in self.value("exclude") and "target" in self.options:
            # Both are responses, and one must not become an input of the other.
            options["exclude"] = [*self.value("exclude"), self.options["target"]]
        if changes.keys() & {*DATA_OPTIONS, *ReadOptions.model_fields}:
            self.fit = ""
        for role in _CLASHES.keys() & changes.keys():
            taken = changes[role] if isinstance(changes[role], list) else [changes[role]]
            options |= {other: _without(options.get(other), taken) for other in _CLASHES[role]}
        if families := changes.get("families"):
            options["space"] = {name: edits for name, edits in (options.get("space") or {}).items() if name in families}
        self.options = {
            name: value
            for name, value in (options | changes).items()
            if value not in (None, "", [], {}) or name in ("time_budget", "test_ratio")
        }

    def only(self, *names: str) -> dict[str, Any]:
        return {name: self.options[name] for name in names if name in self.options}

    def config(self) -> SearchConfig:
        return SearchConfig(**self.options)

    def read(self) -> Table:
        return read_source(self.table, self.table_name, ReadOptions(**self.only(*ReadOptions.model_fields)))

    def read_test(self) -> Table | None:
        if not self.test:
            return None
        return read_source(self.test, self.test_name, ReadOptions(**self.test_reading), like=self.read())

    def target(self) -> Target:
        table, name = self.read(), self.value("target")
        if name not in table.kinds:
            raise ConfigError(unknown_name("column", name, table.kinds))
        return Target.learn(table, name, self.value("task"), self.value("positive"))

    def dataset(self) -> Dataset:
        """The split and the audit, as the search will make them."""
        table, test = self.read(), self.read_test()
        return _prepare(table.digest, test.digest if test else None, self.only(*DATA_OPTIONS), table, test)


@st.cache_resource(max_entries=3, show_spinner="Checking the table")
def _prepare(digest: str, test_digest: str | None, options: dict, _table: Table, _test: Table | None) -> Dataset:
    return prepare(_table, SearchConfig(**options), _test)
