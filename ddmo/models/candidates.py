"""One Kriging model at a time, fitted to a fixed set of samples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ddmo.models import polynomial
from ddmo.models.covariances import PlainCovariance, ProductCovariance
from ddmo.models.length_scales import PlainProblem
from ddmo.models.likelihood import Noise
from ddmo.models.process import Process
from ddmo.models.product import ProductProblem
from ddmo.models.samples import Samples
from ddmo.models.scoring import Optimum
from ddmo.models.warps import BoxCox

_TOLERANCE = 0.1
_TOLERANCE_PER_ROW = 1e-3


@dataclass(frozen=True)
class Settings:
    """Kriging's settings in unit coordinates. `origin` is where the response's power is measured from."""

    kernel: str
    degree: int
    noise_variance: float | None
    length_scale: np.ndarray | None
    plain: bool
    origin: float

    def noise(self, samples: Samples) -> Noise:
        if self.noise_variance is not None:
            return Noise(self.noise_variance)
        return Noise(None, float(samples.scatter.sum()), float((samples.counts - 1).sum()))


@dataclass(frozen=True)
class Candidate:
    samples: Samples
    settings: Settings
    optimum: Optimum
    covariance: PlainCovariance | ProductCovariance
    warp: BoxCox | None

    @property
    def loss(self) -> float:
        return self.optimum.marginal_loss

    @property
    def ratio(self) -> float:
        return float(np.exp(self.optimum.parameters[-1]))

    @cached_property
    def process(self) -> Process:
        return self.conditioned(self.samples, self.ratio)

    def conditioned(self, samples: Samples, ratio: float) -> Process:
        return Process(samples, self.settings.degree, self.settings.noise(samples), self.covariance, self.warp, ratio)


class Fitter:
    def __init__(self, samples: Samples, settings: Settings, max_steps: int) -> None:
        self.samples, self.settings, self.max_steps = samples, settings, max_steps
        self.noise = settings.noise(samples)
        self.basis = polynomial.evaluate(polynomial.trend_terms(settings.degree, samples.points), samples.points)
        self.tolerance = max(_TOLERANCE, _TOLERANCE_PER_ROW * len(samples))

    def first_log_ratio(self) -> float:
        if self.noise.variance:
            return float(np.log(self.noise.variance / (self.samples.values.var() or 1.0)))
        return -6.0

    def plain(self, kernel: str, start: np.ndarray) -> Candidate:
        samples = self.samples
        problem = PlainProblem(samples.points, samples.values[:, None], self.basis, samples.counts, self.noise, kernel)
        best = problem.solve(self.max_steps, self.tolerance, start, self.settings.length_scale)
        return Candidate(samples, self.settings, best, PlainCovariance(kernel, np.exp(best.parameters[:-1])), None)

    def product(self, kernel: str, start: np.ndarray, warp: bool) -> Candidate:
        problem = ProductProblem(self.samples, self.basis, self.noise, kernel, self.settings.origin)
        best = problem.solve(self.max_steps, self.tolerance, start, warp)
        covariance, power = problem.decode(best.parameters)
        return Candidate(self.samples, self.settings, best, covariance, power if warp else None)

    def refit(self, candidate: Candidate, kernel: str) -> Candidate:
        """Fit a model of the same structure, starting from the candidate."""
        start = candidate.optimum.parameters.copy()
        rougher = kernel != candidate.covariance.kernel
        if rougher:
            # A rougher kernel matches a smoother one at a longer length scale.
            start[: self.samples.points.shape[1]] += 0.5
        if self.noise.variance is None:
            # At its floor the noise has no slope, and could never come back.
            start[-1] = max(start[-1], -14.0 if rougher else -26.0)
        if isinstance(candidate.covariance, PlainCovariance):
            return self.plain(kernel, start)
        return self.product(kernel, start, warp=candidate.warp is not None)
