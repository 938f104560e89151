"""The figures on real tables, each a CSV file whose last column is the target."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, pstdev
from typing import Any

import numpy as np
import pandas as pd

import ddmo
from ddmo.analysis.wording import pruning_savings
from ddmo.engine.result import Progress, Result
from ddmo.search.trial import Trial, ranked


def _search(path: Path, **options: Any) -> Result:
    table = pd.read_csv(path)
    return ddmo.run(table, table.columns[-1], workers=2, **options)


def _forty_tpe_trials(path: Path, pruner: str | None = None) -> Result:
    return _search(path, strategy="tpe", n_trials=40, pruner=pruner)


def _spread(scores: list[Any]) -> str:
    return f"{fmean(scores):.4f} ± {pstdev(scores):.4f}"


def _row(label: str, result: Result) -> str:
    winner = result.record.finalists[0]
    return f"| {label} | {winner.name} | {_spread(winner.fold_scores)} | {result.test_score:.4f} |"


_HEADER = "| Search | Winner | Cross-validated ROC AUC | Test |\n|---|---|---|---|"


def phoneme(folder: Path) -> Iterator[str]:
    yield _HEADER
    yield _row("phoneme", _forty_tpe_trials(folder / "phoneme.csv"))


def pruning(folder: Path) -> Iterator[str]:
    yield _HEADER
    pruned = _forty_tpe_trials(folder / "phoneme.csv", "median")
    yield _row("phoneme, pruned", pruned)
    yield f"\n{pruning_savings(pruned.record, pruned.history)}"


def _log1p_logistic(trial: Any) -> Any:
    from sklearn import linear_model, pipeline, preprocessing

    steps = preprocessing.FunctionTransformer(np.log1p), preprocessing.StandardScaler()
    return pipeline.make_pipeline(*steps, linear_model.LogisticRegression(max_iter=1000))


def kc1(folder: Path) -> Iterator[str]:
    yield _HEADER
    searched = _forty_tpe_trials(folder / "kc1.csv")
    yield _row("kc1", searched)
    logistic = _search(folder / "kc1.csv", strategy="random", space=_log1p_logistic, n_trials=1)
    for label, result, name in (("its best booster", searched, "lightgbm"), ("logistic on log1p", logistic, "custom")):
        for each in result.record.finalists:
            if each.name == name:
                yield f"| kc1, {label} | | {_spread(each.fold_scores)} | {each.test['roc_auc']:.4f} |"


def _climb(trials: list[Trial]) -> list[tuple[float, float]]:
    """The score of each search trial at the full resource, with its seconds since the baselines ended."""
    start = max((trial.finished_at for trial in trials if trial.baseline), default=0.0)
    return [(trial.finished_at - start, trial.score or 0.0) for trial in ranked(trials) if not trial.baseline]


def _climb_until(path: Path, seconds: float, score: float, **options: Any) -> list[tuple[float, float]]:
    """The climb of a search that ends once it has this score, or this long after its baselines."""

    def stop_when_settled(progress: Progress) -> None:
        start = max((trial.finished_at for trial in progress.trials if trial.baseline), default=np.inf)
        if progress.seconds - start > seconds or any(own >= score for _, own in _climb(progress.trials)):
            raise KeyboardInterrupt

    # A time budget could change the folds, so a plateau that is never reached keeps the search going.
    result = _search(path, folds=3, time_budget=None, plateau=1000, progress=stop_when_settled, **options)
    return [(at, own) for at, own in _climb(result.history) if at <= seconds]


def _chase(path: Path, seconds: float, families: list[str] | None) -> Iterator[str]:
    """Random search for `seconds`, then each rationing strategy for half of that."""
    yield "| Strategy | Best ROC AUC | Time to random's final score |\n|---|---|---|"
    at, score = _climb_until(path, seconds, np.inf, strategy="random", families=families)[0]
    yield f"| `random`, for {seconds:g} s | {score:.4f} | {at:.1f} s |"
    for strategy in ("halving", "hyperband"):
        climb = _climb_until(path, seconds / 2, score, strategy=strategy, families=families)
        reached = min((at for at, own in climb if own >= score), default=None)
        best, took = f"{climb[0][1]:.4f}" if climb else "none", "not reached" if reached is None else f"{reached:.1f} s"
        yield f"| `{strategy}`, for up to {seconds / 2:g} s | {best} | {took} |"


def adult(folder: Path, seconds: float = 50) -> Iterator[str]:
    yield from _chase(folder / "adult.csv", seconds, None)


def adult_lightgbm(folder: Path, seconds: float = 50) -> Iterator[str]:
    yield from _chase(folder / "adult.csv", seconds, ["lightgbm"])
