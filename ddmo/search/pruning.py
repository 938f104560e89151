"""Stopping a poor trial before its last fold."""

from statistics import fmean, median

from ddmo.search.trial import Proposal, Trial

_TRIALS_BEFORE_PRUNING = 5


def _running_mean(losses: list[float | None]) -> float | None:
    known = [loss for loss in losses if loss is not None]
    return fmean(known) if known else None


def below_median(proposal: Proposal, fold_losses: list[float | None], earlier: list[Trial]) -> bool:
    """Whether the running mean is worse than the median of earlier complete trials' after as many folds."""
    peers = (
        each
        for each in earlier
        if each.state == "complete" and not each.baseline and each.fraction == proposal.fraction
    )
    means = [mean for peer in peers if (mean := _running_mean(peer.fold_losses[: len(fold_losses)])) is not None]
    own = _running_mean(fold_losses)
    return own is not None and len(means) >= _TRIALS_BEFORE_PRUNING and own > median(means)
