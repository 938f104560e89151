"""Test rows and folds that keep classes in proportion, units whole and the future out of training."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ddmo.data.dealing import by_stratum, deal_units, every_class_first, fair_order
from ddmo.data.wording import counted
from ddmo.errors import DataError

_PAST_GIVEN_UP = 0.25


@dataclass(frozen=True, eq=False)
class Fold:
    """Row positions. Any prefix of `train` is a stratified random sample of it."""

    train: np.ndarray
    valid: np.ndarray


@dataclass(frozen=True, eq=False)
class Layout:
    """What every split must respect, row by row."""

    strata: np.ndarray  # class indices; zeros for regression
    units: np.ndarray | None = None  # a group, or a set of copies
    times: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Layout":
        units, times = (None if values is None else values[rows] for values in (self.units, self.times))
        return Layout(self.strata[rows], units, times)

    def hold_out(self, share: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The rows to train on and those held out, in table order. With units and times, some are in neither."""
        count = len(self.strata)
        if self.times is not None:
            (start,) = _cuts(self.times, np.array([1 - share]))
            return self._forward(self.times < start, self.times >= start, rng)
        if self.units is None:
            held = np.empty(count, dtype=bool)
            held[by_stratum(self.strata, rng)] = (
                np.diff(np.floor(np.arange(count + 1) * max(share, 1 / count) + 0.5)) > 0
            )
        else:
            held = deal_units(self.strata, self.units, np.array([1 - share, share]), rng) == 1
        held = self._spare_rare_classes(held)
        return np.flatnonzero(~held), np.flatnonzero(held)

    def folds(self, count: int, rng: np.random.Generator) -> list[Fold]:
        order = fair_order(self.strata, rng)
        folds = []
        for train, valid in self.splits(count, rng):
            member = np.zeros(len(order), dtype=bool)
            member[train] = True
            folds.append(Fold(every_class_first(order[member[order]], self.strata), valid))
        return folds

    def splits(self, count: int, rng: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
        """The training and validation rows of each fold, in table order."""
        rows = len(self.strata)
        units = rows if self.units is None else len(np.unique(self.units))
        if units < (count if self.times is None else 2) or rows < count:
            what = counted(rows, "row") if units == rows else f"{counted(units, 'group')} of rows"
            raise DataError(f"Only {what} can be trained on, too few for {count} folds; add rows or use fewer folds.")
        if self.times is not None:
            cuts = [*_cuts(self.times, np.arange(1, count + 1) / (count + 1)), np.inf]
            times = self.times
            return [
                self._forward(times < start, (times >= start) & (times < end), rng) for start, end in pairwise(cuts)
            ]
        if self.units is None:
            parts = np.empty(rows, dtype=int)
            parts[by_stratum(self.strata, rng)] = np.arange(rows) % count
        else:
            parts = deal_units(self.strata, self.units, np.full(count, 1 / count), rng)
        return [(np.flatnonzero(parts != part), np.flatnonzero(parts == part)) for part in range(count)]

    def _spare_rare_classes(self, held: np.ndarray) -> np.ndarray:
        """Give back a class's held rows if fewer than two of it are left to train on."""
        left = np.bincount(self.strata[~held], minlength=self.strata.max() + 1)
        needed = held & (left[self.strata] < 2)
        if self.units is not None:
            needed = np.isin(self.units, self.units[needed])
        return held & ~needed if (held & ~needed).any() else held

    def _forward(self, past: np.ndarray, window: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Train on the past and score on the window. A unit with rows in both gives up one of the two."""
        if self.units is not None:
            size = self.units.max() + 1
            before, within = (np.bincount(self.units[rows], minlength=size) for rows in (past, window))
            torn = rng.permutation(np.flatnonzero((before > 0) & (within > 0)))
            torn = torn[np.argsort(before[torn] / within[torn], kind="stable")]
            scored = before == 0
            scored[torn[np.cumsum(before[torn]) <= _PAST_GIVEN_UP * past.sum()]] = True
            if not within[scored].any():
                scored[torn[:1]] = True
            past, window = past & ~scored[self.units], window & scored[self.units]
            if not past.any():
                raise DataError(
                    "The earliest rows are all of one group, so no split can respect both group and time; "
                    "use fewer folds, or only one of the two options."
                )
        return np.flatnonzero(past), np.flatnonzero(window)


def _cuts(times: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The distinct times before which about these shares of the rows lie."""
    values, counts = np.unique(times, return_counts=True)
    if len(values) <= len(shares):
        raise DataError(
            f"The time column has {counted(len(values), 'distinct value')} where {len(shares) + 1} are needed; "
            "use fewer folds or a finer time column."
        )
    middles = (np.cumsum(counts) - counts / 2) / len(times)
    steps = np.arange(len(shares))
    places = np.clip(np.searchsorted(middles, shares) - steps, 1, len(values) - len(shares))
    return values[np.maximum.accumulate(places) + steps]
