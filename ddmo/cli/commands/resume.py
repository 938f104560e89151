from pathlib import Path
from typing import Annotated

import typer

from ddmo.cli.frame import app
from ddmo.cli.options import AsJson, ModelOutput, RunId, Store, check_output
from ddmo.cli.printing import note
from ddmo.cli.progress import watching
from ddmo.cli.report import report_result


@app.command()
def resume(
    context: typer.Context,
    run: RunId,
    time_budget: Annotated[float | None, typer.Option(metavar="SECONDS", help="Search for this much longer.")] = None,
    n_trials: Annotated[int | None, typer.Option(metavar="N", help="Run this many more trials.")] = None,
    data: Annotated[Path | None, typer.Option(metavar="FILE", help="The table, if its file has moved.")] = None,
    test: Annotated[Path | None, typer.Option(metavar="FILE", help="The test table, likewise.")] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Go on with this Dask scheduler, or with none.")
    ] = None,
    output: ModelOutput = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """Go on with a search that was interrupted or needs more time.

    With no further budget, it uses what was left of its own. A record that had not reached the store is delivered.
    """
    from ddmo.search.workers import start_workers

    check_output(output, data, test)
    start_workers()
    from ddmo.api import resuming
    from ddmo.search.plan import Clock

    search = resuming.delivered_search(run, store)
    if search.state == "finished" and time_budget is None and n_trials is None:
        note("The search has finished, and the store has its whole record; --time-budget or --n-trials adds to it.")
        result = resuming.logged_result(search)
    else:
        sequel = resuming.plan_resume(search, time_budget, n_trials, data, test, cluster=cluster)
        with watching(store, search.id) as progress:
            result = sequel.run(progress, Clock(context.obj))
    report_result(result, as_json, output)
