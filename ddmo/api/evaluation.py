"""Fitting and scoring surrogates on a split of the caller's own, with no search and no store."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ddmo.analysis.rankings import Weights, composite_scores, rank
from ddmo.api.catalogue import SURROGATES, build_model
from ddmo.data import read_table
from ddmo.errors import ConfigError, DataError, unknown_name
from ddmo.metrics import METRICS, Outcome, regression_report

_BLOCKS = 5


def decode_uploaded_csv(contents: str) -> pd.DataFrame:
    """Read a browser's upload, `<prefix>,<base64>`."""
    encoded = contents.partition(",")[2] if isinstance(contents, str) else ""
    try:
        content = base64.b64decode("".join(encoded.split()), validate=True)
    except ValueError:
        raise DataError("The upload is not base64 after its first comma; upload the file again.") from None
    if not content:
        raise DataError("The upload is empty; give '<prefix>,<base64>' of a file with a header and rows.")
    return read_table(content)


def split_train_test(X: Any, y: Any, test_ratio: float = 0.2, random_state: int | None = 0) -> tuple[Any, ...]:
    """`X_train, X_test, y_train, y_test`. The test rows are the first of a seeded permutation."""
    if not 0 < test_ratio < 1:
        raise ConfigError(f"The test_ratio must lie between 0 and 1, such as 0.2, not {test_ratio:g}.")
    rows = _count_rows(X, y)
    held = max(1, round(test_ratio * rows))
    if held >= rows:
        raise DataError(f"A test_ratio of {test_ratio:g} leaves none of {rows} rows to train on; lower it or add rows.")
    test, train = np.split(np.random.default_rng(random_state).permutation(rows), [held])
    return _take(X, train), _take(X, test), _take(y, train), _take(y, test)


def evaluate_model(model: Any, X_train: Any, y_train: Any, X_test: Any, y_test: Any) -> dict[str, Any]:
    """Fit `model` on the training rows, and score it on both sides. A score without a value is NaN."""
    X_train, actual_train = _inputs(X_train), _response(X_train, y_train)
    X_test, actual_test = _like(_inputs(X_test), X_train), _response(X_test, y_test)
    model.fit(X_train, pd.Series(actual_train, name=getattr(y_train, "name", None)))
    train, test = Outcome(actual_train, _predict(model, X_train)), Outcome(actual_test, _predict(model, X_test))
    report = regression_report(train, test, actual_train.mean())
    return {
        "model": model,
        "pred_train": train.predicted,
        "pred_test": test.predicted,
        **{name: score if np.isfinite(score) else np.nan for name, score in report.items()},
        "n_train": len(actual_train),
        "n_test": len(actual_test),
        "n_features": X_train.shape[1],
    }


def evaluate_models(
    keys: Sequence[str],
    params: Mapping[str, Mapping[str, Any]] | None,
    X_train: Any,
    y_train: Any,
    X_test: Any,
    y_test: Any,
    ranking: str = "standard",
    weights: Weights | None = None,
    random_state: int | None = 0,
) -> list[dict[str, Any]]:
    """`evaluate_model` for each key with its `params[key]`, best first. The ranking `cv` is by `predicted_r2_train`."""
    keys, params = [keys] if isinstance(keys, str) else list(keys), params or {}
    if not keys:
        raise ConfigError(f"No model is named; choose from {', '.join(SURROGATES)}.")
    for key in params:
        if key not in SURROGATES:
            raise ConfigError(unknown_name("model", key, SURROGATES))
    rank([], ranking, METRICS["r2"], weights)  # A bad ranking is refused before anything is fitted.
    models = [build_model(key, params.get(key)) for key in keys]
    results = []
    for key, model in zip(keys, models, strict=True):
        result = evaluate_model(model, X_train, y_train, X_test, y_test)
        predicted_r2 = _out_of_fold_r2(model, _inputs(X_train), _response(X_train, y_train), random_state)
        results.append({"key": key, "label": SURROGATES[key].label, **result, "predicted_r2_train": predicted_r2})
    scores = [each | {"cv_score": each["predicted_r2_train"]} for each in results]
    places, composites = rank(scores, ranking, METRICS["r2"], weights), composite_scores(scores, weights)
    for result, place, composite in zip(results, places, composites, strict=True):
        result |= {"rank": place, "composite_score": composite}
    return sorted(results, key=lambda result: result["rank"])


def _out_of_fold_r2(model: Any, X: Any, y: np.ndarray, random_state: int | None) -> float:
    if len(y) < 2:
        return np.nan
    predicted, everything = np.empty(len(y)), np.arange(len(y))
    for block in np.array_split(np.random.default_rng(random_state).permutation(len(y)), min(_BLOCKS, len(y))):
        rest = np.setdiff1d(everything, block)
        predicted[block] = _predict(clone(model).fit(_take(X, rest), y[rest]), _take(X, block))
    return METRICS["r2"](Outcome(y, predicted))


def _count_rows(X: Any, y: Any) -> int:
    if len(X) != len(y):
        raise DataError(f"X has {len(X)} rows and y has {len(y)}; give one response for each row.")
    return len(y)


def _take(values: Any, rows: np.ndarray) -> Any:
    return values.iloc[rows] if isinstance(values, pd.DataFrame | pd.Series) else np.asarray(values)[rows]


def _inputs(X: Any) -> Any:
    if isinstance(X, pd.DataFrame | pd.Series):
        return pd.DataFrame(X)
    array = np.asarray(X)
    return array[:, None] if array.ndim == 1 else array


def _like(test: Any, train: Any) -> Any:
    """The test inputs in the form of the training ones. Two frames are matched by name."""
    if isinstance(test, pd.DataFrame) and isinstance(train, pd.DataFrame):
        if missing := [name for name in train.columns if name not in test.columns]:
            raise DataError(f"X_test lacks the column {missing[0]!r}; give it every column of X_train.")
        return test[train.columns]
    if test.shape[1] != train.shape[1]:
        raise DataError(f"X_train has {train.shape[1]} columns and X_test has {test.shape[1]}; give both the same.")
    return pd.DataFrame(test, columns=train.columns) if isinstance(train, pd.DataFrame) else np.asarray(test)


def _response(X: Any, y: Any) -> np.ndarray:
    rows = _count_rows(X, y)
    try:
        values = np.asarray(y, dtype=float)
    except (TypeError, ValueError):
        raise DataError("The response holds text or blanks; give it as numbers.") from None
    if not rows or values.size != rows:
        raise DataError(f"The response has the shape {values.shape}; give one column with at least one row.")
    if unusable := int((~np.isfinite(values)).sum()):
        raise DataError(f"The response is blank or infinite in {unusable} of {rows} rows; leave those rows out.")
    return values.ravel()


def _predict(model: Any, X: Any) -> np.ndarray:
    return np.asarray(model.predict(X), dtype=float).ravel()
