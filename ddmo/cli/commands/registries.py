from typing import Annotated, Any

import typer

from ddmo.cli.frame import app
from ddmo.cli.options import AsJson
from ddmo.cli.printing import print_json, print_table, say
from ddmo.errors import ConfigError, unknown_name


@app.command("list")
def list_names(
    what: Annotated[str | None, typer.Argument(metavar="WHAT", help="families, strategies or metrics.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the families, strategies and metrics."""
    listings = {"families": _families, "strategies": _strategies, "metrics": _metrics}
    if what is not None and what not in listings:
        raise ConfigError(unknown_name("list", what, listings))
    chosen = {name: rows() for name, rows in listings.items() if what in (None, name)}
    if as_json:
        print_json(chosen)
        return
    for place, (title, rows) in enumerate(chosen.items()):
        if place:
            say()
        headers = [(title if key == "name" else key).replace("_", " ").capitalize() for key in rows[0]]
        print_table(headers, ([_cell(each) for each in row.values()] for row in rows))


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(value) if isinstance(value, list) else value


def _families() -> list[dict[str, Any]]:
    from ddmo.families import FAMILIES, Problem

    examples = [Problem(rows=1000, levels=(0, 0, 0, 3), n_classes=count) for count in (2, 0)]
    return [
        {
            "name": name,
            "label": family.label,
            "tasks": list(family.tasks),
            "holds_rows": family.holds_rows,
            "knobs": list(
                {knob: None for each in examples if each.task in family.tasks for knob in family.space(each)}
            ),
        }
        for name, family in FAMILIES.items()
    ]


def _strategies() -> list[dict[str, Any]]:
    from ddmo.search.strategies import STRATEGIES

    return [
        {"name": name, "summary": strategy.summary, "options": list(strategy.Settings.model_fields)}
        for name, strategy in STRATEGIES.items()
        if strategy.listed
    ]


def _metrics() -> list[dict[str, Any]]:
    from ddmo.metrics import METRICS

    return [
        {"name": name, "label": metric.label, "task": metric.task, "higher_is_better": metric.greater_is_better}
        for name, metric in METRICS.items()
    ]
