from pathlib import Path
from typing import Annotated, Any

import typer

from ddmo.cli.flags import SearchFlags, given_options
from ddmo.cli.frame import app
from ddmo.cli.lookup import open_search
from ddmo.cli.options import AsJson, Data, ModelOutput, RunId, check_model_output
from ddmo.cli.progress import watching
from ddmo.cli.report import report_result


class RefitFlags(SearchFlags):
    """Only the options that a refit can change."""

    def declarations(self) -> dict[str, Any]:
        from ddmo.api.refitting import KEPT_OPTIONS

        left_out = (*KEPT_OPTIONS, "space", "config")
        return {name: flag for name, flag in super().declarations().items() if name not in left_out}


@app.command(cls=RefitFlags)
def refit(
    context: typer.Context,
    run: RunId,
    data: Data,
    test: Annotated[Path | None, typer.Option(metavar="FILE", help="A test table, in place of --test-ratio.")] = None,
    output: ModelOutput = None,
    as_json: AsJson = False,
) -> None:
    """Fit a finished search's recipe on a new or longer table, with no search.

    Options that are not given are the old search's, and there is no time budget.
    """
    options = given_options(context)
    check_model_output(output, data, test)
    search = open_search(run, options.get("store"))
    with watching(options.get("store")) as progress:
        from ddmo.api import refitting

        result = refitting.refit(search.run_id, data, test=test, progress=progress, **options)
    report_result(result, as_json, output)
