"""Workers on a Dask cluster. Each job is a coroutine in the client's own thread; Dask reruns those of a lost worker."""

import asyncio
import logging
import math
import queue
import sys
import time
import uuid
from collections.abc import Coroutine
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, suppress
from itertools import count, islice
from typing import Any

import cloudpickle
from distributed.client import ClosedClientError
from distributed.utils import silence_logging_cmgr
from tornado.platform.asyncio import BaseAsyncIOLoop

from ddmo.errors import SearchError
from ddmo.search.workers import remote
from ddmo.search.workers.base import Executor, Job, drain
from ddmo.search.workers.child import describe
from ddmo.search.workers.scheduler import connect

_CENSUS_SECONDS = 1.0
_SECONDS_WITHOUT_WORKERS = 120.0
_CLOSING_SECONDS = 1.0
_MOST_HANDOVERS = 20
#: How a scheduler that has gone shows.
_LOST = (CancelledError, ClosedClientError, OSError)


class ClusterExecutor(Executor):
    """It uses every thread of the cluster as a slot, or at `most` so many."""

    def __init__(self, address: str, most: int | None) -> None:
        self._address, self._most, self._name = address, most or sys.maxsize, f"ddmo-{uuid.uuid4().hex}"
        with ExitStack() as stack:
            stack.enter_context(silence_logging_cmgr(logging.CRITICAL))  # Dask logs a traceback for each fault.
            self._client = connect(address)
            self._exits = stack.pop_all()
        self._count(self._client.nthreads())
        self._out: dict[Job, Future[None]] = {}
        self._ended: queue.SimpleQueue[tuple[Job, remote.Answer]] = queue.SimpleQueue()
        self._numbers, self._shared = count(), b""
        self._room, self._sending = asyncio.Semaphore(self._most), asyncio.Lock()
        self._sent_at: dict[str, float] = {}
        self._fault: str | None = None
        self._census = self._start(self._take_census())
        self._exits.callback(self._disconnect)

    def share(self, shared: Any) -> None:
        self._shared = cloudpickle.dumps((None, shared))
        with suppress(*_LOST):  # The first job finds that out too.
            self._client.run(remote.hold, self._name, self._shared, self._threads, on_error="ignore")

    def submit(self, job: Job) -> None:
        self._out[job] = self._start(self._run(job))

    def collect(self, wait: float) -> list[Job]:
        ended = [(job, answer) for job, answer in drain(self._ended, wait) if self._out.pop(job, None)]
        if self._fault is not None and not ended:
            raise SearchError(f"The cluster {self._address} {self._fault}; resume the search once it is back.")
        for job, answer in ended:
            _fill_in(job, answer)
        for job in islice(self._out, self.slots):  # Dask does not say when a task starts, but it keeps their order.
            job.started = job.started or time.monotonic()
        return [job for job, _ in ended]

    def abandon(self, job: Job, grace: float) -> None:
        """Its worker notices within half a second, which has to serve as the grace."""
        if (running := self._out.pop(job, None)) is not None:
            running.cancel()

    def close(self) -> None:
        self._exits.close()

    def _disconnect(self) -> None:
        for running in (self._census, *self._out.values()):
            running.cancel()
        with suppress(*_LOST):
            self._start(self._drop_rows()).result()
        with suppress(*_LOST):
            self._client.close(_CLOSING_SECONDS)

    def _start(self, steps: Coroutine[Any, Any, None]) -> Future[None]:
        loop = self._client.loop
        assert isinstance(loop, BaseAsyncIOLoop)
        return asyncio.run_coroutine_threadsafe(steps, loop.asyncio_loop)

    def _count(self, threads: dict[str, int]) -> None:
        self._threads, self.slots = threads, max(1, min(self._most, sum(threads.values())))

    async def _take_census(self) -> None:
        staffed_at = time.monotonic()
        while True:
            await asyncio.sleep(_CENSUS_SECONDS)
            with suppress(*_LOST):
                self._count(await self._client.nthreads())
            if self._threads:
                staffed_at = time.monotonic()
            elif time.monotonic() > staffed_at + _SECONDS_WITHOUT_WORKERS:
                self._fault = "has lost all its workers"

    async def _drop_rows(self) -> None:
        if self._client.status == "running":
            await asyncio.wait_for(self._client.run(remote.drop, self._name, on_error="ignore"), _CLOSING_SECONDS)

    async def _run(self, job: Job) -> None:
        try:
            async with self._room:
                answer = await self._answer(cloudpickle.dumps((job.function, job.argument)), job.timeout)
        except _LOST:
            self._fault = "no longer answers"
            return
        except Exception as error:  # The call cannot be pickled, or its workers kept dying.
            answer = remote.Answer(error=describe(error))
        self._ended.put((job, answer))

    async def _answer(self, message: bytes, timeout: float) -> remote.Answer:
        priority = -next(self._numbers)
        for attempt in range(_MOST_HANDOVERS):
            # Under one name they form a group, which the scheduler holds back until a worker has room.
            key, asked_at = (self._name, -priority, attempt), time.monotonic()
            future = self._client.submit(remote.work, self._name, message, timeout, key=key, priority=priority)
            try:
                answer: remote.Answer = await future
            finally:
                future.release()
            if answer.lacking is None:
                return answer
            await self._send_rows(answer.lacking, asked_at)
        return remote.Answer(error="The cluster's workers could not take the table, perhaps for lack of memory")

    async def _send_rows(self, worker: str, missed_at: float) -> None:
        """To a worker that joined late; once, however many jobs it has handed back."""
        async with self._sending:
            if self._sent_at.get(worker, -math.inf) < missed_at:
                rows = self._name, self._shared, await self._client.nthreads()
                await self._client.run(remote.hold, *rows, workers=[worker], on_error="ignore")
                self._sent_at[worker] = time.monotonic()


def _fill_in(job: Job, answer: remote.Answer) -> None:
    job.started, job.error = time.monotonic() - answer.seconds, answer.error
    if answer.timed_out:
        job.time_out()
    elif answer.error is None:
        job.take_reply(answer.reply)
