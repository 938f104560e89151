"""Bundles and the model registry."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ddmo.cli.frame import app
from ddmo.cli.lookup import open_search
from ddmo.cli.options import AsJson, RunId, Store, check_output
from ddmo.cli.printing import note, print_json, print_table, say

if TYPE_CHECKING:
    from ddmo.tracking.bundles import Tally


def _report(tally: "Tally", sentence: str, as_json: bool) -> None:
    for remark in tally.remarks("--share-data"):
        note(remark)
    if as_json:
        print_json(asdict(tally))
    else:
        say(sentence)


@app.command("export")
def export_bundle(
    runs: Annotated[
        list[str] | None, typer.Argument(metavar="RUN", help="Searches or studies; else all that are listed.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The bundle.")] = Path(
        "searches.bundle"
    ),
    share_data: Annotated[
        bool, typer.Option("--share-data", help="Take along the tables, and the models that hold their rows.")
    ] = False,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """Write searches, with their trials and models, to one file."""
    from ddmo.api.sharing import export_file

    check_output(output)
    tally = export_file(output, runs or None, store, share_data)
    _report(tally, f"Wrote {tally} to {output}.", as_json)


@app.command("import")
def import_bundle(
    bundle: Annotated[Path, typer.Argument(metavar="FILE", help="A file from `ddmo export`.")],
    share_data: Annotated[
        bool, typer.Option("--share-data", help="Let models that hold feature rows reach a remote store.")
    ] = False,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """Add what the store lacks of an exported file."""
    from ddmo.api.sharing import import_file

    tally = import_file(bundle, store, share_data)
    _report(tally, f"Imported {tally}.", as_json)


@app.command()
def register(
    run: RunId,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The registered model; it is made if need be.")],
    alias: Annotated[str | None, typer.Option(metavar="TEXT", help="Such as champion; it moves here.")] = None,
    finalist: Annotated[
        str | None, typer.Option(metavar="NAME", help="Register this model of the leaderboard, not the winner.")
    ] = None,
    store: Store = None,
) -> None:
    """Register a search's model under a name and an alias."""
    from ddmo.tracking import registry

    registered = registry.register(open_search(run, store), name, alias, finalist)
    say(f"Registered as {registered.uri}" + (f" and models:/{name}@{alias}" if alias else ""))


@app.command()
def models(store: Store = None, as_json: AsJson = False) -> None:
    """List the registered models."""
    from ddmo.tracking.registry import list_registered
    from ddmo.tracking.store import open_store

    found = list_registered(open_store(store))
    if as_json:
        print_json({"models": [asdict(each) | {"uri": each.uri} for each in found]})
    elif found:
        print_table(
            ["Model", "Aliases", "Run"], ([each.uri, " ".join(each.aliases), each.run_id[:8]] for each in found)
        )
    else:
        say("There are no registered models yet; add one with `ddmo register`.")
