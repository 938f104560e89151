"""How a table stands to a model's training rows: which of its rows they hold, and which columns have moved."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ddmo.data import Features, Schema
from ddmo.data.copies import repeats_are_natural, row_keys
from ddmo.data.supplied import find_shift
from ddmo.predictor import Predictor

#: A spreadsheet keeps 15 digits, so a row that went through one is still known by this many bits of each number.
_BITS = 32
_SHARE_OUTSIDE = 0.25


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows as one model encodes them. `y` is NaN where the target is blank, or a class that the model lacks."""

    X: Features
    y: np.ndarray

    @classmethod
    def of(cls, model: Predictor, frame: pd.DataFrame, target: str) -> "Rows":
        usable, y = model.target.usable(frame[target]), np.full(len(frame), np.nan)
        y[usable] = model.target.encode(frame[target][usable])
        return cls(model.schema.encode(frame), y)

    def labelled(self, among: np.ndarray | bool = True) -> tuple[Features, np.ndarray]:
        rows = np.flatnonzero(np.isfinite(self.y) & among)
        return self.X.take(rows), self.y[rows]

    def columns(self) -> list[np.ndarray]:
        text = [] if self.X.text is None else [self.X.text @ np.sqrt(np.arange(self.X.text.shape[1]))]
        parts = (np.frexp(column) for column in (*self.X.values.T, *text, self.y))
        return [np.ldexp(np.round(mantissa * 2**_BITS), exponent - _BITS) for mantissa, exponent in parts]


def trained_rows(own: Rows, trained: np.ndarray, given: Rows) -> np.ndarray:
    """Which given rows the model learned from. `trained` marks those among the rows of its `own` table."""
    columns = own.columns()
    own_keys, keys = row_keys(columns, len(own.y)), row_keys(given.columns(), len(given.y))
    matched = pd.Index(keys).isin(own_keys[trained])
    if not repeats_are_natural(columns, len(own_keys), len(pd.unique(own_keys))):
        return matched
    # With few distinct values, new rows repeat old ones by chance: about as often as the old ones repeat each other.
    if np.array_equal(keys[: len(own_keys)], own_keys):
        return np.pad(trained, (0, len(keys) - len(own_keys)))
    chance = max(pd.Index(own_keys).duplicated(keep=False).mean(), 1 / len(own_keys))
    noise = np.sqrt(chance * (1 - chance) * (1 / len(keys) + 2 / len(own_keys)))
    return matched & (matched.mean() > chance + 4 * noise)


def shifted_columns(model: Predictor, own: Rows, trained: np.ndarray, given: Rows) -> list[str]:
    if not np.isfinite(given.y).any():
        return []
    findings = find_shift(model.schema, model.target, own.labelled(trained), given.labelled(), model.schema.time)
    return [name for finding in findings for name in finding.columns]


def columns_out_of_range(schema: Schema, frame: pd.DataFrame) -> list[str]:
    """What the model alone can tell of a shift: the columns with many values beyond its training range."""
    columns = (column for column in schema.columns if column.name != schema.time)
    return [each.name for each in columns if Schema((each,)).outside_range(frame).mean() > _SHARE_OUTSIDE]
