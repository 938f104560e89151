"""Kriging as a model of the loss over a mixed, conditional space."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ddmo.families import Knob
from ddmo.search.trial import Proposal, Trial

#: Past this many trials, the best half and the latest are learned from, so that a proposal stays quick.
_MOST_TRIALS = 150
_EARLY_TRIALS = 6
_KERNEL = "matern52"
#: A trial whose height the others miss by this much makes the gaps beside it count double.
_SURPRISE = 0.1


@dataclass(frozen=True)
class Encoding:
    """A column per family, per range and per choice, all from 0 to 1. A knob that is not active stays at the middle."""

    knobs: dict[str, dict[str, Knob]]

    def __call__(self, proposals: Sequence[Proposal]) -> np.ndarray:
        columns = []
        for family, knobs in self.knobs.items():
            rows = [at for at, each in enumerate(proposals) if each.family == family]
            columns.append(_column(len(proposals), rows, 1.0, rest=0.0))
            for name, knob in knobs.items():
                active = [at for at in rows if name in proposals[at].params]
                values = [proposals[at].params[name] for at in active]
                if knob.choices is None:
                    columns.append(_column(len(proposals), active, [knob.to_unit(value) for value in values]))
                for option in (knob.choices or ())[len(knob.choices or ()) <= 2 :]:
                    columns.append(_column(len(proposals), active, [value == option for value in values]))
        return np.column_stack(columns)

    def covers(self, trial: Proposal) -> bool:
        knobs = self.knobs.get(trial.family)
        return knobs is not None and all(
            name in knobs and knobs[name].allows(each) for name, each in trial.params.items()
        )


def _column(count: int, rows: list[int], values: Any, rest: float = 0.5) -> np.ndarray:
    column = np.full(count, rest)
    column[rows] = values
    return column


def evidence(encoding: Encoding, trials: Sequence[Trial]) -> list[Trial]:
    """The trials to learn from; none until two of them differ in score."""
    usable = sorted((each for each in trials if not each.baseline and encoding.covers(each)), key=lambda t: t.number)
    if len(usable) > _MOST_TRIALS:
        best = {each.number for each in sorted(usable, key=lambda t: (not t.ranks, t.loss))[: _MOST_TRIALS // 2]}
        usable = sorted(usable, key=lambda trial: (trial.number in best, trial.number))[-_MOST_TRIALS:]
    return usable if len({trial.loss for trial in usable if trial.ranks}) > 1 else []


class LossModel:
    """Works on heights: the loss above the best, in units of its usual spread, with the poor tail drawn in.

    Left as they are, a few dreadful trials would take all the variance, and the good ones would look alike.
    """

    def __init__(self, encoding: Encoding, trials: list[Trial], length_scale: float | None) -> None:
        from ddmo.models import Kriging

        self.points = encoding(trials)
        losses = np.array([trial.loss for trial in trials if trial.ranks])
        self._best, middle = losses.min(), float(np.median(losses))
        # The first trials are spread over the space. Later ones crowd the best, and would shrink the unit to nothing.
        self._unit = np.median(losses[losses > self._best][:_EARLY_TRIALS]) - self._best
        # A pruned trial was worse than the median, whatever its few folds say; a failed one counts as the worst.
        poor = {"pruned": middle}
        filled = np.array([each.loss if each.ranks else poor.get(each.state, losses.max()) for each in trials])
        self._heights = np.arcsinh((filled - self._best) / self._unit)
        # Kriging measures lengths against the samples' range, and here they are shares of a knob's.
        spans = np.where(np.ptp(self.points, axis=0) > 0, np.ptp(self.points, axis=0), 1.0)
        given = None if length_scale is None else length_scale / spans
        self._kriging = Kriging(_KERNEL, length_scale=given, plain=True).fit(self.points, self._heights)
        self._lengths = self._kriging.length_scale_ * spans

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The height's mean and standard deviation."""
        return self._kriging.predict(points, return_std=True)

    def loss(self, heights: Any) -> Any:
        return self._best + self._unit * np.sinh(np.clip(heights, -20, 20))

    def expected_improvement(self, points: np.ndarray) -> np.ndarray:
        """In heights, over the best that the model believes of the trials, which is not fooled by a lucky one."""
        from scipy.special import ndtr

        mean, std = self.predict(points)
        gain = self._kriging.predict(self.points).min() - mean
        z = gain / np.maximum(std, 1e-12)
        return gain * ndtr(z) + std * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)

    def novelty(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        """From 0 at any of the other points to 1 far from them all."""
        squared = (((points[:, None] - others) / np.minimum(self._lengths, 1.0)) ** 2).sum(axis=2)
        return np.prod(1 - np.exp(-squared / 2), axis=1)

    def room_for_surprise(self, points: np.ndarray, running: np.ndarray) -> np.ndarray:
        """The distance to the nearest trial, stretched where the other trials do not explain that one."""
        from scipy.spatial.distance import cdist

        from ddmo.models.kernels import correlation

        alike = correlation(self.points, self.points, self._lengths, _KERNEL)
        precision = np.linalg.inv(alike + 1e-4 * np.eye(len(alike)))
        misses = np.abs(precision @ (self._heights - self._heights.mean())) / precision.diagonal()
        distances = cdist(points, np.vstack([self.points, running]))
        stretches = np.append(1 + misses / _SURPRISE, np.ones(len(running)))
        return distances.min(axis=1) * stretches[distances.argmin(axis=1)]
