"""An open MLflow store."""

import re
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ddmo.errors import DdmoError, StoreError
from ddmo.tracking import names
from ddmo.tracking.database import create_database
from ddmo.tracking.location import Location

if TYPE_CHECKING:
    from mlflow.entities import Run

_open: dict[Location, "Store"] = {}
_opening = threading.Lock()


def is_id(text: str) -> bool:
    """Filters cannot escape quotes, so only what has the shape of an id ever goes into one."""
    return re.fullmatch(r"[0-9a-f]{32}", text) is not None


class Store:
    def __init__(self, location: Location) -> None:
        from mlflow import MlflowClient

        self.location = location
        with self.guard():
            if location.database is not None and not location.database.exists():
                create_database(location.database)
            self.client = MlflowClient(location.uri, location.uri)
            self.client.search_experiments(max_results=1)

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Turn whatever MLflow, its database or the network raises into one sentence with no credentials."""
        try:
            yield
        except DdmoError:
            raise
        except Exception as error:
            cause = self.location.redact(" ".join(str(error).split()))[:300].rstrip(".")
            raise StoreError(f"The store {self.location} cannot be used ({cause}); check it and try again.") from None

    def experiment_id(self, name: str) -> str:
        """The experiment of this name, made if need be. A deleted one still holds its name, so that gets a number."""
        from mlflow.exceptions import MlflowException

        for attempt in count(1):
            numbered = name if attempt == 1 else f"{name} ({attempt})"
            if (experiment := self.client.get_experiment_by_name(numbered)) is None:
                folder = None if self.location.remote else str(self.location.folder / "mlruns" / uuid.uuid4().hex)
                try:
                    return self.client.create_experiment(numbered, folder)
                except MlflowException:
                    if (experiment := self.client.get_experiment_by_name(numbered)) is None:  # No race was lost.
                        raise
            if experiment.lifecycle_stage == "active":
                return experiment.experiment_id
        raise AssertionError

    def experiments(self) -> dict[str, str]:
        """The name of each active experiment, by id."""
        return {each.experiment_id: each.name for each in all_pages(self.client.search_experiments)}

    def runs(self, tags: dict[str, str], experiments: list[str] | None = None, deleted: bool = False) -> list["Run"]:
        """Every run with these tags, newest first. The values must be ddmo's own words, ids or digests."""
        from mlflow.entities import ViewType

        return all_pages(
            self.client.search_runs,
            experiment_ids=list(self.experiments()) if experiments is None else experiments,
            filter_string=" and ".join(f"tags.`{name}` = '{value}'" for name, value in tags.items()),
            run_view_type=ViewType.ALL if deleted else ViewType.ACTIVE_ONLY,
        )

    def run_with_id(self, ddmo_id: str) -> "Run | None":
        return next(iter(self.runs({names.ID: ddmo_id}, deleted=True)), None)

    def write_artifact(self, run_id: str, name: str, content: bytes) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder) / name).write_bytes(content)
            self.client.log_artifact(run_id, str(file))

    def read_artifact(self, root: str, name: str) -> bytes:
        """A file under a run's or a logged model's artifact URI."""
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        with self.guard(), tempfile.TemporaryDirectory() as folder:
            repository = get_artifact_repository(root, tracking_uri=self.location.uri)
            return Path(repository.download_artifacts(name, folder)).read_bytes()


def all_pages(search: Any, **query: Any) -> list[Any]:
    found, token = [], None
    while True:
        page = search(**query, page_token=token)
        found += page
        if not (token := page.token):
            return found


def open_store(store: str | Path | Location | None = None) -> Store:
    """The store at a tracking URI or folder. It is opened once per process, and a local one is made if it is new."""
    location = store if isinstance(store, Location) else Location.of(store)
    with _opening:
        if location.database is not None and location in _open and not location.database.exists():
            _open.pop(location).client._tracking_client.store.engine.dispose()  # Its connections hold the lost file.
        if location not in _open:
            _open[location] = Store(location)
        return _open[location]
