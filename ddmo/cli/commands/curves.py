"""`ddmo curves` and `ddmo convergence`: the numbers behind two of the app's charts."""

from typing import Annotated

import typer

from ddmo.cli.frame import app
from ddmo.cli.options import AsJson, Model, Store, TableOutput, check_output
from ddmo.cli.printing import print_json, write_rows
from ddmo.cli.setup_flags import RangeFlags, typed_fields
from ddmo.errors import ConfigError

Input = Annotated[str | None, typer.Option(metavar="NAME", help="One of the two inputs of a map.")]


@app.command(cls=RangeFlags)
def curves(
    context: typer.Context,
    model: Model,
    across: Input = None,
    up: Input = None,
    store: Store = None,
    output: TableOutput = None,
    as_json: AsJson = False,
) -> None:
    """A model's response along each free input or, with --across and --up, over a grid of two."""
    fields = typed_fields(context)
    check_output(output, model, fields.get("setup"))
    if (across is None) != (up is None):
        raise ConfigError("A map needs two inputs; give both --across and --up, or neither.")
    from ddmo.api.designing import response_curves, response_map

    if across is None or up is None:
        table = response_curves(model, store=store, **fields)
    else:
        table = response_map(model, across, up, store=store, **fields)
    if as_json:
        print_json({"points": table})
    if output is not None or not as_json:
        write_rows(table, output)


@app.command()
def convergence(
    runs: Annotated[list[str], typer.Argument(metavar="RUN", help="Searches that share their folds.")],
    by: Annotated[str, typer.Option(metavar="AXIS", help="trial, seconds or resource.")] = "trial",
    bands: Annotated[bool, typer.Option(help="Join searches that differ only in their seed.")] = True,
    store: Store = None,
    output: TableOutput = None,
    as_json: AsJson = False,
) -> None:
    """The best cross-validation score so far, as each search went on."""
    check_output(output)
    from ddmo.api import comparing

    table = comparing.convergence(runs, by, store, bands)
    if as_json:
        print_json({"points": table})
    if output is not None or not as_json:
        write_rows(table, output)
