"""Searches that run detached from their caller, first in first out, as far as the machine's cores go.

`submit` hands a request to the keeper, a light process that outlives the caller. The keeper lists the job on the
working folder's board and, at its turn, gives it to a runner: a warm process that runs the search.
"""

from ddmo.jobs.board import JobStatus
from ddmo.jobs.control import cancel, job_status, list_jobs, submit, warm_up

__all__ = ["JobStatus", "cancel", "job_status", "list_jobs", "submit", "warm_up"]
