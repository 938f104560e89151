import pytest

import ddmo
from ddmo import jobs
from ddmo.api.resuming import Sequel
from ddmo.jobs.link import KEEPER
from ddmo.search.plan import Clock
from tests.faults.helpers import ENDLESS, QUICK, journal_with, journals, python, wait_until, whole
from tests.tables import value_table
from tests.ui.drafts import labelled


@pytest.fixture
def finished(monkeypatch):
    """A search of a file. Its jobs run at once in this process; tests/jobs has the real ones."""
    monkeypatch.setattr(Sequel, "queue", lambda sequel: sequel.run(None, Clock()))
    value_table().to_csv("t.csv", index=False)
    return ddmo.run("t.csv", "y", **QUICK, n_trials=2)


def test_more_time_adds_trials_and_a_changed_table_is_named(open_page, shown, finished):
    app = open_page("Runs")
    value_table(601).to_csv("t.csv", index=False)
    labelled(app.number_input, "Further trials").set_value(3)
    labelled(app.button, "Search on").click().run()
    assert "t.csv has changed since the search began. This folder still has the rows" in shown(app)
    labelled(app.button, "Resume on the old rows").click().run()
    assert "Trials 5" in shown(app) and "has changed" not in shown(app)
    assert whole(finished.run_id, finished.history).record.own_looks == 2


@pytest.mark.slow
def test_a_killed_search_is_resumed_as_a_job_and_cancelled(open_page, shown):
    value_table().to_csv("t.csv", index=False)
    with python(*ENDLESS) as process:
        journal = journal_with(6, process)
    finished = journal.trials()
    app = open_page("Runs")
    assert "Its process ended before the search did" in shown(app)
    try:
        labelled(app.button, "Resume").click().run()
        wait_until(lambda: len(journal.trials()) > len(finished) + 3)
        labelled(app.run().button, "Cancel").click().run()
        wait_until(lambda: not jobs.job_status(journal.id).active)
    finally:
        jobs.cancel(journal.id)
        KEEPER.close()
    assert whole(journal.id, finished).state == "cancelled"
    assert "Its process ended" not in shown(app.run())
    assert len(ddmo.load_model(journal.id).predict(value_table(5))) == 5


def test_only_a_search_with_its_journal_offers_to_go_on(open_page, finished):
    journals()[0].discard()
    assert not {"Resume", "Search on"} & {button.label for button in open_page("Runs").button}
