"""Rows that are copies of one another, as opposed to repeats that few distinct values bring about."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ddmo.data.table import canonical

_MIX = np.uint64(0x9E3779B97F4A7C15)
_SAMPLE = 2_000
_EXPLAINED_BY_CHANCE = 0.75


def row_keys(columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """A 64-bit hash of each row."""
    keys = np.zeros(rows, dtype="uint64")
    for column in columns:
        bits = canonical(column).view("uint64")
        keys ^= bits ^ (bits >> np.uint64(32))
        keys *= _MIX
        keys ^= keys >> np.uint64(29)
    return keys


def repeats_are_natural(columns: list[np.ndarray], rows: int, distinct_rows: int) -> bool:
    """Whether columns with these values, drawn independently, would repeat about as often."""
    if distinct_rows <= 30 and rows >= 5 * distinct_rows:
        return True
    chance = 1.0
    for column in columns:
        counts = np.unique(column[:: 1 + rows // _SAMPLE], return_counts=True)[1]
        chance *= float(np.square(counts / counts.sum()).sum())
        if chance * rows < 1e-3:
            return False
    expected_distinct = -np.expm1(-rows * chance) / chance
    return bool(rows - expected_distinct >= _EXPLAINED_BY_CHANCE * (rows - distinct_rows))


def find_copies(inputs: list[np.ndarray], target: np.ndarray) -> np.ndarray | None:
    """Number the sets of rows with equal inputs; where those repeat naturally, with equal targets too."""
    rows = len(target)
    for columns in (inputs, [*inputs, target]):
        units, keys = pd.factorize(row_keys(columns, rows))
        if len(keys) == rows:
            return None
        if not repeats_are_natural(columns, rows, len(keys)):
            # One very common row, such as all zeros, is part of the population and would unbalance any split.
            common = np.bincount(units)[units] > max(10, rows / 20, 5 * rows / len(keys))
            units, keys = pd.factorize(np.where(common, -1 - np.arange(rows), units))
            return units if len(keys) < rows else None
    return None


def extra_rows(units: np.ndarray | None) -> int:
    return 0 if units is None else len(units) - int(units.max()) - 1
