"""Resuming, in this process. `test_processes.py` has the real kills."""

import shutil
import signal
import time
from pathlib import Path

import pytest

import ddmo
from ddmo.errors import ConfigError, DataError, SearchError, StoreError
from ddmo.search.journal import Journal
from ddmo.search.strategies import STRATEGIES
from ddmo.tracking import names
from ddmo.tracking.delivery import Delivery
from ddmo.tracking.queries import get_search, list_searches
from ddmo.tracking.store import open_store
from tests.cli.calling import call, refusal
from tests.faults.helpers import QUICK, journals, whole
from tests.tables import value_table

# With one worker, a crash between trials leaves no fold to kill, and so the next test a warm process.
SMALL = QUICK | {"workers": 1}


class Crash(BaseException):
    pass


def crash(monkeypatch, kind, count, action):
    """Run the action with a journal that takes nothing more from the `count`th event of a kind on."""
    append, seen = Journal._append, []

    def failing(journal, own_kind, **content):
        seen.append(own_kind)
        if seen.count(kind) >= count:
            raise Crash
        append(journal, own_kind, **content)

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(Journal, "_append", failing)
        action()
    (search,) = list_searches(open_store())
    assert (search.state, search.run.info.status) == ("interrupted", "KILLED")
    return search


@pytest.mark.parametrize("strategy", [name for name, strategy in STRATEGIES.items() if strategy.listed])
def test_every_strategy_goes_on_where_it_broke_off(strategy, monkeypatch):
    options = SMALL | {"strategy": strategy, "families": ["linear", "knn"], "n_trials": 4}
    broken = crash(monkeypatch, "trial", 5, lambda: ddmo.run(value_table(), "y", **options))
    assert len(broken.trials) == 4
    in_hand = journals()[0].proposals()[4]
    result = ddmo.resume(broken.run_id)
    search = whole(result.run_id, broken.trials)
    assert (search.run_id, search.state, search.trials) == (broken.run_id, "finished", result.history)
    assert search.trials[4].key == in_hand.key
    assert 2 <= sum(trial.counts for trial in search.trials) <= 4
    assert result.test_score < 1.5 and result.record.own_looks == 1


def test_a_crash_among_the_last_models_leaves_one_of_each(monkeypatch):
    broken = crash(monkeypatch, "artifact", 2, lambda: ddmo.run(value_table(), "y", **SMALL, n_trials=2))
    with (folder := journals()[0].folder).joinpath("events.jsonl").open("ab") as log:
        log.write(b'{"kind": "tri')
    result = ddmo.resume(broken.run_id)
    assert whole(result.run_id, broken.trials).trials == broken.trials
    assert not list((folder / "outbox").iterdir())


def test_more_trials_count_the_second_look_and_replace_the_model(capsys):
    first = ddmo.run(value_table(), "y", **QUICK | {"strategy": "stack", "families": ["linear", "knn"]}, n_trials=1)
    assert "has finished" in call(capsys, "resume", first.run_id[:8])[1]
    assert ddmo.resume(first.run_id).record == first.record
    second = ddmo.resume(first.run_id, n_trials=2)
    search = whole(first.run_id, first.history)
    assert sum(trial.counts for trial in search.trials) == 3
    assert (search.record.own_looks, search.tags[names.TEST_LOOKS]) == (2, "2")
    assert search.metrics["test_score"] == second.test_score
    rows = value_table(5)
    assert (ddmo.load_model(first.run_id).predict(rows) == second.model.predict(rows)).all()
    assert ddmo.run(value_table(), "y", **QUICK, n_trials=1).record.earlier_looks == 2


def test_more_time_goes_on_from_the_old_clock_and_little_is_kept():
    first = ddmo.run(value_table(), "y", **QUICK, n_trials=8)
    (journal,) = journals()
    kept = {part: len(list((journal.folder / part).iterdir())) for part in ("members", "predictions", "outbox")}
    assert kept == {"members": 4, "predictions": 4, "outbox": 0}
    second = ddmo.resume(first.run_id, time_budget=1)
    assert second.record.config["time_budget"] == pytest.approx(first.record.seconds + 1, abs=0.06)
    assert second.record.config["n_trials"] is None and second.stop_reason == "The time budget was used up."
    assert all(trial.finished_at > first.record.seconds for trial in second.history[len(first.history) :])
    assert second.record.seconds > first.record.seconds and second.record.paused_seconds > 0


def test_a_table_that_has_changed_or_gone_is_refused(capsys):
    value_table().to_csv("t.csv", index=False)
    value_table(40, seed=1).to_csv("later.csv", index=False)
    first = ddmo.run("t.csv", "y", test="later.csv", **QUICK, n_trials=1)
    more = ("resume", first.run_id, "--n-trials", 1)
    copy = Path(".ddmo/tables", f"{first.record.table_digest}.parquet").resolve()
    Path("later.csv").rename("moved.csv")
    with pytest.raises(DataError, match=r"The test table .*later\.csv has gone"):
        ddmo.resume(first.run_id, n_trials=1)
    value_table(601).to_csv("t.csv", index=False)
    assert f"t.csv has changed since the search began; give {copy} as data" in refusal(capsys, *more)
    with pytest.raises(DataError, match="The table has changed"):
        ddmo.resume(first.run_id, n_trials=1, data=value_table(seed=2))
    assert get_search(open_store(), first.run_id).record == first.record

    ddmo.resume(first.run_id, n_trials=1, data=copy, test="moved.csv")
    assert sum(trial.counts for trial in ddmo.resume(first.run_id, n_trials=1).history) == 3
    copy.write_bytes(b"damaged")
    with pytest.raises(DataError, match="table has gone from"):
        ddmo.resume(first.run_id, n_trials=1)


def test_other_refusals_leave_the_search_as_it_was():
    first = ddmo.run(value_table(), "y", **QUICK, n_trials=1)
    (journal,) = journals()
    with pytest.raises(ConfigError, match="time_budget cannot be -1"):
        ddmo.resume(first.run_id, time_budget=-1)
    with pytest.raises(ConfigError, match="space of a search is fixed"):
        ddmo.resume(first.run_id, n_trials=1, space=print)
    with journal, pytest.raises(SearchError, match="still running"):
        ddmo.resume(first.run_id, n_trials=1)
    shutil.rmtree(journal.folder)
    with pytest.raises(StoreError, match="resume it where it ran"):
        ddmo.resume(first.run_id, n_trials=1)
    assert ddmo.resume(first.run_id).record == first.record


@pytest.mark.slow
def test_ctrl_c_finds_little_left_to_log_and_the_search_can_go_on(monkeypatch):
    log_trial, logged, behind = Delivery._log_trial, [], []

    def slowly(delivery, trial, is_new):
        time.sleep(0.06)
        log_trial(delivery, trial, is_new)
        logged.append(trial)

    def interrupt(progress):
        if len(progress.trials) >= 50 and not behind:
            behind.append(len(progress.trials) - len(logged))
            signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch:
        patch.setattr(Delivery, "_log_trial", slowly)
        result = ddmo.run(value_table(), "y", **SMALL, time_budget=600, progress=interrupt)
    assert result.record.state == "cancelled" and result.test_score < 1.5
    assert behind[0] < 25
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert whole(ddmo.resume(result.run_id, n_trials=2).run_id, result.history).state == "finished"
