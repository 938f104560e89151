"""Strategies against one another, over seeds. Baselines are the same for all, and so never count towards a best."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from ddmo.analysis.wording import format_score
from ddmo.data.wording import counted
from ddmo.metrics import Metric
from ddmo.search.trial import Trial

CHECKPOINTS = (10, 20, 40, 60)
_MOST_POINTS = 100

Axis = Literal["trials", "seconds"]


def best_so_far(trials: list[Trial], metric: Metric, axis: Axis, at: np.ndarray) -> np.ndarray:
    """A search's best score at each of these points; NaN before it has one. After its end, its best stands.

    `trials` counts configurations, so a promotion is free on that axis. `seconds` is the time spent fitting.
    """
    searched = sorted((trial for trial in trials if not trial.baseline), key=lambda trial: trial.number)
    scores = np.array([np.nan, *(trial.score if trial.ranks else None for trial in searched)], float)
    best = (np.fmax if metric.greater_is_better else np.fmin).accumulate(scores)
    return best[np.searchsorted(_spent(searched, axis), at, side="right")]


def _spent(trials: list[Trial], axis: Axis) -> np.ndarray:
    searched = (trial for trial in trials if not trial.baseline)
    return np.cumsum([trial.counts if axis == "trials" else trial.seconds for trial in searched], dtype=float)


@dataclass(frozen=True, eq=False, repr=False)
class Race:
    """Every score in it is a cross-validation score."""

    run_id: str
    metric: Metric
    #: The trials of each finished search, by strategy.
    searches: dict[str, list[list[Trial]]]
    planned: int
    #: The score to reach; if None, the median of all the searches' bests.
    reach: float | None = None

    @property
    def finished(self) -> int:
        return sum(map(len, self.searches.values()))

    def _longest(self, axis: Axis) -> float:
        ends = (_spent(trials, axis).max(initial=0) for seeds in self.searches.values() for trials in seeds)
        return max(ends, default=0)

    def _bests(self, axis: Axis, at: np.ndarray) -> dict[str, np.ndarray]:
        """By strategy, a row for each seed and a column for each point."""
        return {
            strategy: np.array([best_so_far(trials, self.metric, axis, at) for trials in seeds])
            for strategy, seeds in self.searches.items()
            if seeds
        }

    @cached_property
    def goal(self) -> float | None:
        finals = [best for bests in self._bests("trials", np.array([np.inf])).values() for best in bests[:, 0]]
        known = [best for best in finals if not np.isnan(best)]
        return float(np.median(known)) if self.reach is None and known else self.reach

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per strategy, best first. A mean is missing until every seed has a score."""
        counts = np.arange(int(self._longest("trials")) + 1)
        checkpoints = [count for count in CHECKPOINTS if count in counts]
        rows = []
        for strategy, bests in self._bests("trials", counts).items():
            reached = (-bests if self.metric.greater_is_better else bests) <= self.metric.loss(self.goal)
            firsts = reached.argmax(axis=1)[reached[:, -1]]
            seconds = [_spent(trials, "seconds").max(initial=0) for trials in self.searches[strategy]]
            means = [*bests[:, checkpoints].mean(axis=0), bests[:, -1].mean(), _spread(bests)[-1]]
            goal = [reached[:, -1].mean(), np.median(firsts) if len(firsts) else np.nan]
            rows.append([strategy, len(bests), *means, *goal, np.mean(seconds)])
        columns = ["strategy", "seeds", *(f"best_after_{count}" for count in checkpoints), "best", "best_std"]
        table = pd.DataFrame(rows, columns=[*columns, "share_reached", "trials_to_reach", "seconds"])
        return table.sort_values("best", ascending=not self.metric.greater_is_better, kind="stable", ignore_index=True)

    def curves(self, axis: Axis = "trials") -> pd.DataFrame:
        """Each `strategy`'s `mean` best at each `x`, with `low` and `high` one standard deviation of the seeds away."""
        x = np.linspace(0, self._longest(axis), _MOST_POINTS + 1)
        x = np.unique(x.round()) if axis == "trials" else x
        rows = [
            (strategy, at, mean, mean - spread, mean + spread)
            for strategy, bests in self._bests(axis, x).items()
            for at, mean, spread in zip(x, bests.mean(axis=0), _spread(bests), strict=True)
            if not np.isnan(mean)
        ]
        return pd.DataFrame(rows, columns=["strategy", "x", "mean", "low", "high"])

    @property
    def baselines(self) -> dict[str, float]:
        """Each baseline's mean score, by family."""
        trials = (trial for seeds in self.searches.values() for trials in seeds for trial in trials)
        scores = [(trial.family, trial.score) for trial in trials if trial.baseline and trial.ranks]
        return pd.DataFrame(scores, columns=["family", "score"]).groupby("family")["score"].mean().dropna().to_dict()

    def summary(self) -> list[str]:
        ranked = self.table.dropna(subset="best").to_dict("records")
        sentences = []
        if ranked:
            first = ranked[0]
            text = f"{first['strategy']} leads, with a mean best cross-validation {self.metric.label} of"
            sentences.append(f"{text} {format_score(first['best'])} over {counted(first['seeds'], 'seed')}.")
            sentences += [self._lead_over(first, second) for second in ranked[1:2]]
            origin = ", the median of all the searches' bests" * (self.reach is None)
            sentences.append(f"The score to reach is {format_score(self.goal)}{origin}.")
        sentences += [
            f"{name} has a search with no trial at the full resource, and so no mean; give it a larger budget."
            for name in self.table["strategy"][self.table["best"].isna()]
        ]
        if self.finished < self.planned:
            sentences.append(f"Only {self.finished} of its {self.planned} searches have finished.")
        return sentences

    def _lead_over(self, first: dict, second: dict) -> str:
        from scipy.stats import ttest_ind_from_stats

        if min(first["seeds"], second["seeds"]) < 2:
            return f"One seed cannot tell its lead over {second['strategy']} from luck."
        sides = (each[name] for each in (first, second) for name in ("best", "best_std", "seeds"))
        with np.errstate(all="ignore"):
            real = ttest_ind_from_stats(*sides, equal_var=False).pvalue < 0.05
        return f"Its lead over {second['strategy']} is {'beyond' if real else 'within'} the noise between seeds."

    def readable(self) -> pd.DataFrame:
        """The table as text, under headings for people."""
        table = self.table
        means = {f"After {count}": f"best_after_{count}" for count in CHECKPOINTS if f"best_after_{count}" in table}
        scores = means | {"Best": "best", "Seed SD": "best_std"}
        columns = {"Strategy": table["strategy"], "Seeds": table["seeds"].map(str)}
        columns |= {heading: table[name].map(format_score) for heading, name in scores.items()}
        columns["Seed SD"] = columns["Seed SD"].where(table["seeds"] > 1, "")
        columns[f"Reached {format_score(self.goal)}"] = table["share_reached"].map("{:.0%}".format)
        columns["At trial (median)"] = table["trials_to_reach"].map(lambda at: "" if np.isnan(at) else f"{at:g}")
        return pd.DataFrame(columns | {"Fitting": table["seconds"].map("{:.1f} s".format)})

    def figures(self) -> dict[str, float]:
        """The headline figures, by name."""
        bests = {f"best_of_{name}": best for name, best in zip(self.table["strategy"], self.table["best"], strict=True)}
        figures = bests | {"reach": self.goal}
        return {name: float(each) for name, each in figures.items() if each is not None and not np.isnan(each)}

    def __repr__(self) -> str:
        return "\n".join([f"Race {self.run_id}", self.readable().to_string(index=False), *self.summary()])


def _spread(bests: np.ndarray) -> np.ndarray:
    return bests.std(axis=0, ddof=int(len(bests) > 1))
