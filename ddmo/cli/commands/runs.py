import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ddmo.cli.frame import app
from ddmo.cli.lookup import existing_store, open_search
from ddmo.cli.options import AsJson, RunId, Store
from ddmo.cli.printing import note, print_json, print_table, say
from ddmo.cli.report import report_search, short
from ddmo.errors import ConfigError

if TYPE_CHECKING:
    from ddmo.jobs import JobStatus
    from ddmo.tracking.queries import LoggedSearch

_SHORTEST_PREFIX = 4


@app.command()
def runs(
    run: Annotated[str | None, typer.Argument(metavar="RUN", help="Show this search, by its run id.")] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="List this many of the newest.")] = 30,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """List the searches, or show one."""
    if run is None:
        _list(limit, store, as_json)
    elif (job := _find_job(run, store)) is None or job.run_id is not None:
        search = open_search(job.run_id if job and job.run_id else run, store)
        report_search(search.run_id, search.record, search.trials, as_json, search.state)
    elif as_json:
        print_json(_job_row(job))
    else:
        say(f"Search {job.name} on {job.table_name}: {job.state}{f', at place {job.place}' if job.place else ''}")
        if job.error:
            say(job.error)


@app.command()
def cancel(run: RunId, store: Store = None) -> None:
    """End a search with its best model so far.

    A search that still waits in the queue is taken out of it.
    """
    from ddmo import jobs

    search: JobStatus | LoggedSearch = _find_job(run, store) or open_search(run, store)
    if jobs.cancel(search.id, store):
        note(f"Cancelled {search.name}{'' if search.state == 'queued' else '; it ends with its best model so far'}.")
    elif search.state == "running":
        raise ConfigError(f"The search {search.name} runs in another folder or on another machine; cancel it there.")
    else:
        note(f"The search {search.name} has already ended ({search.state}).")


def _find_job(identifier: str, store: str | None) -> "JobStatus | None":
    """Looking among the jobs is quick, and finds those that have no run."""
    from ddmo.jobs import list_jobs

    alike = [job for job in list_jobs(store) if any(each.startswith(identifier) for each in (job.id, job.run_id or ""))]
    return alike[0] if len(alike) == 1 and len(identifier) >= _SHORTEST_PREFIX else None


def _list(limit: int, store: str | None, as_json: bool) -> None:
    from ddmo.jobs import list_jobs

    found = {job.id: _job_row(job) for job in list_jobs(store) if job.run_id is None}
    if (opened := existing_store(store)) is not None:
        from ddmo.tracking.queries import list_searches

        found |= {search.id: _search_row(search) for search in list_searches(opened)}
    rows = sorted(found.values(), key=lambda row: row["started_at"], reverse=True)[:limit]
    if as_json:
        print_json({"searches": rows, "total": len(found)})
    elif not rows:
        say("There are no searches yet; start one with `ddmo run` or `ddmo app`.")
    else:
        headers = ["Run", "Name", "Table", "Target", "State", "Metric", "CV (used to choose)", "Test", "Started"]
        print_table(headers, map(_cells, rows))
        if len(found) > limit:
            note(f"These are the newest {limit} of {len(found):,}; --limit shows more.")


def _search_row(search: "LoggedSearch") -> dict[str, Any]:
    from ddmo.tracking import names

    return {
        "run_id": search.run_id,
        "id": search.id,
        "name": search.name,
        "table": search.tags[names.TABLE],
        "target": search.params.get("target"),
        "strategy": search.params.get("strategy"),
        "state": search.state,
        "metric": search.tags[names.METRIC],
        "cv_score": search.metrics.get("cv_score", search.metrics.get(names.CURVE)),
        "test_score": search.metrics.get("test_score"),
        "started_at": search.run.info.start_time / 1000,
        "error": search.tags.get(names.STOP_REASON) if search.state == "failed" else None,
    }


def _job_row(job: "JobStatus") -> dict[str, Any]:
    row = job.model_dump(include={"run_id", "id", "name", "target", "strategy", "state", "error"})
    scores = dict.fromkeys(("metric", "cv_score", "test_score"))
    return row | scores | {"table": job.table_name, "started_at": job.started_at or job.submitted_at}


def _cells(row: dict[str, Any]) -> list[object]:
    from ddmo.analysis.wording import format_score

    return [
        short(row["run_id"] or row["id"]),
        *(row[name] for name in ("name", "table", "target", "state", "metric")),
        *(None if row[name] is None else format_score(row[name]) for name in ("cv_score", "test_score")),
        time.strftime("%Y-%m-%d %H:%M", time.localtime(row["started_at"])),
    ]
