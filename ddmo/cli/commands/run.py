import uuid
from pathlib import Path
from typing import Annotated

import typer

from ddmo.cli.flags import SearchFlags, given_options, search_config
from ddmo.cli.frame import app
from ddmo.cli.options import AsJson, Data, ModelOutput, check_model_output
from ddmo.cli.progress import watching
from ddmo.cli.report import report_result


@app.command(cls=SearchFlags)
def run(
    context: typer.Context,
    data: Data,
    test: Annotated[
        Path | None, typer.Option("--test", metavar="FILE", help="A test table, in place of --test-ratio.")
    ] = None,
    output: ModelOutput = None,
    as_json: AsJson = False,
) -> None:
    """Search for the best model of a column.

    Every trial is logged to MLflow. Ctrl-C ends the search with the best model so far.
    """
    from ddmo.search.workers import start_workers

    config = search_config(context)
    check_model_output(output, data, test, given_options(context).get("config"))
    start_workers(config)
    search_id = uuid.uuid4().hex
    with watching(config.store, search_id) as progress:
        from ddmo.engine.search import Search
        from ddmo.search.plan import Clock

        result = Search(data, config, test, progress, search_id, Clock(context.obj)).run()
    report_result(result, as_json, output)
