"""The scores. They are written on NumPy because input checks would otherwise cost more than a quick trial."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ddmo.errors import ConfigError, unknown_name

Scores = dict[str, float | None]

_SMALLEST_PROBABILITY = 1e-15


def decide(probabilities: np.ndarray, positive: int | None, threshold: float | None) -> np.ndarray:
    """Class indices: the likeliest class or, with a threshold, the positive one wherever it is reached."""
    if positive is None or threshold is None:
        return probabilities.argmax(axis=1)
    return np.where(probabilities[:, positive] >= threshold, positive, 1 - positive)


@dataclass(frozen=True)
class Outcome:
    """Targets beside predictions: numbers and numbers, or class indices and a probability per class."""

    actual: np.ndarray
    predicted: np.ndarray
    positive: int | None = None
    threshold: float | None = None

    @property
    def task(self) -> str:
        return "classification" if self.predicted.ndim == 2 else "regression"

    def take(self, rows: np.ndarray) -> "Outcome":
        return Outcome(self.actual[rows], self.predicted[rows], self.positive, self.threshold)

    @cached_property
    def errors(self) -> np.ndarray:
        return self.predicted - self.actual

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts, with a row per actual class and a column per decided class."""
        classes = self.predicted.shape[1]
        cells = self.actual.astype(np.intp) * classes + decide(self.predicted, self.positive, self.threshold)
        return np.bincount(cells, minlength=classes**2).reshape(classes, classes).astype(float)

    @cached_property
    def sweeps(self) -> list["Sweep"]:
        """A sweep for the positive class, or else for each class that is present."""
        classes = np.unique(self.actual) if self.positive is None else [self.positive]
        return [Sweep.over(self.actual == each, self.predicted[:, each]) for each in classes]


@dataclass(frozen=True)
class Sweep:
    """The hits and false alarms so far at each distinct probability, from the highest down."""

    thresholds: np.ndarray
    hits: np.ndarray
    false_alarms: np.ndarray

    @classmethod
    def over(cls, is_positive: np.ndarray, probability: np.ndarray) -> "Sweep":
        order = np.argsort(-probability)
        ranked = probability[order]
        last_of_ties = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
        hits = np.cumsum(is_positive[order])[last_of_ties].astype(float)
        return cls(ranked[last_of_ties], hits, last_of_ties + 1 - hits)


@dataclass(frozen=True)
class Metric:
    """`function` gives NaN where these rows cannot define the score, and infinity where it has no bound."""

    name: str
    label: str
    task: str
    greater_is_better: bool
    function: Callable[[Outcome], float]
    bounds: tuple[float, float] = (0, np.inf)
    uses_threshold: bool = False

    def __call__(self, outcome: Outcome) -> float:
        with np.errstate(all="ignore"):
            return float(self.function(outcome))

    def loss(self, score: float | None) -> float:
        """The score turned so that lower is better. A missing one comes last."""
        if score is None or not np.isfinite(score):
            return np.inf
        return -score if self.greater_is_better else score


def _roc_auc(outcome: Outcome) -> float:
    def area(sweep: Sweep) -> float:
        hits, alarms = np.append(0, sweep.hits), np.append(0, sweep.false_alarms)
        return np.trapezoid(hits, alarms) / (hits[-1] * alarms[-1])

    return float(np.mean([area(sweep) for sweep in outcome.sweeps]))


def _average_precision(outcome: Outcome) -> float:
    def area(sweep: Sweep) -> float:
        return np.diff(sweep.hits, prepend=0) @ (sweep.hits / (sweep.hits + sweep.false_alarms)) / sweep.hits[-1]

    return float(np.mean([area(sweep) for sweep in outcome.sweeps]))


def _log_loss(outcome: Outcome) -> float:
    given = outcome.predicted[np.arange(len(outcome.actual)), outcome.actual].astype(float)
    return -np.log(np.maximum(given, _SMALLEST_PROBABILITY)).mean()


def _accuracy(outcome: Outcome) -> float:
    return outcome.confusion.trace() / outcome.confusion.sum()


def _balanced_accuracy(outcome: Outcome) -> float:
    return np.nanmean(outcome.confusion.diagonal() / outcome.confusion.sum(axis=1))


def _f1(outcome: Outcome) -> float:
    counts = outcome.confusion
    per_class = 2 * counts.diagonal() / (counts.sum(axis=0) + counts.sum(axis=1))
    return np.nanmean(per_class) if outcome.positive is None else per_class[outcome.positive]


