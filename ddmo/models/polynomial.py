"""Polynomial terms. A term is a row of input indices to multiply, padded with -1, which stands for the factor 1."""

import numpy as np
from scipy.linalg import qr


def terms_up_to(degree: int, points: np.ndarray, limit: int) -> np.ndarray | None:
    """List the terms by rising degree, or None if they number more than `limit`.

    An input with k distinct values gets powers below k only, since higher ones repeat them.
    """
    levels = [len(np.unique(column)) for column in points.T] if degree > 1 else [2] * points.shape[1]
    terms: list[tuple[int, ...]] = [()]
    for term in terms:
        if len(term) < degree:
            first = term[-1] if term else 0
            terms.extend((*term, i) for i in range(first, len(levels)) if term.count(i) + 1 < levels[i])
        if len(terms) > limit:
            return None
    width = max(1, len(terms[-1]))
    return np.array([term + (-1,) * (width - len(term)) for term in terms])


def trend_terms(degree: int, points: np.ndarray, must_be_linear: bool = False) -> np.ndarray:
    """List independent terms of the highest degree, up to `degree`, that leaves the points something to say."""
    for lower in range(max(degree, must_be_linear), 0, -1):
        limit = points.shape[1] + 1 if must_be_linear and lower == 1 else len(points) - 1
        if (terms := terms_up_to(lower, points, limit)) is not None and len(terms) > 1:
            table = evaluate(terms[1:], points)
            triangle, order = qr(table - table.mean(axis=0), mode="r", pivoting=True)
            independent = order[: (np.abs(triangle.diagonal()) > 1e-7 * np.sqrt(len(points))).sum()]
            return terms[np.r_[0, 1 + np.sort(independent)]]
    return np.array([[-1]])


def evaluate(terms: np.ndarray, points: np.ndarray) -> np.ndarray:
    padded = np.column_stack([points, np.ones(len(points))])
    table = np.ones((len(points), len(terms)))
    for factors in terms.T:
        table *= padded[:, factors]
    return table


def gradient(terms: np.ndarray, coefficients: np.ndarray, points: np.ndarray) -> np.ndarray:
    total = np.zeros(points.shape)
    for position, factors in enumerate(terms.T):
        others = evaluate(np.delete(terms, position, axis=1), points)
        total += (others * coefficients) @ (factors[:, None] == np.arange(points.shape[1]))
    return total
