import uuid

import pytest

from ddmo.tracking.store import open_store
from ddmo.tracking.studies import list_studies
from tests.tables import value_table
from tests.ui.drafts import link


@pytest.fixture
def submitted(monkeypatch):
    """The jobs that a page would have started."""
    jobs = []

    def submit(table, config, test=None, origin=None, author=None):
        jobs.append((config, origin))
        return uuid.uuid4().hex

    monkeypatch.setattr("ddmo.jobs.submit", submit)
    monkeypatch.setattr("ddmo.ui.refit.submit", submit)
    return jobs


def click(app, label):
    return next(button for button in app.button if button.label.startswith(label)).click().run()


def test_compare_draws_a_race_and_a_nested_score(open_page, shown, race, nested, study_store):
    app = open_page("Compare", study_store, view="Studies", study=race.run_id)
    assert race.summary()[0] in shown(app)
    next(each for each in app.number_input if each.label == "Score to reach").set_value(2.0).run()
    assert app.dataframe[-1].value["Reached 2.000"].tolist() == ["0%", "0%"]
    assert nested.summary()[0] in shown(open_page("Compare", study_store, view="Studies", study=nested.run_id))


def test_search_queues_a_race_that_compare_can_open_before_it_has_run(open_page, shown, submitted, monkeypatch):
    monkeypatch.setattr("ddmo.jobs.warm_up", lambda: None)
    app = open_page("Search", settings="Studies", **link(value_table(80), target="y"))
    app.number_input(key="race_seeds").set_value(2)
    assert "is queued" in shown(click(app, "Start the race"))
    budgets = [(config.strategy, config.seed, config.n_trials, config.time_budget) for config, _ in submitted]
    assert budgets == [(strategy, seed, 60, None) for seed in (0, 1) for strategy in ("random", "tpe")]
    (study,) = list_studies(open_store())
    assert "None of its searches has finished" in shown(open_page("Compare", view="Studies", study=study.run_id))


def test_runs_shows_a_trials_script(open_page, shown, value_search, shared_store):
    page = shown(open_page("Runs", shared_store, run=value_search.run_id, view="Script"))
    assert "pipeline = make_pipeline(" in page and str(shared_store) not in page


def test_model_reports_the_changes_and_starts_a_refit(open_page, shown, submitted, value_search, shared_store):
    app = open_page("Model", shared_store, run=value_search.run_id, view="Refit")
    app.file_uploader[0].upload("new.csv", value_table(90, seed=1).drop(columns="b").to_csv(index=False).encode()).run()
    assert "'b' is missing" in shown(app)
    click(app, "Refit on 90 rows")
    assert [(config.strategy, origin) for config, origin in submitted] == [("recipe", value_search.record.id)]
