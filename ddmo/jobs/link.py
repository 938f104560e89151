"""The caller's pipe to its keeper. Once the pipe closes, the keeper finishes the jobs that it has, and exits."""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import ddmo
from ddmo.errors import SearchError
from ddmo.jobs.request import Request
from ddmo.tracking.location import Location

IDLE_SECONDS = 480.0


class Link:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self._idle: threading.Timer | None = None

    def send(self, message: Request | Location) -> None:
        """Hand over a job, or a store to warm up for. It returns once the keeper has taken it."""
        with self._lock:
            if self._process is not None and self._process.poll() is not None:
                self.close()
            process = self._process = self._process or _start_keeper()
            assert process.stdin and process.stdout
            try:
                pickle.dump(message, process.stdin)
                process.stdin.flush()
                refusal = pickle.load(process.stdout)
            except (OSError, EOFError):
                self.close()
                raise SearchError("The job process ended at once; `ddmo run` on the same table shows why.") from None
            self._close_when_idle()
        if refusal is not None:
            raise SearchError(refusal)

    def close(self) -> None:
        with self._lock:
            if self._process is not None:
                for pipe in filter(None, (self._process.stdin, self._process.stdout)):
                    with suppress(OSError):
                        pipe.close()
            self._process = None

    def _close_when_idle(self) -> None:
        if self._idle is not None:
            self._idle.cancel()
        self._idle = threading.Timer(IDLE_SECONDS, self.close)
        self._idle.daemon = True
        self._idle.start()


def _start_keeper() -> subprocess.Popen[bytes]:
    paths = [*(str(Path(entry).resolve()) for entry in sys.path), str(Path(ddmo.__file__).parents[1])]
    # In a session of its own, it outlives the terminal and any Ctrl-C there.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "ddmo.jobs.keeper"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
        cwd=Path.cwd().anchor,
        start_new_session=True,
    )
    threading.Thread(target=process.wait, daemon=True).start()  # Reaps it, whenever it ends.
    return process


KEEPER = Link()
