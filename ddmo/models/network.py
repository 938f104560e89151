"""A small neural network in NumPy float32, which trains in a fraction of a second on one core."""

import time
from itertools import pairwise

import numpy as np

from ddmo.models.learner import Classifying, Learner, Regressing, Rows, softmax

_LOOKS = 12
_MOST_WAVES = 192
_ROWS_PER_PASS = 2048
_ROWS_WATCHED = 4000


class Network(Learner):
    """SiLU layers over a learned scale per input, and learned sines and cosines of each continuous input.

    Adam runs for `steps` batches with a cosine decay. With validation rows, the best weights seen are kept.
    """

    def __init__(
        self,
        width: int = 128,
        depth: int = 2,
        waves: int = 4,
        frequency: float = 1.0,
        steps: int = 600,
        batch_size: int = 128,
        learning_rate: float = 0.01,
        weight_decay: float = 0.05,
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
        self.stop_at = stop_at
        self.random_state = random_state

    def _parts(self, flat: np.ndarray) -> list[np.ndarray]:
        """Views of input scales, frequencies, then each layer's weights and biases. One vector keeps Adam quick."""
        sizes = [self.n_features_in_ + 2 * len(self.waved_), *[self.width] * self.depth, self.n_outputs_]
        shapes: list[tuple[int, ...]] = [(self.n_features_in_,), (len(self.waved_),)]
        for inputs, outputs in pairwise(sizes):
            shapes += [(inputs, outputs), (outputs,)]
        ends = np.cumsum([0, *(np.prod(shape) for shape in shapes)])
        return [flat[start:end].reshape(shape) for (start, end), shape in zip(pairwise(ends), shapes, strict=True)]

    def _start(self, X: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        sample = np.sort(X[:500], axis=0)
        continuous = np.flatnonzero((np.diff(sample, axis=0) != 0).sum(axis=0) > 2)[:_MOST_WAVES]
        self.waved_ = np.tile(continuous, min(self.waves, _MOST_WAVES // max(1, len(continuous))))
        self.n_outputs_ = targets.shape[1]
        inputs = X.shape[1] + 2 * len(self.waved_)
        size = X.shape[1] + len(self.waved_) + (inputs + 1) * self.width
        size += (self.width + 1) * (self.width * (self.depth - 1) + self.n_outputs_)
        flat = np.zeros(size, np.float32)
        scales, frequencies, *layers = self._parts(flat)
        scales[:] = 1
        frequencies[:] = rng.normal(0, self.frequency, len(frequencies))
        for weights in layers[:-2:2]:
            weights[:] = rng.normal(0, len(weights) ** -0.5, weights.shape)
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
        started, rng = time.perf_counter(), np.random.default_rng(self.random_state)
        X = np.asarray(X, np.float32)
        targets = np.eye(self.n_classes_, dtype=np.float32)[y] if self.n_classes_ else y[:, None].astype(np.float32)
        targets = targets[:, 1:] if self.n_classes_ == 2 else targets
        flat = self._start(X, targets, rng)
        gradient, optimiser = np.zeros_like(flat), _Adam(flat, self.weight_decay)
        parts, slopes = self._parts(flat), self._parts(gradient)
        self.weights_, self.stopped_at_ = flat, self.stop_at
        best_loss, looks, order = np.inf, 0, np.empty(0, int)
        for step in range(1, self.steps + 1):
            progress = min(1.0, max(step / self.steps, (time.perf_counter() - started) / max_seconds))
            if len(order) < self.batch_size:
                order = rng.permutation(len(X))
            batch, order = order[: self.batch_size], order[self.batch_size :]
            self._backward(X[batch], targets[batch], parts, slopes)
            optimiser.step(gradient, self.learning_rate * min(1, step / 20) * (1 + np.cos(np.pi * progress)) / 2)
            # Looks are closer together at the start, where a noisy table peaks.
            if held_out is not None and np.sqrt(progress) * _LOOKS >= looks + 1:
                looks += 1
                loss = self._loss(held_out[0][:_ROWS_WATCHED], held_out[1][:_ROWS_WATCHED], parts)
                if loss < best_loss:
                    best_loss, self.weights_, self.stopped_at_ = loss, flat.copy(), float(progress)
                elif loss > 1.15 * best_loss and progress > 3 * self.stopped_at_ + 0.1:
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


class _Adam:
    """Adam with decoupled weight decay, in place on one vector."""

    def __init__(self, weights: np.ndarray, decay: float) -> None:
        self.weights, self.decay, self.steps = weights, decay, 0
        self.mean, self.square, self.scratch = (np.zeros_like(weights) for _ in range(3))

    def step(self, gradient: np.ndarray, rate: float) -> None:
        self.steps += 1
        self.mean *= 0.9
        self.mean += gradient
        np.square(gradient, out=self.scratch)
        self.square *= 0.98
        self.square += self.scratch
        self.square += 1e-16
        np.sqrt(self.square, out=self.scratch)
        np.divide(self.mean, self.scratch, out=self.scratch)
        self.scratch *= float(rate * 0.1 / (1 - 0.9**self.steps) * np.sqrt((1 - 0.98**self.steps) / 0.02))
        self.weights *= float(1 - rate * self.decay)
        self.weights -= self.scratch


class NetworkRegressor(Regressing, Network):
    pass


class NetworkClassifier(Classifying, Network):
    pass
