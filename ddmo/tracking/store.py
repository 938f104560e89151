"""An open MLflow store."""

import re
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from ddmo.errors import DdmoError, StoreError
from ddmo.tracking import names
from ddmo.tracking.database import create_database, follow_move, upgrade_database
from ddmo.tracking.location import Location
from ddmo.tracking.reach import check_reachable

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import LoggedModel, Run
    from mlflow.store.artifact.artifact_repo import ArtifactRepository

_open: dict[Location, "Store"] = {}
_opening = threading.Lock()


def is_id(text: str) -> bool:
    """Filters cannot escape quotes, so only what has the shape of an id ever goes into one."""
    return re.fullmatch(r"[0-9a-f]{32}", text) is not None


class Store:
    """A local store that does not exist yet lists nothing, and is made when its client is first used."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self._client: MlflowClient | None = None
        self._connecting = threading.Lock()
        self._artifact_roots: dict[str, str] = {}
        if self.exists:
            self._connect()

    @property
    def exists(self) -> bool:
        return self.location.database is None or self.location.database.exists()

    @property
    def client(self) -> "MlflowClient":
        if self._client is None:
            self.create()
        return self._client or self._connect()

    def create(self) -> None:
        if self.location.database is not None and not self.exists:
            with self.guard():
                create_database(self.location.database)

    def _connect(self) -> "MlflowClient":
        check_reachable(self.location)
        from mlflow import MlflowClient

        with self._connecting, self.guard():
            if self._client is None:
                if (database := self.location.database) is not None:
                    upgrade_database(database)
                client = MlflowClient(self.location.uri, self.location.uri)
                client.search_experiments(max_results=1)
                if database is not None:
                    follow_move(database)
                self._client = client
            return self._client

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Turn whatever MLflow, its database or the network raises into one sentence with no credentials."""
        try:
            yield
        except DdmoError:
            raise
        except Exception as error:
            raise StoreError(self._explain(error)) from None

    def _explain(self, error: Exception) -> str:
        cause = self.location.redact(" ".join(str(error).split()))
        status = getattr(getattr(error, "response", None), "status_code", None)
        status = error.get_http_status_code() if hasattr(error, "get_http_status_code") else status
        if status == HTTPStatus.UNAUTHORIZED:
            fix = "set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD to those of your account"
            return f"The server {self.location} did not accept your credentials; {fix}."
        if status == HTTPStatus.FORBIDDEN and "Host header" in cause:
            return f"The server {self.location} does not answer to that name; start it with the name as --name."
        if status == HTTPStatus.FORBIDDEN and self.location.remote:
            return f"Your account may not do this on the server {self.location}; ask its administrator for the right."
        if "Max retries exceeded" in cause and "SSL" not in cause:
            cause = "it does not answer"
        return f"The store {self.location} cannot be used ({cause[:300].rstrip('.')}); check it and try again."

    def experiment_id(self, name: str) -> str:
        """The experiment of this name, made if need be. A deleted one still holds its name, so that gets a number."""
        from mlflow.exceptions import MlflowException

        for attempt in count(1):
            numbered = name if attempt == 1 else f"{name} ({attempt})"
            if (experiment := self.client.get_experiment_by_name(numbered)) is None:
                folder = None if self.location.remote else self.location.artifact_root(uuid.uuid4().hex)
                try:
                    experiment = self.client.get_experiment(self.client.create_experiment(numbered, folder))
                except MlflowException:
                    if (experiment := self.client.get_experiment_by_name(numbered)) is None:  # No race was lost.
                        raise
            if experiment.lifecycle_stage == "active":
                self._check_served(experiment.artifact_location)
                return experiment.experiment_id
        raise AssertionError

    def _check_served(self, root: str) -> None:
        """MLflow would write to the same path on this machine, where no colleague finds the files."""
        path = root.removeprefix("file://")
        if self.location.is_server and path.startswith("/") and not Path(unquote(path)).parent.is_dir():
            fix = "start it with `ddmo server` or --serve-artifacts, and use a new experiment"
            raise StoreError(f"The server {self.location} keeps this experiment's files out of reach; {fix}.")

    def experiments(self) -> dict[str, str]:
        """The name of each active experiment, by id."""
        listed = all_pages(self.client.search_experiments) if self.exists else []
        return {each.experiment_id: each.name for each in listed}

    def runs(self, tags: dict[str, str], experiments: list[str] | None = None, deleted: bool = False) -> list["Run"]:
        """Every run with these tags, newest first. The values must be ddmo's own words, ids or digests."""
        if not self.exists:
            return []
        from mlflow.entities import ViewType

        return all_pages(
            self.client.search_runs,
            experiment_ids=list(self.experiments()) if experiments is None else experiments,
            filter_string=" and ".join(f"tags.`{name}` = '{value}'" for name, value in tags.items()),
            run_view_type=ViewType.ALL if deleted else ViewType.ACTIVE_ONLY,
        )

    def run_with_id(self, ddmo_id: str) -> "Run | None":
        return next(iter(self.runs({names.ID: ddmo_id}, deleted=True)), None)

    def artifacts(self, root: str) -> "ArtifactRepository":
        """The files under a run's or a logged model's artifact URI.

        The client would look them up in a cache of the whole process, which takes a copied store for its original.
        """
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        return get_artifact_repository(root, tracking_uri=self.location.uri)

    def write_artifact(self, run_id: str, name: str, content: bytes) -> None:
        if run_id not in self._artifact_roots:
            self._artifact_roots[run_id] = self.client.get_run(run_id).info.artifact_uri
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder) / name).write_bytes(content)
            self.artifacts(self._artifact_roots[run_id]).log_artifact(str(file))

    def read_artifact(self, root: str, name: str) -> bytes:
        with self.guard(), tempfile.TemporaryDirectory() as folder:
            return Path(self.artifacts(root).download_artifacts(name, folder)).read_bytes()

    def artifact_names(self, root: str) -> list[str]:
        with self.guard():
            return [each.path for each in self.artifacts(root).list_artifacts()]

    def logged_models(self, experiment_id: str, run_id: str) -> list["LoggedModel"]:
        """A run's models, oldest first, also those that are half written or superseded."""
        query = {"experiment_ids": [experiment_id], "filter_string": f"source_run_id = '{run_id}'"}
        return sorted(all_pages(self.client.search_logged_models, **query), key=lambda each: each.creation_timestamp)

    def current_models(self, experiment_id: str, run_id: str) -> dict[str, "LoggedModel"]:
        with self.guard():
            logged = self.logged_models(experiment_id, run_id)
        return {each.name: each for each in logged if each.status == "READY" and names.SUPERSEDED not in each.tags}


def all_pages(search: Any, **query: Any) -> list[Any]:
    found, token = [], None
    while True:
        page = search(**query, page_token=token)
        found += page
        if not (token := page.token):
            return found


def open_store(store: str | Path | Location | None = None) -> Store:
    """The store at a tracking URI or folder. It is opened once per process."""
    location = store if isinstance(store, Location) else Location.of(store)
    with _opening:
        if location in _open and not _open[location].exists and (client := _open[location]._client) is not None:
            del _open[location]
            client._tracking_client.store.engine.dispose()  # Its connections hold the lost file.
        if location not in _open:
            _open[location] = Store(location)
        return _open[location]
