import pickle

import numpy as np
import pytest

from ddmo.models import Kriging, correlation, learn_length_scales, learning
from ddmo.models.kernels import KERNELS
from ddmo.models.length_scales import PlainProblem
from ddmo.models.likelihood import Noise
from ddmo.models.product import ProductProblem
from ddmo.models.samples import Samples

rng = np.random.default_rng(0)
X, QUERIES, NOISE = rng.random((80, 3)), rng.random((400, 3)), rng.normal(size=80)


def truth(X):
    return np.sin(5 * X[:, 0]) * (1 + X[:, 1] ** 2) + 1 / (0.3 + X[:, 2])


def error(model, function=truth):
    return np.sqrt(np.mean((model.predict(QUERIES) - function(QUERIES)) ** 2))


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("noise", [Noise(), Noise(variance=0.01), Noise(scatter=0.2, repeats=5)])
@pytest.mark.parametrize("plain", [True, False])
def test_the_likelihood_gradient_is_exact(kernel, noise, plain):
    points, values, counts = X[:15] - 0.5, truth(X[:15]), np.arange(15) % 2 + 1.0
    basis = np.column_stack([np.ones(15), points[:, 0]])
    if plain:
        problem, size = PlainProblem(points, np.column_stack([values, NOISE[:15]]), basis, counts, noise, kernel), 4
    else:
        problem, size = ProductProblem(Samples(points, values, counts, counts), basis, noise, kernel, -3.0), 14
    at = np.linspace(-1, 0.4, size)
    expected = [(problem(at + step)[0] - problem(at - step)[0]) / 2e-5 for step in 1e-5 * np.eye(size)]
    np.testing.assert_allclose(problem(at)[1]()[0], expected, rtol=1e-5, atol=1e-5)


def test_the_default_beats_a_plain_kernel_by_far():
    assert error(Kriging().fit(X, truth(X))) < error(Kriging(plain=True).fit(X, truth(X))) / 10


def test_a_kink_gets_a_rough_kernel():
    assert Kriging().fit(X, np.abs(X[:, 0] - 0.4) + X[:, 1]).kernel_ != "gaussian"


@pytest.mark.parametrize("noise", [0.0, 0.1])
def test_intervals_cover(noise):
    covered = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = rng.random((40, 3))
        mean, std = Kriging().fit(X, truth(X) + rng.normal(0, noise, 40)).predict(QUERIES, return_std=True)
        covered.append(np.abs(mean - truth(QUERIES)) < 1.96 * std)
    assert 0.9 < np.mean(covered) < 0.99


def test_noise_is_estimated_and_uncertainty_follows_the_units():
    y = truth(X) + 0.1 * NOISE
    model, scaled = Kriging().fit(X, y), Kriging().fit(X, 1e6 * y)
    std = model.predict(QUERIES, return_std=True)[1]
    assert model.noise_ == pytest.approx(0.1, rel=0.25)
    np.testing.assert_allclose(scaled.predict(QUERIES, return_std=True)[1], 1e6 * std, rtol=1e-6)
    np.testing.assert_allclose(model.predict(QUERIES, True, include_noise=True)[1] ** 2, std**2 + model.noise_**2)


@pytest.mark.parametrize("noise", [0, 1e-4, 0.1])
def test_given_noise_sets_the_misfit(noise):
    y = truth(X) + 0.1 * NOISE
    mean, std = Kriging(noise=noise).fit(X, y).predict(X, return_std=True)
    assert (0.05 if noise == 0.1 else 0) <= np.std(mean - y) < noise + 1e-5
    assert std.max() < 2 * noise + 1e-4


def test_a_given_length_scale_is_kept():
    np.testing.assert_allclose(Kriging(length_scale=[0.2, 0.5, 3]).fit(X, truth(X)).length_scale_, [0.2, 0.5, 3])


def test_a_trend_extrapolates_even_with_collinear_inputs():
    def table(X):
        return np.column_stack([X, 1 - X[:, 0]])

    model = Kriging(trend="quadratic").fit(table(X), X[:, 0] * X[:, 1])
    assert model.predict(table(np.array([[5.0, 4.0, 0.0]]))) == pytest.approx(20, rel=1e-4)


@pytest.mark.parametrize("function", [lambda X: np.exp(6 * X[:, 0] * X[:, 1]), lambda X: 1 / (0.02 + X.prod(axis=1))])
def test_far_predictions_stay_sane_under_a_response_power(function):
    y = function(X)
    mean, std = Kriging().fit(X, y).predict(100 * (QUERIES - 0.5), return_std=True)
    assert np.abs(mean).max() < 5 * y.max()
    assert np.isfinite(std).all()


def test_settings_from_a_subset_serve_every_row(monkeypatch):
    monkeypatch.setattr(learning, "_SURVEY_ROWS", 30)
    monkeypatch.setattr(learning, "_LEARNING_ROWS", 50)
    many = np.random.default_rng(1).random((400, 3))
    model = Kriging().fit(many, truth(many))
    assert error(model) < error(Kriging().fit(many[:50], truth(many[:50]))) / 10
    model.predict(QUERIES, return_std=True)
    assert len(pickle.dumps(model)) < 100_000


@pytest.mark.parametrize("kernel", KERNELS)
def test_length_scales_single_out_the_inputs_of_all_outputs(kernel):
    lengths, ratio = learn_length_scales(X * [1, 1000, 1], np.sin(5 * X[:, :2]) + 0.05 * NOISE[:, None], kernel)
    assert lengths[2] > 5 * max(lengths[0], lengths[1] / 1000)
    assert 0 < ratio < 0.05


@pytest.mark.parametrize("kernel", KERNELS)
def test_correlation_keeps_float32(kernel):
    single = correlation(X.astype("f"), QUERIES.astype("f"), np.array([0.5, 1, 2]), kernel)
    assert single.dtype == np.float32
    np.testing.assert_allclose(single, correlation(X, QUERIES, np.array([0.5, 1, 2]), kernel), atol=1e-4)


@pytest.mark.parametrize("plain", [False, True])
def test_quick_oscillations_are_not_taken_for_noise(plain):
    line = np.linspace(0, 1, 60)[:, None]
    model = Kriging(plain=plain).fit(line, np.sin(60 * line[:, 0]))
    np.testing.assert_allclose(model.predict(QUERIES[:, :1]), np.sin(60 * QUERIES[:, 0]), atol=1e-2)
