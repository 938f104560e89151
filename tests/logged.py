"""Searches with chosen scores, logged without running anything."""

import uuid

from ddmo.search.journal import Journal
from ddmo.search.record import Finalist, SearchRecord
from ddmo.search.trial import Trial
from ddmo.tracking.delivery import Delivery
from ddmo.tracking.store import open_store


def made_trial(number, score, family="svm", **more):
    facts = {"state": "complete", "fold_scores": [score] * 3, "finished_at": 2.0 * (number + 1)} | more
    return Trial(number=number, family=family, score=score, mean_loss=score, **facts)


def made_finalist(name, fold_scores, test_rmse=1.0, **more):
    report = {"test_rmse": test_rmse, "test_mae": test_rmse / 2, "test_r2": 1 - test_rmse / 10, "train_r2": 0.95}
    cv = {"rmse": None if None in fold_scores else sum(fold_scores) / len(fold_scores)}
    facts = {"cv": cv, "test": {"rmse": test_rmse}, "report": report, "size_bytes": 2000} | more
    return Finalist(name=name, family=name, fold_scores=fold_scores, predict_seconds_per_row=1e-5, **facts)


def made_record(name, fold_scores=None, test_rmse=1.0, config=(), **changes):
    """A regression by RMSE. With fold scores, it has a winner and a linear baseline."""
    linear = made_finalist("linear", [9.0, 9.1, 8.9], 9.0, baseline=True)
    facts = {
        "id": uuid.uuid4().hex,
        "name": name,
        "experiment": "wings",
        "author": "ada",
        "started_at": 1.7e9,
        "state": "finished",
        "seconds": 10.0,
        "config": {"strategy": name, "seed": 0, "folds": 3, "time": None, "pruner": None} | dict(config),
        "versions": {},
        "workers": 1,
        "table_name": "wing",
        "table_digest": "a" * 32,
        "split_digest": "b" * 32,
        "train_rows": 90,
        "test_rows": 20,
        "folds": 3,
        "fold_rows": 60,
        "table_schema": {},
        "target": {"name": "y", "task": "regression", "classes": [], "positive": None},
        "metric": "rmse",
        "finalists": [made_finalist("svm", fold_scores, test_rmse), linear] if fold_scores else [],
    }
    return SearchRecord(**facts | changes)


def log_search(record, trials=(), store=None):
    """Returns the run id."""
    opened = open_store(store)
    with Journal(opened.location.home, record.id) as journal:
        journal.add_record(record.model_copy(update={"state": "running", "finalists": []}))
        for trial in trials:
            journal.add_trial(trial, None, None)
        journal.add_record(record)
        (delivery := Delivery(opened, journal)).catch_up()
    journal.discard()
    return delivery.run_id
