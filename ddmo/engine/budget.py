"""How much of the time budget is left for trials, once finishing and logging have been set aside."""

import math
from dataclasses import dataclass

from ddmo.engine.merging import affordable_merges, wall_seconds
from ddmo.engine.refitting import OUTER_FOLDS, wants_outer_folds, wants_refit
from ddmo.engine.scoring import TRAIN_ROWS_SCORED
from ddmo.search.archive import Archive
from ddmo.search.plan import Clock
from ddmo.search.trial import Trial
from ddmo.tracking.recorder import Recorder

_RECORD_SECONDS = 0.1
_MODEL_SECONDS = 0.03
_BYTES_PER_SECOND = 2e8
_BLEND_SECONDS_PER_CELL = 2e-7
_TYPICAL_BLEND = 6
_MERGING_SHARE = 0.25


@dataclass(eq=False)
class Budget:
    archive: Archive
    recorder: Recorder
    clock: Clock

    def __post_init__(self) -> None:
        self.plan = self.archive.plan
        self._reserved = (-1, 0.0)

    def for_trials(self) -> float | None:
        if self.plan.config.time_budget is None:
            return None
        if self._reserved[0] != len(self.archive.trials):
            closing = self._choosing_seconds() + self._refit_seconds() + self._recording_seconds()
            self._reserved = len(self.archive.trials), closing
        return self.left() - self._reserved[1] - self.recorder.backlog_seconds(len(self.archive.trials))

    def for_merging(self) -> float:
        return self.left() - self._recording_seconds()

    def left(self) -> float:
        return (self.plan.config.time_budget or math.inf) - self.clock()

    def grace(self) -> float:
        """How far past the budget a step may run rather than be lost, while the call still returns on time."""
        return 0.5 * max(1.5, 0.1 * (self.plan.config.time_budget or 0))

    def _likely_members(self) -> list[Trial]:
        return self.archive.usable()[: min(self.plan.max_members, _TYPICAL_BLEND)]

    def _choosing_seconds(self) -> float:
        plan, outputs = self.plan, len(self.plan.dataset.target.classes)
        cells = len(plan.scored_rows) * outputs * (len(self.archive.members) if plan.max_members > 1 else 1)
        return 0.05 + _BLEND_SECONDS_PER_CELL * min(cells, 1e6) * (len(plan.folds) + 1) if outputs else 0.0

    def _recording_seconds(self) -> float:
        plan, dataset = self.plan, self.plan.dataset
        finalists, blended = self.archive.finalists(), self._likely_members()
        needed = {trial.number: trial for trial in (*finalists, *blended)}.values()
        test_rows = 0 if dataset.y_test is None else len(dataset.y_test)
        predicted_rows = test_rows + (0 if dataset.target.classes else min(len(dataset.y), TRAIN_ROWS_SCORED))
        passes = predicted_rows * len(plan.folds) / len(plan.scored_rows)
        seconds = _RECORD_SECONDS + 0.1 * bool(test_rows) + passes * sum(trial.predict_seconds for trial in needed)
        stored = sum(self._size(trial) for trial in (*finalists, *blended))
        seconds += (len(finalists) + 1) * _MODEL_SECONDS + stored / _BYTES_PER_SECOND
        outputs = max(1, len(dataset.target.classes))
        return seconds + 4e-7 * (len(plan.scored_rows) + test_rows) * outputs * (len(finalists) + 1)

    def _size(self, trial: Trial) -> int:
        return 0 if trial.number in self.archive.unstorable else len(self.archive.members[trial.number].packed)

    def _refit_seconds(self) -> float:
        plan, members, budget = self.plan, self._likely_members(), self.plan.config.time_budget or 0
        fits = [trial.seconds / len(plan.folds) for trial in members]
        seconds = OUTER_FOLDS * 1.5 * sum(fits) / plan.workers * wants_outer_folds(plan)
        merges = affordable_merges(self.archive, [trial.number for trial in members], _MERGING_SHARE * budget)
        seconds += wall_seconds(merges, plan.workers)
        if wants_refit(plan) and fits:
            mean_rows = sum(len(fold.train) for fold in plan.folds) / len(plan.folds)
            growth = 1.2 * len(plan.dataset.y) / (1 - (plan.config.test_ratio or 0)) / mean_rows
            seconds += 0.1 + growth * max(max(fits), sum(fits) / plan.workers)
        # Past this, the search itself would suffer more than a refit gains.
        return min(seconds, 0.4 * budget)
