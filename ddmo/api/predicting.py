"""A table with a model's answers beside its own columns."""

import pandas as pd

from ddmo.config import ReadOptions
from ddmo.data import load_table
from ddmo.predictor import Predictor, SavedEstimator

OUTSIDE = "outside_range"


def answer_rows(model: Predictor | SavedEstimator, cells: pd.DataFrame, coverage: float | None) -> pd.DataFrame:
    """Predictions with probabilities or intervals, and a flag on rows beyond the training range where that is known."""
    if isinstance(model, Predictor):
        return model.predict_frame(cells, coverage).assign(**{OUTSIDE: model.schema.outside_range(cells)})
    typed = load_table(cells, ReadOptions(**cells.attrs)).frame
    return model.predict_frame(typed)


def predict_beside(
    model: Predictor | SavedEstimator, cells: pd.DataFrame, coverage: float = 0.9
) -> tuple[pd.DataFrame, list[str]]:
    """The cells of `read_cells` with their answers, and notes. If an answer's name is taken, all get a prefix."""
    answers, notes = answer_rows(model, cells, coverage), []
    if outside := answers[OUTSIDE].sum() if OUTSIDE in answers else 0:
        notes.append(f"Outside the training range, and so less sure: {outside:,} of {len(cells):,} rows.")
    prefix, taken = "", {str(name).casefold() for name in cells.columns}
    while clashes := [prefix + name for name in answers.columns if (prefix + name).casefold() in taken]:
        prefix, clash = prefix + "ddmo_", clashes[0]
    if prefix:
        notes.append(f"The table already has a column {clash!r}, so the names of the new columns start with {prefix}.")
    return pd.concat([cells, answers.add_prefix(prefix)], axis=1), notes
