"""`ddmo explain`, `diagnose` and `threshold`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ddmo.cli.flags import ReadFlags, read_options
from ddmo.cli.frame import app
from ddmo.cli.options import AsJson, Model, RunId, Store, check_output
from ddmo.cli.printing import note, print_frame, print_json, say
from ddmo.errors import ConfigError


@app.command(cls=ReadFlags)
def explain(
    context: typer.Context,
    model: Model,
    data: Annotated[Path | None, typer.Argument(metavar="DATA", help="Rows to use; else the search's own.")] = None,
    column: Annotated[str | None, typer.Option(metavar="NAME", help="Show this column's partial dependence.")] = None,
    row: Annotated[int | None, typer.Option(min=1, metavar="N", help="Explain this row, counted from 1.")] = None,
    metric: Annotated[str | None, typer.Option(metavar="NAME", help="The score behind the importance.")] = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """Which columns matter to a model, how one of them acts, or what moved one row's prediction."""
    if column is not None and row is not None:
        raise ConfigError("The flags --column and --row ask for different tables; give one at a time.")
    from ddmo.analysis.wording import format_score
    from ddmo.api import explaining
    from ddmo.data import read_cells

    rows = None if data is None else read_cells(data, read_options(context))
    if column is not None:
        name, table = "dependence", explaining.partial_dependence(model, column, rows, store=store)
        lead = f"The mean prediction when every row is given each value of {column!r}."
    elif row is not None:
        name, table = "effects", explaining.explain_row(model, row - 1, rows, store=store)
        what = "prediction" if table.attrs["class"] is None else f"probability of {table.attrs['class']!r}"
        ends = [format_score(table.attrs[end]) for end in ("typical", "prediction")]
        lead = f"What moved the {what} from {ends[0]}, its mean over a sample of rows, to {ends[1]}."
    else:
        name, table = "importance", explaining.importance(model, rows, metric=metric, store=store)
        lead = f"How much the score on the {table.attrs.get('rows', 'given')} rows worsens when a column is shuffled."
        table.attrs["equation"] = explaining.equation(model, store=store)
    if as_json:
        return print_json({name: table, **table.attrs})
    say(lead)
    print_frame(table)
    for line in (table.attrs.get("equation") or "").splitlines():
        say(line)
    return None


@app.command()
def diagnose(
    run: RunId,
    rows: Annotated[Literal["test", "out-of-fold"] | None, typer.Option(help="The test rows if unset.")] = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """A search's metrics, confusion matrix, lift, calibration, interval coverage and worst rows."""
    from ddmo.api import explaining

    found = explaining.diagnose(run, rows, store=store)
    titles = {
        "metrics": "Metrics",
        "confusion": f"Actual against predicted classes, on {found.rows} rows",
        "top": f"The {found.rows} rows likeliest to be positive",
        "calibration": f"Calibration on {found.rows} rows",
        "coverage": "Test rows within the intervals",
        "worst": f"The worst {found.rows} rows",
    }
    tables = {name: table for name in titles if (table := getattr(found, name)) is not None}
    flat = {name: t.reset_index(allow_duplicates=True) if t.index.name else t for name, t in tables.items()}
    if as_json:
        return print_json({"rows": found.rows, **flat})
    for name, table in flat.items():
        say(titles[name])
        print_frame(table)
        say()
    return None


@app.command()
def threshold(
    model: Model,
    value: Annotated[
        float | None, typer.Argument(metavar="VALUE", help="The probability from which a row is positive.")
    ] = None,
    costs: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="ALARM MISS", help="Take the cheapest threshold for these costs of each kind of error."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write a model file, and leave the search's.")
    ] = None,
    store: Store = None,
) -> None:
    """Save a model of two classes with another threshold: into its search's logged model, or to a file."""
    check_output(output)
    if (value is None) == (costs is None):
        raise ConfigError("Give either a threshold or --costs, as in `ddmo threshold RUN --costs 1 10`.")
    if Path(model).exists() and costs is not None:
        raise ConfigError("A model file has no out-of-fold rows to weigh costs on; give its search's run id.")
    if Path(model).exists() and output is None:
        raise ConfigError("A model file has no search to be logged in; name the file to write with --output.")
    import ddmo
    from ddmo.api.thresholds import with_threshold

    if value is None:
        value = float(ddmo.cheapest_threshold(model, *costs or (), store=store))
    if output is None:
        ddmo.set_threshold(model, value, store=store)
        say(f"The search's model now has the threshold {value:g}.")
    else:
        ddmo.save_model(with_threshold(ddmo.load_model(model, store), value), output)
        note(f"Wrote the model with the threshold {value:g} to {output}.")
