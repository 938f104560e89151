import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge

import ddmo
from ddmo.errors import DataError, ModelFileError
from ddmo.predictor import SavedEstimator, model_bytes, read_model
from tests.tables import value_table


class Stranger(BaseEstimator):
    def fit(self, X, y):
        self.fitted_ = True
        return self


def test_columns_are_matched_by_name_and_rows_keep_their_order(class_search):
    model, rows = class_search.model, value_table(20, seed=3).drop(columns="y")
    expected = model.predict_proba(rows)
    shuffled = rows.iloc[:, ::-1].assign(extra=1).set_axis([0] * 20)
    assert (model.predict_proba(shuffled) == expected).all()
    assert model.predict_proba(rows.iloc[[7]]) == pytest.approx(expected[[7]])
    assert list(model.predict_frame(rows)) == ["prediction", "probability_fail", "probability_ok"]
    assert model.predict(rows[:0]).shape == (0,)
    with pytest.raises(DataError, match="'b'"):
        model.predict(rows.drop(columns="b"))


def test_an_unseen_category_gets_a_prediction_and_a_note(value_search, caplog):
    assert np.isfinite(value_search.model.predict(value_table(3).assign(shade="mauve"))).all()
    assert "'shade'" in caplog.text
    assert "3 rows" in caplog.text


def test_intervals_cover_new_rows(value_search):
    rows = value_table(3000, seed=9)
    lower, upper = value_search.model.predict_interval(rows, 0.9).T
    assert 0.87 <= rows.y.between(lower, upper).mean() <= 0.95


def test_a_threshold_is_saved_with_the_model(class_search):
    rows = value_table(200, seed=3)
    eager = ddmo.load_model(ddmo.save_model(class_search.model.with_threshold(0.05), "m.ddmo", metadata={"n": 1}))
    assert ((eager.predict(rows) == "fail") == (class_search.model.predict_proba(rows)[:, 0] >= 0.05)).all()
    assert eager.metadata["n"] == 1
    with pytest.raises(ddmo.DdmoError, match="holds one model"):
        ddmo.load_model("m.ddmo", finalist="linear")


@pytest.fixture(scope="module")
def reloaded(value_search):
    return read_model(model_bytes(value_search.model))


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.floats(), st.floats(), st.none() | st.integers(-9, 99), st.text(max_size=3)), max_size=4))
def test_a_reloaded_model_answers_any_rows_alike(value_search, reloaded, cells):
    rows = pd.DataFrame(cells, columns=["a", "b", "count", "shade"])
    answers = reloaded.predict(rows)
    assert np.isfinite(answers).all()
    assert (answers == value_search.model.predict(rows)).all()


@settings(max_examples=10, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(min_size=1), min_size=2, max_size=2, unique=True), st.dictionaries(st.text(), st.text()))
def test_any_names_and_metadata_survive(names, metadata):
    again = read_model(model_bytes(SavedEstimator(Ridge().fit(np.eye(2), [0, 1]), names, names[0], metadata)))
    assert (again.feature_names, again.target_name, again.metadata) == (names, names[0], metadata)


@pytest.mark.parametrize("name", ["LS", "RBF", "Kriging"])
def test_a_plain_estimator_comes_back_with_its_names(name):
    table = value_table(30)
    model = getattr(ddmo, name)().fit(table[["a", "b"]].to_numpy(), table.y)
    again = ddmo.load_model(ddmo.save_model(model, "m.ddmo", feature_names=["a", "b"], target_name="y"))
    assert (again.predict(table[["b", "y", "a"]]) == model.predict(table[["a", "b"]].to_numpy())).all()
    with zipfile.ZipFile("m.ddmo") as archive:
        manifest = json.loads(archive.read("manifest.json"))
    assert (manifest["format"], manifest["format_version"], manifest["model_class"]) == ("ddmo-model", 1, name)


def rewritten(content, **changes):
    Path("old.ddmo").write_bytes(content)
    with zipfile.ZipFile("old.ddmo") as old, zipfile.ZipFile("new.ddmo", "w") as new:
        for name in old.namelist():
            entry = old.read(name)
            new.writestr(name, json.dumps(json.loads(entry) | changes) if name == "manifest.json" else entry)
    return Path("new.ddmo").read_bytes()


def test_each_bad_file_has_its_own_refusal(value_search):
    import skops.io

    good = model_bytes(SavedEstimator(Ridge().fit(np.eye(2), [0, 1])))
    with zipfile.ZipFile("strange.ddmo", "w") as strange:
        Path("good.ddmo").write_bytes(good)
        with zipfile.ZipFile("good.ddmo") as archive:
            strange.writestr("manifest.json", archive.read("manifest.json"))
        strange.writestr("estimator.skops", skops.io.dumps(Stranger()))
    files = {
        "pickle": pickle.dumps(Ridge()),
        "damaged": good[: len(good) // 2],
        "newer format": rewritten(good, format_version=2),
        "Stranger": Path("strange.ddmo").read_bytes(),
    }
    for words, content in files.items():
        with pytest.raises(ModelFileError, match=words):
            ddmo.load_model(content)


def test_a_differing_library_version_is_named(caplog):
    read_model(rewritten(model_bytes(SavedEstimator(Ridge().fit(np.eye(2), [0, 1]))), libraries={"numpy": "0.1"}))
    assert "numpy 0.1" in caplog.text


@pytest.mark.parametrize(("model", "words"), [(Ridge(), "not a fitted"), (Stranger().fit(None, None), "Stranger")])
def test_what_could_not_be_opened_is_not_saved(model, words):
    with pytest.raises(ModelFileError, match=words):
        ddmo.save_model(model, "m.ddmo")
    assert not list(Path().iterdir())
