import json
import subprocess
import sys

import numpy as np
import pytest

import ddmo
from ddmo.search.journal import Journal
from ddmo.search.predictions import TEST_FOLD, outcome_of
from ddmo.tracking.delivery import Delivery
from ddmo.tracking.queries import get_search
from ddmo.tracking.store import open_store
from tests.tables import value_table

QUICK = {"strategy": "random", "families": ["linear"], "n_trials": 2, "folds": 2}

STOCK_MLFLOW = """
import json, sys, mlflow, pandas as pd
run_id, rows = sys.argv[1], pd.read_json(sys.stdin)
trials = mlflow.search_runs(search_all_experiments=True, filter_string=f"tags.mlflow.parentRunId = '{run_id}'")
answers = mlflow.pyfunc.load_model(f"runs:/{run_id}/model").predict(rows)
print(json.dumps([sorted(trials["metrics.cv_score"]), answers.to_dict("list")]))
"""


def test_stock_mlflow_reads_the_trials_and_the_model(class_search, shared_store):
    rows = value_table(3).drop(columns="y").assign(count=[1.7, np.nan, 3]).round(6)
    command = [sys.executable, "-c", STOCK_MLFLOW, class_search.run_id]
    scores, answers = json.loads(subprocess.check_output(command, input=rows.to_json().encode(), cwd=shared_store))
    assert scores == sorted(class_search.trials.score)
    assert answers["prediction"] == class_search.model.predict(rows).tolist()
    assert answers["probability_fail"] == pytest.approx(class_search.model.predict_proba(rows)[:, 0])


def test_a_trial_run_has_its_params_metrics_folds_and_state(class_search, shared_store):
    store, trial = open_store(shared_store), next(each for each in class_search.history if each.number == 3)
    run = store.run_with_id(f"{class_search.record.id}-3")
    assert (run.data.tags["ddmo.kind"], run.data.tags["ddmo.state"]) == ("trial", "complete")
    assert set(run.data.params) == {"family", *trial.params}
    assert {"cv_f1", "cv_mcc_std", "cv_log_loss", "seconds"} <= set(run.data.metrics)
    history = store.client.get_metric_history(run.info.run_id, "fold_score")
    assert [each.value for each in sorted(history, key=lambda each: each.step)] == trial.fold_scores


def test_the_parent_alone_holds_what_readers_need(value_search, shared_store):
    logged = get_search(open_store(shared_store), value_search.record.id)
    assert (logged.run_id, logged.state) == (value_search.run_id, "finished")
    assert logged.record == value_search.record
    assert logged.trials == value_search.history
    assert logged.curve.score.is_monotonic_decreasing
    assert logged.curve.score.iloc[-1] == value_search.trials.score.min()
    test = logged.predictions[logged.predictions.fold == TEST_FOLD]
    errors = outcome_of(test, logged.record, logged.record.winner.name).errors
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(value_search.test_score)
    assert (value_table().y[test.row].to_numpy() == test.actual).all()
    for finalist in logged.record.finalists:
        model = ddmo.load_model(logged.run_id, shared_store, finalist.name)
        assert model.predict(value_table().iloc[test.row]) == pytest.approx(test[finalist.name].to_numpy())


def test_every_trials_model_is_logged_on_request():
    result = ddmo.run(value_table(520), "y", **QUICK, log_models="all")
    store = open_store()
    trials = store.runs({"ddmo.search": result.record.id})
    assert [len(store.client.get_run(run.info.run_id).outputs.model_outputs) for run in trials] == [1] * 5


def test_delivering_again_logs_nothing_twice():
    result = ddmo.run(value_table(520), "y", **QUICK)
    store = open_store()

    def contents():
        experiment = [store.client.get_run(result.run_id).info.experiment_id]
        curve = get_search(store, result.run_id).curve
        return len(store.client.search_runs(experiment)), len(store.client.search_logged_models(experiment)), len(curve)

    before = contents()
    Delivery(store, Journal(store.location.home, result.record.id)).catch_up()
    assert contents() == before == (6, len(result.leaderboard), 5)
    assert get_search(store, result.run_id).state == "finished"


def test_a_deleted_experiment_does_not_block_its_name():
    store = open_store()
    first = store.experiment_id("it's mine")
    store.client.delete_experiment(first)
    second = store.experiment_id("it's mine")
    assert store.experiments()[second] == "it's mine (2)"
