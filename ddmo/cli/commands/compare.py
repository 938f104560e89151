"""`ddmo compare` and `ddmo inspect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ddmo.cli.frame import app
from ddmo.cli.lookup import existing_store, open_search
from ddmo.cli.options import AsJson, RunId, Store, check_output
from ddmo.cli.printing import note, print_frame, print_json, say, write_rows
from ddmo.errors import ConfigError

if TYPE_CHECKING:
    from ddmo.api.comparing import Pick

Runs = Annotated[
    list[str] | None,
    typer.Argument(metavar="RUN", help="Run ids, or RUN:FINALIST. If none is given, every search is compared."),
]
Ranking = Annotated[str, typer.Option(metavar="NAME", help="cv; or standard or weighted_composite, by test scores.")]
Weights = Annotated[list[str] | None, typer.Option(metavar="NAME=NUMBER", help="A composite's weight. Repeatable.")]
Filter = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only searches that have this. Repeatable.")]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Also write the table (.csv, .xlsx), or everything (.html)."),
]


@app.command()
def compare(
    runs: Runs = None,
    ranking: Ranking = "cv",
    weight: Weights = None,
    finalists: Annotated[bool, typer.Option("--finalists", help="Rank every finalist, not only the winners.")] = False,
    settings: Annotated[bool, typer.Option("--settings", help="Show the settings that differ too.")] = False,
    experiment: Filter = None,
    author: Filter = None,
    table: Filter = None,
    finding: Filter = None,
    output: Output = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """Rank searches, and test whether their differences are real."""
    from ddmo.analysis.entries import describe_basis, group_entries, why_apart
    from ddmo.analysis.rankings import choose_ranking
    from ddmo.analysis.standings import conclusion, readable, standings
    from ddmo.api.comparing import entries_of, settings_of, side_by_side

    check_output(output)
    chosen, weights = choose_ranking(ranking), _parse_weights(weight)
    picks = _picks(runs, store, finalists, [each or [] for each in (experiment, author, table, finding)])
    groups = group_entries(entries_of(picks))
    tables = [standings(group, ranking, weights) for group in groups]
    differing = settings_of([search for search, _ in picks])
    if len(groups) > 1:
        note(f"{why_apart(groups)}; each set is ranked on its own. `ddmo evaluate` scores their models on one table.")
    if output is not None and output.suffix.lower() in (".html", ".htm"):
        _write_page(picks, ranking, weights, output)
    elif output is not None:
        write_rows(side_by_side(tables), output)
    if as_json:
        summary = {"ranking": ranking, "uses_test_scores": chosen.uses_test, "groups": len(groups)}
        print_json(summary | {"rows": side_by_side(tables), "settings": differing.to_dict("index")})
        return
    for group, ranked in zip(groups, tables, strict=True):
        say(describe_basis(group[0].record))
        shown = readable(ranked).drop(columns=["Note", "Strategy"], errors="ignore")
        print_frame(shown.assign(Run=ranked["run_id"].str[:8]))
        say(" ".join(conclusion(ranked)))
        say()
    say(chosen.description)
    if settings and len(differing):
        say()
        print_frame(differing.reset_index(allow_duplicates=True))
    elif settings:
        say("No setting differs.")


def _picks(runs: list[str] | None, store: str | None, finalists: bool, filters: list[list[str]]) -> list["Pick"]:
    from ddmo.api.comparing import ALL, find_picks, readable_searches
    from ddmo.tracking.curation import filter_searches
    from ddmo.tracking.queries import list_searches

    if (opened := existing_store(store)) is None:
        raise ConfigError("There is no store here, and so no search; go to its folder, or name it with --store.")
    if runs:
        picks = find_picks(runs, store, finalists)
        kept = filter_searches((search for search, _ in picks), *filters)
        picks = [pick for pick in picks if pick[0] in kept]
    else:
        searches, complaints = readable_searches(filter_searches(list_searches(opened), *filters))
        picks = [(search, ALL if finalists else None) for search in searches]
        for complaint in complaints:
            note(complaint)
    if not picks:
        raise ConfigError(f"There is no search to compare{' with these filters' * any(filters)}; see `ddmo runs`.")
    return picks


def _parse_weights(pairs: list[str] | None) -> dict[str, float] | None:
    try:
        return {name: float(value) for name, value in (pair.split("=") for pair in pairs)} if pairs else None
    except ValueError:
        raise ConfigError("A weight is not a name and a number; write it as in --weight test_rmse=0.5.") from None


def _write_page(picks: list["Pick"], ranking: str, weights: dict[str, float] | None, output: Path) -> None:
    from ddmo.api.comparison_file import render_comparison

    try:
        output.write_text(render_comparison(picks, ranking, weights), encoding="utf-8")
    except OSError as error:
        raise ConfigError(f"The file {output} cannot be written ({error.strerror}); choose another path.") from None
    note(f"Wrote the comparison to {output}.")


@app.command()
def inspect(run: RunId, store: Store = None, as_json: AsJson = False) -> None:
    """Show which knobs mattered in a search, and why its trials failed."""
    from ddmo.analysis.knobs import FEWEST_TRIALS, failure_table, knob_importance

    trials = open_search(run, store).trials
    knobs, failed = knob_importance(trials), failure_table(trials)
    if as_json:
        print_json({"knobs": knobs, "failures": failed})
        return
    too_few = f"Knob importance takes at least {FEWEST_TRIALS} complete trials of a family."
    for frame, otherwise in ((knobs, too_few), (failed, "No trial failed or timed out.")):
        if frame.empty:
            say(otherwise)
        else:
            print_frame(frame)
            say()
