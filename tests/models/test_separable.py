import numpy as np
import pytest

from ddmo.models import Kriging
from ddmo.models.kernels import KERNELS
from ddmo.models.separable import drops_by_rows, pairwise_drops


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("reach", [0.0, 1e-5, 0.1, 1.0, 4.0, 500.0])
def test_the_factors_give_the_kernel(kernel, reach):
    a, b = np.linspace(-reach, reach, 401), np.linspace(-reach, reach, 51)
    found = drops_by_rows(kernel, a, b)(slice(7, None))
    np.testing.assert_allclose(found, pairwise_drops(kernel, a[7:], b), rtol=0, atol=1e-13)


def test_the_gaussian_keeps_its_digits_at_a_long_length_scale():
    a, b = np.linspace(-1e-5, 1e-5, 401), np.linspace(-1e-5, 1e-5, 51)
    found = drops_by_rows("gaussian", a, b)(slice(None))
    np.testing.assert_allclose(found, pairwise_drops("gaussian", a, b), rtol=0, atol=1e-24)


@pytest.mark.parametrize("kernel", KERNELS)
def test_many_rows_at_once_are_predicted_as_a_few_at_a_time(kernel):
    rng = np.random.default_rng(0)
    X, queries = rng.random((60, 3)), rng.random((12_000, 3))
    model = Kriging(kernel).fit(X, np.sin(3 * X[:, 0]) + X[:, 1] * X[:, 2])
    np.testing.assert_allclose(model.predict(queries)[::120], model.predict(queries[::120]), rtol=0, atol=1e-7)
