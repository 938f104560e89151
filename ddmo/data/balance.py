"""What the training rows' targets mean for validation: rare classes, imbalance and a constant response."""

import numpy as np

from ddmo.data.finding import Finding
from ddmo.data.splits import Layout
from ddmo.data.target import Target
from ddmo.data.wording import counted, listed, quoted
from ddmo.errors import DataError

_IMBALANCED = 0.8


def check_balance(target: Target, y: np.ndarray, layout: Layout, folds: int) -> tuple[int, list[Finding]]:
    """The number of folds that the classes allow, and the findings."""
    columns = (target.name,)
    if not target.classes:
        seen = f"The target {target.name!r} is {y[0]:g} in every training row."
        constant = Finding("constant-target", "warning", columns, seen, "Every model will predict that value.")
        return folds, [] if np.ptp(y) else [constant]
    counts = np.bincount(y, minlength=len(target.classes))
    if (counts > 1).sum() < 2:
        scarce = listed(label for label, count in zip(target.classes, counts, strict=True) if count < 2)
        raise DataError(
            f"The training rows have fewer than two of the class {scarce}, so it cannot be both learned and checked; "
            "add rows, lower test_ratio, or check that the rows are not sorted by class in time or group."
        )
    findings = []
    apart, what = counts, "training rows"
    if layout.units is not None:
        apart = np.bincount(np.unique(layout.units * len(counts) + y) % len(counts), minlength=len(counts))
        what = "separate groups of training rows"
    if len(rare := np.flatnonzero(apart < folds)):
        labels = listed(target.classes[code] for code in rare)
        seen = f"The class {labels} has too few {what} for {folds} folds: {listed(apart[rare].tolist())}."
        action = "It keeps its probability column and no row is copied, but it can hardly be learned or scored."
        if len(counts) == 2 and layout.times is None and apart.sum() >= folds:  # a fold of one class has no ROC AUC
            if apart.min() < 2:
                raise DataError(
                    f"The training rows of the class {quoted(target.classes[apart.argmin()])} are all one group or "
                    "copies of one row, so it cannot be both learned and checked; add other rows of it."
                )
            folds = int(apart.min())
            action = f"Only {counted(folds, 'fold')} are used, so that each has both classes."
        undo = "Add rows of it, or merge it with another class."
        findings.append(Finding("rare-class", "warning", columns, seen, action, undo))
    if (share := counts.max() / len(y)) >= _IMBALANCED:
        seen = f"The class {quoted(target.classes[counts.argmax()])} has {share:.1%} of the training rows."
        action = "A model that always answers so has that accuracy; the default metric is not fooled by it."
        findings.append(Finding("imbalance", "info", columns, seen, action))
    return folds, findings
