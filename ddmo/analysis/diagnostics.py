"""How a model errs, from its logged predictions alone. Each function gives a small frame."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from ddmo.errors import ConfigError
from ddmo.metrics import Outcome, Sweep, decide, metrics_for, score_all
from ddmo.search.intervals import residual_quantiles
from ddmo.search.predictions import TEST_FOLD, outcome_of
from ddmo.search.record import SearchRecord

Rows = Literal["test", "out-of-fold"]

_CURVE_POINTS = 200
_MOST_CURVES = 8
_BINS, _LEAST_BIN_ROWS = 10, 15
_TOP_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
_COVERAGES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def scored_rows(predictions: pd.DataFrame, rows: Rows) -> pd.DataFrame:
    if rows not in ("test", "out-of-fold"):
        raise ConfigError(f"The rows cannot be {rows!r}; choose test or out-of-fold.")
    chosen = predictions[(predictions["fold"] == TEST_FOLD) == (rows == "test")]
    if chosen.empty:
        raise ConfigError("The search kept no test set; choose the out-of-fold rows.")
    return chosen


def class_curves(outcome: Outcome, classes: list[str]) -> pd.DataFrame:
    """The ROC and precision-recall curves of the positive class, or of the commonest classes, each against the rest."""
    parts = []
    for index in _shown_classes(outcome):
        sweep = Sweep.over(outcome.actual == index, outcome.predicted[:, index])
        if not (sweep.hits[-1] and sweep.false_alarms[-1]):
            continue
        recall, alarms = sweep.hits / sweep.hits[-1], sweep.false_alarms / sweep.false_alarms[-1]
        kept = np.unique(np.searchsorted(recall + alarms, np.linspace(0, 2, _CURVE_POINTS)))
        precision = (sweep.hits / (sweep.hits + sweep.false_alarms))[kept]
        points = {
            "threshold": np.append(np.nan, sweep.thresholds[kept]),
            "false_positive_rate": np.append(0, alarms[kept]),
            "recall": np.append(0, recall[kept]),
            "precision": np.append(precision[0], precision),
        }
        parts.append(pd.DataFrame({"class": classes[index], **points}))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _shown_classes(outcome: Outcome) -> list[int]:
    if outcome.positive is not None:
        return [outcome.positive]
    return sorted(np.argsort(-np.bincount(outcome.actual), kind="stable")[:_MOST_CURVES].tolist())


def calibration(outcome: Outcome) -> pd.DataFrame:
    """The `observed` share by `predicted` probability: of the positive class, or else of the likeliest one."""
    index = outcome.predicted.argmax(axis=1) if outcome.positive is None else outcome.positive
    predicted = outcome.predicted[np.arange(len(outcome.actual)), index].astype(float)
    frame = pd.DataFrame({"predicted": predicted, "observed": outcome.actual == index})
    bins = np.minimum(predicted * _BINS, _BINS - 1).astype(int)
    # A bin of a few rows shows only chance, so it joins those that follow.
    joined, first, held = np.zeros(_BINS, int), 0, 0
    for at, count in enumerate(np.bincount(bins, minlength=_BINS)):
        if held >= _LEAST_BIN_ROWS:
            first, held = at, 0
        joined[at], held = first, held + count
    groups = frame.groupby(joined[bins])
    return groups.mean().assign(rows=groups.size()).reset_index(drop=True)


def top_rows(outcome: Outcome, index: int, counts: list[int] | None = None) -> pd.DataFrame:
    """Precision, recall and lift for one class in the `k` rows likeliest to be of it. Tied rows share their hits."""
    sweep, total = Sweep.over(outcome.actual == index, outcome.predicted[:, index]), len(outcome.actual)
    k = np.unique(np.clip(counts or np.ceil(np.array(_TOP_SHARES) * total), 1, total)).astype(int)
    hits = np.interp(k, np.append(0, sweep.hits + sweep.false_alarms), np.append(0, sweep.hits))
    recall = hits / (sweep.hits[-1] or np.nan)
    return pd.DataFrame(
        {"k": k, "share": k / total, "precision": hits / k, "recall": recall, "lift": recall * total / k}
    )


def confusion(outcome: Outcome, classes: list[str]) -> pd.DataFrame:
    """Counts, with a row per actual class and a column per predicted one."""
    labels = pd.Index(classes, name="actual")
    return pd.DataFrame(outcome.confusion.astype(int), labels, labels.rename("predicted"))


def at_threshold(outcome: Outcome, threshold: float | None, costs: tuple[float, float] = (1, 1)) -> dict[str, float]:
    """For two classes. `costs` are those of a false alarm and of a miss, and `cost` is their mean per row."""
    assert outcome.positive is not None
    order = [outcome.positive, 1 - outcome.positive]
    (hits, misses), (alarms, _) = replace(outcome, threshold=threshold).confusion[np.ix_(order, order)]
    return {
        "precision": hits / (hits + alarms or np.nan),
        "recall": hits / (hits + misses or np.nan),
        "flagged": (hits + alarms) / len(outcome.actual),
        "cost": (alarms * costs[0] + misses * costs[1]) / len(outcome.actual),
    }


def cheapest_threshold(outcome: Outcome, costs: tuple[float, float]) -> float:
    """Midway between the two probabilities where the cost of false alarms and misses is least."""
    sweep = outcome.sweeps[0]
    hits, alarms = np.append(0, sweep.hits), np.append(0, sweep.false_alarms)
    edges = np.concatenate([[1], sweep.thresholds, [0]])
    cuts, cost = (edges[:-1] + edges[1:]) / 2, alarms * costs[0] + (hits[-1] - hits) * costs[1]
    best = cuts[cost == cost.min()]
    return float(f"{best[np.abs(best - costs[0] / sum(costs)).argmin()]:.6g}")


def interval_coverage(out_of_fold: Outcome, test: Outcome) -> pd.DataFrame:
    """How many test rows fall within the intervals that the out-of-fold errors give."""
    quantiles = residual_quantiles(out_of_fold)
    widths = np.interp(_COVERAGES, np.linspace(0, 1, len(quantiles)), quantiles)
    covered = [(np.abs(test.errors) <= width).mean() for width in widths]
    return pd.DataFrame({"promised": _COVERAGES, "covered": covered, "half_width": widths})


def metric_table(record: SearchRecord, predictions: pd.DataFrame) -> pd.DataFrame:
    """A row per metric for the winner: on training rows (for regression), on all out-of-fold rows, and on test rows."""
    winner = record.finalists[0]
    metrics = metrics_for(record.target["task"])
    columns = {
        "train": {name: winner.report.get(f"train_{name}") for name in metrics},
        "out-of-fold": score_all(outcome_of(scored_rows(predictions, "out-of-fold"), record, winner.name)),
        "test": winner.test,
    }
    table = pd.DataFrame(columns, index=list(metrics), dtype=float).replace([np.inf, -np.inf], np.nan)
    return table.dropna(axis=1, how="all").rename_axis("metric")


def worst_rows(outcome: Outcome, positions: np.ndarray, classes: list[str], count: int = 20) -> pd.DataFrame:
    """The largest errors, or the rows whose own class got the least probability. `row` counts from 1."""
    if not classes:
        worst = np.argsort(-np.abs(outcome.errors), kind="stable")[:count]
        found = {"actual": outcome.actual, "predicted": outcome.predicted, "error": outcome.errors}
    else:
        given, labels = outcome.predicted[np.arange(len(positions)), outcome.actual], np.array(classes, dtype=object)
        worst = np.argsort(given, kind="stable")[:count]
        decided = decide(outcome.predicted, outcome.positive, outcome.threshold)
        found = {"actual": labels[outcome.actual], "predicted": labels[decided], "probability of actual": given}
    return pd.DataFrame({"row": positions[worst] + 1} | {name: values[worst] for name, values in found.items()})
