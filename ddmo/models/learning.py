"""Which Kriging models are tried on a table, and how the likely ones are weighted."""

from operator import attrgetter

import numpy as np

from ddmo.models.candidates import Candidate, Fitter, Settings
from ddmo.models.kernels import KERNELS
from ddmo.models.length_scales import plain_start
from ddmo.models.linalg import one_thread
from ddmo.models.process import Process
from ddmo.models.product import fresh_start, start_from_plain
from ddmo.models.samples import Samples

_SURVEY_ROWS, _SURVEY_STEPS = 300, 40
_LEARNING_ROWS, _LEARNING_STEPS = 1_000, 12
# The product's time and memory go with rows² × inputs, so a wide table is learned on fewer rows.
_PRODUCT_CELLS = 10_000_000
_PRODUCT_MOST_INPUTS = 60
_PRODUCT_LEAST_ROWS = 10
_SHORTENINGS = (5, 25)
_SUSPECT_NOISE = 0.01
_MOST_MEMBERS = 3
_MOST_ROWS_AVERAGED = 2_000
# Likelihoods overstate the case for one model when none is quite right, so their logarithms are halved.
_TEMPERATURE = 2.0
_LEAST_WEIGHT = 0.1

_LOSS = attrgetter("loss")


def learn(samples: Samples, settings: Settings) -> tuple[list[Process], np.ndarray, float]:
    """Return the likely models, best first, their weights, and the parameters they settled per sample."""
    inputs = samples.points.shape[1]
    plain = settings.plain or len(samples) < _PRODUCT_LEAST_ROWS or inputs > _PRODUCT_MOST_INPUTS
    with one_thread():
        found = _survey(Fitter(samples.subset(_SURVEY_ROWS), settings, _SURVEY_STEPS), plain)
        if len(samples) > _SURVEY_ROWS:
            rows = _LEARNING_ROWS if plain else min(_LEARNING_ROWS, int(np.sqrt(_PRODUCT_CELLS / inputs)))
            fitter = Fitter(samples.subset(rows), settings, _LEARNING_STEPS)
            close = [each for each in found if each.loss < found[0].loss + 0.2 * _SURVEY_ROWS][:_MOST_MEMBERS]
            found = sorted((fitter.refit(each, each.covariance.kernel) for each in close), key=_LOSS)
        found = found[: _MOST_MEMBERS if len(samples) <= _MOST_ROWS_AVERAGED else 1]
        weights = np.exp([(found[0].loss - each.loss) / _TEMPERATURE for each in found])
        weights = weights[weights >= _LEAST_WEIGHT]
        found, weights = found[: len(weights)], weights / weights.sum()
        settled = float(weights @ [each.optimum.settled for each in found]) / len(found[0].samples)
        if len(found[0].samples) == len(samples):
            return [each.process for each in found], weights, settled
    return [_extend(each, samples) for each in found], weights, settled


def _survey(fitter: Fitter, plain: bool) -> list[Candidate]:
    """Return the models tried, best first."""
    kernels = KERNELS if fitter.settings.kernel == "auto" else (fitter.settings.kernel,)
    first = _first_plain(fitter, kernels[0])
    found = [] if plain else _roughen(fitter, _first_product(fitter, first), kernels[1:])
    if plain or first.loss < found[0].loss + 0.3 * len(fitter.samples):
        found += _roughen(fitter, first, kernels[1:])
    return sorted(found, key=_LOSS)


def _first_plain(fitter: Fitter, kernel: str) -> Candidate:
    start = plain_start(fitter.samples.points.shape[1], fitter.first_log_ratio())
    best = fitter.plain(kernel, start)
    # From long length scales, quick oscillations look like noise.
    for shortening in _SHORTENINGS:
        if best.process.noise_variance > _SUSPECT_NOISE * fitter.samples.values.var():
            best = min(best, fitter.plain(kernel, np.append(start[:-1] - np.log(shortening), start[-1])), key=_LOSS)
    return best


def _first_product(fitter: Fitter, plain: Candidate) -> Candidate:
    kernel, (rows, inputs) = plain.covariance.kernel, fitter.samples.points.shape
    starts = [start_from_plain(plain.optimum.parameters, min(-14.0, fitter.first_log_ratio()))]
    if rows < max(150, 15 * inputs):
        # On few samples the plain fit may have dismissed an input that matters.
        starts.append(fresh_start(inputs, fitter.first_log_ratio()))
    best = min((fitter.product(kernel, start, warp=True) for start in starts), key=_LOSS)
    # A power can raise the likelihood by crowding ties or skewed noise together, and predict worse for it.
    values = fitter.samples.values
    if best.process.left_out_error(values) > plain.process.left_out_error(values):
        return min((fitter.product(kernel, start, warp=False) for start in starts), key=_LOSS)
    return best


def _roughen(fitter: Fitter, first: Candidate, kernels: tuple[str, ...]) -> list[Candidate]:
    """Try ever rougher kernels, for as long as the last one was about as likely as the one before."""
    found = [first]
    for kernel in kernels:
        found.append(fitter.refit(found[-1], kernel))
        if found[-1].loss > found[-2].loss + 1 + 0.01 * len(fitter.samples):
            break
    return found


def _extend(candidate: Candidate, samples: Samples) -> Process:
    """Condition on every sample. Detail that the subset could not show inflates the variance, and is taken as noise."""
    ratio = candidate.ratio
    process = candidate.conditioned(samples, ratio)
    while candidate.settings.noise_variance is None and process.variance > 3 * candidate.process.variance and ratio < 1:
        ratio = max(ratio, 1e-13) * min(process.variance / candidate.process.variance, 1e4)
        if (noisier := candidate.conditioned(samples, ratio)).loss >= process.loss:
            break
        process = noisier
    return process
