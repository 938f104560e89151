"""Reading a bundle into a store. Doing it again, also after it broke off, adds only what is missing."""

import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING

from filelock import FileLock

from ddmo.data import keep_table
from ddmo.errors import StoreError
from ddmo.search.trial import Trial
from ddmo.tracking import entries, names
from ddmo.tracking.bundles.checking import DAMAGED, CheckedSearch, check_bundle
from ddmo.tracking.bundles.layout import portable_tags
from ddmo.tracking.bundles.tally import Tally
from ddmo.tracking.logged_model import log_model
from ddmo.tracking.queries import LoggedSearch
from ddmo.tracking.store import Store
from ddmo.tracking.studies import list_studies, log_study
from ddmo.tracking.writing import Writer, curve_points

if TYPE_CHECKING:
    from mlflow.entities import Run

_REQUESTS_AT_ONCE = 4


def read_bundle(store: Store, file: IO[bytes], share_data: bool) -> Tally:
    """Tables stay in this folder. Models that hold rows reach a remote store only with `share_data`."""
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise StoreError(DAMAGED) from None
    tally, location = Tally(), store.location
    with archive:
        checked = check_bundle(archive)
        with store.guard(), FileLock(location.home / "import.lock"):
            for search in checked.searches:
                _Arrival(store, archive, search, location.remote and not share_data, tally).settle()
            known = {study.run.data.tags[names.ID] for study in list_studies(store)}
            for study in checked.studies:
                if study.record.id not in known:
                    log_study(store, study.record).log_summary(study.metrics)
                    tally.studies += 1
            for table in checked.tables:
                if not (location.tables / f"{table.digest}.parquet").exists():
                    keep_table(table, location.tables)
                    tally.tables += 1
    return tally


@dataclass(eq=False)
class _Arrival:
    """One search. It lacks its kind until it is whole, so no reader finds half of it."""

    store: Store
    archive: zipfile.ZipFile
    search: CheckedSearch
    private: bool
    tally: Tally

    def settle(self) -> None:
        about, record = self.search.about, self.search.record
        self.writer, client = Writer(self.store, record), self.store.client
        if (run := self.store.run_with_id(record.id)) is None:
            tags = {names.ID: record.id, names.AUTHOR: record.author}
            tags |= {names.NOTE: about.note} if about.note else {}
            tags |= {names.ARCHIVED: "true"} if about.archived else {}
            experiment_id = self.store.experiment_id(record.experiment)
            run = client.create_run(experiment_id, self.writer.milliseconds(0), tags, about.name)
        self.run_id, self.experiment_id = run.info.run_id, run.info.experiment_id
        self.tally.run_ids.append(self.run_id)
        stored = LoggedSearch(self.store, run)
        if run.info.lifecycle_stage != "active":
            self.tally.notes.append(f"The search {about.name} was deleted in this store, and stays so.")
        elif names.KIND not in run.data.tags:
            self._write(run)
        elif stored.record == record:
            self._add_models()
        elif self._continues(stored):
            client.delete_tag(self.run_id, names.KIND)
            self._write(run)
        else:
            self.tally.notes.append(f"This store has another state of the search {about.name}, and keeps it.")

    def _continues(self, stored: LoggedSearch) -> bool:
        """Whether the bundle has the search as it was resumed elsewhere. One that can be resumed here stays."""
        ended_before = stored.record.state != "running" and stored.record.seconds < self.search.record.seconds
        return ended_before and stored.journal is None and stored.trials == self.search.trials[: len(stored.trials)]

    def _write(self, run: "Run") -> None:
        about, record, client = self.search.about, self.search.record, self.store.client
        self._add_trials()
        for model in self.store.current_models(self.experiment_id, self.run_id).values():
            if model.tags.get(names.IMPORTED) != str(record.seconds):
                client.set_logged_model_tags(model.model_id, {names.SUPERSEDED: "true"})
        self._add_models()
        for name in (*about.files, names.TRIALS_FILE, names.RECORD_FILE):
            self.store.write_artifact(self.run_id, name, self.archive.read(about.entry(name)))
        earlier = {name: 0.0 for name in run.data.metrics if name.startswith(names.WEIGHT_PREFIX)}
        scores = [(*score, 0, record.seconds) for score in (earlier | entries.search_metrics(record)).items()]
        params = {} if run.data.params else entries.search_params(record)
        self.writer.log(self.run_id, [*curve_points(self.search.trials), *scores], params)
        client.set_terminated(self.run_id, entries.STATUS[record.state], self.writer.milliseconds(record.seconds))
        withheld = about.withheld or (self.private and any(self.search.holds_rows))
        self.writer.log(self.run_id, tags=entries.search_tags(record) | ({names.WITHHELD: "true"} if withheld else {}))
        self.tally.searches += 1

    def _add_trials(self) -> None:
        runs = self.writer.trial_runs(self.experiment_id)

        def add(trial: Trial) -> bool:
            run_id, whole = runs.get(entries.trial_id(self.search.record.id, trial.number), ("", False))
            if not whole:
                self.writer.log_trial(trial, self.experiment_id, self.run_id, run_id)
            return not whole

        with ThreadPoolExecutor(_REQUESTS_AT_ONCE if self.store.location.remote else 1) as pool:
            self.tally.trials += sum(pool.map(add, self.search.trials))

    def _add_models(self) -> None:
        """The code that goes with each is this ddmo's own, never the bundle's."""
        about = self.search.about
        of_trials = any(model.trial is not None for model in about.models)
        runs = self.writer.trial_runs(self.experiment_id) if of_trials else {}
        finalists = self.store.current_models(self.experiment_id, self.run_id)
        for place, model in enumerate(about.models):
            run_id, present = self.run_id, finalists
            if model.trial is not None:
                run_id = runs[entries.trial_id(about.id, model.trial)][0]
                present = self.store.current_models(self.experiment_id, run_id)
            if model.name in present:
                if portable_tags(present[model.name].tags) != model.tags:  # A threshold was saved into one of them.
                    self.tally.notes.append(f"This store has another {model.name} of {about.name}, and keeps it.")
                continue
            if self.private and self.search.holds_rows[place]:
                self.tally.withheld += 1
                continue
            with tempfile.TemporaryDirectory() as folder:
                (file := Path(folder) / names.MODEL_FILE).write_bytes(self.archive.read(about.model_entry(place)))
                tags = model.tags | {names.IMPORTED: str(self.search.record.seconds)}
                log_model(self.store, self.experiment_id, run_id, model.name, file, tags)
            self.tally.models += 1