def _mcc(outcome: Outcome) -> float:
    counts = outcome.confusion
    actual, decided, rows = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    spread = (rows**2 - actual @ actual) * (rows**2 - decided @ decided)
    return (counts.trace() * rows - actual @ decided) / np.sqrt(spread) if spread else 0.0


def _mse(outcome: Outcome) -> float:
    return np.mean(outcome.errors**2)


def _mape(outcome: Outcome) -> float:
    return np.abs(outcome.errors / outcome.actual).mean() if outcome.actual.all() else np.inf


def r2_against(outcome: Outcome, mean: float) -> float:
    """The share of the squared error of always answering `mean` that the predictions remove."""
    spread = np.mean((outcome.actual - mean) ** 2)
    return float(1 - _mse(outcome) / spread) if spread > 0 else np.nan


def _r2(outcome: Outcome) -> float:
    return r2_against(outcome, outcome.actual.mean()) if np.ptp(outcome.actual) > 0 else np.nan


METRICS = {
    metric.name: metric
    for metric in (
        Metric("roc_auc", "ROC AUC", "classification", True, _roc_auc, (0, 1)),
        Metric("average_precision", "Average precision", "classification", True, _average_precision, (0, 1)),
        Metric("log_loss", "Log loss", "classification", False, _log_loss),
        Metric("accuracy", "Accuracy", "classification", True, _accuracy, (0, 1), uses_threshold=True),
        Metric("balanced_accuracy", "Balanced accuracy", "classification", True, _balanced_accuracy, (0, 1), True),
        Metric("f1", "F1", "classification", True, _f1, (0, 1), uses_threshold=True),
        Metric("mcc", "MCC", "classification", True, _mcc, (-1, 1), uses_threshold=True),
        Metric("rmse", "RMSE", "regression", False, lambda outcome: np.sqrt(_mse(outcome))),
        Metric("mse", "MSE", "regression", False, _mse),
        Metric("mae", "MAE", "regression", False, lambda outcome: np.abs(outcome.errors).mean()),
        Metric("mape", "MAPE", "regression", False, _mape),
        Metric("r2", "R²", "regression", True, _r2, (-np.inf, 1)),
    )
}


def metrics_for(task: str) -> dict[str, Metric]:
    return {name: metric for name, metric in METRICS.items() if metric.task == task}


def choose_metric(name: str | None, n_classes: int) -> Metric:
    """The named metric, or the default. Regression has no classes."""
    task = "classification" if n_classes else "regression"
    if name is None:
        return METRICS[{0: "rmse", 2: "roc_auc"}.get(n_classes, "log_loss")]
    if name not in METRICS:
        raise ConfigError(unknown_name("metric", name, metrics_for(task)))
    if METRICS[name].task != task:
        raise ConfigError(f"The metric {name} does not suit {task}; choose from {', '.join(metrics_for(task))}.")
    return METRICS[name]


def finite(score: float) -> float | None:
    return float(score) if np.isfinite(score) else None


def score_all(outcome: Outcome) -> dict[str, float]:
    return {name: metric(outcome) for name, metric in metrics_for(outcome.task).items()}


def mean_and_std(fold_scores: Iterable[float]) -> tuple[float | None, float | None]:
    """Over the folds that define the score. One without a bound leaves both missing."""
    defined = np.array([score for score in fold_scores if not np.isnan(score)])
    if not len(defined) or np.isinf(defined).any():
        return None, None
    return float(defined.mean()), float(defined.std())


def summarise_folds(folds: list[dict[str, float]]) -> tuple[Scores, Scores]:
    """Each metric's mean, and each one's standard deviation."""
    both = {name: mean_and_std(fold[name] for fold in folds) for name in (folds[0] if folds else ())}
    return {name: mean for name, (mean, _) in both.items()}, {name: std for name, (_, std) in both.items()}


def regression_report(train: Outcome, test: Outcome | None, training_mean: float) -> dict[str, float]:
    """Every regression metric on training and test rows, and test R² against the training mean."""
    report = {f"train_{name}": score for name, score in score_all(train).items()}
    if test is not None:
        report |= {f"test_{name}": score for name, score in score_all(test).items()}
        report["predicted_r2_test"] = r2_against(test, training_mean)
    return report
