"""The table of finalists' predictions.

A row per scored row: `row` (its position in the table, or in a supplied test table), `fold` (-1 in the test set),
`actual` (a value or a class index) and `unit` (its group or set of copies). Then each finalist's `<name>` column or,
for classes, `<name>:<class index>` columns of probabilities.
"""

import numpy as np
import pandas as pd

from ddmo.metrics import Outcome
from ddmo.search.plan import Plan
from ddmo.search.record import SearchRecord

TEST_FOLD = -1


def prediction_table(plan: Plan, predicted: dict[str, tuple[np.ndarray, np.ndarray | None]]) -> pd.DataFrame:
    """`predicted` has each finalist's out-of-fold and test predictions."""
    dataset, scored = plan.dataset, plan.scored_rows

    def joined(train: np.ndarray, test: np.ndarray | None) -> np.ndarray:
        return train if test is None else np.concatenate([train, test])

    test_folds = None if dataset.y_test is None else np.full(len(dataset.y_test), TEST_FOLD)
    columns = {
        "row": joined(dataset.train_rows[scored], dataset.test_rows),
        "fold": joined(plan.scored_folds, test_folds),
        "actual": joined(dataset.y[scored], dataset.y_test),
    }
    own_units = np.arange(len(columns["row"]))
    columns["unit"] = joined(
        own_units[: len(scored)] if dataset.units is None else dataset.units[scored],
        own_units[len(scored) :] if dataset.test_units is None else dataset.test_units,
    )
    for name, (out_of_fold, test) in predicted.items():
        values = joined(out_of_fold, test)
        columns |= {name: values} if values.ndim == 1 else {f"{name}:{at}": each for at, each in enumerate(values.T)}
    return pd.DataFrame(columns)


def outcome_of(table: pd.DataFrame, record: SearchRecord, finalist: str) -> Outcome:
    """One finalist's predictions on these rows of the table, ready to score."""
    classes = len(record.target["classes"])
    columns = [f"{finalist}:{at}" for at in range(classes)] if classes else finalist
    threshold = next(each.threshold for each in record.finalists if each.name == finalist)
    return Outcome(table["actual"].to_numpy(), table[columns].to_numpy(), record.target["positive"], threshold)
