"""The coordinator's handle on one worker process, and the spare ones that a later search can take warm."""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

import cloudpickle

import ddmo

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

_spares: list["WorkerProcess"] = []


class WorkerLostError(Exception):
    """The process ended in the middle of a call."""


def _environment(threads: int) -> dict[str, str]:
    paths = [*(str(Path(entry).resolve()) for entry in sys.path), str(Path(ddmo.__file__).parents[1])]
    own = {"PYTHONPATH": os.pathsep.join(paths), "OMP_WAIT_POLICY": "passive"}
    # Without these, glibc gives large arrays back to the system, and every fit pays for page faults anew.
    own |= {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
    return own | dict.fromkeys(_THREAD_VARIABLES, str(threads))


class WorkerProcess:
    def __init__(self, environment: dict[str, str]) -> None:
        self.environment = environment
        # Its own session keeps Ctrl-C for the coordinator, which then ends the search in good order.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "ddmo.search.workers.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,  # Never read: the worker dies when it closes.
            env=os.environ | environment,
            start_new_session=True,
        )

    @classmethod
    def take(cls, threads: int) -> "WorkerProcess":
        """A spare worker with this share of threads, or else a new one."""
        environment = _environment(threads)
        with contextlib.suppress(IndexError):
            while True:
                spare = _spares.pop()
                if spare.environment == environment and spare.alive:
                    return spare
                spare.close()
        return cls(environment)

    @classmethod
    def keep_spare(cls, count: int, threads: int) -> None:
        _spares.extend([cls.take(threads) for _ in range(count)])

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, message: bytes) -> tuple[Any, str | None]:
        """The value, or else the error."""
        return pickle.loads(self.exchange(message))

    def exchange(self, message: bytes) -> bytes:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            code = self._process.returncode
            raise WorkerLostError(
                f"The worker process died (exit code {code}), from a crash or lack of memory"
            ) from None

    def release(self) -> None:
        """Free the search's rows, and wait among the spares."""
        with contextlib.suppress(WorkerLostError):
            self.call(cloudpickle.dumps((None, None)))
            _spares.append(self)

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with contextlib.suppress(OSError), self._process:
            pass  # Leaving the block closes the pipes and reaps the process.


@atexit.register
def _close_spares() -> None:
    while _spares:
        _spares.pop().close()
