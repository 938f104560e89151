import json
import sys
import time
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import ddmo
from ddmo.analysis.races import Race, best_so_far
from ddmo.api.nested import plan_nested
from ddmo.api.races import plan_race
from ddmo.api.studies import load_study
from ddmo.cli.frame import execute
from ddmo.data import find_table
from ddmo.engine.warming import load_libraries
from ddmo.errors import ConfigError, DataError
from ddmo.metrics import METRICS
from ddmo.search.trial import Trial
from ddmo.search.workers import Job, open_executor, run_jobs
from ddmo.tracking.store import open_store
from ddmo.tracking.studies import get_study
from tests.tables import class_table, value_table

RMSE = METRICS["rmse"]


def trial(number, score, **more):
    return Trial(number=number, family="linear", state="complete", score=score, mean_loss=score, seconds=1, **more)


def search(*scores):
    return [trial(0, 0.0, baseline=True), *(trial(number, score) for number, score in enumerate(scores, 1))]


def test_a_race_table_leaves_out_the_baselines_and_carries_a_short_search_forward():
    slow = [search(*range(30, 10, -1)), search(*range(34, 14, -1))]
    race = Race("id", RMSE, {"slow": slow, "quick": [search(9, 5), search(7, 8)]}, planned=5, reach=12)
    table = race.table.set_index("strategy")
    assert table.index.tolist() == ["quick", "slow"] and "best_after_40" not in table
    assert table.loc["slow", ["best_after_10", "best_after_20", "share_reached"]].tolist() == [23, 13, 0.5]
    assert table.loc["quick", ["best_after_20", "share_reached"]].tolist() == [6, 1]
    assert table["trials_to_reach"].tolist() == [1, 19]
    end = race.curves().iloc[-1]
    assert (end.strategy, end.x, end["mean"], end.high) == ("quick", 20, 6, pytest.approx(6 + 2**0.5))
    assert race.summary()[0].startswith("quick leads") and race.summary()[-1].startswith("Only 4 of its 5")


def test_only_the_full_resource_moves_a_curve_and_a_promotion_is_no_new_trial():
    trials = [trial(0, 1.0, fraction=0.3), trial(1, 2.0, fraction=0.3), trial(2, 5.0, promotes=0), trial(3, 4.0)]
    np.testing.assert_array_equal(best_so_far(trials, RMSE, "trials", np.array([1, 2, 3])), [np.nan, 5, 4])
    np.testing.assert_array_equal(best_so_far(trials, RMSE, "seconds", np.array([2, 3])), [np.nan, 5])


def test_a_race_shares_its_folds_and_is_read_back(race, study_store):
    searches = get_study(open_store(study_store), race.run_id).searches()
    configs = [(each.record.config["strategy"], each.record.config["seed"]) for each in searches]
    assert configs == [("random", 0), ("tpe", 0), ("random", 1), ("tpe", 1)]
    assert len({each.record.split_digest for each in searches}) == 1
    bests = [max(trial.score for trial in each.trials if not trial.baseline) for each in searches[::2]]
    assert race.table.set_index("strategy").loc["random", "best"] == pytest.approx(np.mean(bests))
    pd.testing.assert_frame_equal(load_study(race.run_id[:8], study_store).table, race.table)


def test_a_nested_score_tests_on_every_row_once_and_keeps_groups_whole(nested, study_store):
    study = get_study(open_store(study_store), nested.run_id)
    records = [each.record for each in study.searches()]
    assert sum(each.test_rows for each in records) == 420
    for record in records:
        digests = (record.table_digest, record.test_table_digest)
        train, test = (set(find_table(each, study.store.location.tables).frame.patient) for each in digests)
        assert not train & test
    assert nested.mean == pytest.approx(np.mean([each.test_score for each in records]))
    assert nested.search_score == pytest.approx(np.mean([each.cv_score for each in records]))
    assert nested.booster_mean > 0.8 and study.run.data.metrics["mean"] == nested.mean


