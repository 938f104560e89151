"""The network's optimiser: orthogonalised momentum (Muon) for hidden weights, and Adam for the rest."""

import numpy as np

_MOMENTUM = 0.9
_SQUARE_MEMORY = 0.98
#: An orthogonal step has far smaller entries than Adam's, so it takes a larger rate.
_ORTHOGONAL_RATE = 4.0
#: Three Newton-Schulz steps bring the singular values near enough to one.
_NEWTON_SCHULZ = ((4.08, -6.89, 2.93), (3.95, -6.30, 2.64), (3.0, -3.3, 1.2))


def orthogonalise(matrix: np.ndarray) -> np.ndarray:
    tall = matrix.shape[0] > matrix.shape[1]
    wide = (matrix.T if tall else matrix) / (np.linalg.norm(matrix) + np.float32(1e-12))
    for constant, linear, square in _NEWTON_SCHULZ:
        gram = wide @ wide.T
        polynomial = square * (gram @ gram) + linear * gram
        polynomial.flat[:: len(gram) + 1] += constant
        wide = polynomial @ wide
    return wide.T if tall else wide


class Muon:
    """Moves one matrix in place."""

    def __init__(self, weights: np.ndarray, gradient: np.ndarray) -> None:
        self.weights, self.gradient, self.momentum = weights, gradient, np.zeros_like(weights)

    def step(self, rate: float) -> None:
        self.momentum *= _MOMENTUM
        self.momentum += self.gradient
        self.weights -= rate * _ORTHOGONAL_RATE * orthogonalise(self.gradient + _MOMENTUM * self.momentum)


class Adam:
    """Moves one vector in place, each entry at its own multiple of the rate."""

    def __init__(self, weights: np.ndarray, gradient: np.ndarray, paces: np.ndarray) -> None:
        self.weights, self.gradient, self.paces, self.steps = weights, gradient, paces, 0
        self.mean, self.square = np.zeros_like(weights), np.zeros_like(weights)

    def step(self, rate: float) -> None:
        self.steps += 1
        self.mean += (1 - _MOMENTUM) * (self.gradient - self.mean)
        self.square += (1 - _SQUARE_MEMORY) * (self.gradient**2 + 1e-16 - self.square)
        unbiased = (1 - _SQUARE_MEMORY**self.steps) ** 0.5 / (1 - _MOMENTUM**self.steps)
        self.weights -= rate * unbiased * self.paces * self.mean / np.sqrt(self.square)
