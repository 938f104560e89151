"""ddmo's side of the benchmark. Run as a module, it measures one cold start and prints a line of JSON."""

import json
import pickle
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import Any

import ddmo


def _search(train: Any, target: str, task: str, metric: str, budget: float, store: str) -> tuple[Any, float]:
    started = time.perf_counter()
    result = ddmo.run(train, target, task=task, metric=metric, time_budget=budget, test_ratio=None, store=store)
    return result, time.perf_counter() - started


def _describe(case: Any, result: Any, seconds: float, bulk: bool = False) -> dict[str, Any]:
    model = result.model
    return case.measure(model.predict if case.task == "regression" else model.predict_proba, bulk) | {
        "seconds": seconds,
        "cv_loss": 1 - result.cv_score if case.metric == "roc_auc" else result.cv_score,
        "trials": len(result.history),
        "models": [member.family for member in model.members.values()],
        "megabytes": result.record.winner.size_bytes / 1e6,
    }


@cache
def _warm_up(store: str) -> None:
    from sklearn.datasets import load_diabetes

    ddmo.run(load_diabetes(as_frame=True).frame, "target", n_trials=8, store=store)


def measure_warm(table: Path, split: int, budget: float, store: str) -> dict[str, Any]:
    from benchmarks.automl.protocol import load_case

    _warm_up(store)
    case = load_case(table, split)
    searched = _search(case.train, case.target, case.task, case.metric, budget, store)
    return _describe(case, *searched, bulk=True)


def measure_cold(table: str, split: int, budget: float) -> dict[str, Any]:
    # Another process makes the split, so that this one has imported nothing but pandas when the clock starts.
    code = "from benchmarks.automl.protocol import *; import pickle, sys; "
    code += "pickle.dump(vars(load_case(sys.argv[1], int(sys.argv[2]))), sys.stdout.buffer)"
    parts = pickle.loads(subprocess.check_output([sys.executable, "-c", code, table, str(split)]))
    task = "regression" if parts["metric"] == "rmse" else "classification"
    with tempfile.TemporaryDirectory() as store:
        searched = _search(parts["train"], parts["target"], task, parts["metric"], budget, store)
    from benchmarks.automl.protocol import Case

    return _describe(Case(**parts), *searched)


if __name__ == "__main__":
    print(json.dumps(measure_cold(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))))
