"""A call that fits models but is no search, run in a worker process for a caller that must not train."""

import pickle
from collections.abc import Callable
from typing import TypeVar

from ddmo.errors import DdmoError, SearchError
from ddmo.search.workers.process import WorkerLostError, WorkerProcess

Value = TypeVar("Value")

#: Such models are small, and searches may hold the other cores.
_THREADS = 1


def expect_errand() -> None:
    """Have a worker load its libraries meanwhile. Calling it often costs nothing."""
    WorkerProcess.keep_spare(1, _THREADS)


def run_errand(call: Callable[[], Value]) -> Value:
    process = WorkerProcess.take(_THREADS)
    try:
        value, fault = process.call(pickle.dumps((_attempt, call)))
    except WorkerLostError as error:
        raise SearchError(f"{error}; try again with less.") from None
    process.release()
    if fault is not None:
        raise SearchError(f"It broke off: {fault}.")
    if isinstance(value, DdmoError):
        raise value
    return value


def _attempt(_shared: None, call: Callable[[], object]) -> object:
    try:
        return call()
    except DdmoError as refusal:
        return refusal
