"""Delivering a journal to MLflow. Doing it again, from any point, logs nothing twice."""

import time
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from ddmo.errors import StoreError
from ddmo.search.journal import Event, Journal
from ddmo.search.record import SearchRecord
from ddmo.search.trial import Trial
from ddmo.tracking import entries, names
from ddmo.tracking.logged_model import log_model
from ddmo.tracking.receipt import Delivered, Receipt
from ddmo.tracking.store import Store
from ddmo.tracking.writing import Writer, curve_points

if TYPE_CHECKING:
    from mlflow.entities import Run

TRIAL_LIST = TypeAdapter(list[Trial])
_SECONDS_BETWEEN_UPDATES = 0.7


class Delivery:
    """Works through the journal's events. After an error, make a new one: it finds out what had arrived."""

    record: SearchRecord
    run_id: str
    experiment_id: str

    def __init__(self, store: Store, journal: Journal) -> None:
        store.create()
        self.store, self.client, self.journal, self._receipt = store, store.client, journal, Receipt(journal)
        #: How many trials this delivery has logged itself, and how long that took.
        self.trials_logged, self.seconds_on_trials = 0, 0.0
        #: `time.monotonic()` when it last got further, or had nothing to do.
        self.moved_at = time.monotonic()
        self._offset = 0
        self._trials: list[Trial] = []
        #: The run of each trial, and whether it is whole.
        self._children: dict[str, tuple[str, bool]] = {}
        self._shown, self._next_update = 0, 0.0
        self._delivered, self._found = 0, False
        #: Where in the journal the search last began or was resumed.
        self._opened_at = 0

    @property
    def trials_delivered(self) -> int:
        return len(self._trials)

    @property
    def _writer(self) -> Writer:
        return Writer(self.store, self.record)

    def catch_up(self, most: int | None = None) -> None:
        """Deliver the events that are new, or at `most` so many. The very first gives the search its run."""
        self.moved_at = time.monotonic()
        with self.store.guard():
            for event, offset in self.journal.events(self._offset)[:most]:
                logged = self.trials_logged
                self._handle(event, offset)
                self._offset = offset
                if offset > self._delivered and event["kind"] in ("record", "artifact", "model"):
                    self._receipt.write(Delivered(offset, self.run_id))
                if "file" in event:
                    (self.journal.folder / event["file"]).unlink(missing_ok=True)
                if self.trials_logged > logged:
                    self._show_progress()
                    self.seconds_on_trials += time.monotonic() - self.moved_at
                self.moved_at = time.monotonic()
            if self._offset > self._delivered:
                self._show_progress()

    def mark_interrupted(self) -> None:
        with self.store.guard():
            self._show_progress(now=True)
            self._writer.log(self.run_id, tags={names.STATE: "interrupted"})
            self.client.set_terminated(self.run_id, "KILLED")

    def _handle(self, event: Event, offset: int) -> None:
        if event["kind"] == "record":
            self.record = SearchRecord.model_validate(event["record"])
            if not self._offset:
                self._find_or_create_parent()
            if self.record.state == "running":
                self._opened_at = offset
            if offset > self._delivered:
                self._log_record()
        elif event["kind"] == "trial":
            self._log_trial(Trial.model_validate(event["trial"]), is_new=offset > self._delivered)
        elif event["kind"] == "artifact" and offset > self._delivered:
            self.store.write_artifact(self.run_id, event["name"], (self.journal.folder / event["file"]).read_bytes())
        elif event["kind"] == "model" and offset > self._delivered:
            self._log_model(event, offset)

    def _find_or_create_parent(self) -> None:
        record, before = self.record, self._receipt.read()
        run: Run | None = None
        if before is not None:
            run = self.client.get_run(before.run_id) if before.run_id else self.store.run_with_id(record.id)
        self._found = run is not None
        if run is None:
            experiment_id = self.store.experiment_id(record.experiment)
            self._receipt.write(Delivered())  # From here on the run may exist, so a later delivery looks for it.
            # Its kind comes with its record, so that no reader finds it before.
            tags = {name: value for name, value in entries.search_tags(record).items() if name != names.KIND}
            run = self.client.create_run(experiment_id, self._writer.milliseconds(0), tags, record.name)
        elif run.info.lifecycle_stage != "active":
            raise StoreError(f"The search {run.info.run_id} is deleted in MLflow; restore it first.")
        else:
            self._delivered = before.offset if before else 0
            self._children = self._writer.trial_runs(run.info.experiment_id)
        self.run_id, self.experiment_id = run.info.run_id, run.info.experiment_id
        if not run.data.params:
            self._writer.log(self.run_id, params=entries.search_params(record))

    def _log_record(self) -> None:
        record, scores = self.record, entries.search_metrics(self.record)
        if record.state == "running":  # First, since readers keep what they have read of a run that has ended.
            self.client.update_run(self.run_id, status="RUNNING")
        elif self._found and record.state != "failed":
            scores = self._supersede_earlier_result() | scores
        self._show_progress(now=True)
        self.store.write_artifact(self.run_id, names.RECORD_FILE, record.model_dump_json(indent=1).encode())
        metrics = [(name, value, 0, record.seconds) for name, value in scores.items() if record.state != "running"]
        self._writer.log(self.run_id, metrics, tags=entries.search_tags(record))
        if record.state != "running":
            ended_at = self._writer.milliseconds(record.seconds)
            self.client.set_terminated(self.run_id, entries.STATUS[record.state], ended_at)

    def _supersede_earlier_result(self) -> dict[str, float]:
        """Earlier models stay, since one may be registered. Returns the weights to log over the earlier winner's."""
        for model in self.store.logged_models(self.experiment_id, self.run_id):
            if int(model.tags.get(names.ENTRY, self._opened_at)) < self._opened_at:
                self.client.set_logged_model_tags(model.model_id, {names.SUPERSEDED: "true"})
        logged = self.client.get_run(self.run_id).data.metrics
        return {name: 0.0 for name in logged if name.startswith(names.WEIGHT_PREFIX)}

    def _log_trial(self, trial: Trial, is_new: bool) -> None:
        trial_id = entries.trial_id(self.record.id, trial.number)
        run_id, whole = self._children.get(trial_id, ("", not is_new))
        if not whole:
            run_id = self._writer.log_trial(trial, self.experiment_id, self.run_id, run_id)
            self.trials_logged += 1
        self._children[trial_id] = run_id, True
        self._trials.append(trial)

    def _log_model(self, event: Event, offset: int) -> None:
        of_trial = event["trial"] is not None
        run_id = self._children[entries.trial_id(self.record.id, event["trial"])][0] if of_trial else self.run_id
        earlier = self.store.logged_models(self.experiment_id, run_id) if self._found else []
        begun = next((each for each in earlier if each.tags.get(names.ENTRY) == str(offset)), None)
        if begun is None or begun.status != "READY":
            file = self.journal.folder / event["file"]
            log_model(self.store, self.experiment_id, run_id, event["name"], file, {names.ENTRY: str(offset)}, begun)

    def _show_progress(self, now: bool = False) -> None:
        """Bring the parent's curve and trial table up to date, as often as that stays cheap."""
        started = time.monotonic()
        if self._shown == len(self._trials) or (started < self._next_update and not now):
            return
        self._writer.log(self.run_id, [point for point in curve_points(self._trials) if point[2] >= self._shown])
        self.store.write_artifact(self.run_id, names.TRIALS_FILE, TRIAL_LIST.dump_json(self._trials))
        self._shown = len(self._trials)
        self._next_update = started + max(_SECONDS_BETWEEN_UPDATES, 30 * (time.monotonic() - started))
