"""What the loop asks of its workers, wherever they run."""

import pickle
import queue
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from ddmo.search.workers.child import describe

Item = TypeVar("Item")


@dataclass(eq=False)
class Job:
    """The call `function(shared, argument)`. The executor fills in how it ended."""

    function: Callable[[Any, Any], Any]
    argument: Any
    timeout: float
    #: `time.monotonic()` when a worker took it.
    started: float | None = None
    value: Any = None
    error: str | None = None
    timed_out: bool = False

    def take_reply(self, reply: bytes) -> None:
        """For the collecting thread alone: unpickling imports libraries, which break if two threads load them."""
        try:
            self.value, self.error = pickle.loads(reply)
        except Exception as error:
            self.error = describe(error)

    def time_out(self) -> None:
        self.timed_out, self.error = True, f"A fold was stopped after {self.timeout:.3g} s"


class Executor(ABC):
    #: How many jobs run at once.
    slots: int

    @abstractmethod
    def share(self, shared: Any) -> None:
        """Give every worker, once, the first argument of the jobs to come."""

    @abstractmethod
    def submit(self, job: Job) -> None:
        """Jobs start in the order given."""

    @abstractmethod
    def collect(self, wait: float) -> list[Job]:
        """The jobs that have ended, waiting up to `wait` seconds for one. It also ends those past their timeout."""

    @abstractmethod
    def abandon(self, job: Job, grace: float) -> None:
        """Never report this job. If it is running, stop it after `grace` seconds."""

    @abstractmethod
    def close(self) -> None: ...


def drain(items: queue.SimpleQueue[Item], wait: float) -> list[Item]:
    """All that is in the queue, waiting up to `wait` seconds for the first."""
    taken: list[Item] = []
    with suppress(queue.Empty):
        while True:
            taken.append(items.get(timeout=0 if taken else wait))
    return taken
