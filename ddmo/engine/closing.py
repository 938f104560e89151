"""From finished trials to a winner, its scores and its files."""

from dataclasses import replace
from typing import Any

from ddmo.analysis.wording import failure_causes
from ddmo.data import Finding, Table
from ddmo.engine.budget import Budget
from ddmo.engine.contest import rank_contenders
from ddmo.engine.merging import merge_fold_models
from ddmo.engine.refitting import Refitter, wants_outer_folds, wants_refit
from ddmo.engine.scoring import Scored, judge, score_finalists
from ddmo.errors import SearchError
from ddmo.predictor import Predictor, model_bytes
from ddmo.search.archive import Archive
from ddmo.search.predictions import prediction_table
from ddmo.search.record import SearchRecord
from ddmo.search.workers import Executor
from ddmo.tracking import names

_CAUSES_SHOWN = 3


def close_search(
    record: SearchRecord, archive: Archive, executor: Executor, budget: Budget, table: Table
) -> tuple[SearchRecord, Predictor]:
    """Choose, score and refit the winner, and put every file in the journal."""
    plan, journal = archive.plan, archive.journal
    findings = [*record.findings, *_trial_findings(archive)]
    contenders = rank_contenders(archive, hurried=budget.left() < 0)
    if not journal.cancelled():
        merge_fold_models(archive, executor, contenders[0].blend, budget.for_merging(), budget.grace() / 2)
    scored, on_test = score_finalists(archive, contenders)
    model, outer, refitted = scored[0].model, None, None
    if wants_refit(plan) or wants_outer_folds(plan):
        refitter = Refitter(archive, executor, model, on_test, journal.cancelled)
        if wants_refit(plan) and (refitted := refitter.refit(budget.left() + budget.grace())) is None:
            seen = "The winner could not be refitted on every row before the search had to end."
            findings.append(Finding("no-refit", "info", (), seen, "The final model is the mean of its fold models."))
        if wants_outer_folds(plan):
            outer = refitter.outer_score(table, budget.left() + budget.grace() / 2 - 0.04 * len(scored))
    model = refitted or model
    sizes = _post_models(archive, scored, refitted)
    predicted = {each.finalist.name: (each.out_of_fold, getattr(each.test, "predicted", None)) for each in scored}
    journal.add_artifact(names.PREDICTIONS_FILE, prediction_table(plan, predicted).to_parquet(use_dictionary=False))
    interval, verdicts = judge(plan, scored)
    if scored[0].finalist.family == "dummy" or any(each.baseline == "dummy" and not each.beats for each in verdicts):
        seen = "Nothing beat the dummy, which ignores the features, by more than noise."
        findings.append(
            Finding("no-signal", "warning", (), seen, "", "More rows, other columns or more time may help.")
        )
    archive.keep_only({trial for each in scored for trial in each.model.members} | _inputs(archive))
    closed: dict[str, Any] = {
        "findings": findings,
        "finalists": [
            each.finalist.model_copy(update={"size_bytes": sizes.get(each.finalist.name)}) for each in scored
        ],
        "test_interval": interval,
        "verdicts": verdicts,
        "outer": outer,
        "refitted": refitted is not None,
        "own_looks": record.own_looks + bool(record.test_rows),
    }
    return record.model_copy(update=closed), model


def _inputs(archive: Archive) -> set[int]:
    """Trials that a strategy may still build on if the search is resumed."""
    return {number for number, trial in archive.trials.items() if trial.keep}


def _post_models(archive: Archive, scored: list[Scored], refitted: Predictor | None) -> dict[str, int]:
    """Journal each finalist's model, the final one under `model`. Returns their sizes."""
    winner, *others = scored
    models = {each.finalist.name: each.model for each in (scored if refitted else others)}
    models[names.MODEL] = refitted or winner.model
    sizes = {}
    for name, model in models.items():
        if not archive.unstorable.keys() & model.members.keys():
            content = model_bytes(replace(model, metadata=model.metadata | {"finalist": name}))
            archive.journal.add_model(name, content)
            sizes[winner.finalist.name if name == names.MODEL else name] = len(content)
    return sizes


def _trial_findings(archive: Archive) -> list[Finding]:
    """What went wrong among the trials. With nothing worth returning, the search fails."""
    trials = list(archive.trials.values())
    failed = [trial for trial in trials if trial.state == "failed"]
    causes = "; ".join(
        f"{cause.rstrip('.')} ({count}×)" for cause, count in failure_causes(failed or trials)[:_CAUSES_SHOWN]
    )
    if not archive.members:
        raise SearchError(f"No trial finished: {causes or 'the search was stopped at once'}.")
    searched = [trial for trial in trials if not trial.baseline]
    if searched and all(trial.state == "failed" for trial in searched):
        raise SearchError(f"Every search trial failed: {causes}.")
    findings = []
    if failed:
        findings.append(
            Finding("failed-trials", "info", (), f"{len(failed)} of {len(trials)} trials failed: {causes}.")
        )
    if not any(trial.ranks for trial in searched) and not archive.journal.cancelled():
        seen = "The time budget ran out before any search trial had finished; start-up alone takes a few seconds."
        action, undo = "The model comes from the baselines alone.", "Give a longer time_budget."
        if archive.plan.config.time_budget is not None:
            findings.append(Finding("short-budget", "warning", (), seen, action, undo))
    if archive.unstorable:
        action = "Such models are not logged; if one wins, it comes back in memory only."
        findings.append(Finding("unstorable", "warning", (), next(iter(archive.unstorable.values())), action))
    return findings
