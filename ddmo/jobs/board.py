"""The jobs of one working folder, as every process on the machine sees them."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict

_DAYS_KEPT = 7


class JobStatus(BaseModel):
    model_config = ConfigDict(frozen=True)

    #: The search's ddmo id.
    id: str
    name: str
    table_name: str
    target: str
    strategy: str
    cores: int
    #: Seconds since the epoch.
    submitted_at: float
    started_at: float | None = None
    state: Literal["queued", "running", "finished", "cancelled", "failed", "interrupted"] = "queued"
    #: While it is queued: its place in the queue, from 1.
    place: int | None = None
    #: Why it failed or was interrupted, in one sentence.
    error: str | None = None
    #: Set once the search has a run in the store.
    run_id: str | None = None
    #: The process that runs the search.
    pid: int | None = None

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    def lost(self) -> dict[str, Any]:
        """The ending of a job whose process has gone."""
        if self.run_id is None:
            return {"state": "failed", "error": "Its process ended before the search had begun; start it again."}
        return {"state": "interrupted", "error": "Its process was killed or ran out of memory; resume it to go on."}


class Board:
    """One transaction on the table of jobs. Rows are in the order of submission."""

    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self._folder, self._connection = folder, connection

    def claim(self, job_id: str) -> FileLock:
        """The lock that a job's keeper holds. The system drops it if the keeper dies, which is how a crash shows."""
        return FileLock(self._folder / f"{job_id}.lock", timeout=0, thread_local=False)

    def add(self, job: JobStatus) -> None:
        stale = time.time() - _DAYS_KEPT * 86_400
        self._connection.execute("DELETE FROM jobs WHERE id = ? OR ended_at < ?", (job.id, stale))
        self._connection.execute("INSERT INTO jobs VALUES (?, NULL, ?)", (job.id, job.model_dump_json()))

    def get(self, job_id: str) -> JobStatus | None:
        return next(iter(self._select("id = ?", job_id)), None)

    def update(self, job_id: str, **changes: Any) -> None:
        """A job that has ended stays as it is."""
        if (job := self.get(job_id)) is not None and job.active:
            job = job.model_copy(update=changes)
            row = (None if job.active else time.time(), job.model_dump_json(), job_id)
            self._connection.execute("UPDATE jobs SET ended_at = ?, status = ? WHERE id = ?", row)

    def active(self) -> list[JobStatus]:
        """The running and queued jobs, oldest first. Any whose keeper has gone is ended on the way."""
        jobs, places = [], 0
        for job in self._select("ended_at IS NULL"):
            if self._is_kept(job.id):
                places += job.state == "queued"
                jobs.append(job.model_copy(update={"place": places}) if job.state == "queued" else job)
            else:
                self.update(job.id, **job.lost())
        return jobs

    def all(self) -> list[JobStatus]:
        """Newest first."""
        active = {job.id: job for job in self.active()}
        return [active.get(job.id, job) for job in reversed(self._select("TRUE"))]

    def release(self, claim: FileLock) -> None:
        claim.release()
        with suppress(OSError):
            Path(claim.lock_file).unlink()

    def _is_kept(self, job_id: str) -> bool:
        claim = self.claim(job_id)
        try:
            claim.acquire()
        except Timeout:
            return True
        self.release(claim)
        return False

    def _select(self, condition: str, *values: str) -> list[JobStatus]:
        rows = self._connection.execute(f"SELECT status FROM jobs WHERE {condition} ORDER BY rowid", values)
        return [JobStatus.model_validate_json(status) for (status,) in rows]


def has_board(home: Path) -> bool:
    return (home / "jobs").is_dir()


@contextmanager
def open_board(home: Path) -> Iterator[Board]:
    """The board, with every other process kept out until the block ends."""
    (folder := home / "jobs").mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "board.db", timeout=30, isolation_level=None)) as connection, connection:
        connection.execute("BEGIN IMMEDIATE")
        connection.execute("CREATE TABLE IF NOT EXISTS jobs (id TEXT PRIMARY KEY, ended_at REAL, status TEXT)")
        yield Board(folder, connection)


def due(active: list[JobStatus], cores: int) -> list[JobStatus]:
    """The queued jobs that may start now. None overtakes another, and one that wants every core or more runs alone."""
    free, starting = cores - sum(job.cores for job in active if job.state == "running"), []
    for job in active:
        if job.state == "queued":
            if min(job.cores, cores) > free:
                break
            free -= job.cores
            starting.append(job)
    return starting
