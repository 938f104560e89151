"""Inside one search: which knobs moved the score, and why trials failed."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ddmo.search.record import SearchRecord
from ddmo.search.trial import Trial

FEWEST_TRIALS = 8
_TRIALS_PER_BIN = 5
_MOST_BINS = 5


def comparable_trials(trials: Sequence[Trial]) -> list[Trial]:
    """The complete search trials at one share of the resource: the one that most of them have."""
    complete = [each for each in trials if each.state == "complete" and each.score is not None and not each.baseline]
    counts = Counter(trial.fraction for trial in complete)
    fraction = max(counts, key=lambda each: (counts[each], each), default=1)
    return [trial for trial in complete if trial.fraction == fraction]


def knob_values(trials: Sequence[Trial], family: str) -> dict[str, list[Any]]:
    """Each knob that varies within a family, with its value in those of the family's trials that have it."""
    values: dict[str, list[Any]] = {}
    for trial in trials:
        for name, value in trial.params.items() if trial.family == family else ():
            values.setdefault(name, []).append(value)
    return {name: each for name, each in values.items() if len(set(map(repr, each))) > 1}


def is_amount(values: Sequence[Any]) -> bool:
    return all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)


def knob_importance(trials: Sequence[Trial]) -> pd.DataFrame:
    """The share of the spread in the trials' ranks that each knob explains alone, within its family; most first.

    Ranks keep one wild trial from deciding. With several families, the choice among them is a knob too.
    """
    trials, rows = comparable_trials(trials), []
    families = Counter(trial.family for trial in trials)
    if len(families) > 1 and len(trials) >= FEWEST_TRIALS:
        rows.append(("all", "family", _explained([each.family for each in trials], trials), len(trials)))
    for family, count in families.items():
        for name, values in knob_values(trials, family).items() if count >= FEWEST_TRIALS else ():
            having = [trial for trial in trials if trial.family == family and name in trial.params]
            rows.append((family, name, _explained(values, having) * len(having) / count, len(having)))
    table = pd.DataFrame(rows, columns=["family", "knob", "importance", "trials"])
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def _explained(values: list[Any], trials: list[Trial]) -> float:
    """Epsilon squared over bins of the values: the share between the bins, less what chance would put there."""
    ranks = pd.Series([trial.loss for trial in trials]).rank().to_numpy()
    count = int(np.clip(len(values) // _TRIALS_PER_BIN, 2, _MOST_BINS))
    if is_amount(values) and len(set(values)) > count:
        labels = ((pd.Series(values).rank().to_numpy() - 0.5) * count / len(values)).astype(int)
    else:
        labels = np.array(list(map(repr, values)))
    bins = np.unique(labels, return_inverse=True)[1]
    sizes = np.bincount(bins)
    if len(sizes) == len(ranks) or not ranks.var():
        return 0.0
    within = ((ranks - (np.bincount(bins, ranks) / sizes)[bins]) ** 2).sum() / (len(ranks) - len(sizes))
    return max(0.0, float(1 - within / ranks.var(ddof=1)))


def slice_table(trials: Sequence[Trial], family: str, knob: str) -> pd.DataFrame:
    """Each trial's `value` of one knob, as a number or else as text, with its `score`."""
    having = [trial for trial in comparable_trials(trials) if trial.family == family and knob in trial.params]
    values = [trial.params[knob] for trial in having]
    return pd.DataFrame(
        {
            "trial": [trial.number for trial in having],
            "value": values if is_amount(values) else list(map(str, values)),
            "score": [trial.score for trial in having],
        }
    )


def is_logarithmic(record: SearchRecord, family: str, knob: str, values: pd.Series) -> bool:
    """As the space has it; a user's own function has no recorded space, so there the values' span decides."""
    if not pd.api.types.is_numeric_dtype(values) or values.min() <= 0:
        return False
    known = record.space.get(family, {}).get(knob)
    return known.log if known else bool(values.max() > 100 * values.min())


def parallel_table(record: SearchRecord, trials: Sequence[Trial], family: str) -> pd.DataFrame:
    """A row per trial and varying `knob`, with the value's `position` from 0 to 1 and its `label`."""
    parts = []
    for knob in knob_values(comparable_trials(trials), family):
        part = slice_table(trials, family, knob)
        values = part.pop("value")
        if numeric := pd.api.types.is_numeric_dtype(values):
            along = np.log(values) if is_logarithmic(record, family, knob, values) else values
        else:
            along = pd.Series(pd.factorize(values, sort=True)[0])
        position = (along - along.min()) / (along.max() - along.min() or 1)
        parts.append(
            part.assign(knob=knob, position=position, label=values.map("{:.4g}".format) if numeric else values)
        )
    columns = ["trial", "score", "knob", "position", "label"]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)


def failure_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """Failed and timed-out trials by cause, commonest first. Messages that differ only in numbers are one cause."""
    causes: dict[tuple[str, str], list[Trial]] = {}
    for trial in trials:
        if trial.state in ("failed", "timeout"):
            causes.setdefault((trial.state, re.sub(r"-?\d[\d.,e+-]*", "#", trial.error or "")), []).append(trial)
    rows = [
        (
            len(alike),
            alike[0].state,
            ", ".join(dict.fromkeys(trial.family for trial in alike)),
            alike[0].error or "",
            ", ".join(str(number) for number in sorted(trial.number for trial in alike)),
        )
        for alike in sorted(causes.values(), key=len, reverse=True)
    ]
    return pd.DataFrame(rows, columns=["count", "state", "families", "cause", "trials"])
