import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

import ddmo
from ddmo.analysis.wording import format_score, verdict
from ddmo.jobs import JobStatus, job_status
from ddmo.jobs.board import open_board
from ddmo.metrics import METRICS
from ddmo.search.journal import Journal
from ddmo.search.trial import Trial
from ddmo.tracking.delivery import Delivery
from ddmo.tracking.location import Location
from ddmo.tracking.queries import get_search
from ddmo.tracking.store import open_store
from ddmo.ui.runs.curve import trial_points
from ddmo.ui.runs.result import mlflow_link
from tests.ui.drafts import labelled, options_of


def test_an_empty_store_and_an_unknown_search(open_page, shown):
    assert "There are no searches in this store yet." in shown(open_page("Runs"))
    assert "There is no search 'nothing'" in shown(open_page("Runs", run="nothing"))


def test_the_answer_comes_with_its_interval_and_verdict(open_page, shown, class_search, shared_store):
    app = open_page("Runs", store=shared_store, run=class_search.run_id)
    low, high = map(format_score, class_search.test_interval)
    assert f"Test ROC AUC {format_score(class_search.test_score)}" in shown(app)
    assert f"{low} to {high}" in shown(app) and verdict(class_search.record) in shown(app)
    board = app.dataframe[0].value
    assert board["CV ROC AUC (used to choose)"].tolist() == class_search.leaderboard["cv_score"].tolist()


def test_every_tab_draws(open_page, shown, value_search, shared_store):
    for view in [tab.label for tab in open_page("Runs", store=shared_store, run=value_search.run_id).tabs]:
        app = open_page("Runs", store=shared_store, run=value_search.record.id, view=view)
        assert ":material/error:" not in shown(app)
        assert labelled(app.tabs, view).children


def test_home_lists_recent_searches(open_page, shown, class_search, shared_store):
    text = shown(open_page("Home", store=shared_store))
    assert class_search.record.name in text and f"Test ROC AUC {format_score(class_search.test_score)}" in text


def test_search_again_reopens_the_options_on_the_kept_table(open_page, shown, class_search, shared_store):
    app = open_page("Runs", store=shared_store, run=class_search.run_id)
    labelled(app.button, "Search again").click().run()
    assert "480 training rows in 3 folds" in shown(app)
    assert ddmo.SearchConfig(**options_of(app)) == ddmo.SearchConfig(**class_search.record.config)


@pytest.fixture
def midway(class_search):
    """The open journal of a search in this test's folder, and a function that logs it in a given state."""
    record = class_search.record.model_copy(update={"id": "a" * 32, "finalists": [], "started_at": time.time()})
    journal = Journal(Location.of().home, record.id)

    def log(state, reason="", **ending):
        journal.add_record(record.model_copy(update={"state": "running"}))
        for trial in class_search.history[:5]:
            journal.add_trial(trial, None, None)
        journal.add_trial(Trial(family="knn", number=9, state="failed", error="It **broke**."), None, None)
        journal.add_record(record.model_copy(update={"state": state, "stop_reason": reason, **ending}))
        Delivery(open_store(), journal).catch_up()

    return journal, log


def test_a_running_search_can_be_cancelled_and_a_dead_one_resumed(open_page, shown, midway):
    journal, log = midway
    with journal:
        log("running")
        app = open_page("Runs")
        assert "Best ROC AUC (used to choose)" in shown(app) and "Test" not in shown(app)
        labelled(app.button, "Cancel").click().run()
        assert journal.cancelled()
    app = open_page("Runs")
    assert "Its process ended before the search did." in shown(app) and labelled(app.button, "Resume")


def test_a_failed_search_gives_its_causes(open_page, shown, midway):
    journal, log = midway
    with journal:
        log("failed", "Every trial failed.")
    text = shown(open_page("Runs", view="Failures"))
    assert "Every trial failed." in text and "1 trial of knn: It **broke**." in text


def test_a_blend_shows_its_weights(open_page, shown, midway, class_search):
    journal, log = midway
    blend = class_search.record.winner.model_copy(update={"name": "blend", "trial": None, "weights": {1: 0.3, 2: 0.7}})
    with journal:
        log("finished", finalists=[blend])
    app = open_page("Runs", view="Blend")
    assert "Winner blend" in shown(app)
    assert app.dataframe[0].value[["Weight", "Family"]].values.tolist() == [[0.7, "lightgbm"], [0.3, "linear"]]


def test_a_queued_job_shows_its_place_and_can_be_cancelled(open_page, shown):
    job = JobStatus(id="b" * 32, name="n", table_name="t", target="y", strategy="auto", cores=1, submitted_at=1e9)
    with open_board(Location.of().home) as board:
        board.add(job)
        claim = board.claim(job.id)
    with claim:
        app = open_page("Runs", run=job.id)
        assert "at place 1 in the queue" in shown(app)
        labelled(app.button, "Cancel").click().run()
    assert job_status(job.id).state == "cancelled" and "cancelled before it began" in shown(app)


def test_the_mlflow_link_never_holds_a_password(class_search, shared_store):
    search = get_search(open_store(shared_store), class_search.run_id)
    page = f"#/experiments/{search.run.info.experiment_id}/runs/{search.run_id}"
    assert mlflow_link(search) == (f"http://127.0.0.1:5000/{page}", "Run `ddmo mlflow` in the app's folder first.")
    served = replace(search, store=SimpleNamespace(location=Location.of("https://ann:secret@mlflow.example/")))
    assert mlflow_link(served) == (f"https://mlflow.example/{page}", None)


def test_a_wild_trial_does_not_flatten_the_curve():
    trials = [
        Trial(family="mlp", number=number, state="complete", score=score, mean_loss=score)
        for number, score in enumerate([1.0, 1.2, 1.1, 1e9, 1.3])
    ]
    points = trial_points(trials, METRICS["rmse"])
    assert points["shown"].tolist() == pytest.approx([1.0, 1.2, 1.1, 1.345, 1.3])
    assert points["score"].max() == 1e9
