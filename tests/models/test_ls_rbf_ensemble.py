import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import RBFInterpolator
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ddmo.errors import ConfigError
from ddmo.models import LS, RBF, WeightedEnsemble
from ddmo.models.penalties import ridge
from ddmo.models.radial import RADIALS, System
from ddmo.models.samples import Samples

rng = np.random.default_rng(0)
X, QUERIES, NOISE = rng.random((40, 3)), rng.random((50, 3)), rng.normal(size=40)
WAVY = np.sin(4 * X[:, 0]) + X[:, 1] * X[:, 2]


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
def test_ls_finds_the_degree_and_writes_the_users_names(penalty):
    table = pd.DataFrame(X * [10, 2, 1], columns=["load [kN]", "温度", "idle"])
    stress = (3 - 2 * table["load [kN]"] + 0.5 * table["load [kN]"] * table["温度"] ** 2).rename("stress")
    model = LS(penalty=penalty).fit(table, stress)
    assert model.degree_ == 3
    assert model.equation() == "stress = 3 - 2 * load [kN] + 0.5 * load [kN] * 温度^2"


@pytest.mark.parametrize("offset", [0, 1e6])
def test_the_equation_gives_the_predictions(offset):
    model = LS(degree=4).fit(X + offset, WAVY)
    formula = model.equation(["a", "b", "c"]).removeprefix("y = ").replace("^", "**")
    values = eval(formula, dict(zip("abc", (QUERIES + offset).T, strict=True)))
    np.testing.assert_allclose(values, model.predict(QUERIES + offset), atol=1e-6)


@pytest.mark.parametrize(("penalty", "peer"), [("ridge", Ridge(5.0)), ("lasso", Lasso(0.05, tol=1e-12))])
def test_a_given_penalty_means_what_it_does_in_scikit_learn(penalty, peer):
    y = WAVY / WAVY.std()
    expected = make_pipeline(StandardScaler(), peer).fit(X, y).predict(QUERIES)
    np.testing.assert_allclose(LS(1, penalty, peer.alpha).fit(X, y).predict(QUERIES), expected, atol=1e-7)


def test_the_ridge_error_is_that_of_leaving_each_row_out():
    expected = np.mean((cross_val_predict(Ridge(0.5), X, WAVY, cv=LeaveOneOut()) - WAVY) ** 2)
    assert ridge(X - X.mean(axis=0), WAVY - WAVY.mean(), np.ones(40), 0.5).error == pytest.approx(expected)


def test_too_many_terms_are_refused():
    with pytest.raises(ConfigError, match="lower the degree"):
        LS(degree=35).fit(X, WAVY)


@pytest.mark.parametrize("kernel", RADIALS)
def test_rbf_interpolates_as_scipy_does(kernel):
    model = RBF(kernel, shape=4.0, smoothing=0, weigh_inputs=False).fit(X, WAVY)
    scale = np.ptp(X, axis=0) * np.sqrt(3)
    name = kernel.replace("thin_plate", "thin_plate_spline")
    expected = RBFInterpolator(X / scale, WAVY, kernel=name, epsilon=4.0, degree=1)(QUERIES / scale)
    np.testing.assert_allclose(model.predict(QUERIES), expected, atol=1e-6)


def test_the_rbf_error_is_that_of_leaving_each_row_out():
    def miss(row):
        others = RBFInterpolator(np.delete(X, row, 0), np.delete(WAVY, row), smoothing=0.01, kernel="cubic")
        return others(X[[row]])[0] - WAVY[row]

    error, _ = System(Samples.merged(X, WAVY), np.ones(3), "cubic", 1).best_smoothing(0.01)
    assert error == pytest.approx(sum(miss(row) ** 2 for row in range(40)) / 40)


@pytest.mark.parametrize("kernel", ["auto", *RADIALS])
def test_rbf_interpolates_fewer_rows_than_inputs(kernel):
    np.testing.assert_allclose(RBF(kernel, smoothing=0).fit(X.T, WAVY[:3]).predict(X.T), WAVY[:3], atol=1e-6)


def test_rbf_smooths_noise():
    assert np.std(RBF().fit(X, X[:, 0] + 0.2 * NOISE).predict(X) - X[:, 0]) < 0.15


def test_members_with_opposite_errors_are_mixed():
    members = [(name, DummyRegressor(strategy="constant", constant=c)) for name, c in [("a", -1), ("b", 3), ("c", 9)]]
    model = WeightedEnsemble(members[:2]).fit(X, 0.01 * NOISE)
    np.testing.assert_allclose(model.weights_, [0.75, 0.25], atol=0.01)
    weights = WeightedEnsemble(members).fit(X, 0.01 * NOISE).weights_
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    with pytest.raises(ConfigError, match="'a' has no predict_gradient"):
        model.predict_gradient(X)


def test_a_member_that_only_memorises_gets_no_weight():
    members = [LinearRegression(), RBF("gaussian", shape=200.0, smoothing=0, degree=0, weigh_inputs=False)]
    model = WeightedEnsemble(members).fit(np.vstack([X, X]), np.tile(X[:, 0] + 0.1 * NOISE, 2))
    assert model.weights_[0] > 0.95
