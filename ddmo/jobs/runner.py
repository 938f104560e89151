"""What runs in a runner. The keeper imports this too, so the libraries load inside the functions."""

import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ddmo.config import SearchConfig
from ddmo.engine.warming import load_libraries
from ddmo.errors import DataError, DdmoError
from ddmo.jobs.board import open_board
from ddmo.jobs.request import Request
from ddmo.search.workers import start_workers
from ddmo.search.workers.child import describe
from ddmo.tracking.location import Location

if TYPE_CHECKING:
    from ddmo.data import Table
    from ddmo.engine.result import Progress


def run_job(_: None, request: Request) -> dict[str, Any]:
    """Run the search, and return the changes that end its job."""
    location = request.location
    try:
        _adopt_surroundings(request)
        _note(request, pid=os.getpid())
        config = pickle.loads(request.config)
        start_workers(config)
        table = _kept_table(request.table_digest, request.job.table_name, location)
        test = request.test_digest and _kept_table(request.test_digest, "test", location)
        _get_ready(config, location)  # Before the clock starts, so that a first job gets as much time as the next.
        from ddmo.engine.search import Search
        from ddmo.search.journal import Journal

        if Journal(location.home, request.job.id).cancelled():
            return {"state": "cancelled"}
        noter = _run_id_noter(request)
        result = Search(table, config, test, noter, request.job.id, origin=request.origin, author=request.author).run()
    except Exception as error:
        cause = str(error) if isinstance(error, DdmoError) else f"It broke off: {describe(error)}."
        return {"state": "failed", "error": location.redact(cause)}
    return {"state": result.record.state, "run_id": result.run_id}


def warm(_: None, location: Location) -> None:
    _get_ready(SearchConfig(target="any"), location)


def forget_cancel(request: Request) -> None:
    """A cancel that came before the search began, or after it ended, must not stop a later resume."""
    folder = request.location.home / "searches" / request.job.id
    (folder / "cancel").unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()


def _adopt_surroundings(request: Request) -> None:
    os.chdir(request.location.folder)
    for name in [name for name in os.environ if name.startswith("MLFLOW_")]:
        del os.environ[name]
    os.environ.update(request.environment)


def _get_ready(config: SearchConfig, location: Location) -> None:
    from ddmo.tracking.store import open_store

    load_libraries(config)
    if location.database is not None and location.database.exists():
        open_store(location)
    elif location.database is not None:  # A new folder gets its store with its first search.
        import_module("mlflow.store.tracking.sqlalchemy_store")


def _kept_table(digest: str, name: str, location: Location) -> "Table":
    from ddmo.data import find_table

    if (table := find_table(digest, location.tables)) is None:
        raise DataError(f"The table has gone from {location.tables} while the job waited; start the search again.")
    return replace(table, name=name)  # The same rows may have been kept since under another name.


def _note(request: Request, **changes: Any) -> None:
    with open_board(request.location.home) as board:
        board.update(request.job.id, **changes)


def _run_id_noter(request: Request) -> Callable[["Progress"], None]:
    noted = False

    def note_once(progress: "Progress") -> None:
        nonlocal noted
        if progress.run_id is not None and not noted:
            _note(request, run_id=progress.run_id)
            noted = True

    return note_once
