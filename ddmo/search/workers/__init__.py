"""Workers are an executor: the loop is the same wherever they run."""

import time
from collections.abc import Callable
from importlib.util import find_spec

from joblib import cpu_count

from ddmo.config import SearchConfig
from ddmo.errors import ConfigError
from ddmo.search.workers.base import Executor, Job
from ddmo.search.workers.local import LocalExecutor
from ddmo.search.workers.process import WorkerProcess

__all__ = ["Executor", "Job", "core_count", "open_executor", "run_jobs", "start_workers"]


def core_count() -> int:
    """The cores that this process may use, within any container's limit."""
    return int(cpu_count())


def _slots_and_threads(workers: int | None) -> tuple[int, int]:
    slots = workers or core_count()
    return slots, max(1, core_count() // slots)


def start_workers(config: SearchConfig | None = None) -> None:
    """Start a search's processes ahead of it, so that they load their libraries while the caller loads its own."""
    if config is None or config.cluster is None:
        WorkerProcess.keep_spare(*_slots_and_threads(config.workers if config else None))


def open_executor(config: SearchConfig) -> Executor:
    if config.cluster is None:
        return LocalExecutor(*_slots_and_threads(config.workers))
    if find_spec("distributed") is None:
        raise ConfigError(
            "A cluster needs Dask; install ddmo with its cluster extra, as in `pip install '.[cluster]'`."
        )
    from ddmo.search.workers.cluster import ClusterExecutor

    return ClusterExecutor(config.cluster, config.workers)


def run_jobs(executor: Executor, jobs: list[Job], seconds: float, cancelled: Callable[[], bool]) -> None:
    """Run the jobs for at most `seconds`. One that fails or is cut off is left with no value."""
    deadline, left = time.monotonic() + seconds, set(jobs)
    for job in jobs:
        executor.submit(job)
    while left and time.monotonic() < deadline and not cancelled():
        left.difference_update(executor.collect(0.02))
    for job in left:
        executor.abandon(job, grace=0)
