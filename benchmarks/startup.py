"""How soon each door answers. Run `python -m benchmarks.startup`; it prints the table of docs/command-line.md."""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

from sklearn.datasets import load_breast_cancer

from ddmo import jobs
from ddmo.config import SearchConfig
from ddmo.jobs.link import KEEPER
from ddmo.search.journal import Journal
from ddmo.tracking.location import Location
from ddmo.tracking.store import open_store

BUDGET = 10
SECONDS_TO_WARM = 10


def command_seconds(*arguments: str) -> float:
    started = time.monotonic()
    subprocess.run([sys.executable, "-m", "ddmo", *arguments], check=True, capture_output=True)
    return time.monotonic() - started


def wait_until(reached: Callable[[], object]) -> None:
    while not reached():
        time.sleep(0.02)


def first_trial_seconds() -> float:
    started = time.monotonic()
    search = jobs.submit("table.csv", SearchConfig(target="target"))

    def ended() -> bool:
        return not any(job.active for job in jobs.list_jobs())

    wait_until(lambda: Journal(Location.of().home, search).trials() or ended())
    seconds = time.monotonic() - started
    jobs.cancel(search)
    wait_until(ended)
    if error := jobs.list_jobs()[0].error:
        sys.exit(error)
    KEEPER.close()
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        load_breast_cancer(as_frame=True).frame.to_csv("table.csv", index=False)
        open_store()
        figures = {"`ddmo --help`, median of 9": statistics.median(command_seconds("--help") for _ in range(9))}
        search = ("run", "table.csv", "--target", "target", "--time-budget", str(BUDGET))
        figures[f"`ddmo run --time-budget {BUDGET}`, from launch to exit"] = command_seconds(*search)
        figures["From `submit` to the first finished trial, cold"] = first_trial_seconds()
        jobs.warm_up()
        time.sleep(SECONDS_TO_WARM)
        figures["The same, after `warm_up`"] = first_trial_seconds()
    print("| What | Seconds |\n|---|---|")
    for what, seconds in figures.items():
        print(f"| {what} | {seconds:.2f} |")


if __name__ == "__main__":
    main()
