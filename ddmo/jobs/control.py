"""Starting, watching and cancelling jobs. `store` is a tracking URI or a folder, as in a search's config."""

import os
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ddmo.config import SearchConfig
from ddmo.errors import DdmoError, StoreError
from ddmo.jobs.board import JobStatus, has_board, open_board
from ddmo.jobs.link import KEEPER
from ddmo.jobs.request import Request
from ddmo.tracking.location import Location

if TYPE_CHECKING:
    from ddmo.data.reading import Source

Place = str | Path | Location | None


def submit(
    table: "Source",
    config: SearchConfig,
    test: "Source | None" = None,
    origin: str | None = None,
    journal: str | None = None,
    author: str | None = None,
) -> str:
    """Queue a search, and return its ddmo id. Bad input is refused here, before any process starts.

    `origin` is the search whose recipe this one reuses. Given the id of a `journal`, that search goes on.
    `author` is who asks for it, where that is not the account that runs it.
    """
    import cloudpickle

    from ddmo.data import keep_table, load_table
    from ddmo.engine.checks import check_config, check_openmp
    from ddmo.engine.lineage import prepare_search
    from ddmo.engine.planning import make_plan
    from ddmo.search.journal import Journal
    from ddmo.search.workers import core_count
    from ddmo.tracking.receipt import Receipt
    from ddmo.tracking.store import is_id

    check_config(config)
    check_openmp()
    location, workers = Location.of(config.store), config.workers or core_count()
    delivered = Receipt(Journal(location.home, journal)).read() if journal and is_id(journal) else None
    if journal is not None and delivered is None:
        raise StoreError(f"The search {journal!r} has no journal in {location.folder}; go on with it where it ran.")
    table = load_table(table, config)
    test = None if test is None else load_table(test, config, like=table)
    if journal is None:  # A search that goes on keeps the plan that it began with.
        make_plan(config, prepare_search(table, config, test, origin, location), workers, location.remote)
    try:
        for each in filter(None, (table, test)):
            keep_table(each, location.tables)
    except OSError as error:
        raise StoreError(f"The folder {location.home} cannot be written ({error.strerror}); check it.") from None
    search_id = journal or uuid.uuid4().hex
    job = JobStatus(
        id=search_id,
        name=config.name or f"{config.strategy}-{search_id[:6]}",
        table_name=table.name,
        target=config.target,
        strategy=config.strategy,
        cores=1 if config.cluster else workers,
        submitted_at=time.time(),
        run_id=delivered.run_id or None if delivered else None,
    )
    packed = cloudpickle.dumps(config.replace(store=location.uri))
    environment = {name: value for name, value in os.environ.items() if name.startswith("MLFLOW_")}
    digests = table.digest, test.digest if test else None
    KEEPER.send(Request(job, location, packed, *digests, origin, environment, author))
    return search_id


def warm_up(store: Place = None) -> None:
    """Get a runner and its workers ready, so that the next job starts at once. Calling it often costs nothing."""

    def ask(location: Location) -> None:
        with suppress(DdmoError):  # `submit` reports the same fault.
            KEEPER.send(location)

    threading.Thread(target=ask, args=(_locate(store),), daemon=True).start()


def list_jobs(store: Place = None) -> list[JobStatus]:
    """This folder's jobs of the past week, newest first."""
    if not has_board(home := _locate(store).home):
        return []
    with open_board(home) as board:
        return board.all()


def job_status(search_id: str, store: Place = None) -> JobStatus | None:
    """None for a search that was not a job of this folder."""
    if not has_board(home := _locate(store).home):
        return None
    with open_board(home) as board:
        return next((job for job in board.active() if job.id == search_id), None) or board.get(search_id)


def cancel(search_id: str, store: Place = None) -> bool:
    """Take a job out of the queue, or end a search of this folder with its best model so far, however it was started.

    Returns at once, and says whether there was anything to cancel.
    """
    from ddmo.search.journal import Journal
    from ddmo.tracking.store import is_id

    if not is_id(search_id):
        return False
    journal = Journal(home := _locate(store).home, search_id)
    if has_board(home):
        with open_board(home) as board:
            state = next((job.state for job in board.active() if job.id == search_id), None)
            if state == "queued":
                board.update(search_id, state="cancelled")
            elif state == "running":
                journal.folder.mkdir(parents=True, exist_ok=True)  # The runner may not have got that far.
                journal.cancel()
            if state is not None:
                return True
    if running := journal.in_use:
        journal.cancel()
    return running


def _locate(store: Place) -> Location:
    return store if isinstance(store, Location) else Location.of(store)
