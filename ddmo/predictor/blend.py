"""How members' predictions become one."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

_SMALLEST_PROBABILITY = 1e-6


def log_probabilities(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities + _SMALLEST_PROBABILITY)


@dataclass(frozen=True)
class Blend:
    """A weight per trial. Values are averaged; with `offsets`, one per class, log-probabilities are summed.

    The weights of log-probabilities need not sum to one, so the same step calibrates.
    """

    weights: dict[int, float]
    offsets: tuple[float, ...] | None = None

    @property
    def shares(self) -> dict[int, float]:
        total = sum(self.weights.values()) or 1.0
        return {trial: weight / total for trial, weight in self.weights.items()}

    def combine(self, predicted: Mapping[int, np.ndarray]) -> np.ndarray:
        if self.offsets is None:
            return sum((weight * predicted[trial] for trial, weight in self.weights.items()), np.zeros(1))
        terms = (weight * log_probabilities(predicted[trial]) for trial, weight in self.weights.items())
        logits = sum(terms, np.array(self.offsets))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)
