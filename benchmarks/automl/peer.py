"""Run one peer on one table, in the peer's own environment, and print the result as a line of JSON."""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.automl.protocol import Case, load_case

Predict = Callable[[pd.DataFrame], np.ndarray]


def fit_flaml(case: Case, seconds: float, folder: str) -> tuple[Predict, list[str]]:
    from flaml import AutoML

    def plain(features: pd.DataFrame) -> pd.DataFrame:
        named = features.set_axis([f"x{i}" for i in range(features.shape[1])], axis=1)
        return named.astype(dict.fromkeys(named.select_dtypes(exclude=["number", "bool"]), object))

    target = case.train[case.target].to_numpy()
    y = target if case.task == "regression" else np.unique(target, return_inverse=True)[1]
    automl = AutoML()
    features = plain(case.train.drop(columns=case.target))
    automl.fit(features, y, task=case.task, metric=case.metric, time_budget=seconds, seed=0, verbose=0)
    predict = automl.predict if case.task == "regression" else automl.predict_proba
    return lambda rows: predict(plain(rows)), [automl.best_estimator]


def fit_autogluon(case: Case, seconds: float, folder: str, preset: str) -> tuple[Predict, list[str]]:
    from autogluon.tabular import TabularPredictor

    problem = {"roc_auc": "binary", "log_loss": "multiclass", "rmse": "regression"}[case.metric]
    predictor = TabularPredictor(case.target, problem_type=problem, eval_metric=case.metric, path=folder, verbosity=0)
    predictor.fit(case.train, presets=preset, time_limit=seconds)
    predictor.persist()
    if case.task == "regression":
        return lambda rows: predictor.predict(rows).to_numpy(), predictor.model_names()
    return lambda rows: predictor.predict_proba(rows).sort_index(axis=1).to_numpy(), predictor.model_names()


PEERS: dict[str, Callable[..., tuple[Predict, list[str]]]] = {
    "autogluon_best": partial(fit_autogluon, preset="best_quality_v150"),
    "autogluon_medium": partial(fit_autogluon, preset="medium_quality"),
    "flaml": fit_flaml,
}


def measure(tool: str, table: Path, split: int, seconds: float) -> dict[str, Any]:
    case = load_case(table, split)
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        predict, models = PEERS[tool](case, seconds, folder)
        took = time.perf_counter() - started
        scored = case.measure(predict, bulk=tool == "autogluon_best")
    return {"seconds": took, "models": models} | scored


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=PEERS)
    parser.add_argument("table", type=Path)
    parser.add_argument("split", type=int)
    parser.add_argument("seconds", type=float)
    print(json.dumps(measure(**vars(parser.parse_args()))))
