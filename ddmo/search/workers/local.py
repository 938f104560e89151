"""Workers on this machine: a process per slot, each served by a thread, so that any one can be killed alone."""

import queue
import threading
import time
from collections import deque
from typing import Any

import cloudpickle

from ddmo.search.workers.base import Executor, Job, drain
from ddmo.search.workers.child import describe
from ddmo.search.workers.process import WorkerLostError, WorkerProcess

_START_ATTEMPTS = 3


class LocalExecutor(Executor):
    def __init__(self, slots: int, threads: int) -> None:
        self.slots, self._threads = slots, threads
        self._changed = threading.Condition()
        self._waiting: deque[Job] = deque()
        self._running: dict[Job, WorkerProcess] = {}
        self._abandoned: set[Job] = set()
        self._ended: queue.SimpleQueue[tuple[Job, bytes]] = queue.SimpleQueue()
        self._shared: bytes | None = None
        self._closed = False
        self._servers = [
            threading.Thread(target=self._serve, args=(WorkerProcess.take(threads),), daemon=True) for _ in range(slots)
        ]
        for server in self._servers:
            server.start()

    def share(self, shared: Any) -> None:
        with self._changed:
            self._shared = cloudpickle.dumps((None, shared))
            self._changed.notify_all()

    def submit(self, job: Job) -> None:
        with self._changed:
            self._waiting.append(job)
            self._changed.notify_all()

    def collect(self, wait: float) -> list[Job]:
        ended = drain(self._ended, wait)
        with self._changed:
            for job, worker in self._running.items():
                if job.started is not None and time.monotonic() - job.started > job.timeout:
                    job.timed_out = True
                    worker.kill()
            wanted = {job: reply for job, reply in ended if job not in self._abandoned}
            self._abandoned.difference_update(job for job, _ in ended)
        for job, reply in wanted.items():
            if job.error is None:
                job.take_reply(reply)
        return list(wanted)

    def abandon(self, job: Job, grace: float) -> None:
        with self._changed:
            if job.started is None:
                self._waiting.remove(job)
            else:
                self._abandoned.add(job)
                job.timeout = min(job.timeout, time.monotonic() - job.started + grace)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for job, worker in self._running.items():
                job.timed_out = True
                worker.kill()
            self._changed.notify_all()
        for server in self._servers:
            server.join(0.05)  # One that is still starting joins the spares by itself.

    def _serve(self, worker: WorkerProcess) -> None:
        holds, failed_starts = None, 0
        while True:
            with self._changed:
                while not (self._closed or self._shared is not holds or self._waiting):
                    self._changed.wait()
                if self._closed:
                    break
                shared, job = self._shared, None
                # A worker takes no job until it is ready, so start-up never counts against a timeout.
                if self._waiting and (shared is holds or failed_starts >= _START_ATTEMPTS):
                    job = self._waiting.popleft()
                    job.started, self._running[job] = time.monotonic(), worker
            if job is not None:
                self._run(job, worker)
            elif shared is not None:
                try:
                    worker.call(shared)
                    holds, failed_starts = shared, 0
                except WorkerLostError:
                    failed_starts += 1
            if not worker.alive or (job is not None and job.timed_out):
                worker.close()
                worker, holds = WorkerProcess.take(self._threads), None
        worker.release()

    def _run(self, job: Job, worker: WorkerProcess) -> None:
        reply = b""
        try:
            reply = worker.exchange(cloudpickle.dumps((job.function, job.argument)))
        except WorkerLostError as lost:
            job.error = str(lost)
        except Exception as error:  # The call could not be pickled.
            job.error = describe(error)
        with self._changed:
            del self._running[job]
        if job.timed_out:
            job.time_out()
        self._ended.put((job, reply))
