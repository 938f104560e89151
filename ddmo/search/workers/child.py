"""A worker process. It reads calls from standard input, and ends when that closes, as it does if the parent dies."""

import os
import pickle
import queue
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

import cloudpickle

from ddmo.collector import collecting_seldom

_IDLE_SECONDS = 600
_WARM_IMPORTS = ("ddmo.search.work", "sklearn.pipeline", "sklearn.dummy")


def describe(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:500].rstrip(": ")


def _listen(source: BinaryIO, messages: queue.SimpleQueue[bytes]) -> None:
    try:
        while True:
            messages.put(pickle.load(source))
    finally:
        os._exit(0)


def _bind_to_parent() -> None:
    """A fit that never lets go of the interpreter would keep the listener from ending this process, so Linux does."""
    if sys.platform == "linux":
        import fcntl

        lifeline = os.dup(2)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)  # When the pipe's other end closes, SIGIO ends us.


def _be_first_to_go() -> None:
    """When memory runs out, Linux should end a worker, which costs one trial, and not the search."""
    with suppress(OSError):
        score = Path("/proc/self/oom_score_adj")
        score.write_text(str(min(1000, int(score.read_text()) + 400)))


@collecting_seldom()
def main() -> None:
    _bind_to_parent()
    _be_first_to_go()
    # The pipes move off the standard streams, where a model that prints would corrupt them.
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nothing, stream)
    messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, messages), daemon=True).start()
    for module in _WARM_IMPORTS:
        import_module(module)
    shared: Any = None
    while True:
        try:
            message = messages.get(timeout=_IDLE_SECONDS if shared is None else None)
        except queue.Empty:
            sys.exit()
        try:
            function, argument = pickle.loads(message)
            del message
            if function is None:
                shared = argument
            reply = cloudpickle.dumps((function and function(shared, argument), None))
        except Exception as error:
            reply = pickle.dumps((None, describe(error)))
        argument = None
        pickle.dump(reply, sink)
        sink.flush()


if __name__ == "__main__":
    main()
