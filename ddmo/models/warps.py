"""Monotone maps of the inputs and the response. Each goes on straight beyond the data, so nothing blows up there."""

import numpy as np
from scipy.special import exprel

_INPUT_REACH = 0.6


def bend(x: np.ndarray, rate: np.ndarray | float) -> np.ndarray:
    """Return (exp(rate x) − 1) / rate, which is x at rate 0."""
    return x * exprel(rate * x)


def bend_by_rate(x: np.ndarray, rate: np.ndarray | float) -> np.ndarray:
    """Return the derivative of `bend` by its rate."""
    t = rate * x
    small = np.abs(t) < 1e-4
    return x**2 * np.where(small, 1 / 2 + t / 3 + t**2 / 8, (np.exp(t) - exprel(t)) / np.where(small, 1, t))


def bend_inputs(points: np.ndarray, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the bent points and the slope of the bend at each."""
    inside = np.clip(points, -_INPUT_REACH, _INPUT_REACH)
    slope = np.exp(rates * inside)
    return bend(inside, rates) + slope * (points - inside), slope


class BoxCox:
    """A power of the response's distance from `origin`, scaled so that its Jacobian over the samples is one."""

    def __init__(self, values: np.ndarray, origin: float, power: float) -> None:
        self.origin, self.power = origin, power
        distances = np.abs(values - origin)
        self.unit = float(np.exp(np.log(distances).mean()) * np.sign(values[0] - origin))
        # The power holds until the distance has doubled or halved, or the slope has.
        margin = np.log(2) / max(1.0, abs(1 - power))
        self.reach = np.log(np.array([distances.min(), distances.max()]) / abs(self.unit)) + np.array([-margin, margin])
        self.overshoot = float(np.ptp(distances) / abs(self.unit)) / 4 or 1.0

    def logs(self, values: np.ndarray) -> np.ndarray:
        return np.log((values - self.origin) / self.unit)

    def forward(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the warped values and the slope of the warp at each."""
        logs = self.logs(values)
        return self.unit * bend(logs, self.power), np.exp((self.power - 1) * logs)

    def inverse(self, warped: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the values and their slope by the warped ones."""
        bent = warped / self.unit
        inside = np.clip(bent, *bend(self.reach, self.power))
        logs = np.log1p(np.maximum(self.power * inside, 1e-15 - 1)) / self.power if self.power else inside
        slope = np.exp((1 - self.power) * logs)
        # Past its reach a steep inverse would magnify every error, so what it has beyond a slope of one fades.
        beyond, steady = bent - inside, np.minimum(slope, 1)
        fade = 1 / (1 + (slope - steady) * np.abs(beyond) / self.overshoot)
        values = self.origin + self.unit * (np.exp(logs) + (steady + (slope - steady) * fade) * beyond)
        return values, steady + (slope - steady) * fade**2
