"""Going on with a search from its journal."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ddmo.config import SearchConfig
from ddmo.data import Table, find_table, load_table
from ddmo.engine.result import Progress, Result
from ddmo.engine.resuming import Past
from ddmo.engine.search import Search
from ddmo.errors import ConfigError, DataError, SearchError, StoreError
from ddmo.predictor import Predictor, read_model
from ddmo.search.journal import STILL_RUNNING, Journal
from ddmo.search.plan import Clock
from ddmo.tracking.location import Location
from ddmo.tracking.queries import LoggedSearch, get_search
from ddmo.tracking.receipt import Receipt
from ddmo.tracking.settling import settle
from ddmo.tracking.store import open_store

_DELIVERY_SECONDS = 60.0
#: As `cluster`, it brings a search that ran on a cluster to this machine.
NO_CLUSTER = "none"


class TableChangedError(DataError):
    """The file that a search read has changed or gone, but the folder still has its rows."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"{cause}; {fix}." if fix else cause)
        self.cause = cause


@dataclass(frozen=True)
class Sequel:
    """All that a search needs to go on."""

    id: str
    table: Table
    config: SearchConfig
    test: Table | None

    def run(self, progress: Callable[[Progress], None] | None, clock: Clock) -> Result:
        return Search(self.table, self.config, self.test, progress, self.id, clock).run()

    def queue(self) -> None:
        from ddmo.jobs import submit

        submit(self.table, self.config, self.test, journal=self.id)


def resume(
    run_id: str,
    time_budget: float | None = None,
    n_trials: int | None = None,
    *,
    data: Any = None,
    test: Any = None,
    space: Callable[..., Any] | None = None,
    cluster: str | None = None,
    store: str | Path | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Go on with a search that ran in this folder, for `time_budget` more seconds or `n_trials` more trials.

    With neither, it uses what was left of its budget, and one that has finished is only delivered and returned.
    `data` and `test` are needed if the tables are no longer where they were; `space`, if that was a function.
    `cluster` is another scheduler's address, or "none" for this machine.
    """
    clock, search = Clock(), delivered_search(run_id, store)
    if search.state == "finished" and time_budget is None and n_trials is None:
        return logged_result(search)
    return plan_resume(search, time_budget, n_trials, data, test, space, cluster).run(progress, clock)


def logged_result(search: LoggedSearch) -> Result:
    model = read_model(search.model_bytes())
    assert isinstance(model, Predictor)
    return Result(search.run_id, model, search.record, search.trials)


def delivered_search(run_id: str, store: str | Path | None) -> LoggedSearch:
    """The search, once the store has all that its journal holds. Unlike a query, this reports why it cannot."""
    search = get_search(opened := open_store(store), run_id)
    if (journal := own_journal(search)) is not None:
        settle(opened, journal, _DELIVERY_SECONDS)
    return get_search(opened, search.run_id)


def own_journal(search: LoggedSearch) -> Journal | None:
    """An imported copy has the same id as the search, but the journal is not its own."""
    journal = search.journal
    delivered = None if journal is None else Receipt(journal).read()
    return journal if delivered is not None and delivered.run_id == search.run_id else None


def plan_resume(
    search: LoggedSearch,
    time_budget: float | None = None,
    n_trials: int | None = None,
    data: Any = None,
    test: Any = None,
    space: Callable[..., Any] | None = None,
    cluster: str | None = None,
    on_kept_rows: bool = False,
) -> Sequel:
    """With `on_kept_rows`, the folder's own copies of the tables serve, whatever has become of the user's files."""
    location, journal = search.store.location, own_journal(search)
    if journal is None or (past := Past.of(journal)) is None:
        raise StoreError(f"The search {search.name} has no journal in {location.folder}; resume it where it ran.")
    if journal.in_use:
        raise SearchError(STILL_RUNNING)
    if search.run.info.lifecycle_stage != "active":
        raise StoreError(f"The search {search.run_id} is deleted in MLflow; restore it first.")
    record = past.last
    config = past.extended(_config(past, location, space, cluster), time_budget, n_trials)
    sources = {} if on_kept_rows else journal.sources()
    sources |= {name: given for name, given in (("data", data), ("test", test)) if given is not None}
    if record.test_table_digest is None and test is not None:
        raise ConfigError("The search was given no test table, so it cannot take one now; leave it unset.")
    table = _table(sources.get("data"), record.table_digest, config, location)
    if record.test_table_digest is not None:
        test = _table(sources.get("test"), record.test_table_digest, config, location, like=table)
    journal.note_sources(**sources)
    journal.forget_cancel()
    return Sequel(search.id, replace(table, name=record.table_name), config, test)


def _config(past: Past, location: Location, space: Callable[..., Any] | None, cluster: str | None) -> SearchConfig:
    options: dict[str, Any] = past.last.config | {"store": location.uri}
    if isinstance(options["space"], str):
        if not callable(space):
            raise ConfigError(f"The space was the function {options['space']}; resume in Python, and pass it as space.")
        options["space"] = space
    elif space is not None:
        raise ConfigError("The space of a search is fixed once it has begun; leave it unset, or start a new search.")
    if cluster is not None and (moved := None if cluster == NO_CLUSTER else cluster) != options["cluster"]:
        options |= {"cluster": moved, "workers": None}
    elif options["cluster"] is None:
        options["workers"] = past.last.workers  # A counted search repeats only with as many workers.
    return SearchConfig(**options)


def _table(source: Any, digest: str, config: SearchConfig, location: Location, like: Table | None = None) -> Table:
    """The search's rows: from the user's file or frame, which must be as it was, or else from the folder's copy."""
    what, option = ("table", "data") if like is None else ("test table", "test")
    copy, is_file = location.tables / f"{digest}.parquet", isinstance(source, str | Path)
    if source is None or (is_file and Path(source).resolve() == copy.resolve()):
        if (kept := _kept(digest, location)) is None:
            raise DataError(f"The search's {what} has gone from {location.tables}; give the same rows as {option}.")
        return kept
    fault = "has changed since the search began"
    if is_file and not Path(source).exists():
        fault = "has gone"
    elif (found := _readable(source, config, like)) is not None and found.digest == digest:
        return found
    cause = f"The {what} {source} {fault}" if is_file else f"The {what} {fault}"
    if _kept(digest, location) is None:
        raise DataError(f"{cause}; give the same rows as {option} to resume, or start a new search.")
    raise TableChangedError(cause, f"give {copy} as {option} to go on with the old rows, or start a new search")


def _readable(source: Any, config: SearchConfig, like: Table | None) -> Table | None:
    try:
        return load_table(source, config, like=like)
    except DataError:  # It could be read when the search began.
        return None


def _kept(digest: str, location: Location) -> Table | None:
    try:
        table = find_table(digest, location.tables)
    except (OSError, ValueError, KeyError, TypeError):  # The file is damaged, or is another.
        return None
    return table if table is not None and table.digest == digest else None
