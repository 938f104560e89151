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
from ddmo.search.journal import Journal
from ddmo.search.plan import Clock
from ddmo.tracking.location import Location
from ddmo.tracking.queries import LoggedSearch, get_search
from ddmo.tracking.receipt import Receipt
from ddmo.tracking.settling import settle, settle_all
from ddmo.tracking.store import open_store

_DELIVERY_SECONDS = 60.0


@dataclass(frozen=True)
class Sequel:
    """All that a search needs to go on."""

    table: Table
    config: SearchConfig
    test: Table | None


def resume(
    run_id: str,
    time_budget: float | None = None,
    n_trials: int | None = None,
    data: Any = None,
    space: Callable[..., Any] | None = None,
    store: str | Path | None = None,
    progress: Callable[[Progress], None] | None = None,
    test: Any = None,
) -> Result:
    """Go on with a search that ran in this folder, for `time_budget` more seconds or `n_trials` more trials.

    With neither, it uses what was left of its budget, and one that has finished is only delivered and returned.
    `data` and `test` are needed if the folder no longer keeps the tables; `space`, if that was a function.
    """
    clock = Clock()
    search = find_resumable(run_id, store)
    if search.state == "finished" and time_budget is None and n_trials is None:
        model = read_model(search.model_bytes())
        assert isinstance(model, Predictor)
        return Result(search.run_id, model, search.record, search.trials)
    sequel = plan_resume(search, time_budget, n_trials, data, test, space)
    return Search(sequel.table, sequel.config, sequel.test, progress, search.id, clock).run()


def find_resumable(run_id: str, store: str | Path | None) -> LoggedSearch:
    """The search, once the store has all that its journal holds."""
    opened = open_store(store)
    settle_all(opened)
    search = get_search(opened, run_id)
    if (journal := own_journal(search)) is not None:
        settle(opened, journal, _DELIVERY_SECONDS)  # This time a fault is reported.
    return get_search(opened, search.run_id)


def own_journal(search: LoggedSearch) -> Journal | None:
    """An imported copy has the same id as the search, but the journal is not its own."""
    journal = search.journal
    delivered = journal and Receipt(journal).read()
    return journal if delivered is not None and delivered.run_id == search.run_id else None


def plan_resume(
    search: LoggedSearch,
    time_budget: float | None = None,
    n_trials: int | None = None,
    data: Any = None,
    test: Any = None,
    space: Callable[..., Any] | None = None,
) -> Sequel:
    location, journal = search.store.location, own_journal(search)
    if journal is None or (past := Past.of(journal)) is None:
        raise StoreError(f"The search {search.name} has no journal in {location.folder}; resume it where it ran.")
    if journal.in_use:
        raise SearchError("This search is still running; wait for it, or cancel it first.")
    if search.run.info.lifecycle_stage != "active":
        raise StoreError(f"The search {search.run_id} is deleted in MLflow; restore it first.")
    record, options = past.last, past.last.config | {"store": location.uri}
    if isinstance(options["space"], str):
        if not callable(space):
            raise ConfigError(f"The space was the function {options['space']}; resume in Python, and pass it as space.")
        options["space"] = space
    elif space is not None:
        raise ConfigError("The space of a search is fixed once it has begun; leave it unset, or start a new search.")
    config = _extended(SearchConfig(**options), past, time_budget, n_trials)
    if not config.cluster:
        config = config.replace(workers=record.workers)
    sources = journal.sources()
    table = _table(data, record.table_digest, sources.get("data"), config, location)
    if record.test_table_digest is not None:
        test = _table(test, record.test_table_digest, sources.get("test"), config, location, like=table)
    elif test is not None:
        raise ConfigError("The search was given no test table, so it cannot take one now; leave it unset.")
    past.check_tables(table, test)
    journal.forget_cancel()
    return Sequel(replace(table, name=record.table_name), config, test)


def _extended(config: SearchConfig, past: Past, seconds: float | None, trials: int | None) -> SearchConfig:
    if seconds is None and trials is None:
        return config
    further = config.replace(time_budget=seconds, n_trials=trials)
    return config.replace(
        time_budget=further.time_budget and round(past.seconds, 1) + further.time_budget,
        n_trials=further.n_trials and past.counted + further.n_trials,
    )


def _table(
    given: Any, digest: str, source: Path | None, config: SearchConfig, location: Location, like: Table | None = None
) -> Table:
    """The rows that are given, or else the folder's copy, unless the user's own file has come to differ from it."""
    what, option = ("table", "data") if like is None else ("test table", "test")
    copy = location.tables / f"{digest}.parquet"
    names_the_copy = isinstance(given, str | Path) and Path(given).resolve() == copy.resolve()
    if given is not None and not names_the_copy:
        return load_table(given, config, like=like)
    kept = _kept(digest, location)
    if source is not None and source.is_file() and not names_the_copy:
        if (found := load_table(source, config, like=like)).digest == digest:
            return found
        fix = f"give {copy} as {option} to go on with the old rows" if kept else f"give the old file as {option}"
        raise DataError(f"The {what} {source} has changed since the search began; {fix}, or use refit for the new.")
    if kept is None:
        raise DataError(f"The search's {what} has gone from {location.tables}; give the same file as {option}.")
    return kept


def _kept(digest: str, location: Location) -> Table | None:
    try:
        table = find_table(digest, location.tables)
    except (OSError, ValueError, KeyError, TypeError):  # The file is damaged, or is another.
        return None
    return table if table is not None and table.digest == digest else None
