"""What TPE and the Gaussian process made of the trials, along one knob, worked out again from the record."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import truncnorm

from ddmo.analysis.reasoning import searched
from ddmo.families import Knob
from ddmo.metrics import METRICS
from ddmo.search.record import SearchRecord
from ddmo.search.strategies.surrogate import Encoding, LossModel, evidence
from ddmo.search.strategies.tpe import TpeSettings
from ddmo.search.trial import Proposal, Trial

_POINTS = 80
_MOST_GOOD = 25
_BAND = 1.96


def free_knobs(record: SearchRecord, trial: Trial) -> list[str]:
    """The trial's knobs that were searched."""
    knobs = record.space.get(trial.family, {})
    return [name for name in trial.params if name in knobs and len(knobs[name].choices or "..") > 1]


def _along(knob: Knob) -> list[Any]:
    return list(knob.choices or dict.fromkeys(knob.from_unit(at) for at in np.linspace(0, 1, _POINTS)))


def _shown(knob: Knob, value: Any) -> Any:
    return value if knob.choices is None else str(value)


def good_and_other(record: SearchRecord, trials: list[Trial]) -> tuple[list[Trial], list[Trial]]:
    """TPE's split over every family at once. A trial that failed or was cut short is never good."""
    fraction = record.config["strategy_options"].get("good_fraction", TpeSettings().good_fraction)
    order = sorted(searched(trials), key=lambda trial: (not trial.ranks, trial.loss))
    count = min(math.ceil(fraction * len(order)), _MOST_GOOD, sum(trial.ranks for trial in order))
    return order[:count], order[count:]


def _density(knob: Knob, values: list[Any]) -> np.ndarray:
    """A Parzen estimate along the knob's own scale. An even prior weighs as much as one trial."""
    along = _along(knob)
    if knob.choices is not None:
        return (np.array([values.count(each) for each in along]) + 1 / len(along)) / (len(values) + 1)
    places, centres = (np.array([knob.to_unit(each) for each in part]) for part in (along, values))
    width = 0.2 * max(len(values), 1) ** -0.2
    bumps = truncnorm.pdf(places[:, None], -centres / width, (1 - centres) / width, centres, width)
    return (bumps.sum(axis=1) + 1) / (len(values) + 1)


def parzen_densities(
    record: SearchRecord, trials: list[Trial], family: str | None = None, name: str | None = None
) -> tuple[Knob, pd.DataFrame]:
    """The `good` and `other` densities at each `value` of a family's knob, or else of the family, and their `ratio`."""
    knob = record.space[family][name] if family and name else Knob(None, choices=tuple(record.space))

    def values(group: list[Trial]) -> list[Any]:
        if name is None:
            return [trial.family for trial in group if knob.allows(trial.family)]
        found = (trial.params[name] for trial in group if trial.family == family and name in trial.params)
        return [each for each in found if knob.allows(each)]

    good, other = (_density(knob, values(group)) for group in good_and_other(record, trials))
    shown = [_shown(knob, each) for each in _along(knob)]
    return knob, pd.DataFrame({"value": shown, "good": good, "other": other, "ratio": good / other})


@dataclass(frozen=True)
class Slice:
    """The model along one knob, with the others at the chosen trial's settings."""

    knob: Knob
    #: At each `value`: the `mean`, the 95% band from `low` to `high`, and the expected `improvement`.
    curve: pd.DataFrame
    #: The family's trials that the model knew, and the one that it chose (`next`), by `value` and `score`.
    points: pd.DataFrame


def guided(trials: list[Trial]) -> list[Trial]:
    """The trials that the Gaussian process chose."""
    return [trial for trial in searched(trials) if "improvement" in trial.notes and "pending" in trial.notes]


def gp_slice(record: SearchRecord, trials: list[Trial], chosen: Trial, name: str, sign: int) -> Slice:
    """The model as it stood when it proposed `chosen`."""
    encoding, knob = Encoding(record.space), record.space[chosen.family][name]
    earlier = [each for each in trials if each.number < chosen.number and each.number not in chosen.notes["pending"]]
    known = evidence(encoding, earlier)
    model = LossModel(encoding, known, record.config["strategy_options"].get("length_scale"))
    along = _along(knob)
    points = encoding([Proposal(family=chosen.family, params=chosen.params | {name: each}) for each in along])
    mean, std = model.predict(points)
    # The model knows nothing of a metric's bounds, and would show an AUC above 1.
    scores = np.sort([sign * model.loss(mean + side * _BAND * std) for side in (-1, 0, 1)], axis=0)
    low, middle, high = scores if chosen.score is None else np.clip(scores, *METRICS[record.metric].bounds)
    curve = {"value": [_shown(knob, each) for each in along], "mean": middle}
    rows = [
        (each.number, _shown(knob, each.params[name]), sign * each.loss if each.ranks else np.nan, each is chosen)
        for each in (*known, chosen)
        if each.family == chosen.family and name in each.params
    ]
    return Slice(
        knob,
        pd.DataFrame(curve | {"low": low, "high": high, "improvement": model.expected_improvement(points)}),
        pd.DataFrame(rows, columns=["trial", "value", "score", "next"]),
    )
