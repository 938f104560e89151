"""Where a search spent its trials, and what became of them, as frames made from its record."""

import pandas as pd

from ddmo.families.evolved import TREE
from ddmo.metrics import METRICS
from ddmo.search.pruning import median_of_peers, running_mean
from ddmo.search.record import SearchRecord
from ddmo.search.strategies.pareto import fronts
from ddmo.search.trial import Trial, ranked


def searched(trials: list[Trial]) -> list[Trial]:
    return sorted((trial for trial in trials if not trial.baseline), key=lambda trial: trial.number)


def score_axis(record: SearchRecord, trials: list[Trial]) -> tuple[str, int]:
    """The name of what ranked the trials, and the sign that turns a loss into it."""
    metric = METRICS[record.metric]
    if all(trial.score is None for trial in trials):  # The rows left the metric undefined, and another stood in.
        return "Loss", 1
    return metric.label, -1 if metric.greater_is_better else 1


def family_shares(trials: list[Trial]) -> pd.DataFrame:
    """Each family's `trials`, their `share` of all and of the `time`, and its `best` score; most trials first."""
    rows = [(each.family, each.counts, each.seconds) for each in searched(trials)]
    totals = pd.DataFrame(rows, columns=["family", "trials", "seconds"]).groupby("family", as_index=False).sum()
    best = {trial.family: trial.score for trial in reversed(ranked(searched(trials)))}
    shares = totals.assign(
        share=totals.trials / totals.trials.sum(),
        time=totals.seconds / totals.seconds.sum(),
        best=totals.family.map(best),
    )
    return shares.sort_values("trials", ascending=False, kind="stable", ignore_index=True)


def brackets(trials: list[Trial], sign: int) -> pd.DataFrame:
    """A row per trial of a schedule. `configuration` is the trial in which its settings first ran."""
    placed = [trial for trial in searched(trials) if trial.bracket is not None]
    promoted, first, rows = {trial.promotes for trial in placed}, dict[int | None, int](), []
    for trial in placed:
        first[trial.number] = first.get(trial.promotes, trial.number)
        fate = "promoted" if trial.number in promoted else "finished" if trial.ranks else "stopped"
        score = None if trial.mean_loss is None else sign * trial.mean_loss
        place = (trial.notes.get("turn", 0), trial.bracket, trial.rung, trial.resource)
        rows.append((trial.number, first[trial.number], trial.family, *place, score, fate))
    columns = ["trial", "configuration", "family", "turn", "bracket", "rung", "resource", "score", "fate"]
    return pd.DataFrame(rows, columns=columns).astype({"score": float})


def fold_paths(record: SearchRecord, trials: list[Trial], sign: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each trial's running mean `score` after each `fold`, and the median of the complete ones at the end.

    Where resources differ, only the one at which most trials were pruned is shown, since trials meet only their like.
    """
    own = searched(trials)
    pruned = [trial.fraction for trial in own if trial.state == "pruned"]
    fraction = max(pruned, key=pruned.count, default=1.0)
    rows = [
        (trial.number, trial.family, trial.state, fold, sign * mean, fold == len(trial.fold_losses))
        for trial in own
        if trial.fraction == fraction and trial.state in ("complete", "pruned")
        for fold in range(1, len(trial.fold_losses) + 1)
        if (mean := running_mean(trial.fold_losses[:fold])) is not None
    ]
    medians = [(fold, median_of_peers(own, fraction, fold)) for fold in range(1, record.folds + 1)]
    return (
        pd.DataFrame(rows, columns=["trial", "family", "state", "fold", "score", "last"]),
        pd.DataFrame([(fold, sign * each) for fold, each in medians if each is not None], columns=["fold", "score"]),
    )


def pipelines(trials: list[Trial], sign: int) -> pd.DataFrame:
    """Evolution's pipelines. Those on the `front` are beaten by none that is as small."""
    lived = [trial for trial in ranked(trials) if "generation" in trial.notes]
    front = {trial.number for best in fronts(lived)[:1] for trial in best}
    rows = [
        {"trial": each.number, "family": each.family, "features": each.params[TREE], "score": sign * each.loss}
        | {"front": each.number in front, **each.notes}
        for each in lived
    ]
    return pd.DataFrame(rows, columns=["trial", "family", "features", "score", "front", "generation", "size", "change"])


def climbs(record: SearchRecord, trials: list[Trial], sign: int) -> pd.DataFrame:
    """The frugal search's moves, each with the rows that it trained on and the seconds that it took."""
    rows = [
        (
            each.number,
            each.family,
            each.notes["move"],
            round(each.fraction * record.fold_rows),
            each.seconds,
            sign * each.loss,
        )
        for each in searched(trials)
        if "move" in each.notes and each.mean_loss is not None
    ]
    return pd.DataFrame(rows, columns=["trial", "family", "move", "rows", "seconds", "score"])


def layers(record: SearchRecord, trials: list[Trial], sign: int) -> pd.DataFrame:
    """A stack's models: whether each `feeds` the second layer, and its `weight` in the winner."""
    inputs = {number for trial in trials for number in trial.inputs}
    weights = record.winner.weights if record.winner else {}
    rows = [
        (
            each.number,
            each.family,
            each.notes["layer"],
            sign * each.loss,
            each.number in inputs,
            weights.get(each.number, 0.0),
        )
        for each in ranked(trials)
        if "layer" in each.notes
    ]
    return pd.DataFrame(rows, columns=["trial", "family", "layer", "score", "feeds", "weight"])
