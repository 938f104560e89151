"""A small neural network in NumPy float32, which trains in a fraction of a second on one core."""

import math
import time
from itertools import pairwise

import numpy as np

from ddmo.models.learner import Classifying, Learner, Regressing, Rows, own_seed, softmax, thinned
from ddmo.models.optimiser import Adam, Muon

_LOOKS = 12
_MOST_WAVES = 128
_LOWEST_FREQUENCY = 0.7
#: The input scales learn this many times faster than the rest, which selects features early.
_SCALE_PACE = 6
#: The kept weights are a running average over about the last eighth of the steps so far.
_AVERAGING = 8
_ROWS_PER_PASS = 2048
_ROWS_WATCHED = 4000


class Network(Learner):
    """SiLU layers over a learned scale per input, and learned sines and cosines of each continuous input.

    The waves' frequencies start spread up to `frequency`. Training runs for `steps` batches with a cosine decay, or
    for the share `stop_at` of them. With validation rows, the best weights seen are kept.
    """

    def __init__(
        self,
        width: int = 64,
        depth: int = 2,
        waves: int = 4,
        frequency: float = 8.0,
        steps: int = 600,
        batch_size: int = 128,
        learning_rate: float = 0.01,
        weight_decay: float = 0.05,
        sparsity: float = 0.5,
        stop_at: float = 1.0,
        random_state: int = 0,
    ) -> None:
        self.width = width
        self.depth = depth
        self.waves = waves
        self.frequency = frequency
        self.steps = steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.sparsity = sparsity
        self.stop_at = stop_at
        self.random_state = random_state

    def _shapes(self) -> list[tuple[int, ...]]:
        """Of the input scales, the frequencies, then each layer's weights and biases."""
        sizes = [self.n_features_in_ + 2 * len(self.waved_), *[self.width] * self.depth, self.n_outputs_]
        shapes: list[tuple[int, ...]] = [(self.n_features_in_,), (len(self.waved_),)]
        for inputs, outputs in pairwise(sizes):
            shapes += [(inputs, outputs), (outputs,)]
        return shapes

    def _parts(self, flat: np.ndarray) -> list[np.ndarray]:
        """Views into the one vector of all weights. The hidden matrices lie last, since they are optimised apart."""
        shapes, parts, start = self._shapes(), {}, 0
        for at in sorted(range(len(shapes)), key=lambda at: at in self._hidden):
            end = start + math.prod(shapes[at])
            parts[at], start = flat[start:end].reshape(shapes[at]), end
        return [parts[at] for at in range(len(shapes))]

    @property
    def _hidden(self) -> range:
        return range(2, 2 + 2 * self.depth, 2)

    def _start(self, X: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        sample = np.sort(X[:500], axis=0)
        continuous = np.flatnonzero((np.diff(sample, axis=0) != 0).sum(axis=0) > 2)[:_MOST_WAVES]
        self.waved_ = np.tile(continuous, min(self.waves, _MOST_WAVES // max(1, len(continuous))))
        self.n_outputs_ = targets.shape[1]
        flat = np.zeros(sum(map(math.prod, self._shapes())), np.float32)
        scales, frequencies, *layers = self._parts(flat)
        scales[:] = 1
        positions = (np.arange(len(frequencies)) + rng.random(len(frequencies))) / max(1, len(frequencies))
        frequencies[:] = _LOWEST_FREQUENCY * (self.frequency / _LOWEST_FREQUENCY) ** positions
        for weights in layers[:-2:2]:
            weights[:] = rng.normal(0, len(weights) ** -0.5, weights.shape)
        # The waves start faint, so that they grow only where the plain inputs fall short.
        layers[0][: X.shape[1]] *= (len(layers[0]) / X.shape[1]) ** 0.5
        layers[0][X.shape[1] :] *= 0.3
        if self.n_classes_:
            share = np.clip(targets.mean(axis=0), 1e-4, 1 - 1e-4)
            layers[-1][:] = np.log(share / (1 - share) if self.n_outputs_ == 1 else share)
        return flat

    def _forward(self, X: np.ndarray, parts: list[np.ndarray]) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Each layer's input followed by the output, and each hidden layer's sigmoid."""
        scales, frequencies, *layers = parts
        scaled = X * scales
        angles = scaled[:, self.waved_] * frequencies
        signals, gates = [np.hstack([scaled, np.sin(angles), np.cos(angles)])], []
        for weights, biases in zip(layers[:-2:2], layers[1:-2:2], strict=True):
            signal = signals[-1] @ weights
            signal += biases
            gate = np.tanh(signal * np.float32(0.5))
            gate += 1
            gate *= 0.5
            signal *= gate
            signals.append(signal)
            gates.append(gate)
        return [*signals, signals[-1] @ layers[-2] + layers[-1]], gates

    def _backward(self, X: np.ndarray, targets: np.ndarray, parts: list[np.ndarray], slopes: list[np.ndarray]) -> None:
        """Write the loss's gradient into `slopes`."""
        signals, gates = self._forward(X, parts)
        output = softmax(signals[-1])[:, -self.n_outputs_ :] if self.n_classes_ else signals[-1]
        error = (output - targets) / np.float32(len(X))
        for layer in range(self.depth, -1, -1):
            np.matmul(signals[layer].T, error, out=slopes[2 + 2 * layer])
            error.sum(axis=0, out=slopes[3 + 2 * layer])
            error = np.dot(error, parts[2 + 2 * layer].T)
            if layer:
                slope = 1 - gates[layer - 1]
                slope *= signals[layer]
                slope += gates[layer - 1]
                error *= slope
        plain, middle = X.shape[1], X.shape[1] + len(self.waved_)
        by_angle = error[:, plain:middle] * signals[0][:, middle:] - error[:, middle:] * signals[0][:, plain:middle]
        by_product = np.einsum("ij,ij->j", by_angle, X[:, self.waved_])
        slopes[1][:] = by_product * parts[0][self.waved_]
        slopes[0][:] = np.einsum("ij,ij->j", error[:, :plain], X) + np.bincount(
            self.waved_, by_product * parts[1], plain
        )

    def _learn(self, X: np.ndarray, y: np.ndarray, held_out: Rows | None, max_seconds: float) -> None:
        started, rng = time.perf_counter(), np.random.default_rng(own_seed(self.random_state, y))
        held_out = held_out and thinned(held_out, _ROWS_WATCHED)
        X = np.asarray(X, np.float32)
        targets = np.eye(self.n_classes_, dtype=np.float32)[y] if self.n_classes_ else y[:, None].astype(np.float32)
        targets = targets[:, 1:] if self.n_classes_ == 2 else targets
        flat = self._start(X, targets, rng)
        gradient, average = np.zeros_like(flat), flat.copy()
        parts, slopes, averaged = self._parts(flat), self._parts(gradient), self._parts(average)
        paces = np.ones(len(flat) - sum(parts[at].size for at in self._hidden), np.float32)
        paces[: X.shape[1]] = _SCALE_PACE
        optimisers: list[Adam | Muon] = [Muon(parts[at], slopes[at]) for at in self._hidden]
        optimisers.append(Adam(flat[: len(paces)], gradient[: len(paces)], paces))
        self.weights_, self.stopped_at_ = average, self.stop_at
        best_loss, looks, order = np.inf, 0, np.empty(0, int)
        for step in range(1, self.steps + 1):
            progress = min(1.0, max(step / self.steps, (time.perf_counter() - started) / max_seconds))
            if len(order) < self.batch_size:
                order = rng.permutation(len(X))
            batch, order = order[: self.batch_size], order[self.batch_size :]
            self._backward(X[batch], targets[batch], parts, slopes)
            rate = self.learning_rate * min(1, step / 20) * (1 + math.cos(math.pi * progress)) / 2
            flat *= 1 - rate * self.weight_decay
            _shrink_rows(parts[2], rate * self.sparsity)
            for optimiser in optimisers:
                optimiser.step(rate)
            average += min(1, _AVERAGING / step) * (flat - average)
            # Looks are closer together at the start, where a noisy table peaks.
            if held_out is not None and math.sqrt(progress) * _LOOKS >= looks + 1:
                looks += 1
                loss = self._loss(*held_out, averaged)
                if loss < best_loss:
                    best_loss, self.weights_, self.stopped_at_ = loss, average.copy(), float(progress)
                elif loss > 1.1 * best_loss and progress > 2 * self.stopped_at_ + 0.1:
                    break
            if progress >= self.stop_at:
                break

    def _loss(self, X: np.ndarray, y: np.ndarray, parts: list[np.ndarray]) -> float:
        answers = self._answer(X, parts)
        if self.n_classes_:
            return float(-np.log(answers[np.arange(len(y)), y] + 1e-12).mean())
        return float(np.mean((answers[:, 0] - y) ** 2))

    def _answer(self, X: np.ndarray, parts: list[np.ndarray] | None = None) -> np.ndarray:
        parts = parts or self._parts(self.weights_)
        passes = (np.asarray(X[at : at + _ROWS_PER_PASS], np.float32) for at in range(0, len(X), _ROWS_PER_PASS))
        output = np.concatenate([self._forward(rows, parts)[0][-1] for rows in passes], dtype=float)
        return softmax(output) if self.n_classes_ else output


def _shrink_rows(weights: np.ndarray, by: float) -> None:
    """A group lasso's step, which switches off the inputs that earn nothing."""
    weights *= np.maximum(1e-3, 1 - by / (np.sqrt(np.einsum("ij,ij->i", weights, weights)) + 1e-9))[:, None]


class NetworkRegressor(Regressing, Network):
    pass


class NetworkClassifier(Classifying, Network):
    pass
