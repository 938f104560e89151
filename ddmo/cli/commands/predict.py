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
    from ddmo.api.predicting import predict_beside
    from ddmo.data import read_cells
    from ddmo.predictor import Predictor

    check_output(output, data, model)
    options, loaded = read_options(context), _open_model(model, store, finalist)
    if threshold is not None:
        if not isinstance(loaded, Predictor):
            raise ConfigError("Only a search's model has a threshold; leave --threshold out.")
        loaded = loaded.with_threshold(threshold)
    rows, notes = predict_beside(loaded, read_cells(data, options), coverage)
    for each in notes:
        note(each)
    write_rows(rows, output)


def _open_model(model: str, store: str | None, finalist: str | None) -> "Predictor | SavedEstimator":
    from ddmo.api.models import load_model
    from ddmo.predictor import read_model

    if re.fullmatch(r"[0-9a-f]{4,32}", model) and not Path(model).exists():
        return read_model(open_search(model, store).model_bytes(finalist))
    if finalist is not None:
        raise ConfigError("A model file holds one model; give the search's run id to use --finalist.")
    return load_model(model, store)
