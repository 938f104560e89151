"""Faults that strike real processes."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import requests
from sklearn.dummy import DummyRegressor
from streamlit.testing.v1 import AppTest

import ddmo
from benchmarks.kills import SEARCHING, kill_and_count_survivors
from ddmo.cli.commands.servers import app_script
from ddmo.families import FAMILIES, Family
from ddmo.families.base import pipeline
from ddmo.families.knob import choice
from ddmo.tracking.queries import list_searches
from ddmo.tracking.store import open_store
from tests.cli.calling import call
from tests.faults.helpers import ENDLESS, QUICK, free_port, journal_with, journals, listens, python, wait_until, whole
from tests.tables import value_table

PIPED = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It needs what only Linux offers.")

BUSY_WORKER = """
import cloudpickle
from ddmo.search.workers.process import WorkerProcess
WorkerProcess.take(1).call(cloudpickle.dumps((lambda *_: (open("busy", "w").close(), sum(range(10**15))), None)))
"""

EIGHT_AT_ONCE = """
import multiprocessing, os, time
import ddmo, ddmo.engine.search, lightgbm, mlflow.store.tracking.sqlalchemy_store, skops.io

def wait_for_the_readers(progress):
    while progress.trials and not os.path.exists("reading"):
        time.sleep(0.05)

options = {"strategy": "random", "families": ["linear"], "folds": 2, "n_trials": 5, "workers": 1}
start = lambda seed: ddmo.run("t.csv", "y", seed=seed, progress=wait_for_the_readers, **options)
searches = [multiprocessing.get_context("fork").Process(target=start, args=(seed,)) for seed in range(8)]
for step in ("start", "join"):
    for search in searches:
        getattr(search, step)()
raise SystemExit(any(search.exitcode for search in searches))
"""


@pytest.fixture(autouse=True)
def table_file(own_folder):
    value_table().to_csv("t.csv", index=False)


@pytest.mark.slow
def test_a_killed_search_shows_as_interrupted_and_goes_on(capsys):
    with python(*ENDLESS, **PIPED) as process:
        journal = journal_with(6, process)
        assert kill_and_count_survivors(process.pid) == 0
    finished = journal.trials()
    (listed,) = json.loads(call(capsys, "runs", "--json")[0])["searches"]
    assert listed["state"] == "interrupted"
    assert whole(listed["run_id"], finished).run.info.status == "KILLED"
    result = json.loads(call(capsys, "resume", listed["run_id"], "--n-trials", 3, "--json")[0])
    assert (result["state"], result["n_trials"]) == ("finished", sum(trial.counts for trial in finished) + 3)
    assert whole(result["run_id"], finished).record.test_score == result["test_score"] < 1.5


@pytest.mark.slow
def test_a_search_of_any_strategy_can_be_killed_at_a_random_moment():
    with python("-m", "benchmarks.kills", "--kills=1", cwd=Path(ddmo.__file__).parents[1], **PIPED) as process:
        out, err = process.communicate(timeout=900)
    assert process.returncode == 0, out + err
    assert f"| kills | {len(SEARCHING)} |" in out


@on_linux
def test_a_worker_that_never_yields_dies_with_its_search():
    with python("-c", BUSY_WORKER) as process:
        wait_until(Path("busy").exists)
        (worker,) = psutil.Process(process.pid).children()
        assert int(Path(f"/proc/{worker.pid}/oom_score_adj").read_text()) > int(
            Path("/proc/self/oom_score_adj").read_text()
        )
        time.sleep(0.1)
        assert kill_and_count_survivors(process.pid) == 0


@pytest.mark.slow
def test_ctrl_c_in_a_terminal_ends_with_the_best_model():
    with python(*ENDLESS, **PIPED) as process:
        finished = journal_with(20, process).trials()
        os.killpg(process.pid, signal.SIGINT)
        out, err = process.communicate(timeout=20)
    assert process.returncode == 0, err
    search = whole(json.loads(out)["run_id"], finished)
    assert search.state == "cancelled"
    assert search.record.cv_score <= min(trial.score for trial in finished) + 1e-9


@on_linux
@pytest.mark.slow
def test_a_full_disk_gives_one_sentence_and_loses_nothing():
    with python(*ENDLESS, **PIPED) as process:
        journal = journal_with(20, process)
        # From here on no file of that process can grow past the middle of the journal's next line.
        resource.prlimit(
            process.pid, resource.RLIMIT_FSIZE, ((journal.folder / "events.jsonl").stat().st_size + 99,) * 2
        )
        _, err = process.communicate(timeout=60)
    assert process.returncode == 2 and "Traceback" not in err, err
    assert "cannot be written (File too large); make room" in err.splitlines()[-1]
    finished = journal.trials()
    assert whole(journal.id, finished).state == "interrupted"
    assert whole(ddmo.resume(journal.id, n_trials=2).run_id, finished).state == "finished"


def test_a_trial_that_runs_out_of_memory_only_fails(monkeypatch):
    class Greedy(Family):
        name = label = "greedy"

        def space(self, problem):
            return {"end": choice("refused", "killed", "none")}

        def build(self, params, problem):
            if params["end"] == "refused":
                bytearray(2**60)
            if params["end"] == "killed":  # As the system ends a process whose memory it had promised.
                os.kill(os.getpid(), signal.SIGKILL)
            return pipeline(DummyRegressor())

    monkeypatch.setitem(FAMILIES, "greedy", Greedy())
    result = ddmo.run("t.csv", "y", **QUICK | {"families": ["greedy"]}, n_trials=3, workers=1)
    errors = {trial.params["end"]: trial.error for trial in whole(result.run_id).trials if trial.counts}
    assert (errors["refused"], errors["none"]) == ("MemoryError", None)
    assert "lack of memory" in errors["killed"]


@pytest.mark.slow
def test_eight_searches_start_at_once_while_others_read(monkeypatch):
    monkeypatch.setattr("ddmo.jobs.warm_up", lambda: None)
    port, counts = free_port(), []
    app = AppTest.from_file(app_script(), default_timeout=120).switch_page("pages/3_Runs.py")
    with python("-c", EIGHT_AT_ONCE) as searches, python("-m", "ddmo", "mlflow", f"--port={port}") as server:
        while searches.poll() is None:
            assert server.poll() is None
            assert not app.run().exception
            assert not any("error" in each.value for each in app.markdown), [each.value for each in app.text]
            if listens(port):
                with suppress(requests.ConnectionError):
                    query = {"experiment_ids": list(open_store().experiments()), "max_results": 100}
                    answer = requests.post(f"http://127.0.0.1:{port}/api/2.0/mlflow/runs/search", json=query)
                    answer.raise_for_status()
                    counts.append(len(answer.json().get("runs", [])))
                    Path("reading").touch()
            time.sleep(0.5)
    assert searches.returncode == 0 and counts[0] < 8 * 9
    logged = list_searches(open_store())
    assert len({search.run.info.experiment_id for search in logged}) == 1
    assert [len(whole(journal.id, journal.trials()).trials) for journal in journals()] == [8] * 8
    assert [search.state for search in logged] == ["finished"] * 8
