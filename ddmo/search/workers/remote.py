"""What runs on a Dask worker. It hands each job to a process of its own, so a crash or a hang costs only that job."""

import platform
import threading
import time
from typing import NamedTuple

from distributed import Worker, get_worker
from distributed.comm import get_address_host
from joblib import cpu_count

import ddmo
from ddmo.search.workers.child import describe
from ddmo.search.workers.process import WorkerLostError, WorkerProcess

#: A coordinator that was killed cannot take its rows back, so they are dropped once unused for this long.
_IDLE_SECONDS = 600.0
_WATCH_SECONDS = 0.4


class Answer(NamedTuple):
    #: The pickled value and error, which only the coordinator opens.
    reply: bytes = b""
    error: str | None = None
    timed_out: bool = False
    seconds: float = 0.0
    #: The address of a worker that did not run the job, because it lacks the rows.
    lacking: str | None = None


class _Rows:
    """One search's shared argument, and the idle processes that have it."""

    def __init__(self, message: bytes, threads: int) -> None:
        self.message, self.threads, self.used_at = message, threads, time.monotonic()
        self.dropped = threading.Event()
        self._idle: list[WorkerProcess] = []
        self._lock = threading.Lock()
        threading.Thread(target=self._expire, daemon=True).start()

    def take(self) -> WorkerProcess:
        with self._lock:
            if self._idle:
                return self._idle.pop()
        (process := WorkerProcess.take(self.threads)).call(self.message)
        return process

    def give_back(self, process: WorkerProcess) -> None:
        self.used_at = time.monotonic()
        with self._lock:
            if not self.dropped.is_set():
                self._idle.append(process)
                return
        process.release()

    def _expire(self) -> None:
        while (left := self.used_at + _IDLE_SECONDS - time.monotonic()) > 0 and not self.dropped.wait(left):
            pass
        with self._lock:
            self.dropped.set()
            self.message, idle, self._idle = b"", self._idle, []
        for process in idle:
            process.release()


_held: dict[str, _Rows] = {}


def versions() -> dict[str, str]:
    """What must be alike on every machine, as fitted models travel between them pickled."""
    from ddmo.predictor.files import library_versions

    return {"Python": platform.python_version().rpartition(".")[0], "ddmo": ddmo.__version__, **library_versions()}


def hold(search: str, message: bytes, slots: dict[str, int], dask_worker: Worker) -> None:
    """`slots` has every worker's threads by its address. Those on one machine share its cores."""
    host, own = get_address_host(dask_worker.address), dask_worker.state.nthreads
    on_host = sum(count for address, count in slots.items() if get_address_host(address) == host)
    threads = max(1, cpu_count() // max(own, on_host))
    if search not in _held:
        WorkerProcess.keep_spare(own, threads)
    drop(search)
    _held[search] = _Rows(message, threads)


def drop(search: str) -> None:
    if (rows := _held.pop(search, None)) is not None:
        rows.dropped.set()


def work(search: str, message: bytes, timeout: float) -> Answer:
    worker = get_worker()
    if (rows := _held.get(search)) is None or rows.dropped.is_set():
        return Answer(lacking=worker.address)
    try:
        process = rows.take()
    except (WorkerLostError, OSError) as error:
        return Answer(error=f"No process could be started on {worker.address} ({describe(error)})")
    task, started = worker.state.tasks[worker.get_current_task()], time.monotonic()
    ended, stopped = threading.Event(), threading.Event()

    def watch() -> None:
        # Dask cannot stop a task. It only marks it as cancelled, which it also does when the coordinator dies.
        while not ended.wait(_WATCH_SECONDS):
            rows.used_at = time.monotonic()
            if task.state == "cancelled" or rows.used_at - started > timeout:
                stopped.set()
                process.kill()

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        answer = Answer(process.exchange(message))
    except WorkerLostError as lost:
        answer = Answer(error=str(lost), timed_out=stopped.is_set())
    ended.set()
    watcher.join()
    if answer.error is None and not stopped.is_set():
        rows.give_back(process)
    else:
        process.close()
    return answer._replace(seconds=time.monotonic() - started)
