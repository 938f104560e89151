from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ddmo
from ddmo.config import SearchConfig
from ddmo.data import load_table, prepare
from ddmo.engine.merging import Merge, wall_seconds
from ddmo.engine.planning import baselines, make_plan
from ddmo.search.blending import Blender, cross_fitted_blend
from tests.tables import class_table, value_table


def plan_for(table, **options):
    config = SearchConfig(target="y", test_ratio=None, **options)
    return make_plan(config, prepare(load_table(table, config), config, None), workers=2, remote=False)[0]


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    return ddmo.run(value_table(700), "y", n_trials=7, folds=3, store=tmp_path_factory.mktemp("store"))


def test_a_varied_portfolio_is_blended_into_a_better_model_than_the_baselines(searched):
    trials, winner = searched.trials, searched.record.winner
    assert trials.family[~trials.baseline].nunique() >= 4
    assert winner.family == "blend"
    assert sum(winner.weights.values()) == pytest.approx(1)
    assert set(winner.weights) == set(searched.model.members) < set(trials.number)
    assert searched.test_score < 0.9 * min(each.test["rmse"] for each in searched.record.finalists if each.baseline)


def test_the_test_score_is_that_of_the_model_handed_back():
    train, test = value_table(600), value_table(200, seed=1)
    result = ddmo.run(train, "y", test=test, families=["lightgbm", "gaussian_process"], n_trials=2, folds=3)
    merged = [member for member in result.model.members.values() if member.family != "linear"]
    assert merged
    assert all(len(member.models) == 1 for member in merged)
    for model in (result.model, ddmo.load_model(result.run_id)):
        assert np.sqrt(np.mean((model.predict(test) - test.y) ** 2)) == pytest.approx(result.test_score)


def test_without_a_refit_the_fold_models_are_kept():
    result = ddmo.run(value_table(600), "y", families=["lightgbm"], n_trials=1, folds=3, refit=False)
    assert {len(member.models) for member in result.model.members.values()} == {3}


@pytest.mark.parametrize(("seconds", "bins"), [(5, 63), (600, 255)])
def test_the_baseline_booster_of_a_wide_table_keeps_its_defaults_where_they_fit(seconds, bins):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(800, 600))).add_prefix("x").rename(columns={"x0": "y"})
    assert baselines(plan_for(table, time_budget=seconds))[-1].params["max_bin"] == bins


def test_merges_are_dealt_to_the_workers_longest_first():
    merges = [Merge(trial, {}, seconds) for trial, seconds in enumerate([1, 1, 4, 2])]
    assert [wall_seconds(merges, workers) for workers in (1, 2, 8)] == [8, 4, 4]


def test_a_blend_weighs_members_by_their_errors_and_drops_one_that_adds_nothing():
    plan, rng = plan_for(value_table(3000)), np.random.default_rng(0)
    actual = plan.dataset.y[plan.scored_rows]
    predicted = {trial: actual + rng.normal(0, spread, len(actual)) for trial, spread in enumerate([1, 2, 30])}
    assert Blender.of(plan, predicted).fit(10).weights == pytest.approx({0: 0.8, 1: 0.2}, abs=0.03)
    assert Blender.of(plan, predicted).fit(1).weights == {0: 1}


def test_a_fold_s_targets_do_not_move_the_blend_that_predicts_it():
    plan, rng = plan_for(class_table()), np.random.default_rng(0)
    predicted = {trial: rng.dirichlet([1, 1], len(plan.scored_rows)) for trial in range(4)}
    y, first = plan.dataset.y.copy(), plan.scored_folds == 0
    y[plan.folds[0].valid] = 1 - y[plan.folds[0].valid]
    flipped = replace(plan, dataset=replace(plan.dataset, y=y))
    before, after = (cross_fitted_blend(each, predicted, 10)[1] for each in (plan, flipped))
    assert (before[first] == after[first]).all()
    assert not np.allclose(before[~first], after[~first])


def test_a_large_sorted_table_is_sampled_from_end_to_end():
    plan = plan_for(value_table(150_000).sort_values("y", ignore_index=True), time_budget=1)
    (fold,) = plan.folds
    y = plan.dataset.y
    assert len(fold.train) + len(fold.valid) < len(y) / 2
    for rows in (fold.train, fold.valid):
        assert y[rows].mean() == pytest.approx(y.mean(), abs=0.15)
