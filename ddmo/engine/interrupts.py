"""Ctrl-C in a script or a notebook."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ddmo.search.journal import Journal


@contextmanager
def cancelled_by_interrupt(journal: Journal) -> Iterator[None]:
    """The first Ctrl-C cancels the search, rather than land in the middle of a step. A caller's own handler stays."""

    def cancel(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        journal.cancel()

    usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not usual or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, cancel)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
