"""Ending a search whose best score has stopped moving."""

from statistics import pstdev

from ddmo.search.trial import Trial, ranked


def on_plateau(trials: list[Trial], patience: int) -> bool:
    """Whether the last `patience` search trials moved the best score by no more than its fold standard deviation."""
    # A trial on a part of the resource cannot move the best score, so it says nothing of a plateau.
    counted = [at for at, trial in enumerate(trials) if not trial.baseline and trial.fraction == 1]
    if len(counted) < patience or not (before := ranked(trials[: counted[-patience]])):
        return False
    best = ranked(trials)[0]
    return before[0].loss - best.loss <= pstdev(loss for loss in best.fold_losses if loss is not None)
