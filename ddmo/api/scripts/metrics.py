"""Each metric as a line of scikit-learn, on `actual` (values or class indices) and `predicted`."""

from sklearn import metrics

from ddmo.api.scripts.source import Source
from ddmo.data import Target
from ddmo.metrics import Outcome, choose_metric

_DECIDED = "actual, predicted.argmax(axis=1)"
#: The function and its arguments. None stands for one class against the rest.
CALLS = {
    "roc_auc": ("roc_auc_score", None),
    "average_precision": ("average_precision_score", None),
    "log_loss": ("log_loss", "actual, predicted.clip(1e-15), labels=range(len(CLASSES))"),
    "accuracy": ("accuracy_score", _DECIDED),
    "balanced_accuracy": ("balanced_accuracy_score", _DECIDED),
    "f1": ("f1_score", _DECIDED),
    "mcc": ("matthews_corrcoef", _DECIDED),
    "rmse": ("root_mean_squared_error", "actual, predicted"),
    "mse": ("mean_squared_error", "actual, predicted"),
    "mae": ("mean_absolute_error", "actual, predicted"),
    "mape": ("mean_absolute_percentage_error", "actual, predicted"),
    "r2": ("r2_score", "actual, predicted"),
}


def score_expression(metric: str, target: Target, source: Source) -> str:
    if metric not in CALLS:  # A metric that scikit-learn lacks is taken from ddmo.
        outcome = f"{source.name(Outcome)}(actual, predicted, {target.positive})"
        return f"{source.name(choose_metric)}({metric!r}, {len(target.classes)})({outcome})"
    name, arguments = CALLS[metric]
    function, positive = source.name(getattr(metrics, name)), target.positive
    if arguments is None and positive is None:
        return f"np.mean([{function}(actual == k, predicted[:, k]) for k in np.unique(actual)])"
    if metric == "f1":
        arguments = f"{arguments}, average='macro'" if positive is None else f"{arguments}, pos_label={positive}"
    return f"{function}({arguments or f'actual == {positive}, predicted[:, {positive}]'})"
