"""Finding, naming, annotating, archiving and restoring searches."""

from collections.abc import Collection, Iterable

from ddmo.errors import ConfigError, StoreError
from ddmo.tracking import names
from ddmo.tracking.queries import LoggedSearch

LONGEST_NAME = 200
LONGEST_NOTE = 5000


def filter_searches(
    searches: Iterable[LoggedSearch],
    experiments: Collection[str] = (),
    authors: Collection[str] = (),
    tables: Collection[str] = (),
    findings: Collection[str] = (),
) -> list[LoggedSearch]:
    """Those that have one of the values of each filter that is given. Findings go by their codes."""
    searches = list(searches)
    if experiments and searches:
        with (store := searches[0].store).guard():
            named = store.experiments()
        searches = [each for each in searches if named.get(each.run.info.experiment_id) in experiments]
    return [
        each
        for each in searches
        if (not authors or each.tags.get(names.AUTHOR) in authors)
        and (not tables or each.tags.get(names.TABLE) in tables)
        and (not findings or any(code in findings for code in each.finding_codes))
    ]


def rename(search: LoggedSearch, name: str) -> None:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise ConfigError(f"The name has {len(name)} characters; give one of 1 to {LONGEST_NAME}.")
    _set_tag(search, "mlflow.runName", name)


def annotate(search: LoggedSearch, note: str) -> None:
    """Replace the search's note, which MLflow shows as the run's description."""
    if len(note) > LONGEST_NOTE:
        raise ConfigError(f"The note has {len(note):,} characters; shorten it to {LONGEST_NOTE:,}.")
    _set_tag(search, names.NOTE, note)


def archive(search: LoggedSearch) -> None:
    """Hide the search from lists. It is only tagged: `mlflow gc` would destroy a run that was deleted."""
    if not search.archived:
        _set_tag(search, names.ARCHIVED, "true")


def restore(search: LoggedSearch) -> None:
    """Bring back a search that was archived, or deleted in MLflow."""
    with search.store.guard():
        if search.run.info.lifecycle_stage != "active":
            search.store.client.restore_run(search.run_id)
        if names.ARCHIVED in search.tags:
            search.store.client.delete_tag(search.run_id, names.ARCHIVED)


def _set_tag(search: LoggedSearch, name: str, value: str) -> None:
    if search.run.info.lifecycle_stage != "active":
        raise StoreError(f"The search {search.run_id} is deleted in MLflow; restore it first.")
    with search.store.guard():
        search.store.client.set_tag(search.run_id, name, value, synchronous=True)
