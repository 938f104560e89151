"""One input of a design: what it may be, from the table's column and the set-up."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ddmo.analysis.design.setup import DesignSetup
from ddmo.data import Column
from ddmo.data.column import Levels
from ddmo.errors import ConfigError, unknown_name


@dataclass(frozen=True)
class Input:
    """A number from `low` to `high` or, with `levels`, a position among them. A fixed input has one value."""

    name: str
    low: float
    high: float
    typical: float
    whole: bool = False
    levels: tuple[Any, ...] = ()

    @classmethod
    def among(cls, name: str, levels: list[Any]) -> "Input":
        levels = list(dict.fromkeys(levels))
        return cls(name, 0, len(levels) - 1, 0, True, tuple(levels))

    @property
    def free(self) -> bool:
        return self.high > self.low

    @property
    def numeric(self) -> bool:
        return all(type(level) in (int, float) for level in self.levels)

    def cells(self, values: np.ndarray) -> np.ndarray:
        if self.levels:
            return np.array(self.levels, dtype=None if self.numeric else object)[values.astype(int)]
        return values.astype("int64") if self.whole else values

    def values(self, cells: pd.Series) -> np.ndarray:
        """The inverse of `cells`, with NaN for a blank or for another level."""
        return Levels(self.levels).find(cells)[0] if self.levels else cells.to_numpy(float, na_value=np.nan)


def input_of(column: Column, setup: DesignSetup) -> Input:
    name = column.name
    given = (setup.fixed[name],) if name in setup.fixed else setup.levels.get(name)
    if column.kind == "number":
        return _number(column, setup, given)
    if name in (*setup.bounds, *setup.integers, *setup.continuous):
        raise ConfigError(f"The input {name!r} is a {column.kind}, not a number; give it levels or a fixed value.")
    if column.kind in ("date", "text"):
        return Input.among(name, list(given or [column.typical]))
    known = (False, True) if column.kind == "boolean" else column.levels
    if given is None:
        return Input.among(name, list(known) or [None])
    codes = Levels(known).find(pd.Series(given))[0]
    if np.isnan(codes).any():
        raise ConfigError(unknown_name(f"level of {name!r} called", given[np.isnan(codes).argmax()], known))
    return Input.among(name, [known[int(code)] for code in codes])


def _number(column: Column, setup: DesignSetup, given: tuple[str, ...] | None) -> Input:
    name = column.name
    if given is not None:
        numbers = sorted({_read_number(name, text) for text in given})
        whole = all(number.is_integer() and abs(number) < 2**53 for number in numbers)
        if len(numbers) == 1:
            return Input(name, numbers[0], numbers[0], numbers[0], whole)
        return Input.among(name, [int(number) if whole else number for number in numbers])
    low, high = setup.bounds.get(name, (column.low, column.high))
    if low is None or high is None:
        raise ConfigError(f"The range of the input {name!r} is not known; give it bounds or a fixed value.")
    # Bounds such as 0.5 to 2.5 say that fractions are allowed, whatever the table has held so far.
    seems_whole = column.integer and not (low % 1 or high % 1) and max(-low, high) < 2**53
    if whole := name in setup.integers or (seems_whole and name not in setup.continuous):
        low, high = math.ceil(low), math.floor(high)
        if low > high:
            raise ConfigError(f"No whole number lies within the bounds of {name!r}; widen them.")
    typical = float(np.clip((low + high) / 2 if column.typical is None else float(column.typical), low, high))
    return Input(name, low, high, round(typical) if whole else typical, whole)


def _read_number(name: str, text: str) -> float:
    number = float(pd.to_numeric(text, errors="coerce"))
    if not math.isfinite(number):
        raise ConfigError(f"The input {name!r} is a number, so it cannot be {text!r}; write one such as 2.5.")
    return number
