"""Kill searches at random moments, resume them, and count what went wrong. Run `python -m benchmarks.kills`.

Each strategy's search is killed several times in a row. One that has finished meanwhile is given more trials.
"""

import argparse
import contextlib
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psutil
from sklearn.datasets import make_friedman1
from threadpoolctl import threadpool_limits

import ddmo
from ddmo.config import SearchConfig
from ddmo.engine.result import Progress
from ddmo.engine.search import Search
from ddmo.search.journal import Journal
from ddmo.search.strategies import STRATEGIES
from ddmo.search.trial import Trial
from ddmo.search.workers import child
from ddmo.search.workers import process as worker_process
from ddmo.tracking import names
from ddmo.tracking.location import Location
from ddmo.tracking.queries import LoggedSearch, get_search
from ddmo.tracking.store import open_store

TRIALS = 12
SEARCHING = [name for name, strategy in STRATEGIES.items() if strategy.listed and name != "defaults"]
FAULTS = ("lost", "repeated", "logged twice", "half logged")


def _extra(items: Iterable[object]) -> int:
    return sum(count - 1 for count in Counter(items).values())


def audit(search: LoggedSearch, finished: Iterable[Trial]) -> dict[str, int]:
    """What is wrong in the store, given trials that are known to have finished at some time."""
    store, trials, experiment = search.store, search.trials, search.run.info.experiment_id
    runs = store.runs({names.SEARCH: search.id})
    logged = [int(run.data.tags[names.ID].rpartition("-")[2]) for run in runs]
    by_number = {trial.number: trial for trial in trials if trial.number in logged}
    models = [each for each in store.logged_models(experiment, search.run_id) if names.SUPERSEDED not in each.tags]
    searched = [(each.key, each.fraction) for each in trials if each.state == "complete" and not each.baseline]
    counts = (
        len({trial.number for trial in (*finished, *trials) if by_number.get(trial.number) != trial}),
        _extra(trial.number for trial in trials) + _extra(searched),
        _extra(logged)
        + _extra(search.curve.trial)
        + _extra(each.name for each in models)
        + _extra(search.id for _ in store.runs({names.ID: search.id})),
        sum(run.info.status == "RUNNING" or not run.data.params for run in runs)
        + sum(each.status != "READY" for each in models),
    )
    return dict(zip(FAULTS, counts, strict=True))


def kill_and_count_survivors(pid: int, seconds: float = 5.0) -> int:
    workers = (process := psutil.Process(pid)).children(recursive=True)
    process.kill()
    deadline = time.monotonic() + seconds
    while (workers := [each for each in workers if _lives(each)]) and time.monotonic() < deadline:
        time.sleep(0.01)
    for survivor in workers:
        survivor.kill()
    return len(workers)


