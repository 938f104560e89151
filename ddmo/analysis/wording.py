"""What a search found, in the plain sentences that every door shows."""

from collections import Counter

from ddmo.metrics import METRICS
from ddmo.search.record import SearchRecord
from ddmo.search.trial import Trial

_BASELINES = {"dummy": "the dummy", "linear": "the linear model", "lightgbm": "the default booster"}


def format_score(score: float | None) -> str:
    if score is None or score != score:
        return "missing"
    return f"{score:,.0f}" if 1e4 <= abs(score) < 1e12 else f"{score:#.4g}".rstrip(".")


def _listed(names: list[str], last: str) -> str:
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def headline(record: SearchRecord) -> str:
    if record.winner is None:
        return record.stop_reason
    label = METRICS[record.metric].label
    if not record.test_rows:
        text = f"{label} {format_score(record.cv_score)} in cross-validation, which also chose the winner."
    else:
        span = " to ".join(map(format_score, record.test_interval or ()))
        text = f"{label} {format_score(record.test_score)} on {record.test_rows:,} test rows"
        text += f" (95% interval {span})." if span else "."
    if outer := record.outer:
        text += (
            f" Over {outer.repeats} × {outer.folds} outer folds of every row, the winner's settings score"
            f" {format_score(outer.mean)} ± {format_score(outer.std)}."
        )
    return text + " The final model was then refitted on every row; these scores are from before." * record.refitted


def verdict(record: SearchRecord) -> str:
    """Whether the winner beats each baseline by more than noise."""
    if record.winner is None:
        return ""
    beaten = [_BASELINES[each.baseline] for each in record.verdicts if each.beats]
    level = [_BASELINES[each.baseline] for each in record.verdicts if not each.beats]
    if record.winner.family == "dummy" or "the dummy" in level:
        return "Nothing beat the dummy, which ignores the features, by more than noise."
    if not record.verdicts:
        return ""
    text = f"On the {'test rows' if record.verdicts[0].basis == 'test' else 'folds'}, the winner"
    if beaten:
        text += f" beats {_listed(beaten, 'and')} by more than noise{', but' if level else ''}"
    return text + (f" is not clearly better than {_listed(level, 'or')}." if level else ".")


def decision(record: SearchRecord) -> str:
    """The threshold of a model of two classes, where one was tuned."""
    if record.winner is None or record.winner.threshold is None:
        return ""
    positive = record.target["classes"][record.target["positive"]]
    aim = METRICS[record.metric].label if record.config["false_positive_cost"] is None else "the costs of errors"
    return (
        f"It answers {positive!r} from a probability of {record.winner.threshold:.3g},"
        f" tuned for {aim} on out-of-fold predictions."
    )


def looks(record: SearchRecord) -> str:
    """How often the test set has been seen."""
    if not record.own_looks:
        return ""
    earlier = record.earlier_looks + record.own_looks - 1
    if not earlier:
        return "No earlier search has looked at this test set."
    return (
        f"{earlier} earlier search{'es have' if earlier > 1 else ' has'} looked at this test set;"
        " picking among them by test score would make that score optimistic."
    )


def pruning_savings(record: SearchRecord, trials: list[Trial]) -> str:
    pruned = [trial for trial in trials if trial.state == "pruned"]
    if record.config["pruner"] is None:
        return ""
    saved = sum(record.folds - len(trial.fold_scores) for trial in pruned)
    total = record.folds * sum(not trial.baseline for trial in trials)
    return f"Pruning stopped {len(pruned)} trials early, and saved {saved} of {total} folds."


def failure_causes(trials: list[Trial]) -> list[tuple[str, int]]:
    """Each cause of a failed or timed-out trial with its count, commonest first."""
    return Counter(f"{trial.family}: {trial.error}" for trial in trials if trial.error).most_common()


def summary(record: SearchRecord, trials: list[Trial]) -> list[str]:
    sentences = [each(record) for each in (headline, verdict, decision, looks)]
    sentences += [pruning_savings(record, trials), record.stop_reason]
    return list(dict.fromkeys(filter(None, sentences)))
