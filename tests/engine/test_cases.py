"""Inputs that break tools of this kind, through a whole search."""

import numpy as np
import pandas as pd
import pytest

import ddmo
from ddmo.errors import DataError
from tests.tables import class_table, value_table

QUICK = {"strategy": "random", "families": ["linear"], "n_trials": 1, "folds": 3}


def codes(result):
    return {finding.code for finding in result.findings}


def test_every_family_trains_under_awkward_headers():
    table = value_table(80).assign(more=np.arange(80) % 7, last=np.arange(80) % 5)
    table.columns = ["stress [MPa]", "a:b", "a,b", "a.b", "温度", "**x**", 'say "x"']
    result = ddmo.run(table, "温度", strategy="defaults", time_budget=None, folds=2, test_ratio=None)
    assert set(result.trials.state) == {"complete"}
    assert set(result.trials.family) > {"knn", "svm", "random_forest", "hist_boosting", "mlp", "kriging", "ls"}
    assert result.model.feature_names == list(table.columns.drop("温度"))


@pytest.mark.parametrize("rare", [1, 2])
def test_a_class_of_one_or_two_rows_keeps_its_column(rare):
    table = value_table(60 + rare).assign(y=["a"] * 30 + ["b"] * 30 + ["c"] * rare)
    result = ddmo.run(table, "y", n_trials=3)
    assert "rare-class" in codes(result)
    assert "failed" not in set(result.trials.state)
    assert result.model.predict_proba(table).shape == (60 + rare, 3)
    assert result.record.train_rows + result.record.test_rows == 60 + rare


@pytest.mark.parametrize("labels", [("ok", "fail"), (False, True), (2.0, 1.0), (1, -1)])
def test_f1_is_of_the_rarer_class_and_labels_are_kept(labels):
    table = class_table(520, labels=labels)
    result = ddmo.run(table, "y", **QUICK, metric="f1")
    assert result.model.classes_.tolist() == sorted(labels)
    assert result.model.target.classes[result.model.target.positive] == labels[1]
    assert result.leaderboard.set_index("model").cv_score["baseline_dummy"] == 0
    assert (result.model.predict(table) == table.y).mean() > 0.85


def test_noise_scores_like_the_dummy_and_says_so():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(600, 500))).add_prefix("x")
    table = table.assign(level=rng.integers(50, size=600).astype(str), y=rng.integers(2, size=600))
    result = ddmo.run(table, "y", n_trials=2, folds=2, kinds={"level": "category"})
    assert abs(result.test_score - 0.5) < 0.12
    assert "no-signal" in codes(result)
    assert "Nothing beat the dummy" in repr(result)


def test_a_table_pasted_twice_scores_like_the_table():
    table = value_table(300).assign(y=lambda rows: rows.y + np.random.default_rng(1).normal(0, 2, 300))
    options = QUICK | {"families": ["knn"]}
    once, twice = (ddmo.run(each, "y", **options) for each in (table, pd.concat([table, table])))
    assert twice.cv_score == pytest.approx(once.cv_score, rel=0.12)


def test_natural_repeats_still_learn():
    flags = np.random.default_rng(0).random((2000, 3)) < 0.5
    table = pd.DataFrame(np.where(flags, "yes", "no"), columns=list("abc")).assign(y=flags[:, 0] ^ flags[:, 1])
    assert ddmo.run(table, "y", **QUICK).test_score > 0.99


def test_a_row_number_beside_a_sorted_target_is_left_out():
    table = class_table(520).sort_values("y").assign(row=np.arange(520))
    result = ddmo.run(table, "y", **QUICK)
    assert "row" not in result.model.feature_names
    assert any(finding.columns == ("row",) for finding in result.findings)


def test_an_unbounded_metric_is_missing_and_the_model_is_still_saved():
    table = value_table(520)
    table.loc[::10, "y"] = 0
    result = ddmo.run(table, "y", **QUICK, metric="mape")
    assert result.cv_score is None
    assert result.test_score is None
    assert "undefined-metric" in codes(result)
    assert result.record.winner.family != "dummy"
    assert len(ddmo.load_model(result.run_id).predict(table)) == 520


def test_what_reading_lost_is_reported_and_a_file_is_predicted_as_typed():
    table = value_table(520).assign(code=["01", "1"] * 260).astype({"a": object})
    table["y"] += 10 * (table.code == "01")
    table.loc[3, "a"] = "broken"
    table.to_csv("rows.csv", index=False, sep=";")
    result = ddmo.run("rows.csv", "y", **QUICK)
    assert any(each.code == "reading" and "'a' is not a number in 1 row" in each.seen for each in result.findings)
    table[:2].to_csv("new.csv", index=False)
    padded, plain = result.model.predict("new.csv") - table.y[:2]
    assert abs(padded) < 4 and abs(plain) < 4


def test_a_constant_response_comes_back():
    table = value_table(40).assign(y=7.5)
    assert ddmo.run(table, "y", n_trials=5, folds=2).model.predict(table) == pytest.approx(7.5)


@pytest.mark.parametrize(
    ("table", "options"), [(value_table(6), {"folds": 10}), (pd.DataFrame({"a": 1, "y": np.arange(30.0)}), {})]
)
def test_hopeless_tables_are_refused_early(table, options):
    with pytest.raises(DataError):
        ddmo.run(table, "y", **options)
