"""The process that holds one caller's jobs, starts each at its turn, and records how it ended.

Searches run in runners, so that a crash takes only one job with it. A runner is an ordinary worker process.
"""

import os
import pickle
import sqlite3
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ddmo.jobs import runner
from ddmo.jobs.board import due, open_board
from ddmo.jobs.request import Request
from ddmo.search.workers import core_count
from ddmo.search.workers.process import WorkerLostError, WorkerProcess
from ddmo.tracking.location import Location

_POLL_SECONDS = 0.1
_SECONDS_BETWEEN_WARM_UPS = 30.0


class Keeper:
    def __init__(self) -> None:
        self._cores = core_count()
        self._waiting: dict[str, tuple[Request, FileLock]] = {}
        self._running: set[str] = set()
        self._changed, self._warming = threading.Event(), threading.Lock()
        self._next_warm_up = 0.0
        self._listening = True

    def serve(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        while self._listening or self._waiting or self._running:
            self._changed.wait(_POLL_SECONDS if self._waiting else None)
            self._changed.clear()
            for home in {request.location.home for request, _ in list(self._waiting.values())}:
                with suppress(OSError, sqlite3.Error):  # The disk may be full for a while.
                    self._admit(home)

    def _listen(self) -> None:
        try:
            with suppress(EOFError, OSError):
                while True:
                    message = pickle.load(sys.stdin.buffer)
                    refusal = None
                    if isinstance(message, Request):
                        refusal = self._accept(message)
                    else:
                        self._warm_up(message)
                    os.write(sys.stdout.fileno(), pickle.dumps(refusal))
        finally:
            self._listening = False
            self._changed.set()

    def _accept(self, request: Request) -> str | None:
        try:
            with open_board(request.location.home) as board:
                (claim := board.claim(request.job.id)).acquire()
                board.add(request.job)
                self._waiting[request.job.id] = request, claim
        except Timeout:
            return "This search is still queued or running; wait for it, or cancel it first."
        except (OSError, sqlite3.Error) as error:
            return f"The job cannot be listed in {request.location.home} ({error}); check that folder."
        self._changed.set()
        return None

    def _admit(self, home: Path) -> None:
        starting = []
        with open_board(home) as board:
            active = board.active()
            listed, turn = {job.id for job in active}, {job.id for job in due(active, self._cores)}
            for job_id, (request, claim) in list(self._waiting.items()):
                if request.location.home == home and job_id not in listed:  # It was cancelled.
                    board.release(claim)
                    del self._waiting[job_id]
                elif request.location.home == home and job_id in turn:
                    board.update(job_id, state="running", started_at=time.time())
                    starting.append(job_id)
        for job_id in starting:
            self._running.add(job_id)
            threading.Thread(target=self._run, args=self._waiting.pop(job_id)).start()

    def _run(self, request: Request, claim: FileLock) -> None:
        try:
            with self._warming:  # A runner that is half warm is ready sooner than a new one.
                process = WorkerProcess.take(self._cores)
            ending = _call(process, runner.run_job, request)
            with open_board(request.location.home) as board:
                job = board.get(request.job.id) or request.job
                board.update(job.id, **(ending or job.lost()))
                runner.forget_cancel(request)
                board.release(claim)
        finally:
            claim.release()
            self._running.discard(request.job.id)
            self._changed.set()

    def _warm_up(self, location: Location) -> None:
        def warm() -> None:
            try:
                _call(WorkerProcess.take(self._cores), runner.warm, location)
            finally:
                self._warming.release()

        idle = not (self._waiting or self._running)
        if idle and time.monotonic() >= self._next_warm_up and self._warming.acquire(blocking=False):
            self._next_warm_up = time.monotonic() + _SECONDS_BETWEEN_WARM_UPS
            threading.Thread(target=warm, daemon=True).start()


def _call(process: WorkerProcess, function: Callable[[None, Any], Any], argument: Any) -> Any:
    """The function's value, or None if the runner died. A runner that lives waits among the spares."""
    try:
        value, _ = process.call(pickle.dumps((function, argument)))
    except WorkerLostError:
        return None
    process.release()
    return value


if __name__ == "__main__":
    Keeper().serve()
    # The thread that listens may still hold standard input, on which an orderly exit would wait.
    os._exit(0)
