"""Generated tables of awkward shapes. Each has two classes that depend on curves, an interaction and a category."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Shape(NamedTuple):
    rows: int
    columns: int
    levels: int
    #: The time budget of the default search, and of each strategy in the comparison.
    seconds: tuple[float, float]


SHAPES = {
    "100 × 20": Shape(100, 20, 8, (15, 5)),
    "10,000 × 20": Shape(10_000, 20, 8, (15, 5)),
    "1,000,000 × 20": Shape(1_000_000, 20, 8, (60, 15)),
    "2,000 × 2,000": Shape(2000, 2000, 8, (15, 10)),
    "10,000 levels": Shape(100_000, 20, 10_000, (15, 5)),
}


def generate(shape: Shape, seed: int = 0) -> pd.DataFrame:
    """Another seed gives new rows from the same source."""
    effects, rng = np.random.default_rng(0).normal(size=shape.levels), np.random.default_rng(seed + 1)
    x, level = rng.normal(size=(shape.columns - 2, shape.rows)).round(4), rng.integers(shape.levels, size=shape.rows)
    odds = x[0] + np.sin(2 * x[1]) + x[2] * x[3] + (x[4] > 1) + 0.3 * x[5:10].sum(axis=0) + effects[level]
    x[5, rng.random(shape.rows) < 0.05] = np.nan
    table = pd.DataFrame(x.T).add_prefix("x")
    table["site"] = pd.Categorical.from_codes(level, [f"site_{code}" for code in range(shape.levels)])
    return table.assign(y=np.where(odds + rng.logistic(size=shape.rows) > 1, "yes", "no"))
