"""Why a model answers as it does. A model is a Predictor, an estimator, a search's result, a file or a run id."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ddmo.analysis import diagnostics, explanations
from ddmo.api.models import load_model
from ddmo.data import Table, find_table, read_cells
from ddmo.engine.result import Result
from ddmo.errors import ConfigError, DataError, StoreError
from ddmo.predictor import Predictor, read_model
from ddmo.predictor.surface import as_predictor
from ddmo.predictor.surface import equation as write_equation
from ddmo.search.predictions import outcome_of
from ddmo.tracking.queries import LoggedSearch, get_search
from ddmo.tracking.store import open_store

Place = str | Path | None


def open_model(model: Any, store: Place = None) -> Predictor:
    if isinstance(model, Result):
        return model.model
    return as_predictor(load_model(model, store) if isinstance(model, str | Path | bytes) else model)


def _is_search(model: Any) -> bool:
    return isinstance(model, Result) or (isinstance(model, str) and model.isalnum() and not Path(model).exists())


def search_with_model(run: str | Result, store: Place) -> LoggedSearch:
    search = get_search(open_store(store), run.run_id if isinstance(run, Result) else run)
    if search.record.winner is None:
        raise StoreError(f"The search {search.run_id} ({search.state}) has no model; choose one that has finished.")
    return search


def _table(search: LoggedSearch, digest: str | None = None) -> Table:
    if (table := find_table(digest or search.record.table_digest, search.store.location.tables)) is None:
        raise DataError(f"This folder lacks the table {search.record.table_name!r} of the search; give it as the data.")
    return table


def _rows(model: Any, data: Any, store: Place) -> pd.DataFrame:
    if data is not None:
        return read_cells(data)
    if not _is_search(model):
        raise ConfigError("A model holds no rows to explain it on; give a table as the data, or a search's run id.")
    return _table(search_with_model(model, store)).frame


def held_out_importance(
    search: LoggedSearch, table: Table, metric: str | None = None, seed: int = 0, final: Predictor | None = None
) -> pd.DataFrame:
    """Of the winner as it was scored, on the test rows of `table`; on training rows if the search kept none.

    `final` is the search's model, if it is open already.
    """
    record = search.record
    rows = diagnostics.scored_rows(search.predictions, "test" if record.test_rows else "out-of-fold")["row"]
    winner, model = record.finalists[0], final
    if model is None or record.refitted or model.threshold != winner.threshold:
        model = as_predictor(read_model(search.model_bytes(winner.name)))
    found = explanations.permutation_importance(model, table.frame.iloc[rows], metric or record.metric, seed)
    found.attrs["rows"] = "test" if record.test_rows else "training"
    return found


def importance(
    model: Any, data: Any = None, *, metric: str | None = None, seed: int = 0, store: Place = None
) -> pd.DataFrame:
    """By how much the metric worsens when each column is shuffled. Without `data`, on a search's own test rows."""
    if data is None and _is_search(model):
        search = search_with_model(model, store)
        return held_out_importance(search, _table(search, search.record.test_table_digest), metric, seed)
    rows = _rows(model, data, store)
    return explanations.permutation_importance(open_model(model, store), rows, metric, seed)


def partial_dependence(
    model: Any, column: str, data: Any = None, *, seed: int = 0, store: Place = None
) -> pd.DataFrame:
    """The mean prediction when every row is given each value of one column."""
    return explanations.dependence(open_model(model, store), _rows(model, data, store), column, seed)


def explain_row(model: Any, row: Any, data: Any = None, *, seed: int = 0, store: Place = None) -> pd.DataFrame:
    """How far each column moved one prediction from the data's typical one.

    `row` is a position in the data, counted from 0, or a dict, a Series or a frame of one row.
    """
    rows = _rows(model, data, store)
    if isinstance(row, int | np.integer):
        if not 0 <= row < len(rows):
            raise DataError(f"The table has only {len(rows):,} rows; choose one of them.")
        row = rows.iloc[[row]]
    elif not isinstance(row, pd.DataFrame):
        row = pd.DataFrame([dict(row)])
    return explanations.row_effects(open_model(model, store), row, rows, seed)


def equation(model: Any, *, store: Place = None) -> str | None:
    """An LS model's polynomial, in the table's names and units; None for any other model."""
    return write_equation(open_model(model, store))


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The winner's errors on one set of rows. A table that does not suit the task is None."""

    rows: diagnostics.Rows
    metrics: pd.DataFrame
    worst: pd.DataFrame
    curves: pd.DataFrame | None = None
    calibration: pd.DataFrame | None = None
    confusion: pd.DataFrame | None = None
    top: pd.DataFrame | None = None
    residuals: pd.DataFrame | None = None
    coverage: pd.DataFrame | None = None


def diagnose_search(search: LoggedSearch, rows: diagnostics.Rows | None = None) -> Diagnosis:
    record, predictions = search.record, search.predictions
    rows = rows or ("test" if record.test_rows else "out-of-fold")
    winner, classes = record.finalists[0].name, [str(label) for label in record.target["classes"]]
    chosen = diagnostics.scored_rows(predictions, rows)
    outcome, positions = outcome_of(chosen, record, winner), chosen["row"].to_numpy()
    tables: dict[str, Any] = {
        "metrics": diagnostics.metric_table(record, predictions),
        "worst": diagnostics.worst_rows(outcome, positions, classes),
    }
    if classes:
        tables["curves"] = diagnostics.class_curves(outcome, classes)
        tables["calibration"] = diagnostics.calibration(outcome)
        tables["confusion"] = diagnostics.confusion(outcome, classes)
        tables["top"] = None if outcome.positive is None else diagnostics.top_rows(outcome, outcome.positive)
    else:
        found = {
            "row": positions + 1,
            "actual": outcome.actual,
            "predicted": outcome.predicted,
            "error": outcome.errors,
        }
        tables["residuals"] = pd.DataFrame(found)
        if record.test_rows:
            sides = (diagnostics.scored_rows(predictions, side) for side in ("out-of-fold", "test"))
            tables["coverage"] = diagnostics.interval_coverage(*(outcome_of(side, record, winner) for side in sides))
    return Diagnosis(rows, **tables)


def diagnose(run: str | Result, rows: diagnostics.Rows | None = None, *, store: Place = None) -> Diagnosis:
    """A search's diagnostics, from the store alone: on its `test` rows if it has any, or on those `out-of-fold`."""
    return diagnose_search(search_with_model(run, store), rows)
