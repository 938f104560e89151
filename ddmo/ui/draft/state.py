"""A table and the options chosen for it so far. It lives in the URL, so it survives a refresh and a restart."""

import json
from typing import Any, Self

import streamlit as st
from pydantic import BaseModel, TypeAdapter, ValidationError

from ddmo.config import ReadOptions, SearchConfig
from ddmo.data import Dataset, Table, Target, prepare
from ddmo.errors import ConfigError, unknown_name
from ddmo.search.record import SearchRecord
from ddmo.search.strategies import STRATEGIES
from ddmo.ui.draft.sources import read_source
from ddmo.ui.text import errors_shown

#: These name places that the server reaches, so only whoever starts the app sets them.
SERVER_OPTIONS = ("store", "cluster")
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


class Draft(BaseModel):
    #: Digests and names.
    table: str = ""
    table_name: str = "table"
    test: str = ""
    test_name: str = "test"
    #: Fields of SearchConfig. They need not agree with each other yet.
    options: dict[str, Any] = {}
    test_reading: dict[str, str] = {}
    #: Each surrogate's settings, and the id of the search that last fitted them.
    surrogates: dict[str, dict[str, bool | int | float | str]] = {}
    fit: str = ""

    @classmethod
    def like(cls, record: SearchRecord) -> Self:
        """The set-up of an earlier search, as far as a browser may give it."""
        given = {name: value for name, value in record.config.items() if name in SearchConfig.model_fields}
        options = chosen_options(SearchConfig(**given | dict.fromkeys((*SERVER_OPTIONS, "name"))))
        if isinstance(options.get("space"), str):
            del options["space"]
        if not _is_offered(options.get("strategy")):
            options = {name: value for name, value in options.items() if not name.startswith("strategy")}
        test = record.test_table_digest or ""
        return cls(table=record.table_digest, table_name=record.table_name, test=test, options=options)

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
        self.options = {name: value for name, value in self.options.items() if name not in outdated} | changes
        for name, value in changes.items():
            if value in (None, "", [], {}) and name not in ("time_budget", "test_ratio"):
                del self.options[name]
            elif name in ("target", "exclude", "keep", "group", "time"):
                self._free_columns(name, value if isinstance(value, list) else [value])
        if changes.get("families") and (space := self.value("space")):
            self.change(space={family: edits for family, edits in space.items() if family in changes["families"]})

    def _free_columns(self, role: str, columns: list[str]) -> None:
        """Take columns out of the roles that clash with their new one."""
        clashes = {"target": ("exclude", "keep", "group", "time"), "keep": ("exclude",), "time": ()}.get(
            role, ("keep",)
        )
        for other in set(clashes) & set(self.options):
            held = self.options.pop(other)
            if rest := [each for each in held if each not in columns] if isinstance(held, list) else held:
                self.options |= {} if rest in columns else {other: rest}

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
        return _prepare(table.digest, test and test.digest, self.only(*DATA_OPTIONS), table, test)


@st.cache_resource(max_entries=3, show_spinner="Checking the table")
def _prepare(digest: str, test_digest: str | None, options: dict, _table: Table, _test: Table | None) -> Dataset:
    return prepare(_table, SearchConfig(**options), _test)


def chosen_options(config: SearchConfig) -> dict[str, Any]:
    """The fewest options that give this config."""
    options = config.model_dump(mode="json", exclude_defaults=True)
    return options | {"time_budget": config.time_budget} if config.n_trials else options


def _is_offered(strategy: str | None) -> bool:
    return strategy not in STRATEGIES or STRATEGIES[strategy].listed


def admit(options: dict[str, Any]) -> dict[str, Any]:
    """Options from the browser, each of its right type. They may name neither a place nor code."""
    admitted = {}
    for name, value in options.items():
        if name not in SearchConfig.model_fields:
            raise ConfigError(unknown_name("option", name, SearchConfig.model_fields))
        adapter: TypeAdapter = TypeAdapter(SearchConfig.model_fields[name].annotation)
        try:
            admitted[name] = adapter.dump_python(adapter.validate_python(value), mode="json")
        except ValidationError:
            raise ConfigError(f"The option {name} cannot be {value!r}; correct or remove it.") from None
    if named := [name for name in SERVER_OPTIONS if admitted.get(name) is not None]:
        raise ConfigError(f"The option {named[0]} cannot be set from the browser; remove it, or use `ddmo run`.")
    if isinstance(admitted.get("space"), str):
        raise ConfigError("A space that is a Python function cannot be set from the browser; pass it to ddmo.run.")
    if not _is_offered(admitted.get("strategy")):
        raise ConfigError(f"The strategy {admitted['strategy']} cannot be set from the browser; choose another.")
    return admitted


def _from_link(query: dict[str, str]) -> Draft:
    try:
        fields = {
            name: text if Draft.model_fields[name].annotation is str else json.loads(text)
            for name, text in query.items()
        }
        draft = Draft(**fields)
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
    others = {name: text for name, text in st.query_params.items() if name not in Draft.model_fields}
    if st.query_params.to_dict() != others | query:
        st.query_params.from_dict(others | query)
