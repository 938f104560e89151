from pathlib import Path
from typing import Annotated

import typer

from ddmo.cli.frame import app
from ddmo.cli.lookup import open_search
from ddmo.cli.options import RunId, Store, check_output
from ddmo.cli.printing import note, say


@app.command()
def script(
    run: RunId,
    trial: Annotated[int | None, typer.Option(metavar="N", help="The trial's number; else the best trial.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A .py file, with its rows and folds beside it."),
    ] = None,
    data: Annotated[Path | None, typer.Option(metavar="FILE", help="The search's table, if it is not here.")] = None,
    store: Store = None,
) -> None:
    """Write one trial as a scikit-learn script that reproduces its score."""
    check_output(output, data)
    search = open_search(run, store)
    from ddmo.api.scripts import export_script

    text = export_script(search.run_id, trial, store, path=output, data=data)
    if output is None:
        for line in text.splitlines():
            say(line)
    else:
        note(f"Wrote {output}, and beside it the training rows and the folds that it reads.")
