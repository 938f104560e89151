import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ddmo
from ddmo.errors import DdmoError
from tests.tables import class_table, value_table

QUICK = {"strategy": "random", "families": ["linear"], "n_trials": 2, "folds": 3}
SCHEDULE = ["number", "family", "params", "state", "score"]


def test_baselines_come_first_and_the_winner_is_chosen_on_cross_validation(class_search):
    trials, board = class_search.trials, class_search.leaderboard
    assert trials.family[trials.baseline].tolist() == trials.family[:3].tolist() == ["dummy", "linear", "lightgbm"]
    assert (~trials.baseline).sum() == 4
    assert class_search.cv_score == board.cv_score.max() == pytest.approx(trials.score.max())
    low, high = class_search.test_interval
    assert 0.9 < low <= class_search.test_score <= high <= 1
    assert class_search.record.verdicts[0].beats


def test_regression_finalists_carry_the_surrogate_report(value_search):
    row = value_search.leaderboard.iloc[0]
    assert row.test_rmse == value_search.test_score
    assert min(row.train_r2, row.predicted_r2_train, row.predicted_r2_test) > 0.9


@pytest.mark.parametrize("strategy", ["tpe", "auto"])
def test_a_counted_search_repeats(strategy):
    table = value_table(520)
    options = {"strategy": strategy, "families": ["linear", "knn", "splines"], "n_trials": 14, "folds": 2}
    first, second = (ddmo.run(table, "y", **options) for _ in range(2))
    pd.testing.assert_frame_equal(first.trials[SCHEDULE], second.trials[SCHEDULE])
    assert (first.model.predict(table) == second.model.predict(table)).all()
    assert (first.record.earlier_looks, second.record.earlier_looks) == (0, 1)


def test_seed_moves_the_search_and_split_seed_the_rows():
    table = value_table(520)
    base, seeded, split = (ddmo.run(table, "y", **QUICK, **more) for more in ({}, {"seed": 1}, {"split_seed": 1}))
    assert base.record.split_digest == seeded.record.split_digest != split.record.split_digest
    assert base.trials.params.tolist() == split.trials.params.tolist() != seeded.trials.params.tolist()


def test_test_targets_change_no_trial_and_no_choice():
    table, test = class_table(210), class_table(80, seed=1)
    shuffled = test.assign(y=np.random.default_rng(0).permutation(test.y))
    first, second = (ddmo.run(table, "y", test=each, n_trials=3, folds=3, metric="f1") for each in (test, shuffled))
    pd.testing.assert_frame_equal(first.trials[SCHEDULE], second.trials[SCHEDULE])
    assert first.leaderboard.model.tolist() == second.leaderboard.model.tolist()
    assert first.record.refitted
    assert first.model.predict_frame(test).equals(second.model.predict_frame(test))
    assert first.test_score > second.test_score


def test_a_space_of_six_settings_gets_six_evaluations():
    space = {"knn": {"n_neighbors": [3, 5, 7]}}
    result = ddmo.run(value_table(520), "y", strategy="tpe", families=["knn"], space=space, n_trials=30, folds=2)
    assert (~result.trials.baseline).sum() == 6
    assert "Every setting" in result.stop_reason


def test_a_tiny_table_is_refitted_and_scored_in_outer_folds():
    table = value_table(60)
    result = ddmo.run(table, "y", **QUICK)
    assert [len(member.models) for member in result.model.members.values()] == [1]
    assert (result.record.outer.repeats, result.record.outer.folds) == (3, 5)
    assert "refitted on every row" in repr(result)
    assert ddmo.load_model(result.run_id).predict(table) == pytest.approx(result.model.predict(table))
    as_scored = ddmo.load_model(result.run_id, finalist=result.record.winner.name)
    assert [len(member.models) for member in as_scored.members.values()] == [3]


def test_a_time_order_refits_and_never_scores_the_first_rows():
    table = value_table().assign(day=pd.date_range("2024-01-01", periods=600))
    result = ddmo.run(table, "y", time="day", n_trials=3, folds=3)
    assert result.record.refitted
    assert result.test_score < 0.5 * table.y.std()


def test_costs_move_the_threshold():
    table = class_table().drop(columns="b")
    result = ddmo.run(table, "y", **QUICK, false_positive_cost=1, false_negative_cost=10)
    assert result.model.threshold < 0.3
    assert (result.model.predict(table) == "fail").mean() > 0.4
    assert f"answers 'fail' from a probability of {result.model.threshold:.3g}, tuned for the costs" in repr(result)


def test_a_metric_that_flatters_the_dummy_is_called_out():
    table = value_table().assign(y=lambda rows: rows.y > rows.y.quantile(0.9))
    findings = {each.code: each for each in ddmo.run(table, "y", **QUICK, metric="accuracy").findings}
    assert "0.90" in findings["poor-metric"].seen


def test_a_suspiciously_strong_column_is_scored_with_and_without():
    table = class_table()
    table["hint"] = (table.y == "fail") * 5 + np.random.default_rng(0).normal(0, 0.5, 600)
    result = ddmo.run(table, "y", **QUICK)
    assert "hint" in result.model.feature_names
    assert any("with it" in each.seen and "without it" in each.seen for each in result.findings)


def test_free_text_is_learned_from():
    rng = np.random.default_rng(0)
    words = np.array(["pump", "valve", "was", "seen", "near", "the", "north", "south", "line", "during", "shift"])
    bad = rng.random(520) < 0.4
    notes = [" ".join([*rng.choice(words, 8), "leaking badly" if each else "running well"]) for each in bad]
    table = pd.DataFrame({"note": notes, "y": bad})
    result = ddmo.run(table, "y", **QUICK)
    assert result.test_score > 0.95
    assert (ddmo.load_model(result.run_id).predict(table) == bad).mean() > 0.95


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"target": "z"}, "no .*column 'z'"),
        ({"strategy": "tpee"}, "did you mean 'tpe'"),
        ({"families": ["lightgmb"]}, "did you mean 'lightgbm'"),
        ({"metric": "rmse"}, "does not suit classification"),
        ({"families": ["kriging"]}, "does not do classification"),
        ({"space": {"knn": {"k": 3}}}, "no knn knob 'k'"),
        ({"strategy": "random", "time_budget": None}, "never end"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(options, words):
    with pytest.raises(DdmoError, match=words):
        ddmo.run(class_table(100), **{"target": "y"} | options)
    assert not list(Path().iterdir())


def test_an_unguarded_script_runs_once_and_a_short_budget_says_so():
    value_table().to_csv("rows.csv", index=False)
    Path("script.py").write_text(
        "import ddmo\n"
        "result = ddmo.run('rows.csv', 'y', time_budget=0.01)\n"
        "print(all(result.history[number].baseline for number in result.model.members))\n"
        "print('short-budget' in [each.code for each in result.findings])"
    )
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "True\nTrue\n"
