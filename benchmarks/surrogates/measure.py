"""One contender on one problem, on one thread, in a process that can be ended at a time limit."""

import multiprocessing
import signal
import time
import warnings
from multiprocessing.connection import Connection

import numpy as np

from benchmarks.surrogates.contenders import OURS, PEERS
from benchmarks.surrogates.problems import Problem

#: Each contender first fits this many rows of one input, so that what a process pays only once is not counted.
_WARM_UP_ROWS = 6


def measure(contender: str, problem: Problem, cap: float) -> dict[str, float] | None:
    """Return the figures, or None if `cap` seconds ran out; 0 is no cap."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=_send, args=(sender, contender, problem, cap))
    child.start()
    child.join()
    if child.exitcode == -signal.SIGALRM:
        return None
    if child.exitcode:
        raise RuntimeError(f"{contender} failed on {problem}.")
    return receiver.recv()


def _send(sender: Connection, contender: str, problem: Problem, cap: float) -> None:
    # While a CPU timer runs, Linux advances the process's clock only in steps of milliseconds.
    signal.setitimer(signal.ITIMER_REAL, cap)
    X, y, X_test, truth = problem.tables()
    if contender in PEERS:
        warnings.simplefilter("ignore")
        low, span = X.min(axis=0), np.ptp(X, axis=0)
        X, X_test = (X - low) / span, (X_test - low) / span
    fit = (PEERS | OURS)[contender]
    fit(X[:_WARM_UP_ROWS, :1], y[:_WARM_UP_ROWS], False)[0](X_test[:2, :1])
    start = time.process_time()
    predict, deviation = fit(X, y, problem.noise > 0)
    fitted = time.process_time()
    errors = np.ravel(predict(X_test)) - truth
    figures = {"fit": fitted - start, "predict": time.process_time() - fitted}
    figures["error"] = float(np.sqrt(np.mean(errors**2)) / truth.std())
    if deviation:
        figures["coverage"] = float(np.mean(np.abs(errors) <= 1.96 * np.ravel(deviation(X_test))))
    sender.send(figures)
