"""Numbers from category codes."""

import numpy as np

_SMOOTHING_ROWS = 10.0
_MOST_TARGET_COLUMNS = 8
_BLOCKS = 5


def slots(codes: np.ndarray, levels: int) -> np.ndarray:
    """Codes as indices, with one more slot for blanks and unseen levels."""
    return np.where(np.isnan(codes), levels, codes).astype(np.intp)


def target_columns(y: np.ndarray, classes: bool) -> np.ndarray:
    """The target as standardised columns: the response itself, or flags for the commonest classes."""
    if classes:
        labels, counts = np.unique(y, return_counts=True)
        commonest = labels[np.argsort(-counts, kind="stable")][: 1 if len(labels) == 2 else _MOST_TARGET_COLUMNS]
        y = y[:, None] == commonest
    columns = np.asarray(y, float).reshape(len(y), -1)
    spread = columns.std(axis=0)
    return (columns - columns.mean(axis=0)) / np.where(spread > 0, spread, 1)


def level_means(indices: np.ndarray, levels: int, targets: np.ndarray) -> np.ndarray:
    """Each slot's mean of the standardised targets, shrunk towards zero where it has few rows."""
    sums = np.column_stack([np.bincount(indices, column, levels + 1) for column in targets.T])
    return sums / (np.bincount(indices, minlength=levels + 1)[:, None] + _SMOOTHING_ROWS)


def cross_fitted_means(indices: np.ndarray, levels: int, targets: np.ndarray) -> np.ndarray:
    """Each row's level mean from the other blocks of rows, so that no row is told its own target."""
    blocks = np.random.default_rng(0).integers(_BLOCKS, size=len(indices))
    means = np.empty_like(targets)
    for block in range(_BLOCKS):
        inside = blocks == block
        means[inside] = level_means(indices[~inside], levels, targets[~inside])[indices[inside]]
    return means
