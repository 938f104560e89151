"""Which Kriging models are tried on a table, and which is kept."""

from dataclasses import dataclass

import numpy as np

from ddmo.models import polynomial
from ddmo.models.covariances import PlainCovariance
from ddmo.models.length_scales import PlainProblem
from ddmo.models.likelihood import Noise
from ddmo.models.process import Process
from ddmo.models.product import ProductProblem
from ddmo.models.samples import Samples
from ddmo.models.scoring import Optimum

_SURVEY_ROWS = 300
_LEARNING_ROWS = 1_000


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

    def basis(self, samples: Samples) -> np.ndarray:
        return polynomial.evaluate(polynomial.trend_terms(self.degree, samples.points), samples.points)


def learn(samples: Samples, settings: Settings) -> tuple[Process, Optimum]:
    kernel = "gaussian" if settings.kernel == "auto" else settings.kernel
    some = samples.subset(_LEARNING_ROWS if settings.plain else _SURVEY_ROWS)
    noise, basis = settings.noise(some), settings.basis(some)
    plain = PlainProblem(some.points, some.values[:, None], basis, some.counts, noise, kernel)
    best = plain.solve(30, 0.1, plain.start(), settings.length_scale)
    if settings.plain or len(some) < 8 or not some.points.size:
        model = PlainCovariance(kernel, np.exp(best.parameters[:-1])), None, np.exp(best.parameters[-1])
        return Process(samples, settings.degree, settings.noise(samples), *model), best
    problem = ProductProblem(some, basis, noise, kernel, settings.origin)
    best = problem.solve(40, 0.1, problem.start(best.parameters), True)
    return Process(samples, settings.degree, settings.noise(samples), *problem.decode(best.parameters)), best
