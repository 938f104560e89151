"""Opening a search with the best settings from the most similar tables in the store (Feurer et al. 2015)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from ddmo.data import Finding, Schema, Table, find_table
from ddmo.data.wording import counted, listed
from ddmo.engine.kinship import looks_related, may_hold
from ddmo.engine.meta_features import distance
from ddmo.errors import StoreError
from ddmo.search.plan import Plan
from ddmo.search.record import SearchRecord, WarmStart
from ddmo.search.trial import Proposal
from ddmo.tracking import names
from ddmo.tracking.entries import META_PREFIX
from ddmo.tracking.location import Location
from ddmo.tracking.queries import LoggedSearch, list_searches
from ddmo.tracking.store import open_store

_MOST_STARTS = 5


@dataclass(eq=False)
class _Guard:
    """Tells which earlier searches can know nothing of this one's test rows."""

    plan: Plan
    record: SearchRecord
    #: The table in which the test rows stand.
    table: Table
    searches: dict[str, LoggedSearch]
    location: Location
    _holds: dict[str, bool] = field(default_factory=dict)
    _clean: dict[str, bool] = field(default_factory=dict)

    def is_clean(self, search_id: str) -> bool:
        """A search is only as clean as those that it took settings from. One that is gone cannot be checked."""
        if self.plan.dataset.test_rows is None:
            return True
        if search_id not in self._clean:
            self._clean[search_id] = False
            if (earlier := _readable(self.searches.get(search_id))) is not None and not self._trained_on_them(earlier):
                sources = filter(None, [earlier.origin, *(start.search for start in earlier.warm_starts)])
                self._clean[search_id] = all(self.is_clean(source) for source in sources)
        return self._clean[search_id]

    def _trained_on_them(self, earlier: SearchRecord) -> bool:
        dataset, digest = self.plan.dataset, earlier.table_digest
        assert dataset.test_rows is not None
        if (digest, earlier.test_digest) == (self.record.table_digest, self.record.test_digest):
            return False
        if digest not in self._holds:
            if (other := find_table(digest, self.location.tables)) is None:
                self._holds[digest] = looks_related(dataset.schema, Schema.from_dict(earlier.table_schema))
            else:
                self._holds[digest] = may_hold(other, self.table, dataset.test_rows)
        return self._holds[digest]


def _readable(search: LoggedSearch | None) -> SearchRecord | None:
    try:
        return None if search is None else search.record
    except StoreError:
        return None


def choose_warm_starts(
    plan: Plan, record: SearchRecord, test_table: Table, location: Location
) -> tuple[list[WarmStart], Finding]:
    """The best settings of each of the nearest tables, then the second best of each, and so on."""
    searches = list_searches(open_store(location), archived=True)
    guard = _Guard(plan, record, test_table, {each.id: each for each in searches}, location)
    wanted = min(_MOST_STARTS, math.ceil((plan.config.n_trials or 2 * _MOST_STARTS) / 2))
    by_table: dict[str, list[WarmStart]] = {}
    barred = 0
    for apart, search in sorted(_comparable(searches, record), key=lambda pair: pair[0]):
        if len(by_table) == wanted:
            break
        if search.tags[names.TABLE_DIGEST] in by_table or (earlier := _readable(search)) is None:
            continue
        if not guard.is_clean(search.id):
            barred += 1
        elif starts := list(_best_settings(plan, record, earlier, apart)):
            by_table[earlier.table_digest] = starts
    distinct: dict[str, WarmStart] = {}
    for start in filter(None, chain.from_iterable(zip_longest(*by_table.values()))):
        distinct.setdefault(opening(start).key, start)
    taken = list(distinct.values())[:wanted]
    return taken, _finding(taken, barred)


def opening(start: WarmStart) -> Proposal:
    return Proposal(family=start.family, params=start.params, notes={"warm_start": start.search})


def _comparable(searches: list[LoggedSearch], record: SearchRecord) -> Iterator[tuple[float, LoggedSearch]]:
    for search in searches:
        theirs = {name: search.metrics.get(META_PREFIX + name, math.nan) for name in record.meta_features}
        apart = distance(record.meta_features, theirs)
        if not search.archived and search.tags[names.TASK] == record.target["task"] and not math.isnan(apart):
            yield apart, search


def _best_settings(plan: Plan, record: SearchRecord, earlier: SearchRecord, apart: float) -> Iterator[WarmStart]:
    """Each family's best, best first, as near as this search's space allows."""
    same_function = earlier.config["space"] == record.config["space"]
    for each in earlier.finalists:
        family = plan.space.families.get(each.family)
        if family is not None and each.trial is not None and not each.baseline and (family.vetted or same_function):
            yield WarmStart(
                search=earlier.id,
                table_name=earlier.table_name,
                trial=each.trial,
                distance=round(apart, 3),
                family=each.family,
                params=plan.space.nearest(each.family, each.params),
            )


def _finding(taken: list[WarmStart], barred: int) -> Finding:
    if taken:
        tables = listed(dict.fromkeys(start.table_name for start in taken))
        seen = f"The warm start took {counted(len(taken), 'set')} of settings from earlier searches on {tables}."
    else:
        seen = "The warm start found no earlier search in this store to take settings from."
    passed = f"It passed over {barred:,} that may have trained on this search's test rows." if barred else ""
    return Finding("warm-start", "info", (), seen, passed)
