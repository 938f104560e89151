from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import ddmo
from ddmo.analysis.exposure import Rows, trained_rows
from ddmo.data import Features
from ddmo.errors import ConfigError, DataError
from tests.tables import class_table, value_table


def test_models_are_scored_with_paired_intervals(value_search, shared_store):
    new = value_table(200, seed=1)
    models = {"dummy": f"{value_search.run_id}:baseline_dummy", "best": value_search, "same": value_search.run_id}
    table = ddmo.evaluate(models, new[new.columns[::-1]], shared_store).set_index("model")
    assert table[["rank", "verdict"]].to_numpy().tolist() == [[1, "reference"], [1, "tie"], [3, "worse"]]
    best = table.loc["best"]
    assert best["score"] == pytest.approx(metrics.root_mean_squared_error(new.y, value_search.model.predict(new)))
    assert best["low"] < best["score"] < best["high"] and table.attrs["notes"] == []


def test_rows_that_a_model_trained_on_are_named_and_left_out(value_search, shared_store, caplog):
    value_table().sample(frac=1, random_state=0).to_csv("saved.csv", index=False, float_format="%.15g")
    table = ddmo.evaluate([value_search.run_id], "saved.csv", shared_store)
    assert table[["trained_rows", "rows"]].to_numpy().tolist() == [[480, 120]]
    assert table["score"][0] == pytest.approx(value_search.test_score, rel=0.01)
    assert "Trained on 480 rows" in caplog.text
    assert ddmo.evaluate([value_search], "saved.csv", shared_store, keep_trained=True)["rows"][0] == 600


def test_a_table_of_nothing_but_training_rows_is_scored_with_a_warning(value_search, shared_store):
    trained = ddmo.evaluate(value_search, value_table(), shared_store).attrs["trained_rows"][value_search.run_id]
    table = ddmo.evaluate(value_search, value_table().iloc[trained], shared_store)
    assert table["rows"][0] == 480 and "flatters" in table.attrs["notes"][-1]


def test_rows_that_repeat_by_chance_are_not_taken_for_training_rows():
    def rows(seed, levels=2, among=slice(None)):
        values = np.random.default_rng(seed).integers(levels, size=(500, 4)).astype(float)[among]
        return Rows(Features(values[:, :3]), values[:, 3])

    trained = np.arange(500) < 400
    assert not trained_rows(rows(0), trained, rows(1)).any()
    assert (trained_rows(rows(0), trained, rows(0)) == trained).all()
    assert not trained_rows(rows(0, 10), trained, rows(1, 10)).any()
    assert trained_rows(rows(0, 10), trained, rows(0, 10, slice(100, 200))).all()


def test_shifted_columns_are_named_with_or_without_the_training_table(value_search, shared_store, tmp_path):
    moved = value_table(200, seed=1).assign(b=lambda rows: rows.b * 1000)
    assert ddmo.evaluate(value_search, moved, shared_store)["shifted_columns"][0] == ["b"]
    table = ddmo.evaluate(ddmo.save_model(value_search.model, "model.ddmo"), moved)
    assert table["shifted_columns"][0] == ["b"] and pd.isna(table["trained_rows"][0])
    assert "not at hand" in table.attrs["notes"][-1] and not (tmp_path / "mlflow.db").exists()


def test_classes_are_matched_by_label_and_unlabelled_rows_are_named(class_search):
    new = class_table(150, seed=1)
    plain = LogisticRegression().fit(new[["a", "b"]], new.y)
    strict = class_search.model.with_threshold(0.9)
    given = pd.concat([new, new[:1].assign(y=None)])
    table = ddmo.evaluate({"plain": plain, "strict": strict}, given, metric="accuracy").set_index("model")
    assert table.loc["plain", "score"] == pytest.approx(plain.score(new[["a", "b"]], new.y))
    assert table.loc["strict", "score"] == pytest.approx((strict.predict(new) == new.y).mean())
    assert "1 row (151)" in table.attrs["notes"][0]


def test_bad_input_is_named(class_search, value_search):
    new = value_table(20, seed=1)
    with pytest.raises(ConfigError, match="classes and some numbers"):
        ddmo.evaluate([class_search, value_search], new)
    with pytest.raises(DataError, match="lacks 'y'"):
        ddmo.evaluate(value_search, new.drop(columns="y"))
    with pytest.raises(DataError, match=r"'mine' cannot be scored.*'shade'"):
        ddmo.evaluate({"mine": value_search}, new.drop(columns="shade"))
    other = replace(value_search.model, target=replace(value_search.model.target, name="z"))
    with pytest.raises(ConfigError, match="predict 'y' and 'z'"):
        ddmo.evaluate([value_search, other], new)
