"""Replacing the winner's fold models with one fit on all training rows, where a family gains by that."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ddmo.engine.refitting import own_estimators, wants_refit
from ddmo.families import Params
from ddmo.predictor import Blend
from ddmo.search.archive import Archive
from ddmo.search.work import Fit, fit
from ddmo.search.workers import Executor, Job, run_jobs

_EFFORTS = (3, 2, 1)


class Merge(NamedTuple):
    trial: int
    params: Params
    seconds: float


def wall_seconds(merges: list[Merge], workers: int) -> float:
    """Longest first, each on the worker that is free soonest."""
    busy = [0.0] * workers
    for seconds in sorted((each.seconds for each in merges), reverse=True):
        busy[busy.index(min(busy))] += seconds
    return max(busy)


def affordable_merges(archive: Archive, trials: list[int], seconds: float) -> list[Merge]:
    """All of them at the most effort that fits, or else as many of the first as fit at the least."""
    plan = archive.plan
    if plan.config.refit is not None or wants_refit(plan):
        return []
    # A single model keeps its trial's settings, since its user may have to explain them.
    for effort in _EFFORTS if len(trials) > 1 else _EFFORTS[-1:]:
        merges = [merge for trial in trials if (merge := _merge(archive, trial, effort))]
        if wall_seconds(merges, plan.workers) <= seconds:
            return merges
    chosen: list[Merge] = []
    for merge in merges:
        if wall_seconds([*chosen, merge], plan.workers) <= seconds:
            chosen.append(merge)
    return chosen


def _merge(archive: Archive, number: int, effort: int) -> Merge | None:
    plan, trial = archive.plan, archive.trials[number]
    family, problem = plan.families[trial.family], plan.space.problem
    whole, fitted = replace(problem, rows=len(plan.dataset.y)), own_estimators(archive.members[number])
    if trial.inputs or not fitted or not family.vetted or family.refusal(whole):
        return None
    settled = family.settled(trial.params, fitted)
    if (params := family.merged(settled, effort)) is None:
        return None
    growth = family.cost(params, whole) / family.cost(settled, problem)
    return Merge(number, params, growth * trial.seconds / len(plan.folds))


def merge_fold_models(archive: Archive, executor: Executor, blend: Blend, seconds: float, grace: float) -> None:
    """Those that do not finish within `grace` of their time stay as they are."""
    plan, jobs = archive.plan, {}
    everything = np.random.default_rng(0).permutation(len(plan.dataset.y))
    for merge in sorted(affordable_merges(archive, list(blend.weights), seconds), key=lambda each: -each.seconds):
        task = Fit(plan.families[archive.trials[merge.trial].family], merge.params, everything, everything[:0])
        jobs[merge.trial] = Job(fit, task, timeout=np.inf)
    run_jobs(executor, list(jobs.values()), seconds + grace, archive.journal.cancelled)
    for number, job in jobs.items():
        if job.value is not None:
            archive.members[number] = replace(archive.members[number], models=[job.value.model])
