"""Damped Fisher scoring: Newton steps on the average information, a tenth as many as L-BFGS takes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Slopes = Callable[[], tuple[np.ndarray, np.ndarray]]
# Gives the loss and a way to get its slopes, or None where the correlation cannot be factored.
Objective = Callable[[np.ndarray], tuple[float, Slopes] | None]

_LONGEST_STEP = 3.0


@dataclass(frozen=True)
class Prior:
    """A Gaussian belief about the parameters, within bounds. Equal bounds fix a parameter."""

    mean: np.ndarray
    precision: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def loss(self, parameters: np.ndarray) -> float:
        return float((parameters - self.mean) @ self.precision @ (parameters - self.mean) / 2)


@dataclass(frozen=True)
class Optimum:
    parameters: np.ndarray
    loss: float
    # The loss with the parameters integrated out by Laplace's method, which charges a model for its flexibility.
    marginal_loss: float
    # How many parameters the data settled, and not the prior.
    settled: float


def kindred(size: int, common: float, own: float) -> np.ndarray:
    """Return the precision of parameters that share one deviation, and each add one of their own."""
    return (np.eye(size) - common**2 / (own**2 + size * common**2)) / own**2


def minimise(objective: Objective, start: np.ndarray, prior: Prior, max_steps: int, tolerance: float) -> Optimum:
    """Descend until two steps in a row gain less than `tolerance`. The last parameter is the log noise ratio."""
    here, loss, slopes = _first_solvable(objective, np.clip(start, prior.low, prior.high))
    loss += prior.loss(here)
    gradient, information = slopes()
    damping, stalls = 1.0, 0
    for _ in range(max_steps):
        pull = gradient + prior.precision @ (here - prior.mean)
        curvature = information + prior.precision
        free = ~(((here <= prior.low) & (pull >= 0)) | ((here >= prior.high) & (pull <= 0)))
        step = np.zeros(len(here))
        step[free] = -np.linalg.solve(curvature[np.ix_(free, free)] + damping * np.eye(free.sum()), pull[free])
        there = np.clip(here + np.clip(step, -_LONGEST_STEP, _LONGEST_STEP), prior.low, prior.high)
        step = there - here
        promised = -step @ (pull + curvature @ step / 2)
        outcome = objective(there)
        gain = loss - outcome[0] - prior.loss(there) if outcome else -np.inf
        if outcome and gain > 0:
            here, loss = there, loss - gain
            gradient, information = outcome[1]()
            damping *= 0.3 if gain > 0.6 * promised else 1.0 if gain > 0.25 * promised else 2.5
        else:
            damping = max(5 * damping, 1.0)
        stalls = stalls + 1 if max(gain, abs(promised) if gain <= 0 else 0) < tolerance else 0
        if stalls == 2:
            break
    learned = np.ix_(*[prior.low < prior.high] * 2)
    sharpening = np.maximum(np.linalg.eigvals(np.linalg.solve(prior.precision[learned], information[learned])).real, 0)
    return Optimum(here, loss, loss + np.log1p(sharpening).sum() / 2, (sharpening / (1 + sharpening)).sum())


def _first_solvable(objective: Objective, start: np.ndarray) -> tuple[np.ndarray, float, Slopes]:
    for log_ratio in (start[-1], *np.arange(max(start[-1], -32.0) + 2, 0, 4)):
        here = np.append(start[:-1], log_ratio)
        if outcome := objective(here):
            return here, *outcome
    raise np.linalg.LinAlgError(
        "The correlation matrix is not positive definite even with as much noise as signal; "
        "check the inputs for extreme values, or choose another kernel."
    )
