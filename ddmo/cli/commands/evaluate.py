"""`ddmo evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from ddmo.cli.flags import ReadFlags, read_options
from ddmo.cli.frame import app
from ddmo.cli.options import AsJson, Data, Store, check_output
from ddmo.cli.printing import print_frame, print_json, say, write_rows


@app.command(cls=ReadFlags)
def evaluate(
    context: typer.Context,
    models: Annotated[list[str], typer.Argument(metavar="MODEL", help="Model files, run ids, or RUN:FINALIST.")],
    data: Data,
    target: Annotated[str | None, typer.Option(metavar="COLUMN", help="The answers; else the models' target.")] = None,
    metric: Annotated[str | None, typer.Option(metavar="NAME", help="The score to rank by.")] = None,
    group: Annotated[str | None, typer.Option(metavar="COLUMN", help="Resample its groups whole.")] = None,
    keep_trained: Annotated[bool, typer.Option("--keep-trained", help="Score rows that were trained on too.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write every score.")] = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """Score saved models on one labelled table, with paired intervals."""
    from ddmo.analysis.scoreboard import readable_scores
    from ddmo.api.evaluating import open_models, score_models
    from ddmo.data import read_cells
    from ddmo.data.wording import counted

    check_output(output, data, *models)
    cells = read_cells(data, read_options(context))
    table = score_models(open_models(models, store), cells, store, target, metric, group, keep_trained)
    if output is not None:
        write_rows(table.assign(shifted_columns=table["shifted_columns"].str.join(", ")), output)
    if as_json:
        print_json({"metric": table["metric"][0], "models": table, **table.attrs})
        return
    print_frame(readable_scores(table))
    say()
    say(f"Scored on {counted(table['rows'][0], 'row')}. A gain is over the leader; an interval with zero is a tie.")
    for sentence in table.attrs["notes"]:
        say(sentence)
