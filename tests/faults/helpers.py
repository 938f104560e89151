import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

from benchmarks.kills import FAULTS, audit
from ddmo.search.journal import Journal
from ddmo.tracking.location import Location
from ddmo.tracking.queries import get_search
from ddmo.tracking.store import open_store

QUICK = {"strategy": "random", "families": ["linear"], "folds": 2}
ENDLESS = ("-m", "ddmo", "run", "t.csv", "--target=y", "--strategy=tpe", "--families=linear", "--folds=2")
ENDLESS += ("--time-budget=600", "--workers=1", "--json")


def wait_until(reached, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := reached()):
        assert time.monotonic() < deadline
        time.sleep(0.03)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def python(*arguments, **options):
    """A process that ends with the block, and its whole group with it."""
    with subprocess.Popen([sys.executable, *map(str, arguments)], start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def journals():
    home = Location.of().home
    return [Journal(home, folder.name) for folder in home.glob("searches/*")]


def journal_with(trials, process):
    """The folder's only journal, once it has so many trials."""

    def found():
        assert process.poll() is None
        return next((journal for journal in journals() if len(journal.trials()) >= trials), None)

    return wait_until(found)


def whole(run_id, finished=(), store=None):
    """The logged search, which must have each trial exactly once."""
    search = get_search(open_store(store), run_id)
    assert audit(search, finished) == dict.fromkeys(FAULTS, 0)
    assert sorted(trial.number for trial in search.trials) == list(range(len(search.trials)))
    return search
