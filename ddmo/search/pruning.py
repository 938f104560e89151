"""Stopping a poor trial before its last fold."""

from statistics import fmean, median

from ddmo.search.trial import Proposal, Trial

_TRIALS_BEFORE_PRUNING = 5


def running_mean(losses: list[float | None]) -> float | None:
    known = [loss for loss in losses if loss is not None]
    return fmean(known) if known else None


def median_of_peers(trials: list[Trial], fraction: float, folds: int) -> float | None:
    """The median running mean of the complete search trials at this resource, once there are enough of them."""
    peers = (each for each in trials if each.state == "complete" and not each.baseline and each.fraction == fraction)
    means = [mean for peer in peers if (mean := running_mean(peer.fold_losses[:folds])) is not None]
    return median(means) if len(means) >= _TRIALS_BEFORE_PRUNING else None


def below_median(proposal: Proposal, fold_losses: list[float | None], earlier: list[Trial]) -> bool:
    """Whether the running mean is worse than the median of earlier complete trials' after as many folds."""
    own, bar = running_mean(fold_losses), median_of_peers(earlier, proposal.fraction, len(fold_losses))
    return own is not None and bar is not None and own > bar
