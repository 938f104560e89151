"""Small tables with a known signal, for tests that run a search."""

import numpy as np
import pandas as pd


def value_table(rows=600, seed=0):
    """Two numbers, a whole number with blanks and a category; `y` follows `a`, `b` and `shade`."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "a": rng.normal(size=rows),
            "b": rng.uniform(-2, 2, rows),
            "count": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(0, 9, rows)),
            "shade": rng.choice(["red", "green", "blue"], rows),
        }
    )
    return table.assign(y=2 * table.a + table.b**2 + (table.shade == "red") + rng.normal(0, 0.3, rows))


def class_table(rows=600, seed=0, labels=("ok", "fail")):
    """The same inputs, with `y` cut into classes. Of two, the second is the rarer."""
    table = value_table(rows, seed)
    cuts = [0, 0.7, 1] if len(labels) == 2 else len(labels)
    return table.assign(y=np.array(labels)[pd.qcut(table.y, cuts, labels=False)])
