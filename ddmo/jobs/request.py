"""What a job is asked to do. It travels by pipe and is never stored, since a store's URI may hold a password."""

from dataclasses import dataclass

from ddmo.jobs.board import JobStatus
from ddmo.tracking.location import Location


@dataclass(frozen=True, repr=False)
class Request:
    job: JobStatus
    location: Location
    #: The pickled SearchConfig. Only the runner opens it, since a space may be a function with imports of its own.
    config: bytes
    table_digest: str
    test_digest: str | None
    origin: str | None
    #: The caller's MLFLOW_ variables, which may sign it in.
    environment: dict[str, str]
    author: str | None