def _lives(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def _become_a_worker() -> None:
    try:
        threadpool_limits(1)
        os.closerange(3, 4096)
        child.main()
    finally:
        os._exit(0)


def _fork_workers() -> None:
    """A worker's imports would take most of the time. Forked, it runs the same code on the same pipes."""
    forking = partial(subprocess.Popen, preexec_fn=_become_a_worker)
    vars(worker_process)["subprocess"] = SimpleNamespace(Popen=forking, PIPE=subprocess.PIPE)


def go_on(folder: str, search_id: str, config: SearchConfig, more: int | None) -> None:
    """Start or resume the search, and tell a file of each trial that it reports as finished."""
    told: set[int] = set()

    def tell(progress: Progress) -> None:
        with Path(f"{search_id}.told").open("a") as file:
            file.write("".join(f"{each.model_dump_json()}\n" for each in progress.trials if each.number not in told))
        told.update(each.number for each in progress.trials)

    if multiprocessing.parent_process() is not None:
        _fork_workers()
    with contextlib.chdir(folder):
        if (record := Journal(Location.of().home, search_id).record()) is None:
            Search("table.csv", config, None, tell, search_id).run()
        else:
            ddmo.resume(search_id, n_trials=more if record.state == "finished" else None, progress=tell)


def moment(journal: Journal, rng: random.Random) -> tuple[str, Callable[[], bool], float]:
    """A phase, the sign that it has begun, and the seconds to wait after that."""
    offset = max((end for _, end in journal.events()), default=0)
    phase, kind, count, seconds = rng.choice(
        [
            ("opening", "record", 0, 0.5),
            *[("trials", "trial", rng.randint(1, TRIALS // 2), 0.05)] * 2,
            ("closing", "model", 1, 0.15),
        ]
    )

    def begun() -> bool:
        kinds = [event["kind"] for event, _ in journal.events(offset)]
        return kinds.count(kind) >= count or "model" in kinds

    return phase, begun, rng.uniform(0, seconds)


def torment(folder: str, config: SearchConfig, kills: int, rng: random.Random) -> Counter[str]:
    tally: Counter[str] = Counter()
    journal, finished = Journal(Location.of().home, uuid.uuid4().hex), []
    while tally["kills"] < kills:
        phase, begun, seconds = moment(journal, rng)
        process = multiprocessing.get_context("forkserver").Process(
            target=go_on, args=(folder, journal.id, config, TRIALS)
        )
        process.start()
        while process.is_alive() and not begun():
            time.sleep(0.01)
        process.join(seconds)
        if process.exitcode is not None:  # It ended first.
            tally["failed resumes"] += process.exitcode != 0
            tally["kills"] += process.exitcode != 0
            continue
        assert process.pid is not None
        tally["workers left"] += kill_and_count_survivors(process.pid)
        process.join()
        tally.update(["kills", f"in the {phase}"])
        finished += journal.trials()
        # Asking delivers the journal, so half of the time that is left to the resume, which may be killed over it.
        if (record := journal.record()) is not None and record.state == "running" and rng.random() < 0.5:
            tally["asked for its state"] += 1
            tally["not shown as interrupted"] += get_search(open_store(), journal.id).state != "interrupted"
    go_on(folder, journal.id, config, None)
    finished += map(Trial.model_validate_json, Path(f"{journal.id}.told").read_text().splitlines())
    search = get_search(open_store(), journal.id)
    tally.update(audit(search, finished), trials=len(search.trials))
    tally["failed resumes"] += search.state != "finished" or search.record.test_score is None
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("strategies", nargs="*", default=SEARCHING)
    parser.add_argument("--kills", type=int, default=5, help="for each strategy")
    parser.add_argument("--seed", type=int, default=0)
    arguments, total = parser.parse_args(), Counter[str]()
    # The searches are forked from a process that has loaded the libraries, which saves most of the time.
    preloaded = ["ddmo.api.resuming", "mlflow.store.tracking.sqlalchemy_store", "optuna", "lightgbm", "skops.io"]
    multiprocessing.set_forkserver_preload(["__main__", *preloaded])
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        X, y = make_friedman1(600, random_state=0)
        rows = "".join(",".join(map(str, (*inputs, value))) + "\n" for inputs, value in zip(X, y, strict=True))
        Path("table.csv").write_text(",".join("abcdefghijy") + "\n" + rows)
        for strategy in arguments.strategies:
            # With a time budget, trials are taken as they finish; without one, in order.
            budget = 3600 if SEARCHING.index(strategy) % 2 == 0 else None
            options = {"families": ["linear", "knn"], "folds": 2, "workers": 2, "time_budget": budget}
            config = SearchConfig(target="y", strategy=strategy, n_trials=TRIALS, **options)
            tally = torment(folder, config, arguments.kills, random.Random(f"{arguments.seed} {strategy}"))
            print(strategy, dict(tally), flush=True)
            total.update(tally)
    print("\n| What | Count |\n|---|---|")
    for what, count in total.items():
        print(f"| {what} | {count} |")
    sys.exit(any(total[fault] for fault in (*FAULTS, "workers left", "failed resumes", "not shown as interrupted")))


if __name__ == "__main__":
    main()
