"""The score of a whole search, from searches that each had one outer fold as their test set."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ddmo.analysis.significance import fold_difference
from ddmo.analysis.wording import format_score
from ddmo.metrics import Metric, mean_and_std
from ddmo.search.record import SearchRecord

SCORE_HEADINGS = {
    "score": "Nested score",
    "search_score": "Own best (used to choose)",
    "booster_score": "Default booster",
}
_COLUMNS = ("fold", "score", "search_score", "booster_score", "winner", "train_rows", "test_rows", "run_id")


@dataclass(frozen=True, eq=False, repr=False)
class NestedScore:
    run_id: str
    metric: Metric
    #: The number of each finished outer fold, with its search's run id and record.
    searches: dict[int, tuple[str, SearchRecord]]
    planned: int

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per outer fold: the winner's `score` on it, the score that chose the winner, and the booster's."""
        rows = []
        for fold, (run_id, record) in self.searches.items():
            boosters = (each for each in record.finalists if each.baseline and each.family == "lightgbm")
            booster = next((each.test.get(record.metric) for each in boosters), None)
            scores, winner = (record.test_score, record.cv_score, booster), record.finalists[0].name
            rows.append((fold, *scores, winner, record.train_rows, record.test_rows, run_id))
        return pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(SCORE_HEADINGS, float))

    @property
    def mean(self) -> float | None:
        return mean_and_std(self.table["score"])[0]

    @property
    def std(self) -> float | None:
        return mean_and_std(self.table["score"])[1]

    @property
    def search_score(self) -> float | None:
        """The mean of the searches' own best scores, which chose their winners."""
        return mean_and_std(self.table["search_score"])[0]

    @property
    def booster_mean(self) -> float | None:
        return mean_and_std(self.table["booster_score"])[0]

    @property
    def booster_std(self) -> float | None:
        return mean_and_std(self.table["booster_score"])[1]

    def summary(self) -> list[str]:
        sentences = []
        if self.mean is not None:
            flatters = self.metric.loss(self.search_score) < self.metric.loss(self.mean)
            gap = format_score(abs((self.search_score or 0) - self.mean))
            sentences += [
                f"The whole search scores {self.metric.label} {format_score(self.mean)} ± {format_score(self.std)}"
                " on outer folds that it never saw.",
                f"Its own best score, which chose the winner, averages {format_score(self.search_score)}"
                + (f", and so flatters it by {gap}." if flatters else ", and so does not flatter it."),
            ]
        elif self.searches:
            sentences.append(f"{self.metric.label} has no value on these outer folds; choose another metric.")
        if self.booster_mean is not None:
            booster = f"{format_score(self.booster_mean)} ± {format_score(self.booster_std)}"
            sentences.append(f"On the same outer folds, the default booster scores {booster}{self._verdict()}.")
        if len(self.searches) < self.planned:
            sentences.append(f"Only {len(self.searches)} of its {self.planned} outer folds have finished.")
        return sentences

    def _verdict(self) -> str:
        both = self.table.dropna(subset=["score", "booster_score"])
        overlap = both["test_rows"].mean() / both["train_rows"].mean()
        if (tested := fold_difference(self.metric, list(both["score"]), list(both["booster_score"]), overlap)) is None:
            return ""
        if tested[0].low <= 0 <= tested[0].high:
            return "; the difference is within noise"
        return f"; the search is {'better' if tested[0].gain > 0 else 'worse'} by more than noise"

    def readable(self) -> pd.DataFrame:
        """The table as text, under headings for people."""
        table = self.table
        scores = {heading: table[name].map(format_score) for name, heading in SCORE_HEADINGS.items()}
        rest = {"Winner": table["winner"], "Test rows": table["test_rows"].map("{:,}".format)}
        return pd.DataFrame(
            {"Outer fold": table["fold"].map(str), **scores, **rest, "Run": table["run_id"].map(lambda run: run[:8])}
        )

    def figures(self) -> dict[str, float]:
        """The headline figures, by name."""
        figures = {name: getattr(self, name) for name in ("mean", "std", "search_score", "booster_mean", "booster_std")}
        return {name: value for name, value in figures.items() if value is not None}

    def __repr__(self) -> str:
        return "\n".join([f"Nested score {self.run_id}", *self.summary()])
