"""`ddmo edit`."""

from typing import Annotated

import typer

from ddmo.cli.frame import app
from ddmo.cli.lookup import open_search
from ddmo.cli.options import Store
from ddmo.cli.printing import say
from ddmo.errors import ConfigError


@app.command()
def edit(
    runs: Annotated[list[str], typer.Argument(metavar="RUN", help="Run ids, or their first characters.")],
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="A new name.")] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="A note, in place of the last one.")] = None,
    archive: Annotated[bool | None, typer.Option("--archive/--restore", help="Hide from lists, or show again.")] = None,
    store: Store = None,
) -> None:
    """Name, annotate, archive or restore searches."""
    from ddmo.tracking import curation

    if name is None and note is None and archive is None:
        raise ConfigError("There is nothing to change; give --name, --note, --archive or --restore.")
    for search in [open_search(each, store) for each in runs]:
        if archive is False:
            curation.restore(search)
            search = open_search(search.run_id, store)
        if name is not None:
            curation.rename(search, name)
        if note is not None:
            curation.annotate(search, note)
        if archive:
            curation.archive(search)
        search = open_search(search.run_id, store)
        say(f"{search.run_id[:8]}  {search.name}{'  (archived)' * search.archived}  {search.note}".rstrip())
