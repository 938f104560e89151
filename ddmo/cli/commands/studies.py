from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ddmo.cli.flags import SearchFlags, given_options, search_config
from ddmo.cli.frame import app
from ddmo.cli.lookup import existing_store
from ddmo.cli.options import AsJson, Data, Store
from ddmo.cli.printing import print_frame, print_json, print_table, say
from ddmo.cli.progress import watching
from ddmo.errors import StoreError

if TYPE_CHECKING:
    from ddmo.analysis.nested import NestedScore
    from ddmo.analysis.races import Race

Reach = Annotated[
    float | None,
    typer.Option(metavar="SCORE", help="The score that a race's seeds are to reach; else the median best."),
]


@app.command(cls=SearchFlags)
def race(
    context: typer.Context,
    data: Data,
    strategy: Annotated[
        list[str] | None,
        typer.Option(
            "--strategies", "--strategy", metavar="NAMES", help="With commas, or repeated. [default: random,tpe]"
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Searches per strategy.")] = 5,
    reach: Reach = None,
    test: Annotated[Path | None, typer.Option(metavar="FILE", help="A test table, in place of --test-ratio.")] = None,
    as_json: AsJson = False,
) -> None:
    """Race strategies on the same split, folds and budget.

    Each search has 60 trials, unless a budget is given. Ctrl-C ends the race with the searches that have finished.
    """
    from ddmo.api.races import DEFAULT_STRATEGIES, default_budget, plan_race

    config = search_config(context, **default_budget(given_options(context)))
    names = ",".join(strategy).replace(",", " ").split() if strategy else DEFAULT_STRATEGIES
    with watching(config.store) as progress:
        outcome = plan_race(data, config, names, seeds, reach, test).run(progress)
    _report(outcome, as_json)


@app.command(cls=SearchFlags)
def nested(
    context: typer.Context,
    data: Data,
    outer_folds: Annotated[int, typer.Option(metavar="N", help="Each is the test set of one search.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Score a whole search by nested cross-validation.

    The search runs once per outer fold, each time with its full budget.
    """
    from ddmo.api.nested import plan_nested, refuse_test_options

    refuse_test_options(given_options(context))
    config = search_config(context)
    with watching(config.store) as progress:
        outcome = plan_nested(data, config, outer_folds).run(progress)
    _report(outcome, as_json)


@app.command()
def studies(
    study: Annotated[str | None, typer.Argument(metavar="STUDY", help="A study's run id, or its start.")] = None,
    reach: Reach = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """List races and nested scores, or show one."""
    from ddmo.api.studies import read_study
    from ddmo.tracking.studies import get_study, list_studies

    opened = existing_store(store)
    if study is not None:
        if opened is None:
            raise StoreError(f"There is no store here to hold {study!r}; go to its folder, or name it with --store.")
        _report(read_study(get_study(opened, study), reach), as_json)
        return
    rows = [
        {"run_id": each.run_id, **each.record.model_dump(include={"kind", "name", "experiment"})}
        for each in (list_studies(opened) if opened else [])
    ]
    if as_json:
        print_json({"studies": rows})
    elif rows:
        print_table(["Run", "Kind", "Name", "Experiment"], [list(row.values()) for row in rows])
    else:
        say("There are no studies here; start one with `ddmo race` or `ddmo nested`.")


def _report(outcome: "Race | NestedScore", as_json: bool) -> None:
    if as_json:
        facts = {"run_id": outcome.run_id, "metric": outcome.metric.name, "summary": outcome.summary()}
        print_json(facts | outcome.figures() | {"table": outcome.table})
        return
    print_frame(outcome.readable())
    for line in ("", *outcome.summary(), "", f"Run id: {outcome.run_id}"):
        say(line)
