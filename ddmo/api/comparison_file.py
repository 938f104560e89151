"""A comparison as one HTML file. It has no script and asks for nothing from the network."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from importlib.resources import files
from typing import Any

import pandas as pd
from jinja2 import Environment, StrictUndefined

import ddmo
from ddmo.analysis import drawing
from ddmo.analysis.convergence import AXES, baseline_table, describe_curves
from ddmo.analysis.entries import Entry, describe_basis, group_entries, why_apart
from ddmo.analysis.rankings import Weights, choose_ranking
from ddmo.analysis.standings import PAIRED_TEST, conclusion, readable, standings
from ddmo.analysis.wording import format_score, headline, looks, verdict
from ddmo.api.comparing import Pick, StoreName, curves_of, entries_of, find_picks, settings_of
from ddmo.api.thresholds import describe_threshold
from ddmo.metrics import METRICS
from ddmo.tracking.queries import LoggedSearch


def comparison_html(
    run_ids: Iterable[Any],
    ranking: str = "cv",
    store: StoreName = None,
    *,
    finalists: bool = False,
    weights: Weights | None = None,
) -> str:
    """The standings, curves, paired tests and differing settings of these searches, as a page that opens offline."""
    return render_comparison(find_picks(run_ids, store, finalists), ranking, weights)


def render_comparison(picks: Sequence[Pick], ranking: str = "cv", weights: Weights | None = None) -> str:
    searches = {search.run_id: search for search, _ in picks}
    groups = group_entries(entries_of(picks))
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"cell": _cell, "account": _account}
    template = environment.from_string(files(__package__).joinpath("comparison.html").read_text(encoding="utf-8"))
    return template.render(
        made=f"{datetime.now():%Y-%m-%d %H:%M}",
        version=ddmo.__version__,
        ranking=choose_ranking(ranking),
        apart=why_apart(groups) if len(groups) > 1 else "",
        groups=[_section(group, searches, ranking, weights) for group in groups],
        settings=settings_of(list(searches.values())),
        searches=searches.values(),
        paired_test=PAIRED_TEST,
        plot=drawing,
    )


def _section(
    group: list[Entry], searches: dict[str, LoggedSearch], ranking: str, weights: Weights | None
) -> dict[str, Any]:
    table = standings(group, ranking, weights)
    ordered = [searches[run_id] for run_id in table["run_id"].unique()]
    baselines = baseline_table([search.record for search in ordered])
    curves = {axis: each for axis in AXES if len(each := curves_of(ordered, axis))}
    return {
        "basis": describe_basis(group[0].record),
        "label": METRICS[group[0].record.metric].label,
        "conclusion": conclusion(table),
        "table": readable(table),
        "gaps": drawing.gap_drawing(table),
        "charts": {AXES[axis]: drawing.convergence_drawing(each, baselines) for axis, each in curves.items()},
        "caption": describe_curves(curves["trial"], baselines) if curves else "",
    }


def _account(search: LoggedSearch) -> str:
    record = search.record
    return " ".join(filter(None, (headline(record), verdict(record), looks(record), describe_threshold(search))))


def _cell(value: Any) -> str:
    return "" if pd.isna(value) else format_score(value) if isinstance(value, float) else str(value)
