"""What every registered strategy must do."""

import json

import pytest

import ddmo
from benchmarks.strategies.simulation import formula_plan, simulate
from ddmo.search.strategies import STRATEGIES
from ddmo.tracking.queries import get_search
from ddmo.tracking.store import open_store
from tests.strategies.spaces import MIXED, SIX_SETTINGS, mixed_loss
from tests.tables import value_table

LISTED = [name for name, strategy in STRATEGIES.items() if strategy.listed]


def run(name, families=MIXED, formula=mixed_loss, forgetful=False, **options):
    return simulate(
        formula_plan(name, families, **{"n_trials": 16, "workers": 2, **options}), formula, forgetful=forgetful
    )


@pytest.mark.parametrize("name", LISTED)
def test_it_runs_and_is_logged(name, tmp_path_factory):
    store = tmp_path_factory.getbasetemp() / "strategies"
    options = {"families": ["linear", "knn"], "n_trials": 3, "folds": 2, "store": store}
    result = ddmo.run(value_table(), "y", strategy=name, **options)
    assert 1 <= sum(trial.counts for trial in result.history) <= 3
    assert {trial.state for trial in result.history} == {"complete"}
    assert any(trial.ranks and not trial.baseline for trial in result.history)
    logged = get_search(open_store(store), result.run_id)
    assert logged.trials == result.history
    assert logged.record.stop_reason == result.stop_reason != ""


@pytest.mark.parametrize("name", LISTED)
def test_the_same_seed_repeats_within_the_space(name):
    trials, _ = run(name)
    assert trials == run(name)[0]
    assert 1 <= sum(trial.counts for trial in trials) <= 16
    space = formula_plan(name, MIXED).space
    for trial in trials:
        assert json.loads(json.dumps(trial.notes)) == trial.notes
        assert space.contains(trial.model_copy(update={"params": trial.params | _bare(trial)}))


def _bare(trial):
    return {"features": "X"} if "features" in trial.params else {}


@pytest.mark.parametrize("name", sorted(set(LISTED) - {"tpe", "auto"}))
def test_a_resume_changes_nothing(name):
    assert run(name, forgetful=True) == run(name)


@pytest.mark.parametrize("name", LISTED)
def test_it_stops_on_a_used_up_space(name):
    settings = {"max_steps": 0} if name == "evolution" else {}
    trials, reason = run(name, SIX_SETTINGS, n_trials=30, strategy_options=settings)
    keys = [trial.key for trial in trials if trial.counts]
    assert len(keys) == len(set(keys)) and reason != "All trials were run."
    assert len(keys) == {"defaults": 1, "stack": 2}.get(name, 6)
    assert any(trial.ranks for trial in trials)


@pytest.mark.parametrize("name", LISTED)
def test_it_outlives_failures_and_flat_scores(name):
    failed, _ = run(name, formula=lambda _: None)
    assert failed and all(trial.promotes is None and not trial.inputs for trial in failed)
    assert any(trial.ranks for trial in run(name, formula=lambda each: None if "kind" in each.params else 1.0)[0])
