"""A study in the store: a run that names the searches of one race or one nested score."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from pydantic import ValidationError

from ddmo.errors import StoreError
from ddmo.search.record import FORMAT_VERSION
from ddmo.search.trial import Frozen
from ddmo.tracking import names
from ddmo.tracking.queries import LoggedSearch, list_searches
from ddmo.tracking.store import Store

if TYPE_CHECKING:
    from mlflow.entities import Run

_KIND, _FILE = "study", "study.json"


class Study(Frozen):
    format_version: int = FORMAT_VERSION
    id: str
    kind: Literal["race", "nested"]
    name: str
    experiment: str
    metric: str
    #: By each search's id, in the order in which they run: its strategy in a race, or else its outer fold.
    searches: dict[str, str]
    #: The score that a race's seeds are to reach.
    reach: float | None = None


@dataclass(frozen=True, eq=False)
class LoggedStudy:
    store: Store
    run: "Run"

    @property
    def run_id(self) -> str:
        return self.run.info.run_id

    @cached_property
    def record(self) -> Study:
        if int(self.run.data.tags[names.FORMAT]) > FORMAT_VERSION:
            raise StoreError(f"The study {self.run_id} was logged in a newer format; upgrade ddmo to open it.")
        try:
            return Study.model_validate_json(self.store.read_artifact(self.run.info.artifact_uri, _FILE))
        except ValidationError:
            raise StoreError(f"The record of the study {self.run_id} is damaged; choose another study.") from None

    def searches(self) -> list[LoggedSearch]:
        """Those that have reached the store, in the study's order."""
        logged = {search.id: search for search in list_searches(self.store, archived=True)}
        return [logged[each] for each in self.record.searches if each in logged]

    def log_summary(self, metrics: dict[str, float]) -> None:
        """For MLflow's own UI. ddmo always works a study's figures out from its searches."""
        with self.store.guard():
            for name, value in metrics.items():
                self.store.client.log_metric(self.run_id, name, value, synchronous=True)


def log_study(store: Store, study: Study) -> LoggedStudy:
    tags = {names.ID: study.id, names.FORMAT: str(study.format_version), names.METRIC: study.metric}
    with store.guard():
        experiment_id = store.experiment_id(study.experiment)
        run_id = store.client.create_run(experiment_id, None, tags, study.name).info.run_id
        store.write_artifact(run_id, _FILE, study.model_dump_json(indent=1).encode())
        store.client.set_tag(run_id, names.KIND, _KIND)  # Last, so that no reader finds it without its file.
        store.client.set_terminated(run_id)
        return LoggedStudy(store, store.client.get_run(run_id))


def list_studies(store: Store) -> list[LoggedStudy]:
    """Newest first."""
    with store.guard():
        return [LoggedStudy(store, run) for run in store.runs({names.KIND: _KIND})]


def get_study(store: Store, identifier: str) -> LoggedStudy:
    """By its run id, the first characters of that, or ddmo's own id."""
    alike = [
        each
        for each in list_studies(store)
        if identifier == each.run.data.tags[names.ID] or (len(identifier) > 3 and each.run_id.startswith(identifier))
    ]
    if len(alike) != 1:
        raise StoreError(f"There is no study {identifier!r} in the store {store.location}; `ddmo studies` lists them.")
    return alike[0]
