"""Training rows in unit coordinates, with repeated points merged."""

from dataclasses import dataclass

import numpy as np

from ddmo.errors import DataError

MAX_ROWS = 10_000
# Rounding to this grid gives a table the very same numbers in any units, and so the very same fit.
_GRID = 2.0**-36
_ROUNDING_ERROR = 8 * np.finfo(float).eps


class Units:
    """Maps each input that varies to [-1/2, 1/2] and the response to [0, 1]."""

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        span = np.ptp(X, axis=0)
        self.varies = span > _ROUNDING_ERROR * np.abs(X).max(axis=0)
        self.span = span[self.varies]
        self.centre = X.min(axis=0)[self.varies] + self.span / 2
        self.y_low = float(y.min())
        self.y_span = float(np.ptp(y))

    def inputs(self, X: np.ndarray) -> np.ndarray:
        return (X[:, self.varies] - self.centre) / self.span

    def response(self, y: np.ndarray) -> np.ndarray:
        return (y - self.y_low) / (self.y_span or 1.0)

    def restore(self, response: np.ndarray) -> np.ndarray:
        return self.y_low + self.y_span * response

    def restore_gradient(self, gradient: np.ndarray) -> np.ndarray:
        full = np.zeros((len(gradient), len(self.varies)))
        full[:, self.varies] = gradient * (self.y_span / self.span)
        return full


@dataclass(frozen=True)
class Samples:
    """Distinct points, each with the mean of its responses, their count and their squared scatter."""

    points: np.ndarray
    values: np.ndarray
    counts: np.ndarray
    scatter: np.ndarray

    @classmethod
    def merged(cls, points: np.ndarray, values: np.ndarray) -> "Samples":
        """Merge repeats. Those that agree are copies, which say nothing about noise, so they count once."""
        points, values = snap(points), snap(values)
        points, first, group, counts = np.unique(
            points, axis=0, return_index=True, return_inverse=True, return_counts=True
        )
        shifts = values - values[first][group]
        mean_shift = np.bincount(group, shifts) / counts
        scatter = np.bincount(group, (shifts - mean_shift[group]) ** 2)
        return cls(points, values[first] + mean_shift, np.where(scatter > 0, counts, 1.0), scatter)

    def __len__(self) -> int:
        return len(self.points)

    def subset(self, size: int) -> "Samples":
        rows = some_rows(len(self), size)
        return Samples(self.points[rows], self.values[rows], self.counts[rows], self.scatter[rows])


def snap(values: np.ndarray) -> np.ndarray:
    return np.round(values / _GRID) * _GRID


def some_rows(count: int, size: int) -> np.ndarray:
    """Pick at most `size` of `count` rows, always the same ones; a larger pick holds every smaller one."""
    return np.sort(np.random.default_rng(0).permutation(count)[:size])


def blocks(rows: int, width: int, cells: int = 30_000) -> list[slice]:
    """Cut rows into blocks whose tables of `width` columns stay in the processor's cache."""
    step = max(8, cells // max(width, 1))
    return [slice(start, start + step) for start in range(0, rows, step)]


def refuse_past_limit(model: object, rows: int) -> None:
    if rows > MAX_ROWS:
        raise DataError(
            f"{type(model).__name__} takes at most {MAX_ROWS:,} rows and this table has {rows:,}; "
            "fit it on a sample of the rows, or use another model."
        )
