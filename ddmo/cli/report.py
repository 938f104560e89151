"""A search's result, for a reader or as JSON."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ddmo.cli.printing import note, print_json, print_table, say

if TYPE_CHECKING:
    from ddmo.engine.result import Result
    from ddmo.search.record import SearchRecord
    from ddmo.search.trial import Trial

_SHORT_ID = 8


def short(identifier: str) -> str:
    """Enough of an id for any command to find it by."""
    return identifier[:_SHORT_ID]


def report_result(result: "Result", as_json: bool = False, output: Path | None = None) -> None:
    """Report a search that has just ended, and save its model if asked to."""
    from ddmo.predictor import save_model

    report_search(result.run_id, result.record, result.history, as_json)
    if output is not None:
        note(f"Saved the model to {save_model(result.model, output)}.")


def report_search(
    run_id: str, record: "SearchRecord", trials: "list[Trial]", as_json: bool = False, state: str | None = None
) -> None:
    """`state` is the store's view, which unlike the record's can be `interrupted`."""
    from ddmo.analysis.wording import summary

    state = state or record.state
    if as_json:
        print_json(_facts(run_id, record, trials) | {"state": state})
        return
    counted = sum(trial.counts for trial in trials)
    took = f" in {record.seconds:.1f} s" if record.seconds else ""
    say(f"Search {record.name} on {record.table_name}: {state}, {counted:,} trial{'s' * (counted != 1)}{took}")
    if record.finalists:
        say()
        _print_leaderboard(record)
    elif trials:
        say()
        _print_standings(record, trials)
    findings = sorted(record.findings, key=lambda finding: finding.level != "warning")
    remarks = [f"{'Warning' if each.level == 'warning' else 'Note'}: {each}" for each in findings]
    for paragraph in filter(None, (summary(record, trials), remarks, [f"Run id: {run_id}"])):
        say()
        for line in paragraph:
            say(line)


def _facts(run_id: str, record: "SearchRecord", trials: "list[Trial]") -> dict[str, Any]:
    from ddmo.analysis.tables import leaderboard
    from ddmo.analysis.wording import summary

    copied = ("id", "name", "experiment", "metric", "cv_score", "test_score", "test_interval", "stop_reason", "seconds")
    return {
        "run_id": run_id,
        **{name: getattr(record, name) for name in copied},
        "task": record.target["task"],
        "target": record.target["name"],
        "winner": record.winner and record.winner.name,
        "threshold": record.winner and record.winner.threshold,
        "n_trials": sum(trial.counts for trial in trials),
        "summary": summary(record, trials),
        "findings": [asdict(finding) for finding in record.findings],
        "leaderboard": leaderboard(record),
    }


def _print_leaderboard(record: "SearchRecord") -> None:
    from ddmo.analysis.wording import format_score
    from ddmo.metrics import METRICS

    metric, shares = METRICS[record.metric], record.finalists[0].weights
    columns: dict[str, list[object]] = {
        "#": list(range(1, len(record.finalists) + 1)),
        "Model": [each.name for each in record.finalists],
        f"CV {metric.label} (used to choose)": [format_score(each.cv.get(metric.name)) for each in record.finalists],
        "Fold SD": [format_score(each.cv_std.get(metric.name)) for each in record.finalists],
    }
    if record.test_rows:
        columns[f"Test {metric.label}"] = [format_score(each.test.get(metric.name)) for each in record.finalists]
    if len(shares) > 1:
        columns["In blend"] = [
            f"{shares[each.trial]:.0%}" if each.trial is not None and each.trial in shares else None
            for each in record.finalists
        ]
    print_table(list(columns), zip(*columns.values(), strict=True))


def _print_standings(record: "SearchRecord", trials: "list[Trial]") -> None:
    """Each family's best so far, for a search that has no finalists yet."""
    from ddmo.analysis.wording import format_score
    from ddmo.metrics import METRICS
    from ddmo.search.trial import finalists_among

    rows = [
        (each.number, f"{'baseline_' * each.baseline}{each.family}", format_score(each.score))
        for each in finalists_among(trials)
    ]
    print_table(["Trial", "Best so far", f"CV {METRICS[record.metric].label} (used to choose)"], rows)
