import os
import time

import pytest
from sklearn.dummy import DummyRegressor

import ddmo
from ddmo.errors import SearchError
from ddmo.families import FAMILIES, Family
from ddmo.families.base import pipeline
from ddmo.families.knob import choice
from ddmo.tracking.queries import list_searches
from ddmo.tracking.store import open_store
from tests.tables import value_table


@pytest.fixture
def faulty(monkeypatch):
    # Local classes travel to the workers by value.
    class Faulty(Family):
        name = label = "faulty"

        def space(self, problem):
            return {"fault": choice("raise", "crash", "hang")}

        def build(self, params, problem):
            if params["fault"] == "crash":
                os._exit(9)
            if params["fault"] == "hang":
                time.sleep(600)
            if params["fault"] == "raise":
                raise ArithmeticError("no luck")
            return pipeline(DummyRegressor())

    monkeypatch.setitem(FAMILIES, "faulty", Faulty())


def search(faults, **options):
    space = {"faulty": {"fault": faults}}
    return ddmo.run(value_table(520), "y", strategy="random", families=["faulty"], space=space, folds=2, **options)


def test_hangs_and_crashes_are_recorded_and_the_search_goes_on(faulty):
    result = search(["raise", "crash", "hang", "none"], n_trials=4, trial_timeout=2)
    trials = result.trials[~result.trials.baseline]
    states = {params["fault"]: state for params, state in zip(trials.params, trials.state, strict=True)}
    assert states == {"raise": "failed", "crash": "failed", "hang": "timeout", "none": "complete"}
    assert result.record.winner.baseline


def test_a_model_that_blocks_cannot_hold_up_the_budget(faulty):
    started = time.monotonic()
    result = search(["hang"], time_budget=5)
    assert time.monotonic() - started < 15  # The model blocks for 600 s, and the machine may be loaded.
    assert result.trials.state[~result.trials.baseline].tolist() == ["timeout"]
    assert result.model.predict(value_table(5)).shape == (5,)


def test_cancelling_keeps_the_best_model_and_a_cut_trial_never_ranks(faulty):
    def interrupt(progress):
        if len(progress.trials) == 3:
            raise KeyboardInterrupt

    result = search(["hang"], time_budget=500, progress=interrupt)
    assert result.record.state == "cancelled"
    assert not result.trials.ranks[~result.trials.baseline].any()
    assert ddmo.load_model(result.run_id).predict(value_table(5)).shape == (5,)


def test_when_every_trial_fails_the_run_is_failed_with_its_causes(faulty):
    with pytest.raises(SearchError, match=r"faulty: ArithmeticError: no luck \(1×\)"):
        search(["raise"], n_trials=3)
    (logged,) = list_searches(open_store())
    assert (logged.state, logged.run.info.status) == ("failed", "FAILED")
    assert "no luck" in logged.record.stop_reason
