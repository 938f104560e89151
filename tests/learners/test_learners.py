import numpy as np
import pytest
from sklearn import ensemble

from ddmo.errors import ModelFileError
from ddmo.models.features import DenseFeatures, TreeFeatures
from ddmo.models.network import NetworkClassifier, NetworkRegressor
from ddmo.models.trees import ForestRegressor, HistBoostingClassifier


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4)).astype(np.float32)
    y = X[:, 0] * X[:, 1] + X[:, 2]
    X[::7, 2] = np.nan
    return X, y.astype(float)


def test_packed_forest_answers_as_scikit_learns(rows):
    X, y = rows
    y = (y - y.mean()) / y.std()
    packed = ForestRegressor(n_estimators=5).fit(X, y)
    whole = ensemble.RandomForestRegressor(5, max_features=0.5, random_state=0).fit(X, (y - y.mean()) / y.std())
    assert packed.predict(X) == pytest.approx(whole.predict(X), abs=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
def test_packed_boosting_answers_as_scikit_learns(rows, classes):
    X, y = rows[0], np.digitize(rows[1], [0, 1][: classes - 1])
    whole = ensemble.HistGradientBoostingClassifier(max_iter=5, random_state=0).fit(X, y)
    assert HistBoostingClassifier(max_iter=5).fit(X, y).predict_proba(X) == pytest.approx(
        whole.predict_proba(X), abs=1e-5
    )


@pytest.mark.parametrize(("field", "value"), [("left_child", 10**6), ("right_child", 0), ("feature", 4)])
def test_damaged_trees_are_refused_before_the_compiled_walk(rows, field, value):
    forest = ForestRegressor(n_estimators=2).fit(*rows)
    forest.nodes_[field][0] = value
    with pytest.raises(ModelFileError, match="damaged"):
        forest.predict(rows[0])


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_network_gradient_matches_finite_differences(classes):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20, 3)), np.arange(20) % classes if classes else rng.normal(size=20)
    network = (NetworkClassifier if classes else NetworkRegressor)(width=4, waves=2, steps=1).fit(X, y)
    targets = np.eye(classes)[y][:, -network.n_outputs_ :] if classes else y[:, None]
    weights = rng.normal(0, 0.5, len(network.weights_))
    gradient, direction = np.zeros_like(weights), rng.normal(size=len(weights))
    network._backward(X, targets, network._parts(weights), network._parts(gradient))
    ahead, behind = (network._loss(X, y, network._parts(weights + step * direction)) for step in (1e-4, -1e-4))
    assert (ahead - behind) / 2e-4 == pytest.approx(gradient @ direction * (1 if classes else 2), rel=1e-3)


def test_target_means_never_tell_a_row_its_own_target():
    rng = np.random.default_rng(0)
    codes, y = (np.arange(1000.0) % 500)[:, None], rng.normal(size=1000)
    step = TreeFeatures((500,))
    assert abs(np.corrcoef(step.fit_transform(codes, y)[:, -1], y)[0, 1]) < 0.1
    assert np.corrcoef(step.transform(codes)[:, -1], y)[0, 1] > 0.5


def test_dense_features_straighten_skew_flag_blanks_and_bound_far_values():
    column = np.random.default_rng(0).lognormal(0, 2, 1000)
    column[:5] = np.nan
    step = DenseFeatures().fit(column[:, None], np.zeros(1000))
    numbers, blanks = step.transform(column[:, None]).T
    assert blanks.sum() == 5
    assert abs(np.mean(numbers**3)) < 2
    assert np.abs(step.transform([[1e300], [-1e300]])).max() <= 5
