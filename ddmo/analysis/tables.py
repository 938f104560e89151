"""A search's trials and finalists as frames."""

import pandas as pd

from ddmo.search.record import SearchRecord
from ddmo.search.trial import Trial

_TRIAL_COLUMNS = ("number", "family", "params", "state", "score", "seconds", "baseline", "bracket", "rung", "resource")
_TRIAL_TYPES = {"score": float, "bracket": "Int64", "rung": "Int64", "resource": float, "baseline": bool, "ranks": bool}


def trial_table(trials: list[Trial]) -> pd.DataFrame:
    """A row per trial, by number. A score stands for the whole only where `ranks` is true."""
    columns = [*_TRIAL_COLUMNS, "ranks", "fold_scores", "finished_at", "error"]
    rows = [[getattr(trial, name) for name in columns] for trial in sorted(trials, key=lambda trial: trial.number)]
    return pd.DataFrame(rows, columns=columns).astype(_TRIAL_TYPES)


def leaderboard(record: SearchRecord) -> pd.DataFrame:
    """The finalists in the order of their cross-validation scores, which chose the winner."""
    shares = record.winner.weights if record.winner else {}
    rows = [
        {
            "rank": rank,
            "model": finalist.name,
            "family": finalist.family,
            "trial": finalist.trial,
            "baseline": finalist.baseline,
            "cv_score": finalist.cv.get(record.metric),
            "cv_std": finalist.cv_std.get(record.metric),
            "test_score": finalist.test.get(record.metric),
            "weight": None if finalist.trial is None else shares.get(finalist.trial, 0.0),
            "size_bytes": finalist.size_bytes,
            "predict_seconds_per_row": finalist.predict_seconds_per_row,
            "params": finalist.params,
            **finalist.report,
        }
        for rank, finalist in enumerate(record.finalists, 1)
    ]
    if not rows:
        return pd.DataFrame(columns=["rank", "model", "family", "cv_score", "test_score"])
    return pd.DataFrame(rows).astype({"trial": "Int64"} | dict.fromkeys(("cv_score", "cv_std", "test_score"), float))
