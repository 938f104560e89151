"""A real Dask scheduler and worker processes. The tests share them, and the last one ends them."""

import json
import os
import time
from pathlib import Path

import psutil
import pytest
from sklearn.dummy import DummyRegressor

import ddmo
from benchmarks.cluster import LoopbackCluster
from ddmo.errors import ConfigError, SearchError
from ddmo.families import FAMILIES, Family
from ddmo.families.base import pipeline
from ddmo.families.knob import choice, real
from ddmo.search.workers import Job, open_executor, scheduler
from tests.cli.calling import call, refusal
from tests.faults.helpers import QUICK, free_port, journals, wait_until, whole
from tests.tables import value_table


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with LoopbackCluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_worker()
        cluster.add_worker()
        cluster.wait()
        yield cluster


@pytest.fixture
def faulty(monkeypatch, tmp_path):
    class Faulty(Family):
        name = label = "faulty"

        def space(self, problem):
            return {"fault": choice("none", "hang", "crash", "lose"), "filler": real(0.5, 0, 1)}

        def build(self, params, problem):
            if params["fault"] == "hang":
                time.sleep(600)
            if params["fault"] == "crash":
                os._exit(9)
            if params["fault"] == "lose" and not (tmp_path / "victim").exists():
                (tmp_path / "victim").write_text(str(os.getppid()))
                time.sleep(600)
            return pipeline(DummyRegressor())

    monkeypatch.setitem(FAMILIES, "faulty", Faulty())
    return QUICK | {"families": ["faulty"]}


def tables_received(cluster):
    return [log.read_text().count("function 'hold'") for log in sorted(cluster.folder.glob("worker*.log"))]


def test_a_missing_extra_or_scheduler_gets_one_sentence(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(scheduler, "_CONNECT_SECONDS", 0.3)
    address = f"tcp://127.0.0.1:{free_port()}"
    assert f"{address} does not answer" in refusal(capsys, "run", "t.csv", "--target=y", "--cluster", address)
    assert "such as tcp://host:8786" in refusal(capsys, "run", "t.csv", "--target=y", "--cluster", "ftp://127.0.0.1:1")
    monkeypatch.setattr("ddmo.search.workers.find_spec", lambda _: None)
    assert "cluster extra" in refusal(capsys, "run", "t.csv", "--target=y", "--cluster", address)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_same_trials_run_there_and_each_worker_gets_the_table_once(cluster, capsys):
    value_table().to_csv("t.csv", index=False)
    flags = ("--target=y", "--strategy=random", "--families=linear", "--folds=2", "--n-trials=8", "--json")
    there = json.loads(call(capsys, "run", "t.csv", *flags, "--cluster", cluster.address)[0])
    here = ddmo.run("t.csv", "y", **QUICK, n_trials=8)
    search = whole(there["run_id"])
    assert {trial.key: trial.score for trial in search.trials} == pytest.approx(
        {trial.key: trial.score for trial in here.history}
    )
    assert there["test_score"] == pytest.approx(here.test_score)
    assert (search.record.workers, tables_received(cluster)) == (2, [1, 1])
    assert not list(cluster.folder.rglob("*mlflow*")) + list(cluster.folder.rglob(".ddmo"))


@pytest.mark.slow
def test_a_lost_workers_fold_is_run_again_by_one_that_joins_late(cluster, faulty):
    def replace_the_workers(_):
        if len(cluster.workers) == 2 and Path("victim").exists():
            for worker in cluster.workers:
                worker.kill()
            cluster.add_worker()

    space = {"faulty": {"fault": "lose"}}
    options = {"cluster": cluster.address, "progress": replace_the_workers}
    result = ddmo.run(value_table(), "y", **faulty, space=space, n_trials=6, **options)
    assert [trial.state for trial in whole(result.run_id, result.history).trials] == ["complete"] * 9
    assert tables_received(cluster)[2:] == [1]


@pytest.mark.slow
def test_a_hang_or_a_crash_costs_one_job_and_not_the_worker(cluster):
    executor = open_executor(ddmo.SearchConfig(target="y", cluster=cluster.address, workers=1))
    executor.share(40)
    pid = Job(lambda *_: os.getpid(), None, 600)
    abandoned, hung = (
        Job(lambda _, file: (file.touch(), time.sleep(600)), Path.cwd() / "began", s) for s in (600, 0.1)
    )
    crashed, fine = Job(lambda *_: os._exit(9), None, 600), Job(lambda shared, own: shared + own, 2, 600)
    try:
        for job in (pid, abandoned):
            executor.submit(job)
        wait_until(lambda: executor.collect(0.02))
        wait_until(Path("began").exists)
        executor.abandon(abandoned, 0)
        wait_until(lambda: not psutil.pid_exists(pid.value))
        for job in (hung, crashed, fine):
            executor.submit(job)
        wait_until(lambda: fine in executor.collect(0.02))
    finally:
        executor.close()
    assert (hung.timed_out, hung.error) == (True, "A fold was stopped after 0.1 s")
    assert "exit code 9" in crashed.error and fine.value == 42
    assert cluster.workers[-1].poll() is None


@pytest.mark.slow
def test_a_worker_with_other_libraries_or_without_ddmo_is_named(cluster, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(ddmo, "__version__", "0.0.1")
        with pytest.raises(ConfigError, match=r"and this machine has 0\.0\.1; install the same"):
            ddmo.run(value_table(), "y", cluster=cluster.address)
    bare = cluster.add_worker(1, "--preload=import sys; sys.modules['ddmo'] = None")
    cluster.wait()
    with pytest.raises(ConfigError, match=r"The worker tcp://127\.0\.0\.1:\d+ cannot load ddmo"):
        ddmo.run(value_table(), "y", cluster=cluster.address)
    bare.kill()
    bare.wait()
    cluster.wait()


@pytest.mark.slow
def test_a_search_that_loses_its_scheduler_goes_on_here(cluster):
    def cut(progress):
        if len(progress.trials) > 5:
            cluster.scheduler.kill()

    with pytest.raises(SearchError, match="no longer answers; resume the search"):
        ddmo.run(value_table(), "y", **QUICK, time_budget=600, cluster=cluster.address, progress=cut)
    (journal,) = journals()
    finished = journal.trials()
    result = ddmo.resume(journal.id, n_trials=4, cluster="none")
    assert {trial.state for trial in whole(result.run_id, finished).trials} == {"complete"}
    assert result.record.config["cluster"] is None
