"""Choosing the winner, from out-of-fold predictions alone."""

from dataclasses import dataclass
from statistics import stdev

import numpy as np

from ddmo.metrics import Outcome, finite, metrics_for, summarise_folds
from ddmo.predictor import Blend
from ddmo.search.archive import Archive
from ddmo.search.blending import cross_fitted_blend, held_out_parts
from ddmo.search.plan import Plan
from ddmo.search.record import Finalist
from ddmo.search.thresholds import best_threshold, cross_fitted_decisions, error_cost, tunes_threshold
from ddmo.search.trial import Trial

#: Calibration must cut the out-of-fold log loss by this share to be worth a step in the model.
_CALIBRATION_GAIN = 0.01
_STANDARD_ERRORS = 1.5


@dataclass(frozen=True, eq=False)
class Contender:
    finalist: Finalist
    blend: Blend
    out_of_fold: np.ndarray
    loss: float


def rank_contenders(archive: Archive, hurried: bool) -> list[Contender]:
    """The baselines, each family's best and the blend, best first. In a hurry, nothing is calibrated."""
    plan, out_of_fold = archive.plan, archive.journal.out_of_fold
    contenders = [
        _contender(plan, _describe(trial), Blend({trial.number: 1.0}), out_of_fold(trial.number))
        for trial in archive.finalists()
    ]
    # A refit must hand back its recipe, so the baselines are only there to be measured against.
    aside = plan.config.strategy == "recipe"

    def place(contender: Contender) -> tuple[bool, float, float]:
        """Where the metric ties, as at a perfect AUC, the better probabilities win; then the earlier trial."""
        return aside and contender.finalist.baseline, contender.loss, contender.finalist.cv.get("log_loss") or 0.0

    if not hurried and (calibrated := _calibrated(plan, min(contenders, key=place))) is not None:
        contenders = [calibrated if each.finalist.name == calibrated.finalist.name else each for each in contenders]
    usable = [trial for trial in archive.usable() if trial.family != "dummy" and not (aside and trial.baseline)]
    members = {trial.number: out_of_fold(trial.number) for trial in usable}
    if plan.max_members > 1 and len(members) > 1:
        blend, predicted = cross_fitted_blend(plan, members, plan.max_members)
        if len(blend.weights) > 1:
            blended = _contender(plan, Finalist(name="blend", family="blend"), blend, predicted)
            singles = sorted(contenders, key=place)
            if not _clearly_better(plan, singles[0], blended):
                return [blended, *singles]
            contenders.append(blended)
    return sorted(contenders, key=place)


def _clearly_better(plan: Plan, single: Contender, blended: Contender) -> bool:
    """The best of many trials is partly lucky and the blend is cross-fitted, so a lead within noise does not count."""
    pairs = zip(single.finalist.fold_scores, blended.finalist.fold_scores, strict=True)
    leads = [plan.metric.loss(its) - plan.metric.loss(own) for own, its in pairs if own is not None and its is not None]
    noise = 0.0 if len(leads) < 2 or single.finalist.family == "dummy" else stdev(leads) / len(leads) ** 0.5
    return single.loss + _STANDARD_ERRORS * noise < blended.loss


def _describe(trial: Trial) -> Finalist:
    name = f"baseline_{trial.family}" if trial.baseline else trial.family
    return Finalist(name=name, family=trial.family, trial=trial.number, baseline=trial.baseline, params=trial.params)


def _calibrated(plan: Plan, leader: Contender) -> Contender | None:
    trial, log_loss = leader.finalist.trial, leader.finalist.cv.get("log_loss")
    if trial is None or log_loss is None or leader.finalist.family == "dummy":
        return None
    blend, predicted = cross_fitted_blend(plan, {trial: leader.out_of_fold}, max_members=1)
    better = _contender(plan, leader.finalist, blend, predicted)
    helps = (better.finalist.cv["log_loss"] or 0) < (1 - _CALIBRATION_GAIN) * log_loss
    return better if helps and blend.weights[trial] > 0 and better.loss <= leader.loss + 1e-12 else None


def _contender(plan: Plan, finalist: Finalist, blend: Blend, out_of_fold: np.ndarray) -> Contender:
    outcome = decided = plan.outcome(out_of_fold)
    threshold = None
    if tunes_threshold(plan) and finalist.family != "dummy":
        tuned = plan.outcome(cross_fitted_decisions(plan, out_of_fold, held_out_parts(plan)))
        if _decision_loss(plan, tuned) < _decision_loss(plan, outcome):
            decided, threshold = tuned, best_threshold(plan, outcome)
    folds = []
    for fold in range(len(plan.folds)):
        rows = plan.scored_folds == fold
        plain, by_threshold = outcome.take(rows), decided.take(rows)
        metrics = metrics_for(outcome.task).items()
        folds.append({name: metric(by_threshold if metric.uses_threshold else plain) for name, metric in metrics})
    means, stds = summarise_folds(folds)
    scored = {
        "weights": blend.shares,
        "calibrated": blend.offsets is not None,
        "threshold": threshold,
        "cv": means,
        "cv_std": stds,
        "fold_scores": [finite(fold[plan.metric.name]) for fold in folds],
    }
    return Contender(finalist.model_copy(update=scored), blend, out_of_fold, plan.guide.loss(means[plan.guide.name]))


def _decision_loss(plan: Plan, outcome: Outcome) -> float:
    if plan.config.false_positive_cost is not None:
        return error_cost(plan, outcome)
    return plan.guide.loss(plan.guide(outcome))
