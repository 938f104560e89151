"""Which points are most worth simulating next, chosen one after another so that a batch spreads out."""

import numpy as np
from scipy.special import beta, log_ndtr, stdtr

from ddmo.analysis.design.evolution import Judged, evolve, spread_out, undominated
from ddmo.analysis.design.problem import EQUALITY_BAND, Columns, Problem
from ddmo.analysis.design.space import distinct

_POPULATION = 48
_ROUNDS = 20
_MOST_FRONT_POINTS = 40
#: In a column's scale. It keeps logarithms finite for an input, or where the model is certain.
_LEAST_STD = 1e-7
#: In shares of the ranges. A point this near a finished row would repeat it.
_SAME_POINT = 1e-4
#: Points of a batch keep this share of an even design's spacing from each other, and from blank rows.
_ELBOW_ROOM = 0.2
_REPEAT = 1e6
#: A batch's first point counts only this share of the doubt, and so tests the predicted optimum.
_FIRST_DOUBT = 0.2
#: Where a sure model leaves no hope of a gain, its tiny doubts would rank the points. So a point counts as at most this
#: many standard deviations behind, of at most this share of the scale, and the near misses come first.
_HOPELESS, _SURE_STD = 10, 0.01
_FREEDOM = 6
_PEAK = 1 / (np.sqrt(_FREEDOM) * beta(0.5, _FREEDOM / 2))


def log_expected_gain(gain: np.ndarray, std: np.ndarray) -> np.ndarray:
    """The logarithm of E[max(gain + std × T, 0)], for Student's T.

    With a normal tail, a model that is sure of its optimum would rather break a constraint than try anything near.
    """
    z = gain / std
    density = _PEAK * (1 + z**2 / _FREEDOM) ** (-(_FREEDOM + 1) / 2)
    return np.log(std * (z * stdtr(_FREEDOM, z) + (_FREEDOM + z**2) / (_FREEDOM - 1) * density) + 1e-300)


class Chooser:
    """With objectives, seeks the expected gain on the best rows so far; without, what the models know least."""

    def __init__(self, problem: Problem, finished: np.ndarray, blank: np.ndarray, rng: np.random.Generator) -> None:
        self.problem, self.space, self.finished, self.blank, self.rng = problem, problem.space, finished, blank, rng
        self.chosen, self.doubt = finished[:0], 1.0
        self.relevance = self._relevance()
        self.spacing = (len(finished) + len(blank)) ** (-1 / self.relevance[self.space.free].sum())
        self.front = np.empty((0, len(problem.objectives)))
        self.starts = problem.pool
        if problem.objectives:
            inside = distinct(finished[self.space.holds(finished)])
            self._believe(inside)
            if len(inside):
                self.starts = np.vstack([self.starts, self._around(problem.judge(inside).best(8).points)])
        self.on_starts = problem.means(self.starts), problem.stds(self.starts)

    def _around(self, points: np.ndarray) -> np.ndarray:
        centres = np.repeat(points, 32, axis=0)
        steps = self.rng.normal(size=centres.shape) * 10 ** self.rng.uniform(-2.5, -0.7, (len(centres), 1))
        near = self.space.repair(centres + steps * self.space.span)
        return near[self.space.keeps_ties(near)]

    def _relevance(self) -> np.ndarray:
        """A weight per input, so that points which differ only in inputs with no effect count as close."""
        problem, sample = self.problem, self.problem.pool[:128]
        effects = np.zeros(len(self.space.names))
        for at in np.flatnonzero(self.space.free):
            moved = sample.copy()
            moved[:, at] = self.rng.permutation(moved[:, at])
            changes = (
                (values - problem.on_pool[name][: len(sample)]).std() / problem.scales[name]
                for name, values in problem.means(moved).items()
            )
            effects[at] = max(changes)
        return np.clip(np.sqrt(effects / effects.max()), 0.01, 1) if effects.any() else effects + 1

    def _believe(self, points: np.ndarray) -> None:
        """Take the models' word for these points, so that only a gain on them counts from now on."""
        if len(points):
            judged = self.problem.judge(points)
            losses = np.vstack([self.front, judged.losses[judged.violation < 1e-6]])
            if len(front := losses[undominated(losses)]):
                self.front = front[spread_out(front)[:_MOST_FRONT_POINTS]]

    def _log_worth(self, means: Columns, stds: Columns) -> np.ndarray:
        problem = self.problem
        scaled = {name: np.maximum(std / problem.scales[name], _LEAST_STD) for name, std in stds.items()}
        if not problem.objectives:
            return np.log(sum(std**2 for std in scaled.values()))
        worth = np.zeros(len(scaled[problem.used[0]]))
        if len(self.front):
            spreads = self.doubt * np.column_stack([scaled[name] for name in problem.objectives])
            ahead = self.front - problem.losses(means)[:, None]
            gains = log_expected_gain(ahead, np.maximum(spreads[:, None], np.clip(-ahead / _HOPELESS, 0, _SURE_STD)))
            worth += gains.max(axis=2).min(axis=1)  # A point must beat every point of the front in some objective.
        for rule in problem.constraints:
            scale = problem.scale_of(rule)
            std = np.sqrt(sum((weight * stds[name] / scale) ** 2 for name, weight in rule.weights.items()))
            excess = rule.excess(means) / scale
            worth += log_ndtr(-(np.abs(excess) - EQUALITY_BAND if rule.equal else excess) / np.maximum(std, _LEAST_STD))
        if not len(self.front):  # No row is allowed yet: among points that surely are, take a good one.
            worth -= problem.losses(means).mean(axis=1)
        return worth

    def _judge(self, points: np.ndarray, predicted: tuple[Columns, Columns] | None = None) -> Judged:
        worth = self._log_worth(*(predicted or (self.problem.means(points), self.problem.stds(points))))
        to_finished, to_blank = self.space.distances(points, self.finished), self.space.distances(points, self.blank)
        others = np.vstack([self.blank, self.chosen])
        # A run that is under way will settle the doubt around it, and one that failed never will.
        awaited = self.space.distances(points, others, self.relevance) / self.spacing
        worth += np.log(-np.expm1(-2 * awaited**2) + 1e-300).sum(axis=1)
        nearest_finished, nearest_awaited = to_finished.min(axis=1), awaited.min(axis=1, initial=np.inf)
        crowding = np.maximum(_ELBOW_ROOM - nearest_awaited, 0)
        # Where the nearest row is blank, the simulation is likely to fail again.
        crowding += np.maximum(nearest_finished - to_blank.min(axis=1, initial=np.inf), 0)
        repeats = (nearest_finished < _SAME_POINT) | (nearest_awaited == 0)
        return Judged(points, -worth[:, None], crowding + _REPEAT * repeats)

    def choose(self, count: int) -> np.ndarray:
        """There are fewer than `count` only if the space has no more."""
        for place in range(count):
            self.doubt = _FIRST_DOUBT if place == 0 and count > 1 else 1.0
            start = self._judge(self.starts, self.on_starts)
            found = evolve(self.space, self._judge, start, _POPULATION, _ROUNDS, self.rng)
            if found.violation[0] >= _REPEAT:
                break
            self.chosen = np.vstack([self.chosen, found.points[0]])
            if self.problem.objectives:
                self._believe(found.points[:1])
        return self.chosen
