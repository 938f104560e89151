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


def random_on_adult(folder: Path) -> tuple[float, float]:
    """Random search's seconds and final score."""
    result = _search(folder / "adult.csv", strategy="random", families=["lightgbm"], folds=3, n_trials=27)
    climb = _climb(result.history)
    return max(climb)[0], climb[0][1]


def chase_on_adult(folder: Path, strategy: str, unit: str, seconds: float, score: float) -> str:
    """Run the strategy until it has random search's score, or has had half of its time."""

    def stop_when_settled(progress: Progress) -> None:
        start = max((trial.finished_at for trial in progress.trials if trial.baseline), default=np.inf)
        if progress.seconds - start > seconds / 2 or any(own >= score for _, own in _climb(progress.trials)):
            raise KeyboardInterrupt

    # A time budget could change the folds, so a plateau that is never reached keeps the schedule going.
    options: dict[str, Any] = {"families": ["lightgbm"], "folds": 3, "time_budget": None, "plateau": 1000}
    options["strategy_options"] = {"unit": unit}
    climb = _climb(_search(folder / "adult.csv", strategy=strategy, progress=stop_when_settled, **options).history)
    reached = min((at for at, own in climb if own >= score), default=None)
    best = f"{climb[0][1]:.5f}" if climb else "none"
    return f"| `{strategy}` | {unit} | {best} | {'not in half the time' if reached is None else f'{reached:.1f} s'} |"


def adult(folder: Path) -> Iterator[str]:
    yield "| Strategy | Unit | Best ROC AUC | Time to random's final score |\n|---|---|---|---|"
    seconds, score = random_on_adult(folder)
    yield f"| `random` | | {score:.5f} | ran for {seconds:.1f} s |"
    for strategy, unit in (("halving", "rows"), ("hyperband", "rows"), ("halving", "trees")):
        yield chase_on_adult(folder, strategy, unit, seconds, score)
