"""Reading searches back. Everything comes from parent runs; child runs are for MLflow's own UI."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError

from ddmo.analysis.convergence import Effort, resource_spent
from ddmo.errors import StoreError
from ddmo.search.journal import Journal
from ddmo.search.record import FORMAT_VERSION, SearchRecord
from ddmo.search.trial import Trial
from ddmo.tracking import names
from ddmo.tracking.delivery import TRIAL_LIST
from ddmo.tracking.settling import settle_all
from ddmo.tracking.store import Store, is_id

if TYPE_CHECKING:
    from mlflow.entities import LoggedModel, Run

_EFFORTS = TypeAdapter(list[Effort])

Part = TypeVar("Part")


def _shelf(run_id: str, store: Store, ended_at: int) -> dict[str, Any]:
    """Where the parts of an ended search are kept. They change only if it is resumed, which moves its end."""
    return {}


_small_parts, _trial_lists = lru_cache(1024)(_shelf), lru_cache(128)(_shelf)


def forget_cached() -> None:
    _small_parts.cache_clear()
    _trial_lists.cache_clear()


@dataclass(frozen=True, eq=False)
class LoggedSearch:
    """One search as the store had it. Tags and metrics are at hand; the rest is fetched on first use."""

    store: Store
    run: "Run"

    @property
    def run_id(self) -> str:
        return self.run.info.run_id

    @property
    def id(self) -> str:
        return self.tags[names.ID]

    @property
    def name(self) -> str:
        return self.run.info.run_name

    @property
    def note(self) -> str:
        return self.tags.get(names.NOTE, "")

    @property
    def archived(self) -> bool:
        """Archived in ddmo, or deleted in MLflow."""
        return names.ARCHIVED in self.tags or self.run.info.lifecycle_stage != "active"

    @property
    def finding_codes(self) -> list[str]:
        return self.tags.get(names.FINDINGS, "").split()

    @property
    def tags(self) -> dict[str, str]:
        return self.run.data.tags

    @property
    def params(self) -> dict[str, str]:
        return self.run.data.params

    @property
    def metrics(self) -> dict[str, float]:
        return self.run.data.metrics

    @property
    def journal(self) -> Journal | None:
        """The journal, on the machine that ran the search."""
        journal = Journal(self.store.location.home, self.id)
        return journal if is_id(self.id) and journal.folder.exists() else None

    @cached_property
    def state(self) -> str:
        """running, finished, cancelled or failed; or interrupted, if its process died on this machine."""
        state = self.tags[names.STATE]
        if state == "running" and (journal := self.journal) is not None and not journal.in_use:
            state = self.store.client.get_run(self.run_id).data.tags[names.STATE]  # It may have just ended.
            return "interrupted" if state == "running" else state
        return state

    def artifact(self, name: str) -> bytes:
        return self.store.read_artifact(self.run.info.artifact_uri, name)

    def _kept(self, read: Callable[[], Part], shelves: Callable[..., dict[str, Any]]) -> Part:
        if self.run.info.status == "RUNNING":
            return read()
        shelf = shelves(self.run_id, self.store, self.run.info.end_time)
        if read.__name__ not in shelf:
            shelf[read.__name__] = read()
        return shelf[read.__name__]

    @cached_property
    def record(self) -> SearchRecord:
        if int(self.tags[names.FORMAT]) > FORMAT_VERSION:
            raise StoreError(f"The search {self.run_id} was logged in a newer format; upgrade ddmo to open it.")
        return self._kept(self._read_record, _small_parts)

    def _read_record(self) -> SearchRecord:
        try:
            return SearchRecord.model_validate_json(self.artifact(names.RECORD_FILE))
        except ValidationError:
            raise StoreError(f"The record of the search {self.run_id} is damaged; choose another search.") from None

    @cached_property
    def trials(self) -> list[Trial]:
        """In the order in which they finished."""
        return list(self._kept(self._read_trials, _trial_lists))

    def _read_trials(self) -> list[Trial]:
        return TRIAL_LIST.validate_json(self._trials_file())

    @cached_property
    def resource(self) -> np.ndarray:
        """What had been spent as each trial finished, in full trials."""
        return self._kept(self._read_resource, _small_parts)

    def _read_resource(self) -> np.ndarray:
        return resource_spent(_EFFORTS.validate_json(self._trials_file()), self.record.folds)

    def _trials_file(self) -> bytes:
        if names.CURVE not in self.metrics or self.run.info.status == "RUNNING":  # Else the file is sure to be there.
            listed = self.store.artifact_names(self.run.info.artifact_uri)
            return self.artifact(names.TRIALS_FILE) if names.TRIALS_FILE in listed else b"[]"
        return self.artifact(names.TRIALS_FILE)

    @cached_property
    def curve(self) -> pd.DataFrame:
        """The best cross-validation `score` so far, by `trial` (finished, from 1) and `seconds`."""
        return self._kept(self._read_curve, _small_parts).copy()

    def _read_curve(self) -> pd.DataFrame:
        with self.store.guard():
            history = self.store.client.get_metric_history(self.run_id, names.CURVE)
        points = sorted(
            (each.step + 1, (each.timestamp - self.run.info.start_time) / 1000, each.value) for each in history
        )
        return pd.DataFrame(points, columns=["trial", "seconds", "score"])

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The finalists' out-of-fold and test predictions; `ddmo.search.predictions` describes the columns."""
        return pd.read_parquet(io.BytesIO(self.artifact(names.PREDICTIONS_FILE)))

    def model_bytes(self, finalist: str | None = None) -> bytes:
        """The final model's file, or a finalist's as it was scored."""
        return self.store.read_artifact(self.logged_model(finalist).artifact_location, names.MODEL_FILE)

    def logged_model(self, finalist: str | None = None) -> "LoggedModel":
        winner = self.tags.get(names.WINNER)
        wanted = [names.MODEL] if finalist is None else [finalist, *[names.MODEL] * (finalist == winner)]
        ready = self.store.current_models(self.run.info.experiment_id, self.run_id)
        for name in wanted:
            if name in ready:
                return ready[name]
        if names.WITHHELD in self.tags and finalist in (None, *(each.name for each in self.record.finalists)):
            fix = "ask for a bundle with the rows, or choose another finalist"
            raise StoreError(f"This model of {self.name} holds feature rows, so it was not imported; {fix}.")
        if finalist is not None and winner is not None:
            raise StoreError(f"The search {self.run_id} has no model {finalist!r}; choose from {', '.join(ready)}.")
        raise StoreError(f"The search {self.run_id} ({self.state}) has no logged model; choose one that has finished.")


