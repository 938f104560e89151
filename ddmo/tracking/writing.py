"""The writes that make a search's runs, whether it comes from a journal or from a bundle."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ddmo.search.record import SearchRecord
from ddmo.search.trial import Trial
from ddmo.tracking import entries, names
from ddmo.tracking.store import Store

#: A metric's name, value and step, and seconds into the search.
Point = tuple[str, float, int, float]


def curve_points(trials: Iterable[Trial]) -> Iterator[Point]:
    best_loss, best_score = math.inf, None
    for step, trial in enumerate(trials):
        if trial.ranks and trial.loss < best_loss:
            best_loss, best_score = trial.loss, trial.score
        if best_score is not None:
            yield names.CURVE, best_score, step, trial.finished_at


@dataclass(frozen=True)
class Writer:
    store: Store
    record: SearchRecord

    def milliseconds(self, seconds_in: float) -> int:
        return round(1000 * (self.record.started_at + seconds_in))

    def log(
        self,
        run_id: str,
        metrics: Iterable[Point] = (),
        params: dict[str, str] | None = None,
        tags: dict[str, str] | None = None,
    ) -> None:
        """MLflow stores an exact repeat of a metric once."""
        from mlflow.entities import Metric, Param, RunTag

        self.store.client.log_batch(
            run_id,
            [Metric(name, value, self.milliseconds(seconds), step) for name, value, step, seconds in metrics],
            [Param(*pair) for pair in (params or {}).items()],
            [RunTag(*pair) for pair in (tags or {}).items()],
            synchronous=True,
        )

    def log_trial(self, trial: Trial, experiment_id: str, parent_run_id: str, run_id: str = "") -> str:
        """Returns the trial's run id. Given one, an attempt that broke off is completed."""
        client = self.store.client
        if not run_id:
            tags = entries.trial_tags(self.record, trial, parent_run_id)
            started = self.milliseconds(max(0, trial.finished_at - trial.seconds))
            name = f"{trial.number} {'baseline ' * trial.baseline}{trial.family}"
            run_id = client.create_run(experiment_id, started, tags, name).info.run_id
        metrics = [(*metric, trial.finished_at) for metric in entries.trial_metrics(trial)]
        self.log(run_id, metrics, entries.trial_params(trial))
        client.set_terminated(run_id, entries.STATUS[trial.state], self.milliseconds(trial.finished_at))
        return run_id

    def trial_runs(self, experiment_id: str) -> dict[str, tuple[str, bool]]:
        """By each trial's id: its run, and whether that is whole."""
        runs = self.store.runs({names.SEARCH: self.record.id}, [experiment_id], deleted=True)
        return {run.data.tags[names.ID]: (run.info.run_id, run.info.status != "RUNNING") for run in runs}
