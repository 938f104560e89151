"""The best point on the models or, for several objectives, the Pareto front."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.optimize import Bounds, LinearConstraint, minimize

from ddmo.analysis.design.evolution import Judged, evolve, undominated
from ddmo.analysis.design.problem import Columns, Problem, shared_columns
from ddmo.analysis.design.setup import DesignSetup
from ddmo.analysis.design.space import Space
from ddmo.analysis.wording import format_score
from ddmo.errors import ConfigError
from ddmo.predictor.surface import Surface

OUTSIDE = "outside training range"
MOST_FRONT_POINTS = 500
_POPULATION = 64
_LOCAL_STARTS = 6
#: Gradient steps aim this far inside a constraint, in its scale, so that rounding leaves them on the right side.
_MARGIN = 1e-7


def find_optimum(surfaces: Sequence[Surface], setup: DesignSetup, front: int = 50, seed: int = 0) -> pd.DataFrame:
    """One row for one objective; up to `front` rows for several. The inputs come first, then the predictions."""
    if not setup.objectives:
        raise ConfigError("There is nothing to optimise; name a response to minimize or to maximize.")
    if not 1 <= front <= MOST_FRONT_POINTS:
        raise ConfigError(f"A front takes from 1 to {MOST_FRONT_POINTS} points, not {front}; choose a number between.")
    rng = np.random.default_rng(seed)
    problem = Problem(surfaces, Space(shared_columns(surfaces), setup), setup, rng)
    pool = problem.judge(problem.pool, problem.on_pool)
    found, *others = (_best_in(problem, pool, at, rng) for at in range(len(setup.objectives)))
    if others:
        for other in (*others, pool):
            found = found.joined(other)
        size = max(front, 100)
        found = evolve(problem.space, problem.judge, found, size, 60 + 5 * int(problem.space.free.sum()), rng)
    if found.violation[0] > 0:
        raise ConfigError(_nearest_miss(problem, found.points[:1]))
    found = found.take(found.violation == 0)
    found = found.take(undominated(found.losses)).best(front)
    return describe(surfaces, problem.space.frame(found.points[np.unique(found.losses, axis=0, return_index=True)[1]]))


def describe(surfaces: Sequence[Surface], rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with each response's prediction, its `std` where the model has one, and a flag for extrapolation."""
    added = {}
    for surface in surfaces:
        added[surface.name] = surface.values(rows)
        if surface.has_uncertainty:
            added[f"{surface.name} std"] = surface.std(rows)
    outside = np.all([surface.model.schema.outside_range(rows) for surface in surfaces], axis=0)
    return pd.concat([rows, pd.DataFrame(added | {OUTSIDE: outside}, index=rows.index)], axis=1)


def _best_in(problem: Problem, pool: Judged, objective: int, rng: np.random.Generator) -> Judged:
    """The best point in one objective, with its losses in all."""

    def alone(judged: Judged) -> Judged:
        return judged._replace(losses=judged.losses[:, [objective]])

    space = problem.space
    smooth = all(problem.surfaces[name].has_gradient for name in problem.used if name in problem.surfaces)
    smooth = smooth and bool((space.free & ~space.whole).any())
    rounds = 30 if smooth else 60 + 5 * int(space.free.sum())
    found = evolve(space, lambda points: alone(problem.judge(points)), alone(pool), _POPULATION, rounds, rng)
    if smooth:
        starts = [found.points[0], *_far_apart(space, alone(pool).best(_POPULATION).points)]
        ends = space.repair(np.array([_descend(problem, start, objective) for start in starts]))
        if len(ends := ends[space.keeps_ties(ends)]):
            polished = alone(problem.judge(ends))
            # These meet an equality exactly, where the others gain a little at the edge of its band.
            exact = any(each.equal for each in problem.constraints) and not polished.violation.all()
            found = (polished if exact else found.joined(polished)).best(1)
    return problem.judge(found.points[:1])


def _far_apart(space: Space, ranked: np.ndarray) -> np.ndarray:
    """Good points that are far from every better one, and so likely to lie in valleys of their own."""
    gaps = space.distances(ranked, ranked)
    gaps[np.triu_indices(len(ranked))] = np.inf
    return ranked[np.argsort(-gaps.min(axis=1))[:_LOCAL_STARTS]]


def _descend(problem: Problem, start: np.ndarray, objective: int) -> np.ndarray:
    """Follow the models' gradients in the continuous inputs."""
    space = problem.space
    moving = space.free & ~space.whole
    names = np.array(space.names, dtype=object)[moving]

    def point(shares: np.ndarray) -> np.ndarray:
        moved = start.copy()
        moved[moving] = space.low[moving] + shares * space.span[moving]
        return moved

    @lru_cache(maxsize=1)
    def means(shares: tuple[float, ...]) -> Columns:
        return problem.means(point(np.array(shares))[None])

    @lru_cache(maxsize=1)
    def slopes(shares: tuple[float, ...]) -> Columns:
        rows, found = space.frame(point(np.array(shares))[None]), {}
        for used in problem.used:
            by_input = problem.surfaces[used].gradient(rows) if used in problem.surfaces else {used: np.ones(1)}
            found[used] = np.array([by_input.get(name, [0.0])[0] for name in names]) * space.span[moving]
        return found

    name, sign = list(problem.objectives.items())[objective]
    factor, origin = sign / problem.scales[name], problem.on_pool[name].mean()
    rules: list[object] = [
        {
            "type": "eq" if rule.equal else "ineq",
            "fun": lambda x, rule, scale: -rule.excess(means(tuple(x))) / scale - _MARGIN,
            "jac": lambda x, rule, scale: -sum(w * slopes(tuple(x))[n] for n, w in rule.weights.items()) / scale,
            "args": (rule, problem.scale_of(rule)),
        }
        for rule in problem.constraints
    ]
    rest = space.limits - space.normals[:, ~moving] @ space.unit(start)[~moving]
    for normal, limit, equal in zip(space.normals[:, moving], rest, space.equal, strict=True):
        rules += [LinearConstraint(normal, limit if equal else -np.inf, limit)] * bool(normal.any())
    found = minimize(
        lambda x: factor * (means(tuple(x))[name][0] - origin),
        space.unit(start)[moving],
        jac=lambda x: factor * slopes(tuple(x))[name],
        method="SLSQP",
        bounds=Bounds(0, 1),
        constraints=rules,
        options={"maxiter": 40, "ftol": 1e-9},
    )
    return point(found.x) if np.isfinite(found.x).all() else start


def _nearest_miss(problem: Problem, point: np.ndarray) -> str:
    means = problem.means(point)
    worst = problem.constraints[int(problem.violations(means).argmax())]
    reached = " and ".join(f"{name} = {format_score(means[name][0])}" for name in worst.weights)
    return (
        f"No point was found that meets every constraint (the nearest misses {worst.text!r}, with {reached}); "
        "loosen a constraint or widen the bounds."
    )
