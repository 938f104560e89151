"""What LS, RBF, Kriging and the ensemble all promise."""

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from ddmo.errors import ConfigError, DataError
from ddmo.models import LS, MAX_ROWS, RBF, STORED_TYPES, Kriging, WeightedEnsemble
from ddmo.models.kernels import KERNELS
from ddmo.models.radial import RADIALS

FOUR = [LS(), RBF(), Kriging(), WeightedEnsemble(folds=2)]
each_surrogate = pytest.mark.parametrize("model", FOUR, ids=lambda model: type(model).__name__)
rng = np.random.default_rng(0)
X, QUERIES = rng.random((30, 2)), rng.uniform(0.1, 0.9, (20, 2))


def truth(X):
    return np.exp(X[:, 0]) + np.sin(3 * X[:, 0] * X[:, 1])


def fit(model, X, y):
    return clone(model).fit(X, y)


@parametrize_with_checks([LS(), RBF(), Kriging(), WeightedEnsemble([LS(degree=1), RBF("cubic", weigh_inputs=False)])])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "model",
    [
        *FOUR,
        LS(degree=4, penalty="lasso"),
        *(RBF(kernel, degree=2) for kernel in RADIALS),
        *(Kriging(kernel, plain=plain) for kernel in KERNELS for plain in (False, True)),
        Kriging(trend="quadratic"),
    ],
    ids=repr,
)
def test_gradient_matches_finite_differences_inside_and_outside_the_samples(model):
    units = np.array([1e3, 1e-2])
    model = fit(model, X * units, truth(X))
    points = np.vstack([QUERIES, [[1.6, 1.2], [-0.9, 0.5]]]) * units
    expected = [(model.predict(points + step) - model.predict(points - step)) / 2e-4 for step in np.diag(1e-4 * units)]
    np.testing.assert_allclose(model.predict_gradient(points) * units, np.transpose(expected), rtol=1e-3, atol=1e-3)


@each_surrogate
def test_predictions_follow_the_units(model):
    units = np.array([1e-9, 1e9])
    expected = fit(model, X, truth(X)).predict(QUERIES)
    np.testing.assert_allclose(expected, truth(QUERIES), atol=0.05)
    np.testing.assert_allclose(
        fit(model, X * units, truth(X) * 1e6).predict(QUERIES * units), expected * 1e6, rtol=1e-6
    )


@each_surrogate
@pytest.mark.parametrize("rows", [1, 12])
def test_a_constant_response_comes_back(model, rows):
    model = fit(model, X[:rows], np.full(rows, 0.1))
    np.testing.assert_allclose(model.predict(QUERIES), 0.1, rtol=1e-14)
    assert not model.predict_gradient(QUERIES).any()


@each_surrogate
def test_a_constant_input_is_ignored(model):
    padded = fit(model, np.insert(X, 1, 0.3, axis=1), truth(X))
    queries = np.insert(QUERIES, 1, 99.0, axis=1)
    np.testing.assert_allclose(padded.predict(queries), fit(model, X, truth(X)).predict(QUERIES))
    assert not padded.predict_gradient(queries)[:, 1].any()


@each_surrogate
def test_only_constant_inputs_give_the_mean(model):
    np.testing.assert_allclose(fit(model, np.ones((4, 2)), [1, 2, 3, 6]).predict(QUERIES), 3)


@each_surrogate
def test_a_table_pasted_twice_gives_the_same_model(model):
    y = truth(X) + np.random.default_rng(1).normal(0, 0.1, len(X))
    twice = fit(model, np.vstack([X, X]), np.tile(y, 2))
    np.testing.assert_allclose(twice.predict(QUERIES), fit(model, X, y).predict(QUERIES), atol=1e-5)


@each_surrogate
@pytest.mark.parametrize("gap", [0, 1e-9])
def test_repeats_that_disagree_are_noise(model, gap):
    model = fit(model, np.vstack([X, X + gap]), np.append(truth(X) + 0.05, truth(X) - 0.05))
    np.testing.assert_allclose(model.predict(QUERIES), truth(QUERIES), atol=0.15)


@each_surrogate
def test_yes_no_columns_with_natural_repeats(model):
    rng = np.random.default_rng(2)
    flags = rng.integers(2, size=(2000, 3))
    exact = flags[:, 0] + 2.0 * (flags[:, 1] != flags[:, 2])
    model = fit(model, flags, exact + rng.normal(0, 0.3, 2000))
    np.testing.assert_allclose(model.predict(flags), exact, atol=0.1)


@pytest.mark.parametrize("model", FOUR[:3], ids=repr)
def test_a_denser_grid_does_not_raise_the_error(model):
    def error(side):
        grid = np.dstack(np.meshgrid(*[np.linspace(0, 1, side)] * 2)).reshape(-1, 2)
        return np.abs(fit(model, grid, truth(grid)).predict(QUERIES) - truth(QUERIES)).max()

    assert error(5) > error(9) > error(19)


@each_surrogate
def test_skops_round_trip_needs_only_the_stored_types(model):
    model = fit(model, pd.DataFrame(X, columns=["a", "b"]), truth(X))
    loaded = skops.io.loads(skops.io.dumps(model), trusted=list(STORED_TYPES))
    queries = pd.DataFrame(QUERIES, columns=["a", "b"])
    np.testing.assert_array_equal(loaded.predict(queries), model.predict(queries))


@pytest.mark.parametrize("model", FOUR[1:], ids=repr)
def test_too_many_rows_are_refused(model):
    with pytest.raises(DataError, match="at most 10,000 rows"):
        fit(model, np.zeros((MAX_ROWS + 1, 1)), np.zeros(MAX_ROWS + 1))


@pytest.mark.parametrize("model", FOUR[1:], ids=repr)
def test_an_unsolvable_system_is_not_swallowed(model, monkeypatch):
    monkeypatch.setattr("scipy.linalg.lapack.dpotrf", lambda matrix, **_: (matrix, 1))
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite even with"):
        fit(model, X, truth(X))


def test_a_blank_input_is_named():
    with pytest.raises(DataError, match="'load' has a blank"):
        LS().fit(pd.DataFrame({"span": [1, 2, 3], "load": [1, None, 2]}), [1, 2, 3])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Kriging(kernel="gausian"), "did you mean 'gaussian'"),
        (Kriging(noise=-1), "noise must be"),
        (Kriging(length_scale=[1, 2, 3]), "3 values"),
        (Kriging(length_scale=0), "above 0"),
        (RBF(shape="wide"), "shape must be"),
        (LS(degree=1.5), "whole number"),
        (WeightedEnsemble(folds=1), "2 or more"),
        (WeightedEnsemble([]), "list of regressors"),
    ],
)
def test_bad_settings_are_named(model, message):
    with pytest.raises(ConfigError, match=message):
        model.fit(X, truth(X))
