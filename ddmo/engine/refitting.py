"""Fitting the winner anew after it is scored: on every row, and in outer folds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ddmo.data import Features, Table, outer_splits
from ddmo.errors import DataError
from ddmo.metrics import Outcome, mean_and_std
from ddmo.predictor import Member, Predictor
from ddmo.search.archive import Archive
from ddmo.search.plan import Plan
from ddmo.search.record import OuterScore
from ddmo.search.work import Fit, Workload, fit
from ddmo.search.workers import Executor, Job, run_jobs

_SMALL_TABLE = 500
_TINY_TABLE = 200
_OUTER_REPEATS = 3
OUTER_FOLDS = 5


def _own_rows(plan: Plan) -> np.ndarray:
    """Positions in the table of every row that may be learned from. A supplied test table is never among them."""
    dataset = plan.dataset
    if dataset.test_rows is None or dataset.test_supplied:
        return dataset.train_rows
    return np.concatenate([dataset.train_rows, dataset.test_rows])


def wants_refit(plan: Plan) -> bool:
    if plan.config.refit is not None:
        return plan.config.refit
    return plan.config.time is not None or len(_own_rows(plan)) <= _SMALL_TABLE


def wants_outer_folds(plan: Plan) -> bool:
    return len(_own_rows(plan)) < _TINY_TABLE


def own_estimators(member: Member) -> list[Any]:
    """Each fold's final estimator, apart from the dummy that stands in where a fold has a single class."""
    return [model.estimator for model in member.models if len(getattr(model.estimator, "classes_", "..")) > 1]


@dataclass(eq=False)
class Refitter:
    archive: Archive
    executor: Executor
    winner: Predictor
    #: Members' predictions for the test rows, which a second layer takes as inputs.
    on_test: dict[int, np.ndarray]
    cancelled: Callable[[], bool]

    def __post_init__(self) -> None:
        self.plan, dataset = self.archive.plan, self.archive.plan.dataset
        self.rows, X, self.y = _own_rows(self.plan), dataset.X, dataset.y
        if len(self.rows) > len(self.y) and dataset.X_test is not None and dataset.y_test is not None:
            X, self.y = _stacked(X, dataset.X_test), np.concatenate([self.y, dataset.y_test])
        self.executor.share(Workload(X, self.y, self.plan.space.problem))

    def _job(self, member: Member, train: np.ndarray, valid: np.ndarray) -> Job:
        family = self.plan.families[member.family]
        own = own_estimators(member)
        params = family.settled(member.params, own) if own else member.params
        inputs = tuple(self._input(trial) for trial in member.inputs)
        return Job(fit, Fit(family, params, train, valid, inputs), timeout=np.inf)

    def _input(self, trial: int) -> np.ndarray:
        on_train = self.plan.spread(self.archive.journal.out_of_fold(trial))
        return on_train if len(on_train) == len(self.y) else np.concatenate([on_train, self.on_test[trial]])

    def refit(self, seconds: float) -> Predictor | None:
        """The winner with one model per member, fitted on every row; None if that fails or takes too long."""
        everything = np.random.default_rng(0).permutation(len(self.y))
        jobs = {trial: self._job(member, everything, everything[:0]) for trial, member in self.winner.members.items()}
        run_jobs(self.executor, list(jobs.values()), seconds, self.cancelled)
        if any(job.value is None for job in jobs.values()):
            return None
        members = {
            trial: replace(self.winner.members[trial], params=job.argument.params, models=[job.value.model])
            for trial, job in jobs.items()
        }
        return replace(self.winner, members=members)

    def outer_score(self, table: Table, seconds: float) -> OuterScore | None:
        """The score over as many whole repeats as finish in time. Only the first layer can be fitted anew so."""
        if any(member.inputs for member in self.winner.members.values()):
            return None
        try:
            repeats = [outer_splits(table, self.plan.config, OUTER_FOLDS, repeat) for repeat in range(_OUTER_REPEATS)]
        except DataError:  # Too few rows or groups for the outer folds.
            return None
        place = np.full(len(table.frame), -1)
        place[self.rows] = np.arange(len(self.rows))
        sides = [[[at[at >= 0] for at in (place[train], place[test])] for train, test in splits] for splits in repeats]
        members = self.winner.members.items()
        jobs = [
            [{trial: self._job(member, *split) for trial, member in members} for split in splits] for splits in sides
        ]
        run_jobs(
            self.executor, [job for repeat in jobs for fold in repeat for job in fold.values()], seconds, self.cancelled
        )
        whole = [repeat for repeat in jobs if all(job.value is not None for fold in repeat for job in fold.values())]
        mean, std = mean_and_std(self._fold_score(fold) for repeat in whole for fold in repeat)
        if mean is None or std is None:
            return None
        return OuterScore(mean=mean, std=std, folds=len(whole[0]), repeats=len(whole))

    def _fold_score(self, jobs: dict[int, Job]) -> float:
        if not len(valid := next(iter(jobs.values())).argument.valid):
            return np.nan
        predicted = self.winner.blend.combine({trial: job.value.predicted for trial, job in jobs.items()})
        return self.plan.metric(Outcome(self.y[valid], predicted, self.winner.target.positive, self.winner.threshold))


def _stacked(first: Features, second: Features) -> Features:
    from scipy import sparse

    text = None if first.text is None else sparse.vstack([first.text, second.text], format="csr")
    return Features(np.vstack([first.values, second.values]), text)