def list_searches(store: Store, archived: bool = False) -> list[LoggedSearch]:
    """Newest first. With `archived`, the archived ones too."""
    settle_all(store)
    with store.guard():
        searches = [LoggedSearch(store, run) for run in store.runs({names.KIND: "search"}, deleted=archived)]
    return [each for each in searches if archived or not each.archived]


def find_search(store: Store, identifier: str) -> LoggedSearch | None:
    """By MLflow's run id, by ddmo's own id, or by the first characters of one run id."""
    settle_all(store)
    if not store.exists:
        return None
    from mlflow.exceptions import MlflowException

    with store.guard():
        if not is_id(identifier):
            searches = list_searches(store, archived=True) if len(identifier) > 3 else []
            alike = [each for each in searches if each.run_id.startswith(identifier)]
            return alike[0] if len(alike) == 1 else None
        try:
            run: Run | None = store.client.get_run(identifier)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            run = store.run_with_id(identifier)
    return LoggedSearch(store, run) if run is not None and run.data.tags.get(names.KIND) == "search" else None


def get_search(store: Store, identifier: str) -> LoggedSearch:
    if (search := find_search(store, identifier)) is None:
        raise StoreError(f"There is no search {identifier!r} in the store {store.location}; `ddmo runs` lists them.")
    return search


def count_looks(store: Store, record: SearchRecord) -> int:
    """How often other searches have scored this one's test set."""
    if record.test_digest is None:
        return 0
    with store.guard():
        runs = store.runs({names.TEST_DIGEST: record.test_digest}, deleted=True)
    return sum(int(run.data.tags[names.TEST_LOOKS]) for run in runs if run.data.tags[names.ID] != record.id)
