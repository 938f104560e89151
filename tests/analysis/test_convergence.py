import numpy as np
import pandas as pd

from ddmo.analysis.convergence import Curve, ScoreRange, baseline_levels, convergence_table, resource_spent, score_range
from tests.logged import made_record, made_trial


def curve(name, x, scores, seed=0, strategy="tpe", **changes):
    record = made_record(name, config={"seed": seed, "strategy": strategy}, **changes)
    return Curve(name, record, np.array(x), np.array(scores, dtype=float))


def test_seeds_of_one_recipe_form_a_band_from_where_all_have_a_score():
    seeds = [curve("a", [1, 2, 4], [9, 5, 1]), curve("b", [2, 3], [7, 3], seed=1)]
    table = convergence_table([*seeds, curve("c", [1], [2], strategy="random")])
    band = table[table["searches"] == 2]
    assert band[["x", "score", "low", "high"]].to_numpy().tolist() == [[2, 6, 5, 7], [3, 4, 3, 5], [4, 2, 1, 3]]
    assert table["name"].unique().tolist() == ["a and 1 more seed", "c"]
    assert convergence_table(seeds, bands=False)["name"].unique().tolist() == ["a", "b"]


def test_a_cancelled_search_stays_out_of_the_band():
    curves = [curve(name, [1], [1], seed) for seed, name in enumerate("ab")]
    table = convergence_table([*curves, curve("c", [1], [9], 2, state="cancelled")])
    assert table[["score", "searches"]].to_numpy().tolist() == [[1, 2], [9, 1]]


def test_long_curves_are_thinned_but_keep_their_ends():
    steps = np.arange(1, 2001)
    table = convergence_table([curve(str(n), steps, 1 / steps, strategy=n) for n in range(50)])
    assert len(table) <= 1000
    assert table.groupby("name")["x"].agg(["min", "max"]).drop_duplicates().to_numpy().tolist() == [[1, 2000]]


def test_baselines_that_nearly_coincide_share_a_label():
    baselines = pd.DataFrame({"name": ["dummy", "linear", "lightgbm"], "score": [1.0, 0.99, 0.5]})
    assert baseline_levels(baselines, ScoreRange(0.4, 1.1, False))["name"].tolist() == ["lightgbm", "linear, dummy", ""]
    assert baseline_levels(baselines, ScoreRange(0.01, 0.4, True)).empty


def test_resource_counts_the_folds_run_and_the_share_of_the_rows():
    trials = [made_trial(0, 1), made_trial(1, 1, fraction=0.5), made_trial(2, 1, state="pruned", fold_scores=[1])]
    np.testing.assert_allclose(resource_spent(trials, 3), [1, 1.5, 1.5 + 1 / 3])


def test_a_far_baseline_does_not_squash_the_curves():
    curves = pd.DataFrame({"name": ["a", "b"], "low": [0.94, 0.95], "high": [0.94, 0.95]})
    for linear, shown in ((0.92, True), (0.8, False)):
        baselines = pd.DataFrame({"name": ["dummy", "linear", "lightgbm"], "score": [0.5, linear, 0.935]})
        low = score_range(curves, baselines).low
        assert 0.8 < low < 0.935 and (low < linear) == shown
