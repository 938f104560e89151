"""The seconds of a step, and the peak memory of this process and its children during it."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil


def _resident_bytes() -> int:
    total, own = 0, psutil.Process()
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


def format_seconds(seconds: float) -> str:
    return f"{1000 * seconds:.2g} ms" if seconds < 0.0995 else f"{seconds:.{1 + (seconds < 1)}f} s"


def metered(step: Callable[[], Any]) -> tuple[Any, str]:
    """The step's value, and its figures as a table's cell."""
    readings, done = [_resident_bytes()], threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            readings.append(_resident_bytes())

    threading.Thread(target=watch, daemon=True).start()
    started = time.perf_counter()
    try:
        value = step()
    finally:
        done.set()
    seconds = time.perf_counter() - started
    return value, f"{format_seconds(seconds)}, {max(*readings, _resident_bytes()) / 1e9:.1f} GB"
