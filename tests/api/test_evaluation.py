import base64

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression

import ddmo

X = np.random.default_rng(0).uniform(-1, 1, (30, 2))
Y = 3 + np.sin(3 * X[:, 0]) + X[:, 1] ** 2
SPLIT = ddmo.split_train_test(X, Y, 0.2, 0)


def test_the_catalogue_builds_configured_estimators():
    assert list(ddmo.available_models()) == ["ls", "rbf", "kriging", "ensemble"]
    assert ddmo.available_models()["ls"]["settings"]["penalty"] == "ridge"
    model = ddmo.build_model("kriging", {"kernel": "matern52"})
    assert isinstance(model, ddmo.Kriging) and model.kernel == "matern52"
    with pytest.raises(ValueError, match="did you mean 'kriging'"):
        ddmo.build_model("krigin", {})
    with pytest.raises(ValueError, match="no ls setting 'degre'"):
        ddmo.build_model("ls", {"degre": 1})


def test_an_upload_is_decoded():
    contents = "data:text/csv;base64," + base64.b64encode("温度,b\n1.5,2\n2.5,4\n".encode()).decode()
    assert ddmo.decode_uploaded_csv(contents).to_dict("list") == {"温度": [1.5, 2.5], "b": [2, 4]}


@pytest.mark.parametrize("contents", ["", None, "no comma", "x,", "x,!!!", "x,YQ", "x,é", "x,y,YSxiCjEsMgo=", "x,Cg=="])
def test_an_empty_or_malformed_upload_is_refused(contents):
    with pytest.raises(ddmo.DdmoError):
        ddmo.decode_uploaded_csv(contents)


@pytest.mark.parametrize(("ratio", "held"), [(0.2, 6), (0.001, 1), (0.95, 28)])
def test_the_test_rows_start_the_seeded_permutation(ratio, held):
    order, index = np.random.default_rng(7).permutation(30), [5] * 30
    for inputs, response in ((X, Y), (pd.DataFrame(X, index), pd.Series(Y, index)), (X.tolist(), Y.tolist())):
        parts = ddmo.split_train_test(inputs, response, ratio, 7)
        for part, wanted in zip(
            parts, (X[order[held:]], X[order[:held]], Y[order[held:]], Y[order[:held]]), strict=True
        ):
            np.testing.assert_array_equal(part, wanted)


@pytest.mark.parametrize(("ratio", "rows"), [(0, 30), (1, 30), (np.nan, 30), (0.99, 30), (0.5, 1)])
def test_a_split_without_both_sides_is_refused(ratio, rows):
    with pytest.raises(ValueError, match="test_ratio"):
        ddmo.split_train_test(X[:rows], Y[:rows], ratio, 0)


def test_the_scores_agree_with_scikit_learn():
    X_train, X_test, y_train, y_test = SPLIT
    result = ddmo.evaluate_model(LinearRegression(), X_train, y_train[:, None], X_test, y_test)
    functions = {"r2": metrics.r2_score, "mae": metrics.mean_absolute_error, "mse": metrics.mean_squared_error}
    functions |= {"rmse": metrics.root_mean_squared_error, "mape": metrics.mean_absolute_percentage_error}
    for side, actual in (("train", y_train), ("test", y_test)):
        for name, function in functions.items():
            assert result[f"{side}_{name}"] == pytest.approx(function(actual, result[f"pred_{side}"]))
    errors = y_test - result["model"].predict(X_test)
    assert result["predicted_r2_test"] == pytest.approx(1 - (errors**2).sum() / ((y_test - y_train.mean()) ** 2).sum())
    assert (result["n_train"], result["n_test"], result["n_features"]) == (24, 6, 2)


def test_frames_are_matched_by_name_and_give_what_arrays_give():
    X_train, X_test, y_train, y_test = ddmo.split_train_test(pd.DataFrame(X, columns=["a", "b"]), pd.Series(Y), 0.2, 0)
    framed = ddmo.evaluate_model(ddmo.LS(), X_train, y_train, X_test[["b", "a"]], y_test)
    plain = ddmo.evaluate_model(ddmo.LS(), SPLIT[0], SPLIT[2], SPLIT[1], SPLIT[3])
    np.testing.assert_allclose(framed["pred_test"], plain["pred_test"])


def test_a_score_without_a_value_is_missing():
    assert np.isnan(ddmo.evaluate_model(ddmo.LS(1), X, Y, X[:2], [0, 1])["test_mape"])


@pytest.mark.parametrize("ranking", ["standard", "weighted_composite", "cv"])
def test_models_come_best_first_with_their_out_of_fold_r2(ranking):
    X_train, X_test, y_train, y_test = SPLIT
    params = {"ls": {"degree": 1, "alpha": 0}, "rbf": {"kernel": "cubic"}}
    results = ddmo.evaluate_models(["ls", "rbf"], params, X_train, y_train, X_test, y_test, ranking)
    assert [(each["key"], each["rank"]) for each in results] == [("rbf", 1), ("ls", 2)]
    stitched = np.empty(24)
    for block in np.array_split(np.random.default_rng(0).permutation(24), 5):
        stitched[block] = (
            LinearRegression().fit(np.delete(X_train, block, 0), np.delete(y_train, block)).predict(X_train[block])
        )
    assert results[1]["predicted_r2_train"] == pytest.approx(metrics.r2_score(y_train, stitched))
