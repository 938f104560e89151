import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ddmo.cli.flags import ReadFlags, read_options
from ddmo.cli.frame import app
from ddmo.cli.lookup import open_search
from ddmo.cli.options import Data, Model, Store, TableOutput, check_output
from ddmo.cli.printing import note, write_rows
from ddmo.errors import ConfigError

if TYPE_CHECKING:
    import pandas as pd

    from ddmo.predictor import Predictor, SavedEstimator


@app.command(cls=ReadFlags)
def predict(
    context: typer.Context,
    model: Model,
    data: Data,
    output: TableOutput = None,
    coverage: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of values that a regression's intervals should hold.")
    ] = 0.9,
    threshold: Annotated[
        float | None, typer.Option(metavar="NUMBER", help="Answer the positive class from this probability up.")
    ] = None,
    finalist: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use this model of the leaderboard, not the winner.")
    ] = None,
    store: Store = None,
) -> None:
    """Write predictions beside a table's columns.

    Classes come with probabilities, and values with intervals. The column outside_range marks rows with a number or
    a date beyond those of the training rows.
    """
    from ddmo.data import load_table, read_cells
    from ddmo.predictor import Predictor

    check_output(output, data, model)
    options, loaded = read_options(context), _open_model(model, store, finalist)
    cells = read_cells(data, options)
    if isinstance(loaded, Predictor):
        answers = (loaded if threshold is None else loaded.with_threshold(threshold)).predict_frame(cells, coverage)
        answers["outside_range"] = outside = loaded.schema.outside_range(cells)
        if outside.any():
            note(f"Outside the training range, and so less sure: {outside.sum():,} of {len(cells):,} rows.")
    elif threshold is not None:
        raise ConfigError("Only a search's model has a threshold; leave --threshold out.")
    else:
        answers = loaded.predict_frame(load_table(data, options).frame)
    write_rows(_beside(cells, answers), output)


def _open_model(model: str, store: str | None, finalist: str | None) -> "Predictor | SavedEstimator":
    from ddmo.predictor import read_model

    if re.fullmatch(r"[0-9a-f]{4,32}", model) and not Path(model).exists():
        return read_model(open_search(model, store).model_bytes(finalist))
    if finalist is not None:
        raise ConfigError("A model file holds one model; give the search's run id to use --finalist.")
    return read_model(model)


def _beside(cells: "pd.DataFrame", answers: "pd.DataFrame") -> "pd.DataFrame":
    """The user's columns keep their names. If an answer's name is taken, all answers get the same prefix."""
    import pandas as pd

    prefix, taken = "", {str(name).casefold() for name in cells.columns}
    while clashes := [prefix + name for name in answers.columns if (prefix + name).casefold() in taken]:
        prefix += "ddmo_"
        clash = clashes[0]
    if prefix:
        note(f"The table already has a column {clash!r}, so the names of the new columns start with {prefix}.")
    return pd.concat([cells, answers.add_prefix(prefix)], axis=1)
