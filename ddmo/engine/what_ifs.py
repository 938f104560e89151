"""The audit's questions that need a model: how the score moves without a column, or on other folds."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ddmo.analysis.wording import format_score
from ddmo.data import Finding, Fold, WhatIf
from ddmo.families import FAMILIES
from ddmo.families.lightgbm import STOCK, lean_if_wide
from ddmo.metrics import Outcome, mean_and_std
from ddmo.search.plan import Plan
from ddmo.search.work import Fit, fit
from ddmo.search.workers import Executor, Job, run_jobs

_MOST_QUESTIONS = 4
_CELLS = 100_000
_QUICK_BOOSTER = STOCK | {"n_estimators": 50, "learning_rate": 0.15, "num_leaves": 16, "min_child_samples": 5}


def answer_what_ifs(plan: Plan, executor: Executor, seconds: float, cancelled: Callable[[], bool]) -> list[Finding]:
    """The audit's findings, with a quick booster's scores added to those that ask for them."""
    questions = plan.dataset.what_ifs[:_MOST_QUESTIONS]
    if not questions:
        return plan.dataset.findings
    usual = _jobs(plan, plan.folds, ())
    others = [_jobs(plan, (each.folds or plan.folds)[-len(plan.folds) :], each.without) for each in questions]
    run_jobs(executor, [job for jobs in (usual, *others) for job in jobs], seconds, cancelled)
    before = _score(plan, usual)
    answered = {
        id(each.finding): _answer(plan, each, before, _score(plan, jobs))
        for each, jobs in zip(questions, others, strict=True)
    }
    return [answered.get(id(finding), finding) for finding in plan.dataset.findings]


def _jobs(plan: Plan, folds: list[Fold], without: tuple[str, ...]) -> list[Job]:
    rows = max(1000, _CELLS // len(plan.space.problem.levels))
    hidden = tuple(at for at, source in enumerate(plan.dataset.schema.sources) if source in without)
    booster, params = FAMILIES["lightgbm"], lean_if_wide(_QUICK_BOOSTER, plan.space.problem)
    fits = (Fit(booster, params, fold.train[:rows], fold.valid[:20_000], hidden=hidden) for fold in folds)
    return [Job(fit, each, timeout=np.inf) for each in fits]


def _score(plan: Plan, jobs: list[Job]) -> float | None:
    if any(job.value is None for job in jobs):
        return None
    y, positive = plan.dataset.y, plan.dataset.target.positive
    return mean_and_std(plan.guide(Outcome(y[job.argument.valid], job.value.predicted, positive)) for job in jobs)[0]


def _answer(plan: Plan, question: WhatIf, before: float | None, after: float | None) -> Finding:
    if before is None or after is None:
        return question.finding
    usual, other = ("with it", "without it") if question.without else ("on the usual folds", "on folds that respect it")
    scores = f"{format_score(before)} {usual} and {format_score(after)} {other}"
    return replace(question.finding, seen=f"{question.finding.seen} A quick booster's {plan.guide.label} is {scores}.")
