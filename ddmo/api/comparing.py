"""Comparing logged searches. Everything here comes from their parent runs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ddmo.analysis import knobs
from ddmo.analysis.convergence import AXES, Curve, convergence_table
from ddmo.analysis.entries import Entry, group_entries, why_apart
from ddmo.analysis.rankings import Weights, choose_ranking
from ddmo.analysis.settings import settings_difference
from ddmo.analysis.standings import standings
from ddmo.errors import ConfigError, StoreError, unknown_name
from ddmo.tracking.queries import LoggedSearch, get_search
from ddmo.tracking.store import open_store

StoreName = str | Path | None
#: A search, and the name of one of its finalists; `ALL` for each of them, or None for its winner.
Pick = tuple[LoggedSearch, str | None]
ALL = "*"


def compare(
    run_ids: Iterable[Any],
    ranking: str = "cv",
    store: StoreName = None,
    *,
    finalists: bool = False,
    weights: Weights | None = None,
    separately: bool = False,
) -> pd.DataFrame:
    """Rank searches by their winners, best first, each with a paired test against the leader.

    `<run id>:<finalist>` picks another of a search's models, and `finalists` picks them all. Searches on different
    data, splits or metrics are refused, unless they are ranked `separately`, each `group` from 1.
    """
    choose_ranking(ranking)
    groups = group_entries(entries_of(find_picks(run_ids, store, finalists)))
    if not separately:
        return standings(_only(groups), ranking, weights)
    return side_by_side([standings(group, ranking, weights) for group in groups])


def convergence(run_ids: Iterable[Any], by: str = "trial", store: StoreName = None, bands: bool = True) -> pd.DataFrame:
    """The best score so far by `trial`, `seconds` or `resource`. With `bands`, seeds of one recipe are one line."""
    picks = find_picks(run_ids, store)
    _only(group_entries(entries_of(picks)))
    return curves_of([search for search, _ in picks], by, bands)


def config_difference(run_ids: Iterable[Any], store: StoreName = None) -> pd.DataFrame:
    """A row per setting that differs, and a column per search."""
    return settings_of([search for search, _ in find_picks(run_ids, store)])


def knob_importance(run_id: Any, store: StoreName = None) -> pd.DataFrame:
    """How much of the spread among a search's trials each knob explains."""
    return knobs.knob_importance(find_picks([run_id], store)[0][0].trials)


def failures(run_id: Any, store: StoreName = None) -> pd.DataFrame:
    """A search's failed and timed-out trials, grouped by cause."""
    return knobs.failure_table(find_picks([run_id], store)[0][0].trials)


def find_picks(run_ids: Iterable[Any], store: StoreName = None, finalists: bool = False) -> list[Pick]:
    """The searches that ids, or results of `ddmo.run`, name."""
    wanted = (
        [run_ids]
        if isinstance(run_ids, str) or hasattr(run_ids, "run_id")
        else list(() if run_ids is None else run_ids)
    )
    if not wanted:
        raise ConfigError("No search is named; give at least one run id, as `ddmo runs` lists them.")
    opened, picks = open_store(store), []
    for each in wanted:
        identifier, _, finalist = str(getattr(each, "run_id", each)).strip().partition(":")
        picks.append((get_search(opened, identifier), finalist or (ALL if finalists else None)))
    return picks


def readable_searches(searches: Iterable[LoggedSearch]) -> tuple[list[LoggedSearch], list[str]]:
    """Those whose records open, and a sentence for each of the others."""
    readable, complaints = [], []
    for search in searches:
        try:
            readable += [search] if search.record else []
        except StoreError as error:
            starting = search.state == "running" and not search.metrics
            complaints.append(f"{search.name} is left out. {'It has only just started.' if starting else error}")
    return readable, complaints


def unique_names(searches: Iterable[LoggedSearch]) -> dict[str, str]:
    """A name for each run id. Searches of one name are told apart by their ids."""
    names = {search.run_id: search.name for search in searches}
    counts = Counter(names.values())
    return {run_id: name if counts[name] == 1 else f"{name} ({run_id[:6]})" for run_id, name in names.items()}


def entries_of(picks: Sequence[Pick]) -> list[Entry]:
    names, entries = unique_names(search for search, _ in picks), dict[tuple[str, str | None], Entry]()
    for search, wanted in picks:
        record = search.record
        known = {finalist.name: finalist for finalist in record.finalists}
        if known and wanted not in (None, ALL, *known):
            raise ConfigError(unknown_name("finalist", wanted, known))
        chosen = [record.winner] if wanted is None or not known else [known[n] for n in known if wanted in (n, ALL)]
        for finalist in chosen:
            name = names[search.run_id] + (f" / {finalist.name}" if wanted and finalist else "")
            entry = Entry(search.run_id, name, search.state, record, finalist, search.note)
            entries.setdefault((search.run_id, finalist.name if finalist else None), entry)
    return list(entries.values())


def curves_of(searches: Sequence[LoggedSearch], by: str = "trial", bands: bool = True) -> pd.DataFrame:
    if by not in AXES:
        raise ConfigError(unknown_name("axis", by, AXES))
    names, curves = unique_names(searches), []
    for search in {each.run_id: each for each in searches}.values():
        points = search.curve
        if by == "resource":
            spent = search.resource
            points = points[points["trial"] <= len(spent)]  # A running search's curve may be ahead of its trials.
            x = spent[points["trial"].to_numpy(int) - 1]
        else:
            x = points[by].to_numpy()
        curves.append(Curve(names[search.run_id], search.record, x, points["score"].to_numpy()))
    return convergence_table(curves, bands)


def settings_of(searches: Sequence[LoggedSearch]) -> pd.DataFrame:
    names = unique_names(searches)
    return settings_difference({names[search.run_id]: search.record for search in searches})


def side_by_side(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Several standings as one table, in which a rank holds only within its `group`."""
    joined = pd.concat(tables, keys=range(1, len(tables) + 1), names=["group"])
    return joined.reset_index("group").reset_index(drop=True)


def _only(groups: list[list[Entry]]) -> list[Entry]:
    if len(groups) > 1:
        raise ConfigError(f"{why_apart(groups)}; score their models on one labelled table with `ddmo evaluate`.")
    return groups[0]
