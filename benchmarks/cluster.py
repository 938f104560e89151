"""Trials per second on a Dask cluster on this machine. Run `python -m benchmarks.cluster real` or `sleeping`."""

import argparse
import contextlib
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd
import psutil
from distributed import Client
from sklearn.datasets import make_friedman1
from sklearn.dummy import DummyRegressor

import ddmo
from ddmo.engine.result import Progress
from ddmo.families import FAMILIES, Family, Params, Problem
from ddmo.families.base import pipeline
from ddmo.families.knob import real

FOLDS = 5
_ON_LOOPBACK = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")


class LoopbackCluster(contextlib.ExitStack):
    """A scheduler and its workers, started as a user would. Each has a log in the folder."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, self.workers = folder, list[subprocess.Popen[bytes]]()

    def __enter__(self) -> Self:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.address = f"tcp://127.0.0.1:{port}"
        self.scheduler = self._start("scheduler", "scheduler", f"--port={port}")
        return self

    def _start(self, name: str, *arguments: str) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-m", "dask", *arguments, *_ON_LOOPBACK]
        with (self.folder / f"{name}.log").open("w") as log:
            process = self.enter_context(subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log))
        self.callback(process.kill)
        return process

    def add_worker(self, threads: int = 1, *flags: str) -> subprocess.Popen[bytes]:
        flags = (f"--nthreads={threads}", "--no-nanny", f"--local-directory={self.folder}", *flags)
        self.workers.append(self._start(f"worker{len(self.workers)}", "worker", self.address, *flags))
        return self.workers[-1]

    def wait(self) -> None:
        """Until the scheduler knows exactly the workers that live."""
        with Client(self.address, timeout=120, set_as_default=False) as client:
            deadline = time.monotonic() + 120
            while len(client.nthreads()) != sum(worker.poll() is None for worker in self.workers):
                assert time.monotonic() < deadline, f"See the logs in {self.folder}."
                time.sleep(0.05)


class Sleeper(Family):
    name = label = "sleeper"

    def space(self, problem: Problem) -> dict[str, Any]:
        return {"seconds": real(1, 0, 60), "filler": real(0.5, 0, 1)}

    def build(self, params: Params, problem: Problem) -> Any:
        time.sleep(params["seconds"] / FOLDS)
        return pipeline(DummyRegressor())


class Pace(NamedTuple):
    trials_per_second: float
    #: The coordinator's CPU seconds per trial, and the share of the machine's cores that were busy.
    coordinator: float
    machine: float


def pace(rows: int, n_trials: int, **options: Any) -> Pace:
    """From the end of the first fifth of the trials to the end of the fourth, with every trial logged."""
    first, last, marks = n_trials // 5, 4 * n_trials // 5, list[tuple[int, float, float]]()

    def mark(progress: Progress) -> None:
        if len(marks) < 2 and len(progress.trials) >= (first, last)[len(marks)]:
            marks.append((len(progress.trials), time.process_time(), psutil.cpu_percent() / 100))

    X, y = make_friedman1(rows, random_state=0)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    options |= {"strategy": "random", "n_trials": n_trials, "time_budget": 3600, "folds": FOLDS}
    result = ddmo.run(table, "y", progress=mark, **options)
    ends = sorted(trial.finished_at for trial in result.history if trial.counts and trial.state == "complete")
    assert len(ends) == n_trials, result
    (trials_before, cpu_before, _), (trials, cpu, busy) = marks
    return Pace((last - first) / (ends[last] - ends[first]), (cpu - cpu_before) / (trials - trials_before), busy)


def real_trials(cluster: LoopbackCluster, n_trials: int) -> None:
    """An SVM uses one core whatever it is offered, and a narrow range keeps its trials alike."""
    options = {"families": ["svm"], "space": {"svm": {"C": {"low": 1, "high": 2}, "gamma": 1.0}}}
    print("| Workers | Local, trials/s | Dask, trials/s |\n|---|---|---|")
    for workers in (1, 2):
        cluster.add_worker()
        cluster.wait()
        local = pace(2000, n_trials, workers=workers, **options).trials_per_second
        remote = pace(2000, n_trials, cluster=cluster.address, **options).trials_per_second
        print(f"| {workers} | {local:.2f} | {remote:.2f} |", flush=True)


def sleeping_trials(cluster: LoopbackCluster, slots: int, lengths: list[float], seconds: float) -> None:
    def rate(length: float, n_trials: int) -> Pace:
        space = {"sleeper": {"seconds": length}}
        return pace(1000, n_trials, families=["sleeper"], space=space, cluster=cluster.address)

    FAMILIES["sleeper"] = Sleeper()
    for _ in range(2):
        cluster.add_worker(slots // 2)
    cluster.wait()
    rate(2, 2 * slots)  # Every slot's process starts.
    print("| Seconds per trial | Trials/s | Efficiency | Coordinator's CPU per trial | Machine busy |")
    print("|---" * 5 + "|")
    for length in lengths:
        found, cpu, busy = rate(length, round(seconds * min(30, slots / length)))
        print(
            f"| {length:g} | {found:.1f} | {found * length / slots:.0%} | {1000 * cpu:.0f} ms | {busy:.0%} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", choices=["real", "sleeping"])
    parser.add_argument("--n-trials", type=int, default=25, help="real trials in each search")
    parser.add_argument("--slots", type=int, default=32)
    parser.add_argument("--lengths", type=float, nargs="+", default=[4, 2, 1, 0.25], help="worker seconds per trial")
    parser.add_argument("--seconds", type=float, default=8, help="about how long each length is run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), LoopbackCluster(Path(folder)) as cluster:
        if arguments.trials == "real":
            real_trials(cluster, arguments.n_trials)
        else:
            sleeping_trials(cluster, arguments.slots, arguments.lengths, arguments.seconds)


if __name__ == "__main__":
    main()
