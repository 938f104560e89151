"""Which searches are compared, and how they are ranked. Each choice is kept in the URL."""

import time
from collections import Counter
from dataclasses import dataclass

import streamlit as st

from ddmo.analysis.rankings import DEFAULT_WEIGHTS, RANKINGS
from ddmo.analysis.standings import TEST_HEADERS, allows_test_rankings
from ddmo.api.comparing import ALL, Pick, readable_searches, unique_names
from ddmo.tracking import names
from ddmo.tracking.curation import filter_searches
from ddmo.tracking.queries import LoggedSearch, find_search, list_searches
from ddmo.ui import shell

_PICKER, _LISTING, _CHOSEN = "compare_picker", "compare_listing", "compare_chosen"
_LISTING_SECONDS = 60
_PICKED_AT_FIRST = 8


@dataclass(frozen=True)
class Listing:
    searches: list[LoggedSearch]
    experiments: list[str]
    read_at: float


def read_listing() -> Listing:
    """The store's searches: read when the page opens, and not again at each change of a widget."""
    held = st.session_state.get(_LISTING)
    if held is None or _PICKER not in st.session_state or time.monotonic() > held.read_at + _LISTING_SECONDS:
        store = shell.current_store()
        searches = list_searches(store, archived=True)
        with store.guard():
            experiments = store.experiments()
        used = {experiments.get(search.run.info.experiment_id, "") for search in searches}
        held = st.session_state[_LISTING] = Listing(searches, sorted(used), time.monotonic())
    return held


def forget_listing() -> None:
    st.session_state.pop(_LISTING, None)


def keep_chosen(run_ids: list[str]) -> None:
    st.query_params["runs"] = st.session_state[_CHOSEN] = ",".join(run_ids)


def pick_searches(listing: Listing) -> list[LoggedSearch]:
    """The searches in `?runs=`; else the last choice in this tab; else the newest and those that rank with it."""
    if not listing.searches:
        return []
    picked = _linked(listing)
    if picked:
        st.query_params["runs"] = ",".join(search.run_id for search in picked)
    row = st.container(horizontal=True, vertical_alignment="bottom", wrap=False)
    picker = row.container()
    with row.popover("Filter", icon=":material/filter_list:"):
        offered = _filtered(listing)
        everything = [search.run_id for search in offered]
        st.button(f"Compare all {len(offered)}", on_click=keep_chosen, args=[everything], disabled=not offered)
    labels = {each.run_id: shell.search_label(each) + " · archived" * each.archived for each in (*offered, *picked)}
    counts = Counter(labels.values())  # The browser sends labels back, so equal ones must differ.
    st.session_state[_PICKER] = [search.run_id for search in picked]
    picker.multiselect(
        "Searches",
        list(labels),
        format_func=lambda each: labels[each] + f" · {each[:6]}" * (counts[labels[each]] > 1),
        key=_PICKER,
        on_change=lambda: keep_chosen(st.session_state[_PICKER]),
        placeholder="Pick the searches to compare",
        label_visibility="collapsed",
    )
    readable, complaints = readable_searches(picked)
    for complaint in complaints:
        shell.notice(complaint, "warning")
    return readable


def _linked(listing: Listing) -> list[LoggedSearch]:
    wanted = st.query_params.get("runs", st.session_state.get(_CHOSEN) or None)
    if wanted is None:
        return _newest_and_peers([search for search in listing.searches if not search.archived])
    known = {identifier: search for search in listing.searches for identifier in (search.run_id, search.id)}
    found = {}
    for identifier in filter(None, wanted.split(",")):
        search = known.get(identifier)
        if search is None or search.run.info.status == "RUNNING":
            search = find_search(shell.current_store(), identifier)
        if search is None:
            shell.notice(f"There is no search {identifier!r} in this store, so it is left out.", "warning")
        else:
            found[search.run_id] = search
    return list(found.values())


def _newest_and_peers(searches: list[LoggedSearch]) -> list[LoggedSearch]:
    def basis(search: LoggedSearch) -> list[str | None]:
        return [search.tags.get(name) for name in (names.SPLIT_DIGEST, names.METRIC)]

    newest = next((search for search in searches if names.WINNER in search.tags), searches[0] if searches else None)
    return [search for search in searches if newest and basis(search) == basis(newest)][:_PICKED_AT_FIRST]


def _filtered(listing: Listing) -> list[LoggedSearch]:
    searches = listing.searches
    options = {
        "experiments": ("Experiment", listing.experiments),
        "tables": ("Table", sorted({search.tags.get(names.TABLE, "") for search in searches})),
        "authors": ("Author", sorted({search.tags.get(names.AUTHOR, "") for search in searches})),
        "findings": ("Audit finding", sorted({code for search in searches for code in search.finding_codes})),
    }
    chosen = {
        name: st.multiselect(label, values, key=name, bind="query-params", placeholder="Any", width=360)
        for name, (label, values) in options.items()
    }
    archived = st.toggle("Archived searches only", key="archived", bind="query-params")
    return filter_searches((search for search in searches if search.archived == archived), **chosen)


def pick_ranking(searches: list[LoggedSearch]) -> tuple[str, dict[str, float] | None]:
    tested = all(allows_test_rankings(search.record) for search in searches)
    offered = {ranking.label: name for name, ranking in RANKINGS.items() if tested or not ranking.uses_test}
    hint = "The rankings that use test scores are for regression searches with a test set."
    ranking = offered[st.selectbox("Ranking", list(offered), key="ranking", bind="query-params", help=hint, width=310)]
    if ranking != "weighted_composite":
        return ranking, None
    with st.popover("Weights"):
        shell.muted("They are scaled to sum to one.")
        labels = TEST_HEADERS | {"r2_gap": "Gap between training and test R²"}
        return ranking, {
            name: st.slider(labels[name], 0.0, 1.0, weight, 0.05, key=name, bind="query-params", width=280)
            for name, weight in DEFAULT_WEIGHTS.items()
        }


def pick_finalists(searches: list[LoggedSearch]) -> list[Pick]:
    scope = st.segmented_control(
        "Models", ["Winners", "Finalists"], default="Winners", required=True, key="models", bind="query-params"
    )
    if scope == "Winners":
        return [(search, None) for search in searches]
    named = unique_names(searches)
    picks = {f"{named[s.run_id]} / {each.name}": (s, each.name) for s in searches for each in s.record.finalists}
    chosen = st.multiselect("Only these", list(picks), key="only", bind="query-params", placeholder="Every finalist")
    return [picks[name] for name in chosen] or [(search, ALL) for search in searches]