def test_outer_folds_never_train_on_the_future():
    config = ddmo.SearchConfig(target="y", time="step", folds=2)
    for each in plan_nested(value_table(90).assign(step=range(90, 0, -1)), config, 2).entrants:
        assert each.table.frame.step.max() < each.test.frame.step.min()


def test_the_positive_class_is_the_same_in_every_outer_fold():
    table = value_table(61).assign(y=[*["up", "down"] * 30, "up"])
    entrants = plan_nested(table, ddmo.SearchConfig(target="y", folds=2), 3).entrants
    assert {each.config.positive for each in entrants} == {"down"}


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (lambda table: ddmo.race(table, "y", ["random", "tep"]), "no strategy 'tep'"),
        (lambda table: ddmo.race(table, "y", []), "no strategies"),
        (lambda table: ddmo.race(table, "y", seeds=0), "seeds cannot be 0"),
        (lambda table: ddmo.race(table, "y", warm_start=True), "turn warm_start off"),
        (lambda table: ddmo.race(table, "y", {"tpe": {"good_fraction": 2}}), "good_fraction"),
        (lambda table: ddmo.nested_score(table, "y", outer_folds=1), "outer_folds cannot be 1"),
        (lambda table: ddmo.nested_score(table, "y", test_ratio=0.3), "leave test_ratio unset"),
        (lambda table: ddmo.nested_score(table, "y", group="shade", folds=2), "too few for 5 folds"),
    ],
)
def test_a_bad_study_is_refused_before_anything_is_logged(start, message, tmp_path):
    with pytest.raises((ConfigError, DataError), match=message):
        start(class_table(60))
    assert not (tmp_path / "mlflow.db").exists()


def test_a_study_is_queued_whole_or_not_at_all(monkeypatch):
    outcomes, cancelled = iter(["first", DataError("No room.")]), []

    def submit(*_, author=None):
        if isinstance(outcome := next(outcomes), Exception):
            raise outcome
        return outcome

    monkeypatch.setattr("ddmo.jobs.submit", submit)
    monkeypatch.setattr("ddmo.jobs.cancel", lambda search_id, store: cancelled.append(search_id))
    with pytest.raises(DataError):
        plan_race(class_table(60), ddmo.SearchConfig(target="y"), ["random"], 2).queue()
    assert cancelled == ["first"]


def test_the_commands_run_list_and_show_studies(capsys, nested, study_store):
    value_table(220).to_csv("table.csv", index=False)
    flags = ["--target=y", "--families=linear", "--folds=2", "--n-trials=1", "--no-refit", "--seeds=1", "--json"]
    assert execute(["race", "table.csv", "--strategies=random,grid", *flags]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert {row["strategy"] for row in printed["table"]} == {"random", "grid"}
    assert execute(["studies", printed["run_id"][:8], "--reach=0"]) == 0
    assert capsys.readouterr().out.count(" 0%") == 2
    assert execute(["studies", f"--store={study_store}"]) == 0
    assert nested.run_id in capsys.readouterr().out
    assert execute(["nested", "table.csv", "--target=y", "--outer-folds=1"]) == 2


def test_no_entrant_of_a_timed_race_pays_for_start_up(monkeypatch):
    steps = []

    def start(search):
        steps.append(search.clock.origin)
        raise KeyboardInterrupt

    monkeypatch.setattr("ddmo.api.studies.load_libraries", lambda config: steps.append(time.monotonic()))
    monkeypatch.setattr("ddmo.engine.search.Search.run", start)
    with pytest.raises(KeyboardInterrupt):
        ddmo.race(class_table(220), "y", ["random"], seeds=1, time_budget=5)
    loaded_at, clock_origin = steps
    assert loaded_at <= clock_origin


def test_loading_ahead_reaches_every_worker():
    config = ddmo.SearchConfig(target="y")
    load_libraries(config)
    with closing(open_executor(config)) as executor:
        executor.share(())
        jobs = [Job(lambda *_: "skops.io" in sys.modules, None, 60) for _ in range(4 * executor.slots)]
        run_jobs(executor, jobs, 60, lambda: False)
    assert all(job.value for job in jobs)
