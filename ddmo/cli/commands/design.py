"""`ddmo suggest`, `optimize`, `sensitivity` and `run-targets`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ddmo.cli.flags import SearchFlags, given_options
from ddmo.cli.frame import app
from ddmo.cli.options import AsJson, Data, Model, Store, TableOutput, check_output
from ddmo.cli.printing import note, print_frame, print_json, say, write_rows
from ddmo.cli.setup_flags import RangeFlags, SetupFlags, TableSetupFlags, design_setup, typed_fields

Seed = Annotated[int, typer.Option("--seed", min=0, metavar="N", help="Moves the random draws.")]
AlsoOutput = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the table here too.")]


@app.command(cls=TableSetupFlags)
def suggest(
    context: typer.Context,
    data: Annotated[Path | None, typer.Argument(metavar="DATA", help="The simulations so far, if any.")] = None,
    count: Annotated[int, typer.Option("--count", "-n", metavar="N", help="How many points.")] = 10,
    goal: Annotated[
        Literal["optimum", "model"] | None, typer.Option(help="What to improve; the optimum if there is an objective.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Ignore the set-up kept from the last batch.")] = False,
    save_setup: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the set-up to this file.")] = None,
    seed: Seed = 0,
    output: TableOutput = None,
    as_json: AsJson = False,
) -> None:
    """The next points to simulate, in the table's own columns; with no table, a space-filling plan.

    The set-up is kept for the next table with the same columns, and flags go on top of it.
    """
    check_output(output, data, given_options(context).get("setup"))
    check_output(save_setup, data)
    from ddmo.api.designing import suggest_batch
    from ddmo.api.setups import keep_setup, kept_setup
    from ddmo.config import ReadOptions
    from ddmo.data import load_table

    reading = {name: value for name, value in given_options(context).items() if name in ReadOptions.model_fields}
    table = None if data is None else load_table(data, ReadOptions(**reading))
    kept = None if fresh or table is None or "setup" in given_options(context) else kept_setup(table.kinds)
    setup = design_setup(context, kept)
    if kept is not None:
        note(f"With the set-up kept from the last batch (--fresh drops it): {setup.to_json()}")
    batch = suggest_batch(table, count, setup=setup, goal=goal, seed=seed)
    keep_setup(batch.setup, batch.rows.columns)
    if save_setup is not None:
        batch.setup.save(save_setup)
    for sentence in batch.notes:
        note(sentence)
    if as_json:
        print_json({"points": batch.rows, "expected": batch.expected, "notes": batch.notes})
    if batch.decimal_comma and output is not None and output.suffix.lower() == ".csv":
        output.write_bytes(batch.to_csv())
    elif output is not None or not as_json:
        write_rows(batch.rows, output)


def _report(name: str, table: Any, output: Path | None, as_json: bool) -> None:
    if as_json:
        print_json({name: table})
    else:
        print_frame(table)
    if output is not None:
        write_rows(table, output)


@app.command(cls=SetupFlags)
def optimize(
    context: typer.Context,
    models: Annotated[list[str], typer.Argument(metavar="MODEL", help="A model file or run id for each response.")],
    front: Annotated[int, typer.Option(metavar="N", help="The most points of a Pareto front.")] = 50,
    seed: Seed = 0,
    store: Store = None,
    output: AlsoOutput = None,
    as_json: AsJson = False,
) -> None:
    """The best point on the models, or the Pareto front of several objectives."""
    check_output(output, *models, given_options(context).get("setup"))
    from ddmo.api import designing

    found = designing.optimize(models, setup=design_setup(context), front=front, seed=seed, store=store)
    _report("points", found, output, as_json)


@app.command(cls=RangeFlags)
def sensitivity(
    context: typer.Context,
    model: Model,
    seed: Seed = 0,
    store: Store = None,
    output: AlsoOutput = None,
    as_json: AsJson = False,
) -> None:
    """Each input's first-order and total Sobol index, with 95% intervals."""
    check_output(output, model, given_options(context).get("setup"))
    from ddmo.api.designing import sobol_indices

    _report("indices", sobol_indices(model, seed=seed, store=store, **typed_fields(context)), output, as_json)


@app.command("run-targets", cls=SearchFlags)
def run_targets(
    context: typer.Context,
    data: Data,
    target: Annotated[list[str], typer.Option("--target", metavar="NAME", help="A response to model. Repeatable.")],
    as_json: AsJson = False,
) -> None:
    """A search for each of several responses, in which the others are never inputs. A budget is for each."""
    from ddmo.analysis.wording import headline, verdict
    from ddmo.api import targets
    from ddmo.cli.progress import watching

    with watching() as progress:
        results = targets.run_targets(data, target, progress=progress, **given_options(context))
    if as_json:
        keys = ("run_id", "metric", "cv_score", "test_score")
        print_json(
            {
                name: {key: getattr(result, key) for key in keys}
                | {"verdict": verdict(result.record), "findings": list(map(asdict, result.record.findings))}
                for name, result in results.items()
            }
        )
    else:
        for name, result in results.items():
            say(f"{name}: run {result.run_id}. {headline(result.record)} {verdict(result.record)}".strip())
            for finding in result.record.findings:
                if finding.level == "warning":
                    say(f"Warning: {finding}")
