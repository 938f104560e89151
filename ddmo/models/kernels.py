"""Stationary correlations, as functions of the squared distance in length scales."""

import numpy as np

KERNELS = ("gaussian", "matern52", "matern32", "exponential")
TWICE_ORDER = {"matern52": 5.0, "matern32": 3.0, "exponential": 1.0}
# Correlations are nil beyond this, and smaller ones would breed subnormal numbers, which are slow.
_FARTHEST = {"gaussian": 80.0, "matern52": 400.0, "matern32": 600.0, "exponential": 1600.0}


def correlation(A: np.ndarray, B: np.ndarray, length_scale: np.ndarray | float, kernel: str) -> np.ndarray:
    """Return the correlation of each row of A with each row of B, in float32 if both are float32."""
    scale = np.asarray(length_scale, dtype=np.result_type(A, B, np.float32))
    return profile(kernel, squared_distances(A / scale, B / scale))


def squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Return all squared distances by one matrix product. Those of a set to itself have an exact zero diagonal."""
    same = A is B or (A.shape == B.shape and np.array_equal(A, B))
    centre = B.mean(axis=0)
    squared = left_factor(A - centre) @ right_factor(B - centre)
    if same:
        np.fill_diagonal(squared, 0)
    return np.abs(squared, out=squared)


def left_factor(A: np.ndarray) -> np.ndarray:
    """Its product with `right_factor(B)` is the squared distances, which is exact enough for points near the origin."""
    return np.column_stack([A, np.einsum("ij,ij->i", A, A), np.ones(len(A), A.dtype)])


def right_factor(B: np.ndarray) -> np.ndarray:
    return np.column_stack([-2 * B, np.ones(len(B), B.dtype), np.einsum("ij,ij->i", B, B)]).T


def profile(kernel: str, squared: np.ndarray) -> np.ndarray:
    """Return the correlation at each squared distance."""
    work = np.minimum(squared, _FARTHEST[kernel])
    if kernel == "gaussian":
        work *= -0.5
        return np.exp(work, out=work)
    work *= TWICE_ORDER[kernel]
    distance = np.sqrt(work)
    value = np.negative(distance)
    np.exp(value, out=value)
    if kernel == "matern52":
        work *= 1 / 3
        distance += work
    if kernel != "exponential":
        distance += 1
        value *= distance
    return value


def drop(kernel: str, squared: np.ndarray) -> np.ndarray:
    """Return the correlation less one, overwriting `squared`.

    A smooth fit has huge weights that cancel. They sum to zero, so this form predicts the same with less rounding.
    """
    if kernel != "gaussian":
        return profile(kernel, squared) - 1
    squared *= -0.5
    return np.expm1(squared, out=squared)


def decay(kernel: str, squared: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Return -2 d(correlation)/d(squared distance), given the correlation. The exponential's cusp counts as flat."""
    if kernel == "gaussian":
        return value
    distance = np.sqrt(TWICE_ORDER[kernel] * squared)
    if kernel == "exponential":
        return np.divide(value, distance, out=np.zeros_like(value), where=distance > 1e-6)
    distance += 1
    if kernel == "matern32":
        return 3 * value / distance
    return value * distance / (0.6 * distance + squared)


def radial_gradient(slopes: np.ndarray, points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Sum slope × (point − centre) over the centres, for each point."""
    return slopes.sum(axis=1, keepdims=True) * points - slopes @ centres
