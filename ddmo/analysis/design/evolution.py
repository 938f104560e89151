"""A search that needs no derivatives, for one objective or several. It asks a model for many points at a time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ddmo.analysis.design.space import Space, first_copies


class Judged(NamedTuple):
    """Points with a loss per objective, and how far each is from being allowed."""

    points: np.ndarray
    losses: np.ndarray
    violation: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Judged":
        return Judged(*(part[rows] for part in self))

    def joined(self, other: "Judged") -> "Judged":
        both = Judged(*(np.concatenate(parts) for parts in zip(self, other, strict=True)))
        return both.take(first_copies(both.points))

    def best(self, count: int) -> "Judged":
        """Allowed points first: by loss or, with several, front by front and the least crowded first."""
        merit = self.losses.T if self.losses.shape[1] == 1 else _fronts(self.losses, self.violation, count)
        return self.take(np.lexsort([*merit, self.violation])[:count])


def undominated(losses: np.ndarray) -> np.ndarray:
    """Which rows no other row matches in every objective and beats in one."""
    no_worse, better = np.ones((len(losses),) * 2, bool), np.zeros((len(losses),) * 2, bool)
    for loss in losses.T:
        no_worse &= loss[:, None] <= loss
        better |= loss[:, None] < loss
    return (no_worse & better).sum(axis=0) == 0


def _fronts(losses: np.ndarray, violation: np.ndarray, count: int) -> np.ndarray:
    """Two rows of sort keys: the place within a front, and the front."""
    keys, left, front = np.full((2, len(losses)), np.inf), np.flatnonzero(violation == 0), 0
    while len(left) and count > 0:
        on_front = undominated(losses[left])
        keys[0, left[on_front][spread_out(losses[left[on_front]])]] = np.arange(on_front.sum())
        keys[1, left[on_front]] = front
        left, front, count = left[~on_front], front + 1, count - int(on_front.sum())
    return keys


def spread_out(losses: np.ndarray) -> list[int]:
    """An order of a front in which any first few cover it evenly: its ends, then always the farthest point."""
    spans = np.ptp(losses, axis=0)
    scaled = losses / np.where(spans > 0, spans, 1)
    gaps = np.linalg.norm(scaled[:, None] - scaled, axis=2)
    np.fill_diagonal(gaps, -1)
    order = list(dict.fromkeys(losses.argmin(axis=0).tolist()))
    nearest = gaps[order].min(axis=0)
    while len(order) < len(losses):
        order.append(int(nearest.argmax()))
        np.minimum(nearest, gaps[order[-1]], out=nearest)
    return order


def evolve(
    space: Space, judge: Callable[[np.ndarray], Judged], start: Judged, size: int, rounds: int, rng: np.random.Generator
) -> Judged:
    """Improve the best of `start`, by differential steps and by nudges of every scale. The best come first."""
    population = start.best(size)
    for _ in range(rounds):
        points, shape = population.points, (size, len(space.names))
        parents = points[(rng.random(size) ** 2 * len(points)).astype(int)]
        first, second = points[rng.integers(len(points), size=(2, size))]
        nudges = rng.normal(size=shape) * 10 ** rng.uniform(-3.5, -0.5, (size, 1)) * space.span
        steps = np.where(rng.random((size, 1)) < 0.6, rng.uniform(0.3, 1, (size, 1)) * (first - second), nudges)
        children = parents + steps * (rng.random(shape) < rng.choice([0.4, 1], (size, 1)))
        redrawn = rng.random(shape) < np.where(space.whole, 0.3, 0.1) / max(space.free.sum(), 1)
        children = space.repair(np.where(redrawn, space.from_shares(rng.random(shape)), children))
        if len(children := children[space.keeps_ties(children)]):
            population = population.joined(judge(children)).best(size)
    return population
