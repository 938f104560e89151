import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import ddmo
from ddmo import jobs
from ddmo.config import SearchConfig
from ddmo.data import load_table
from ddmo.errors import DdmoError, SearchError
from ddmo.jobs.link import KEEPER
from ddmo.tracking.location import Location
from ddmo.tracking.queries import get_search
from ddmo.tracking.store import open_store
from tests.tables import class_table, value_table

QUICK = SearchConfig(target="y", strategy="random", families=["linear"], n_trials=1, folds=2, refit=False)
ENDLESS = QUICK.replace(n_trials=None, time_budget=600)


@pytest.fixture(autouse=True)
def no_job_left(own_folder):
    yield
    for job in jobs.list_jobs():
        jobs.cancel(job.id)


@pytest.fixture(scope="module", autouse=True)
def no_keeper_left():
    yield
    KEEPER.close()


def wait_for(job_id, reached=lambda job: not job.active, store=None):
    deadline = time.monotonic() + 300
    while not reached(job := jobs.job_status(job_id, store)):
        assert job.active and time.monotonic() < deadline, job
        time.sleep(0.05)
    return job


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"target": "z"}, "no column 'z'"), ({"strategy": "tep"}, "'tpe'"), ({"metric": "rmse"}, "rmse")],
)
def test_bad_input_is_refused_before_anything_is_written(changes, cause, tmp_path):
    with pytest.raises(DdmoError, match=cause):
        jobs.submit(class_table(), QUICK.replace(**changes))
    assert not list(tmp_path.iterdir())


def test_jobs_take_turns_and_can_be_cancelled_at_any_stage():
    jobs.warm_up()
    first = jobs.submit(class_table(), ENDLESS)
    second = jobs.submit(class_table(), QUICK)
    third = jobs.submit(class_table(), QUICK, test=class_table(50, seed=1))
    running = wait_for(first, lambda job: job.run_id)
    assert [(job.state, job.place) for job in jobs.list_jobs()] == [("queued", 2), ("queued", 1), ("running", None)]
    with pytest.raises(SearchError, match="still queued or running"):
        jobs.submit(class_table(), ENDLESS, journal=first)

    assert jobs.cancel(second)
    assert (jobs.job_status(second).state, jobs.job_status(third).place) == ("cancelled", 1)
    assert jobs.cancel(first)
    last = wait_for(third)
    assert (jobs.job_status(first).state, last.state, last.pid) == ("cancelled", "finished", running.pid)
    assert len(ddmo.load_model(running.run_id).predict(class_table(5))) == 5
    record = get_search(open_store(), third).record
    assert record.test_rows == 50
    assert record.started_at >= last.started_at
    assert not jobs.cancel(third)


def test_a_job_goes_on_from_a_journal_or_has_an_origin():
    search = jobs.submit(value_table(), QUICK)
    run_id = wait_for(search).run_id
    assert jobs.submit(value_table(), QUICK.replace(n_trials=3), journal=search) == search
    assert (wait_for(search).run_id, len(jobs.list_jobs())) == (run_id, 1)
    assert sum(trial.counts for trial in get_search(open_store(), search).trials) == 3
    heir = wait_for(jobs.submit(value_table(900), QUICK, origin=search))
    assert get_search(open_store(), heir.id).record.origin == search
    with pytest.raises(DdmoError, match="no journal"):
        jobs.submit(value_table(), QUICK, journal="0" * 32)


def test_a_password_reaches_the_server_and_no_file(tmp_path):
    signed_in = []

    class Refusing(BaseHTTPRequestHandler):
        def refuse(self):
            signed_in.append("Authorization" in self.headers)
            self.send_error(401)

        do_GET = do_POST = refuse

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        store = f"http://ann:opensesame@127.0.0.1:{server.server_port}"
        job = wait_for(jobs.submit(class_table(), QUICK.replace(store=store)))
        server.shutdown()
    assert (job.state, job.run_id, any(signed_in)) == ("failed", None, True)
    assert "127.0.0.1" in job.error
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and b"opensesame" in file.read_bytes()]


@pytest.mark.slow
def test_jobs_outlive_their_caller_and_a_crash_ends_only_one():
    Path("requests").write_bytes(pickle.dumps([(class_table(), ENDLESS), (value_table(), QUICK)]))
    script = (
        "import pickle, ddmo.jobs; print(*(ddmo.jobs.submit(*each) for each in pickle.load(open('requests', 'rb'))))"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(ddmo.__file__).parents[1])}
    crashing, bereft = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).split()
    (Location.of().tables / f"{load_table(value_table()).digest}.parquet").unlink()

    os.kill(wait_for(crashing, lambda job: job.run_id).pid, signal.SIGKILL)
    assert wait_for(crashing).state == get_search(open_store(), crashing).state == "interrupted"
    assert wait_for(bereft).error.startswith("The table has gone")
