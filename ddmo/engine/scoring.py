"""The one look at the test set, after the winner is chosen."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ddmo.analysis.significance import Bootstrap, Difference, fold_difference
from ddmo.engine.contest import Contender
from ddmo.metrics import METRICS, Outcome, finite, regression_report, score_all
from ddmo.predictor import Predictor
from ddmo.predictor.member import predict_members
from ddmo.search.archive import Archive
from ddmo.search.plan import Plan
from ddmo.search.record import Finalist, Verdict

#: A regression's training metrics are measured on at most this many rows.
TRAIN_ROWS_SCORED = 500


@dataclass(frozen=True, eq=False)
class Scored:
    finalist: Finalist
    model: Predictor
    out_of_fold: np.ndarray
    test: Outcome | None


def score_finalists(archive: Archive, contenders: list[Contender]) -> tuple[list[Scored], dict[int, np.ndarray]]:
    """Each finalist's model and scores, and each member's test predictions."""
    plan, dataset = archive.plan, archive.plan.dataset
    n_classes = len(dataset.target.classes)
    models = [archive.predictor(each.blend, each.out_of_fold, each.finalist.threshold) for each in contenders]
    members = {trial: member for model in models for trial, member in model.members.items()}
    on_test = {} if dataset.X_test is None else predict_members(members, dataset.X_test, n_classes)
    sample = np.random.default_rng(0).permutation(len(dataset.y))[:TRAIN_ROWS_SCORED]
    on_train = {} if n_classes else predict_members(members, dataset.X.take(sample), n_classes)
    scored = []
    for contender, model in zip(contenders, models, strict=True):
        seconds = sum(archive.trials[trial].predict_seconds * len(each.models) for trial, each in model.members.items())
        facts: dict[str, Any] = {"predict_seconds_per_row": seconds / len(plan.scored_rows)}
        test = None
        if dataset.y_test is not None:
            test = Outcome(dataset.y_test, model.blend.combine(on_test), dataset.target.positive, model.threshold)
            facts["test"] = {name: finite(score) for name, score in score_all(test).items()}
        if not n_classes:
            report = regression_report(
                Outcome(dataset.y[sample], model.blend.combine(on_train)), test, dataset.y.mean()
            )
            report["predicted_r2_train"] = METRICS["r2"](plan.outcome(contender.out_of_fold))
            facts["report"] = {name: finite(score) for name, score in report.items()}
        scored.append(Scored(contender.finalist.model_copy(update=facts), model, contender.out_of_fold, test))
    return scored, on_test


def judge(plan: Plan, scored: list[Scored]) -> tuple[tuple[float, float] | None, list[Verdict]]:
    """The winner's test interval, and whether it beats each baseline by more than noise."""
    winner = scored[0]
    rivals = sorted((each for each in scored[1:] if each.finalist.baseline), key=lambda each: each.finalist.trial or 0)
    interval, differences = None, list[Difference | None]()
    if winner.test is not None:
        outcomes = [each.test for each in (winner, *rivals) if each.test is not None]
        bootstrap = Bootstrap.of(plan.guide, outcomes, plan.dataset.test_units)
        interval = bootstrap.interval() if plan.guide is plan.metric else None
        differences = [bootstrap.difference(0, at) for at in range(1, len(outcomes))]
    else:
        overlap = len(plan.folds[0].valid) / len(plan.folds[0].train)
        for rival in rivals:
            tested = fold_difference(plan.metric, winner.finalist.fold_scores, rival.finalist.fold_scores, overlap)
            differences.append(tested and tested[0])
    basis: Any = "cv" if winner.test is None else "test"
    return interval, [
        Verdict(baseline=rival.finalist.family, basis=basis, gain=gap.gain, interval=(gap.low, gap.high))
        for rival, gap in zip(rivals, differences, strict=True)
        if gap is not None
    ]
