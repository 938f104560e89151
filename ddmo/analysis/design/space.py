"""The points that a design may take. A point is a row of numbers in the inputs' own units, or of level positions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.stats import qmc

from ddmo.analysis.design.inputs import input_of
from ddmo.analysis.design.relations import parse_relations
from ddmo.analysis.design.setup import DesignSetup
from ddmo.data import Column
from ddmo.data.wording import listed
from ddmo.errors import ConfigError, unknown_name

MOST_FREE_INPUTS = 100
_TIE_TOLERANCE = 1e-9
_SWEEPS = 30


class Space:
    def __init__(self, columns: Sequence[Column], setup: DesignSetup) -> None:
        self.inputs = [input_of(column, setup) for column in columns]
        self.names = [each.name for each in self.inputs]
        for name in setup.named_inputs:
            if name not in self.names:
                raise ConfigError(unknown_name("input", name, self.names))
        self.low, self.high, self.typical = np.array([(i.low, i.high, i.typical) for i in self.inputs], float).T
        self.whole, self.unordered = np.array([(i.whole, not i.numeric) for i in self.inputs]).T
        self.free = self.high > self.low
        # A fixed input keeps the table's range as its measure, so that rows run at other values count as far.
        seen = [(column.high or 0) - (column.low or 0) or 1.0 for column in columns]
        self.span = np.where(self.free, self.high - self.low, seen)
        if self.free.sum() > MOST_FREE_INPUTS:
            raise ConfigError(f"{self.free.sum():,} inputs are free and the limit is {MOST_FREE_INPUTS}; fix some.")
        self._tie(setup)

    def _tie(self, setup: DesignSetup) -> None:
        """Write the ties as `normals @ unit point ≤ limits`, and find one point that keeps them all."""
        ties = parse_relations(setup.ties, self.names)
        weights = np.array([[tie.weights.get(name, 0) for name in self.names] for tie in ties], float)
        weights = weights.reshape(len(ties), len(self.names))
        self.tied = np.count_nonzero(weights, axis=0) > 0
        if listed_ones := [
            each.name for each, tied in zip(self.inputs, self.tied, strict=True) if tied and each.levels
        ]:
            raise ConfigError(f"The input {listed(listed_ones)} takes levels, so it cannot be tied; give it bounds.")
        sizes = np.linalg.norm(weights * self.span, axis=1)
        limits = np.array([tie.limit for tie in ties])
        self.normals, self.limits = weights * self.span / sizes[:, None], (limits - weights @ self.low) / sizes
        self.equal = np.array([tie.equal for tie in ties], bool)
        self.anchor = self.typical
        if ties:
            step = np.where(self.whole, self.span, 1.0)
            rules = LinearConstraint(self.normals / step, np.where(self.equal, self.limits, -np.inf), self.limits)
            found = milp(0 * step, constraints=rules, integrality=self.whole, bounds=Bounds(0, step * self.free))
            if found.x is None:
                raise ConfigError(f"No point within the bounds keeps {listed(setup.ties)}; loosen a tie or a bound.")
            self.anchor = self.repair((self.low + found.x / step * self.span)[None])[0]

    def unit(self, points: np.ndarray) -> np.ndarray:
        return (points - self.low) / self.span

    def frame(self, points: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({each.name: each.cells(values) for each, values in zip(self.inputs, points.T, strict=True)})

    def points(self, rows: pd.DataFrame) -> np.ndarray:
        return np.column_stack([each.values(rows[each.name]) for each in self.inputs])

    def from_shares(self, shares: np.ndarray) -> np.ndarray:
        """Points from uniform shares of each range, whatever the ties. Every whole number gets an equal share."""
        values = self.low + shares * (self.high - self.low + self.whole)
        return np.clip(np.where(self.whole, np.floor(values), values), self.low, self.high)

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Up to `count` distinct, evenly spread points that keep the ties."""
        draws = 2 ** int(np.ceil(np.log2(count * (4 if len(self.limits) else 1))))
        drawn = self.from_shares(qmc.Sobol(len(self.names), rng=rng).random(draws))
        # Repair piles points up on a tie's edge, so those that need none come first.
        drawn = drawn[np.argsort((self._excess(drawn)[:, ~self.equal] > 0).any(axis=1), kind="stable")]
        points = self.repair(drawn[:count])
        return distinct(np.vstack([points[self.keeps_ties(points)], self.anchor]))[:count]

    def _excess(self, points: np.ndarray) -> np.ndarray:
        excess = self.unit(points) @ self.normals.T - self.limits
        return np.where(self.equal, np.abs(excess), excess)

    def keeps_ties(self, points: np.ndarray) -> np.ndarray:
        return self._excess(points).max(axis=1, initial=0) <= _TIE_TOLERANCE

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Which rows of a table lie within the bounds and, to the digits that a file keeps, the ties."""
        return ((points >= self.low) & (points <= self.high)).all(axis=1) & (self._excess(points) <= 1e-4).all(axis=1)

    def repair(self, points: np.ndarray) -> np.ndarray:
        """Nearby points within the bounds, whole where they must be, and all but rarely keeping the ties."""
        points, movable = np.clip(points, self.low, self.high), self.free.copy()
        # Tied whole numbers are rounded one by one, and the inputs that are left make up the difference.
        for at in np.flatnonzero(self.whole & self.tied & self.free):
            points = self._project(points, movable)
            points[:, at], movable[at] = np.round(points[:, at]), False
        points = self._project(points, movable)
        return np.where(self.whole, np.round(points), points) + 0.0

    def _project(self, points: np.ndarray, movable: np.ndarray) -> np.ndarray:
        if self.keeps_ties(points).all():
            return points
        unit = self.unit(points)
        for _ in range(_SWEEPS):
            before = unit
            for normal, limit, equal in zip(self.normals, self.limits, self.equal, strict=True):
                excess = (unit @ normal - limit)[:, None]
                push = (excess if equal else np.maximum(excess, 0)) * normal * movable
                able = normal * np.where(push > 0, unit > 0, (push < 0) & (unit < 1))
                unit = np.clip(unit - excess * able / np.maximum((able**2).sum(axis=1, keepdims=True), 1e-300), 0, 1)
            if np.abs(unit - before).max() < _TIE_TOLERANCE / 100:
                break
        return np.where(movable & self.tied, np.clip(self.low + unit * self.span, self.low, self.high), points)

    def distances(self, points: np.ndarray, others: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Between two sets, in shares of each input's range. Another category, or a blank, is a range away."""
        squares, first, second = np.zeros((len(points), len(others))), self.unit(points), self.unit(others)
        for at in range(len(self.names)):
            gaps = first[:, at, None] - second[:, at]
            gaps = (gaps != 0) if self.unordered[at] else np.where(np.isnan(gaps), 1.0, gaps)
            squares += (gaps * (1.0 if weights is None else weights[at])) ** 2
        return np.sqrt(squares)


def distinct(points: np.ndarray) -> np.ndarray:
    return points[first_copies(points)]


def first_copies(points: np.ndarray) -> np.ndarray:
    return np.sort(np.unique(points, axis=0, return_index=True)[1])
