"""Evolved pipelines, stacks and recipes."""

from dataclasses import replace

import numpy as np
import pytest

import ddmo
from benchmarks.strategies.simulation import formula_plan, simulate
from ddmo.data import Fold
from ddmo.errors import ConfigError
from ddmo.families import FAMILIES, Problem
from ddmo.families.evolved import Evolved
from ddmo.families.feature_tree import STEPS, FeatureTree
from ddmo.predictor import safe
from tests.strategies.spaces import MIXED, mixed_loss
from tests.tables import class_table, value_table

EVERY_STEP = "union(X, select(union(poly(robust(minmax(X))), pca(unit(standard(X)), 0.9)), 3))"


# Products of two flags of one category are constant, which a selector remarks on and then passes over.
@pytest.mark.filterwarnings("ignore:Features .* are constant", "ignore:invalid value encountered in divide")
@pytest.mark.parametrize(("name", "classes"), [("linear", 0), ("lightgbm", 2), ("hist_boosting", 3), ("ls", 0)])
def test_every_step_fits_and_opens_again(name, classes):
    assert {tree.step for _, tree in FeatureTree.parse(EVERY_STEP).subtrees()} == {"X", *STEPS}
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(90, 3)), rng.integers(3, size=90)])
    y = np.arange(90) % classes if classes else X[:, 0] * X[:, 1]
    X[::7, 2] = np.nan
    family, problem = Evolved(FAMILIES[name]), Problem(90, (0, 0, 0, 3), classes)
    fitted = family.build(family.defaults(problem) | {"features": EVERY_STEP}, problem).fit(X, y)
    np.testing.assert_array_equal(safe.loads(safe.dumps(fitted)).predict(X), fitted.predict(X))


def test_an_evolved_family_holds_rows_if_its_model_does():
    assert [Evolved(FAMILIES[name]).holds_rows for name in ("knn", "linear")] == [True, False]


@pytest.mark.parametrize("text", ["", "Y", "pca(X)", "poly(X, 2)", "union(X)", "print(X)", "select(X, 'a')"])
def test_a_wrong_tree_is_refused(text):
    with pytest.raises(ConfigError, match="cannot be read"):
        FeatureTree.parse(text)


def stack_on(folds, names=("linear", "knn", "lightgbm"), **options):
    plan = formula_plan("stack", [FAMILIES[name] for name in names], **options)
    trials, reason = simulate(replace(plan, folds=folds or plan.folds), lambda each: len(each.family))
    return [[trial for trial in trials if trial.notes["layer"] == layer] for layer in (1, 2)], reason


def test_the_second_layer_takes_the_best_of_each_family():
    (first, second), _ = stack_on(None, n_trials=6, workers=2)
    assert [trial.family for trial in first] == ["linear", "lightgbm", "knn", "lightgbm"]
    assert all(trial.keep for trial in first)
    assert [trial.inputs for trial in second] == [(0, 1, 2)] * 2


def test_only_trees_stack_where_some_rows_have_no_prediction():
    in_time = [Fold(np.arange(end), np.arange(end, end + 100)) for end in (100, 200, 300)]
    assert {trial.family for trial in stack_on(in_time)[0][1]} == {"lightgbm"}
    for folds, names, cause in [(in_time[:1], ["lightgbm"], "too few rows"), (in_time, ["linear"], "a tree family")]:
        (first, second), reason = stack_on(folds, names)
        assert first and not second and cause in reason


def test_a_stack_in_time_order_is_sound():
    table = value_table(900).assign(day=range(900))
    options = {"families": ["linear", "hist_boosting", "extra_trees"], "time": "day", "folds": 3, "n_trials": 5}
    result = ddmo.run(table, "y", strategy="stack", **options)
    stacked = [trial for trial in result.history if trial.inputs]
    assert len(stacked) == 2 and all(trial.score < table.y.std() / 2 for trial in stacked)
    assert result.test_score < table.y.std() / 3


def test_a_recipe_replays_an_evolved_stack():
    settings = {"alpha": 1.0, "tame": True}
    members = [
        {"trial": 31, "family": "linear", "params": settings, "inputs": [17]},
        {"trial": 17, "family": "evolved_linear", "params": settings | {"features": "poly(X)"}},
    ]
    table = class_table()
    options = {"strategy_options": {"members": members}, "families": ["linear"], "folds": 2, "time_budget": None}
    result = ddmo.run(table, "y", strategy="recipe", **options)
    first, second = sorted((each for each in result.history if not each.baseline), key=lambda each: each.number)
    assert (first.family, second.inputs) == ("evolved_linear", (first.number,))
    assert first.score > 0.97 and second.score > 0.97
    np.testing.assert_allclose(ddmo.load_model(result.run_id).predict_proba(table), result.model.predict_proba(table))


def test_a_recipe_skips_members_whose_inputs_failed():
    members = [
        {"trial": 1, "family": "forked"},
        {"trial": 2, "family": "bowl", "inputs": [1]},
        {"trial": 3, "family": "bowl"},
    ]
    plan = formula_plan("recipe", MIXED, strategy_options={"members": members}, workers=2)
    trials, reason = simulate(plan, lambda each: None if each.family == "forked" else mixed_loss(each))
    assert [trial.notes["replays"] for trial in trials] == [1, 3] and "inputs failed" in reason


@pytest.mark.parametrize(
    ("member", "cause"), [({"family": "evolved_knn"}, "needs the family knn"), ({"inputs": [0]}, "earlier member")]
)
def test_a_recipe_that_cannot_run_is_refused(member, cause):
    with pytest.raises(ConfigError, match=cause):
        formula_plan("recipe", MIXED, strategy_options={"members": [{"trial": 1, "family": "bowl"} | member]})
