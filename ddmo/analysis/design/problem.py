"""Models, a space and goals, put together and checked against each other."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ddmo.analysis.design.evolution import Judged
from ddmo.analysis.design.relations import Relation, parse_relations
from ddmo.analysis.design.setup import DesignSetup
from ddmo.analysis.design.space import Space
from ddmo.data import Column
from ddmo.errors import ConfigError, unknown_name
from ddmo.predictor.surface import Surface

#: An equality on a response is met within this share of the response's spread over the space.
EQUALITY_BAND = 1e-3
_POOL = 1024

Columns = dict[str, np.ndarray]


def shared_columns(surfaces: Iterable[Surface]) -> list[Column]:
    """Every model's inputs. Where models differ, the range is that which any of them has seen."""
    columns: dict[str, Column] = {}
    for column in (column for surface in surfaces for column in surface.model.schema.columns):
        known = columns.setdefault(column.name, column)
        if known.kind != column.kind:
            raise ConfigError(f"The models read {column.name!r} as a {known.kind} and a {column.kind}; set its kind.")
        ends = [end for end in (known.low, known.high, column.low, column.high) if end is not None]
        columns[column.name] = replace(
            known,
            low=min(ends, default=None),
            high=max(ends, default=None),
            integer=known.integer and column.integer,
            levels=tuple(level for level in known.levels if level in column.levels) or known.levels,
        )
    return list(columns.values())


def check_responses(surfaces: Sequence[Surface]) -> None:
    names = [surface.name for surface in surfaces]
    for surface in surfaces:
        if names.count(surface.name) > 1:
            raise ConfigError(f"Two of the models predict {surface.name!r}; give one model for each response.")
        if fed := [name for name in names if name in surface.model.schema.names]:
            raise ConfigError(
                f"The model of {surface.name!r} takes the response {fed[0]!r} as an input; search again with that "
                "column excluded."
            )


class Problem:
    """`pool` is an even sample of the space. It starts every search, and gives each column a scale."""

    def __init__(self, surfaces: Sequence[Surface], space: Space, setup: DesignSetup, rng: np.random.Generator) -> None:
        check_responses(surfaces)
        self.surfaces, self.space, self.objectives = {each.name: each for each in surfaces}, space, setup.objectives
        names = [*self.surfaces, *(each.name for each in space.inputs if each.numeric)]
        for name in self.objectives:
            if name not in names:
                raise ConfigError(unknown_name("modelled response or numeric input", name, names))
        self.constraints = parse_relations(setup.constraints, names)
        #: The columns on which the goals depend.
        self.used = list(dict.fromkeys([*self.objectives, *(n for each in self.constraints for n in each.weights)]))
        self.used = self.used if self.objectives else list(dict.fromkeys([*self.surfaces, *self.used]))
        self.pool = space.sample(_POOL, rng)
        self.on_pool = self.means(self.pool)
        self.scales = {name: _spread(values) for name, values in self.on_pool.items()}

    def means(self, points: np.ndarray) -> Columns:
        rows = self.space.frame(points)
        return {n: self.surfaces[n].values(rows) if n in self.surfaces else rows[n].to_numpy(float) for n in self.used}

    def stds(self, points: np.ndarray) -> Columns:
        rows = self.space.frame(points)
        return {n: self.surfaces[n].std(rows) if n in self.surfaces else np.zeros(len(rows)) for n in self.used}

    def scale_of(self, constraint: Relation) -> float:
        return sum(abs(weight) * self.scales[name] for name, weight in constraint.weights.items())

    def losses(self, means: Columns) -> np.ndarray:
        return np.column_stack([sign * means[name] / self.scales[name] for name, sign in self.objectives.items()])

    def violations(self, means: Columns) -> np.ndarray:
        """A row per constraint: by how many of its scales each point misses it."""
        misses = np.zeros((len(self.constraints), len(means[self.used[0]])))
        for miss, constraint in zip(misses, self.constraints, strict=True):
            excess = constraint.excess(means) / self.scale_of(constraint)
            miss[:] = np.maximum(np.abs(excess) - EQUALITY_BAND if constraint.equal else excess, 0)
        return misses

    def judge(self, points: np.ndarray, means: Columns | None = None) -> Judged:
        means = means or self.means(points)
        return Judged(points, self.losses(means), self.violations(means).sum(axis=0))


def _spread(values: np.ndarray) -> float:
    size = float(np.abs(values).max())
    return float(values.std()) if values.std() > 1e-12 * size else size or 1.0
