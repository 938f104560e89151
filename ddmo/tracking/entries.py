"""The params, metrics and tags by which a search and its trials show in MLflow."""

import json
import re
from typing import Any

from ddmo.metrics import Scores
from ddmo.search.record import SearchRecord
from ddmo.search.trial import Trial
from ddmo.tracking import names

_LONGEST_VALUE = 5000
#: Starts the name of each metric that is one of the table's meta-features.
META_PREFIX = "meta_"
STATUS = {
    "running": "RUNNING",
    "finished": "FINISHED",
    "cancelled": "KILLED",
    "complete": "FINISHED",
    "pruned": "KILLED",
    "timeout": "KILLED",
    "failed": "FAILED",
}


def _texts(values: dict[str, Any]) -> dict[str, str]:
    return {
        name: (each if isinstance(each, str) else json.dumps(each))[:_LONGEST_VALUE] for name, each in values.items()
    }


def _known(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _cv(means: Scores, stds: Scores) -> Scores:
    return {f"cv_{name}": mean for name, mean in means.items()} | {f"cv_{name}_std": std for name, std in stds.items()}


def search_params(record: SearchRecord) -> dict[str, str]:
    return _texts(record.config | {"metric": record.metric, "task": record.target["task"], "workers": record.workers})


def search_tags(record: SearchRecord) -> dict[str, str]:
    tags = {
        names.KIND: "search",
        names.ID: record.id,
        names.FORMAT: record.format_version,
        names.AUTHOR: record.author,
        names.STATE: record.state,
        names.STOP_REASON: record.stop_reason,
        names.ORIGIN: record.origin,
        names.TABLE: record.table_name,
        names.TABLE_DIGEST: record.table_digest,
        names.SPLIT_DIGEST: record.split_digest,
        names.TEST_DIGEST: record.test_digest,
        names.TEST_LOOKS: record.own_looks,
        names.TASK: record.target["task"],
        names.METRIC: record.metric,
        names.WINNER: record.winner and record.winner.name,
        names.FINDINGS: " ".join(sorted({finding.code for finding in record.findings})),
    }
    return _texts(_known(tags))


def search_metrics(record: SearchRecord) -> dict[str, float]:
    if (winner := record.winner) is None:
        return {}
    low, high = record.test_interval or (None, None)
    metrics = _cv(winner.cv, winner.cv_std) | {f"test_{name}": score for name, score in winner.test.items()}
    metrics |= winner.report | {f"{names.WEIGHT_PREFIX}{trial}": share for trial, share in winner.weights.items()}
    metrics |= {"cv_score": record.cv_score, "test_score": record.test_score, "seconds": record.seconds}
    metrics |= {"test_score_low": low, "test_score_high": high, "outer_score": getattr(record.outer, "mean", None)}
    metrics |= {"model_bytes": winner.size_bytes, "predict_seconds_per_row": winner.predict_seconds_per_row}
    return _known(metrics) | {META_PREFIX + name: value for name, value in record.meta_features.items()}


def trial_id(search_id: str, number: int) -> str:
    return f"{search_id}-{number}"


def trial_params(trial: Trial) -> dict[str, str]:
    schedule = {name: getattr(trial, name) for name in ("resource", "bracket", "rung", "promotes")}
    # A user's own function may name its knobs anything, and one bad key would reject the whole batch.
    params = {re.sub(r"[^\w\- ]", "_", name)[:250]: value for name, value in trial.params.items()}
    return _texts(params | {"family": trial.family} | _known(schedule | {"inputs": trial.inputs or None}))


def trial_tags(record: SearchRecord, trial: Trial, parent_run_id: str) -> dict[str, str]:
    tags = {
        names.KIND: "trial",
        names.ID: trial_id(record.id, trial.number),
        names.SEARCH: record.id,
        names.AUTHOR: record.author,
        names.PARENT: parent_run_id,
        names.STATE: trial.state,
        names.BASELINE: trial.baseline,
        names.ERROR: trial.error,
    }
    return _texts(_known(tags))


def trial_metrics(trial: Trial) -> list[tuple[str, float, int]]:
    """Names, values and steps. Only a trial that ranks has `cv_` metrics, so sorting in MLflow cannot mislead."""
    if trial.ranks:
        scores = _cv(trial.means, trial.stds) | {"cv_score": trial.score}
    else:
        scores = {f"partial_{name}": mean for name, mean in trial.means.items()}
    metrics = [(name, value, 0) for name, value in _known(scores | {"seconds": trial.seconds}).items()]
    return metrics + [("fold_score", score, fold) for fold, score in enumerate(trial.fold_scores) if score is not None]
