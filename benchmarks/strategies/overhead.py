"""The loop's own cost per trial, logging included, with a model that takes next to no time."""

import time
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np
import pandas as pd

import ddmo
from ddmo.search.strategies import STRATEGIES, History, Strategy


def milliseconds_per_trial(trials: int) -> tuple[float, float, float]:
    """The coordinator's CPU time apart from the sampler's, the sampler's, and the wall time, over a whole search."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(800, 3)), columns=["a", "b", "c"]).eval("y = a + b * c")
    ask, sampling = STRATEGIES["tpe"].ask, []

    def timed_ask(strategy: Strategy, history: History) -> object:
        started = time.thread_time()
        answer = ask(strategy, history)
        sampling.append(time.thread_time() - started)
        return answer

    cpu, wall = time.process_time(), time.perf_counter()
    with patch.object(STRATEGIES["tpe"], "ask", timed_ask):
        ddmo.run(table, "y", strategy="tpe", families=["linear"], n_trials=trials, workers=2)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    return 1000 * (cpu - sum(sampling)) / trials, 1000 * sum(sampling) / trials, 1000 * wall / trials


def overhead() -> Iterator[str]:
    milliseconds_per_trial(12)  # Imports, the store and the workers are paid for once, not per trial.
    yield "| Trials | Loop and logging | Sampler | Wall, fits included |\n|---|---|---|---|"
    for trials in (100, 1000):
        yield f"| {trials:,} | " + " | ".join(f"{each:.1f} ms" for each in milliseconds_per_trial(trials)) + " |"
