"""A few numbers by which tables resemble one another. They come from training rows, and reveal no cell."""

import math

import numpy as np

from ddmo.data import Dataset

_ROWS, _COLUMNS = 1000, 200
#: The difference in each that counts as one step of distance.
_STEPS = {
    "log_rows": 1.0,
    "log_columns": 0.5,
    "log_classes": 0.5,
    "class_balance": 0.4,
    "category_share": 0.5,
    "blank_share": 0.2,
    "skew": 1.0,
    "best_correlation": 0.4,
    "mean_correlation": 0.2,
}


def meta_features(dataset: Dataset) -> dict[str, float]:
    rows, columns = dataset.X.values.shape
    sample = slice(None, None, 1 + rows // _ROWS)
    X, y = dataset.X.values[sample, :: 1 + columns // _COLUMNS], dataset.y[sample]
    shares = np.bincount(dataset.y) / rows if dataset.target.classes else np.ones(1)
    shares = shares[shares > 0]
    inputs = _standardised(X)
    response = _standardised((y == np.bincount(y).argmax() if dataset.target.classes else y).astype(float)[:, None])
    correlations = np.abs((inputs * response).mean(axis=0))
    described = {
        "log_rows": math.log10(rows),
        "log_columns": math.log10(len(dataset.schema.columns)),
        "log_classes": math.log10(len(shares)),
        "class_balance": -(shares @ np.log(shares)) / math.log(len(shares)) if len(shares) > 1 else 1,
        "category_share": np.mean([column.kind in ("category", "text") for column in dataset.schema.columns]),
        "blank_share": np.isnan(X).sum() / max(1, X.size),
        "skew": np.log1p(np.abs((inputs**3).mean(axis=0))).sum() / max(1, X.shape[1]),
        "best_correlation": correlations.max(initial=0),
        "mean_correlation": correlations.sum() / max(1, X.shape[1]),
    }
    return {name: round(float(value), 3) for name, value in described.items()}


def distance(ours: dict[str, float], theirs: dict[str, float]) -> float:
    return sum(abs(ours[name] - theirs[name]) / step for name, step in _STEPS.items())


def _standardised(values: np.ndarray) -> np.ndarray:
    """Each column with mean 0 and variance 1, and 0 for a blank."""
    known = ~np.isnan(values)
    values = np.where(known, values, 0)
    values = values / np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)  # Squares must not overflow.
    centred = np.where(known, values - values.sum(axis=0) / np.maximum(known.sum(axis=0), 1), 0)
    return centred / np.maximum(centred.std(axis=0), 1e-12)
