"""The best score so far, for searches that share their folds. Searches that differ only in their seed form a band."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ddmo.analysis.wording import format_score
from ddmo.search.record import SearchRecord
from ddmo.search.trial import Frozen

AXES = {"trial": "Trials finished", "seconds": "Seconds", "resource": "Resource, in full trials"}
#: Options that do not make a search another recipe.
_INCIDENTAL = ("seed", "name", "experiment", "log_models")
#: A baseline is left off the chart if it would stretch the axis more than this many times.
_FARTHEST_BASELINE = 4
_COLUMNS = ("name", "x", "score", "low", "high", "searches")
_MOST_POINTS = 1000


class Curve(NamedTuple):
    name: str
    record: SearchRecord
    x: np.ndarray
    score: np.ndarray


class ScoreRange(NamedTuple):
    low: float
    high: float
    log: bool


class Effort(Frozen):
    """The part of a trial that the resource axis needs. Thousands of whole trials would set off a slow collection."""

    fraction: float
    fold_scores: list[float | None]


def resource_spent(trials: Sequence[Effort], folds: int) -> np.ndarray:
    """After each trial, in units of one trial with every fold at the full resource. A failure costs a fold."""
    return np.cumsum([trial.fraction * max(1, len(trial.fold_scores)) / folds for trial in trials])


def convergence_table(curves: Sequence[Curve], bands: bool = True) -> pd.DataFrame:
    """Steps of `score` along `x` for each `name`. A band has its searches' mean, from their `low` to their `high`."""
    recipes: dict[object, list[Curve]] = {}
    for curve in curves:
        if len(curve.x):
            recipes.setdefault(_recipe(curve.record) if bands else curve.name, []).append(curve)
    lines = [line for alike in recipes.values() for line in _seeds_or_singles(alike)]
    parts = [_steps(line, max(4, _MOST_POINTS // len(lines))) for line in lines]
    if not parts:
        return pd.DataFrame(columns=_COLUMNS)
    return pd.DataFrame({name: np.concatenate([part[at] for part in parts]) for at, name in enumerate(_COLUMNS)})


def _recipe(record: SearchRecord) -> str:
    return json.dumps({name: value for name, value in record.config.items() if name not in _INCIDENTAL}, sort_keys=True)


def _seeds_or_singles(alike: list[Curve]) -> list[list[Curve]]:
    """A search that was cut short would flatten the mean, and reruns of one seed show nothing about seeds."""
    whole = [curve for curve in alike if curve.record.state == "finished"]
    if len({curve.record.config["seed"] for curve in whole}) < 2:
        return [[curve] for curve in alike]
    return [whole, *([curve] for curve in alike if curve.record.state != "finished")]


def _steps(line: list[Curve], most: int) -> tuple[np.ndarray, ...]:
    x = np.unique(np.concatenate([curve.x for curve in line]))
    x = x[x >= max(curve.x.min() for curve in line)]  # Before that, some search has no score.
    scores = np.array([curve.score[np.searchsorted(np.sort(curve.x), x, side="right") - 1] for curve in line])
    kept = np.unique([0, *np.flatnonzero(np.diff(scores).any(axis=0)) + 1, len(x) - 1])
    kept = kept[np.linspace(0, len(kept) - 1, min(len(kept), most)).round().astype(int)]
    name = line[0].name if len(line) == 1 else f"{line[0].name} and {len(line) - 1} more seed{'s' * (len(line) > 2)}"
    scores, count = scores[:, kept], len(kept)
    spread = (scores.mean(axis=0), scores.min(axis=0), scores.max(axis=0))
    return np.full(count, name), x[kept], *spread, np.full(count, len(line))


def baseline_table(records: Sequence[SearchRecord]) -> pd.DataFrame:
    """Each baseline's `name` and `score` in the first search that has them. With other columns, they would differ."""
    record = next((each for each in records if each.finalists), records[0])
    rows = [(each.family, each.cv.get(record.metric)) for each in record.finalists if each.baseline]
    return pd.DataFrame(rows, columns=["name", "score"]).astype({"score": float}).dropna()


def score_range(curves: pd.DataFrame, baselines: pd.DataFrame) -> ScoreRange:
    """The scores worth showing: where the curves end, and the baselines, unless one would squash all the rest."""
    useful = baselines["score"][baselines["name"] != "dummy"].to_numpy()
    shown = curves.groupby("name").last() if len(useful) else curves
    scores = np.concatenate([shown["low"], shown["high"]])
    if len(useful):
        reach = np.array([np.ptp(np.append(scores, level)) for level in useful])
        scores = np.append(scores, useful[reach <= _FARTHEST_BASELINE * (reach.min() or np.inf)])
    low, high = float(scores.min()), float(scores.max())
    if 0 < 10 * low < high:
        return ScoreRange(low / 1.5, high * 1.5, True)
    margin = 0.12 * (high - low) or 0.05 * abs(high) or 1
    return ScoreRange(low - margin, high + margin, False)


def baseline_levels(baselines: pd.DataFrame, shown: ScoreRange) -> pd.DataFrame:
    """The baselines in range. Where two are too close to label each, the lower one's `name` has both."""
    levels = baselines[baselines["score"].between(shown.low, shown.high)].sort_values("score")
    scale = np.log if shown.log else np.asarray
    gaps = np.diff(scale(levels["score"].to_numpy()), prepend=-np.inf)
    apart = gaps > 0.04 * (scale(shown.high) - scale(shown.low))
    return levels.assign(name=levels.groupby(apart.cumsum())["name"].transform(", ".join).where(apart, ""))


def describe_curves(curves: pd.DataFrame, baselines: pd.DataFrame) -> str:
    """The caption of a convergence chart."""
    low, high, _ = score_range(curves, baselines)
    text = "The best cross-validation score so far, with the leader's baselines as dashed lines."
    for name, score in baselines[~baselines["score"].between(low, high)].itertuples(index=False):
        text += f" The {name} baseline, at {format_score(score)}, is off the chart."
    if (curves["searches"] > 1).any():
        text += " A band runs from the worst to the best seed, around their mean."
    return text + " A blend or a calibration comes after the trials, so a winner can be better than its curve."
