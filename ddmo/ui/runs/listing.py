"""The store's searches together with this folder's jobs that have not reached it."""

from dataclasses import dataclass

from ddmo.jobs import JobStatus, list_jobs
from ddmo.tracking import names
from ddmo.tracking.queries import LoggedSearch, find_search, list_searches
from ddmo.ui.navigation import remember, remembered
from ddmo.ui.picking import choose, current_store, shared_by, show_empty_store, started
from ddmo.ui.text import notice


@dataclass(frozen=True)
class Entry:
    id: str
    name: str
    table: str
    target: str
    state: str
    started_at: float
    search: LoggedSearch | None
    job: JobStatus | None

    @property
    def label(self) -> str:
        author = shared_by(self.search) if self.search else ""
        parts = (self.name, f"{self.target} in {self.table}", author, started(self.started_at), self.state)
        return " · ".join(filter(None, parts))


def _of_search(search: LoggedSearch, job: JobStatus | None = None) -> Entry:
    table, target = search.tags.get(names.TABLE, ""), search.params.get("target", "")
    state = job.state if job is not None and job.active else search.state
    return Entry(search.id, search.name, table, target, state, search.run.info.start_time / 1000, search, job)


def list_entries() -> list[Entry]:
    """Newest first."""
    # Jobs first: one that ends in between then still counts as live, and is read again.
    jobs = {job.id: job for job in list_jobs()}
    entries = [_of_search(search, jobs.pop(search.id, None)) for search in list_searches(current_store())]
    entries += [
        Entry(job.id, job.name, job.table_name, job.target, job.state, job.submitted_at, None, job)
        for job in jobs.values()
        if job.active or job.run_id is None  # Any other was archived.
    ]
    return sorted(entries, key=lambda entry: -entry.started_at)


def pick_entry(entries: list[Entry]) -> Entry | None:
    """A select box for the search or job in `?run=`, or else the newest."""
    wanted = remembered("run")
    entry = (
        next((each for each in entries if wanted in (each.id, each.search and each.search.run_id)), None)
        if wanted
        else None
    )
    if wanted and entry is None:
        if archived := find_search(current_store(), wanted):
            entry = _of_search(archived)
        else:
            notice(f"There is no search {wanted!r} in this store; choose another.", "warning")
    if entry is None and not entries:
        show_empty_store()
        return None
    entry = entry or entries[0]
    remember("run", wanted if entry.search and wanted == entry.search.run_id else entry.id)
    choose("Search", {each.id: each.label for each in (*entries, entry)}, entry.id, "run")
    return entry
