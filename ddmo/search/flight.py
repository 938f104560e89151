"""A trial while its folds are running."""

import math
import time
from dataclasses import dataclass, field

import numpy as np

from ddmo.metrics import Outcome, finite, mean_and_std, score_all, summarise_folds
from ddmo.search.plan import Plan
from ddmo.search.trial import Proposal, Trial
from ddmo.search.work import Fit, Fitted, fit
from ddmo.search.workers import Job

_PATIENCE_WITHOUT_BUDGET = 600.0
_FEWEST_ROWS = 20


@dataclass(eq=False)
class Flight:
    plan: Plan
    number: int
    proposal: Proposal
    inputs: tuple[np.ndarray, ...]
    #: The trials that were known when it was proposed, which are all that a pruner may look at.
    earlier: list[Trial]
    #: The fold of each job that is out.
    jobs: dict[Job, int] = field(default_factory=dict)
    fitted: dict[int, Fitted] = field(default_factory=dict)
    scores: dict[int, dict[str, float]] = field(default_factory=dict)
    lost_seconds: float = 0.0

    def job(self, index: int) -> Job:
        proposal, fold = self.proposal, self.plan.folds[index]
        train = fold.train
        if proposal.unit == "rows":
            fewest = max(_FEWEST_ROWS, 2 * self.plan.space.problem.n_classes)
            train = train[: max(fewest, round(proposal.fraction * len(train)))]
        family = self.plan.families[proposal.family]
        task = Fit(family, proposal.params, train, fold.valid, self.inputs, proposal.fold_seconds)
        job = Job(fit, task, self._timeout())
        self.jobs[job] = index
        return job

    def _timeout(self) -> float:
        config, proposal = self.plan.config, self.proposal
        if config.trial_timeout is not None and not proposal.baseline:
            return config.trial_timeout
        if config.time_budget is None or proposal.baseline:
            cost = self.plan.families[proposal.family].cost(proposal.params, self.plan.space.problem)
            return max(_PATIENCE_WITHOUT_BUDGET, 100 * cost)
        # A slower fold could not finish with its siblings and leave time for anything else.
        return max(2.0, config.time_budget / max(3, self.plan.waves + 1), 2 * (proposal.fold_seconds or 0))

    def land(self, job: Job) -> None:
        index = self.jobs.pop(job)
        if job.error is not None:
            self.lost_seconds += time.monotonic() - (job.started or time.monotonic())
            return
        dataset = self.plan.dataset
        self.fitted[index] = job.value
        actual = dataset.y[self.plan.folds[index].valid]
        self.scores[index] = score_all(Outcome(actual, job.value.predicted, dataset.target.positive))

    @property
    def begun(self) -> bool:
        return bool(self.fitted) or any(job.started is not None for job in self.jobs)

    @property
    def whole(self) -> bool:
        return len(self.fitted) == len(self.plan.folds)

    @property
    def fold_losses(self) -> list[float | None]:
        guide = self.plan.guide
        return [finite(guide.loss(self.scores[index][guide.name])) for index in sorted(self.scores)]

    def folds(self) -> list[Fitted]:
        return [self.fitted[index] for index in sorted(self.fitted)]

    def trial(self, state: str, error: str | None, now: float) -> Trial:
        metric, guide = self.plan.metric.name, self.plan.guide
        scores = [self.scores[index] for index in sorted(self.scores)]
        means, stds = summarise_folds(scores)
        loss = guide.loss(mean_and_std(fold[guide.name] for fold in scores)[0])
        outcome = {
            "number": self.number,
            "state": state,
            "error": error,
            "score": means.get(metric),
            "fold_scores": [finite(fold[metric]) for fold in scores],
            "mean_loss": None if math.isinf(loss) else loss,
            "fold_losses": self.fold_losses,
            "means": means,
            "stds": stds,
            "seconds": self.lost_seconds + sum(each.seconds for each in self.fitted.values()),
            "predict_seconds": sum(each.predict_seconds for each in self.fitted.values()),
            "finished_at": now,
        }
        return Trial.model_validate(dict(self.proposal) | outcome)
