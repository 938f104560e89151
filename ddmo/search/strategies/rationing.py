"""What the strategies that start on a part of the resource share."""

from dataclasses import replace

from ddmo.search.plan import Plan
from ddmo.search.strategies.base import History
from ddmo.search.trial import Proposal, Trial

#: A full trial is started while this many times its expected length is still left.
_MARGIN = 2.5


def modelled_seconds(plan: Plan, proposal: Proposal, fraction: float) -> float:
    """Modelled seconds for one fold on this share of the rows."""
    problem = replace(plan.space.problem, rows=max(1, round(fraction * plan.space.problem.rows)))
    return plan.families[proposal.family].cost(proposal.params, problem)


def last_call(plan: Plan, history: History, leader: Trial) -> bool:
    """Whether the leader must get the full resource now, if it is to finish in time and so to rank at all."""
    if history.seconds_left is None:
        return False
    growth = 1 / leader.fraction
    if leader.unit == "rows":
        growth = modelled_seconds(plan, leader, 1) / modelled_seconds(plan, leader, leader.fraction)
    return history.seconds_left < _MARGIN * growth * leader.seconds / len(leader.fold_losses) * plan.waves


def best_first(proposals: list[Proposal]) -> list[Trial]:
    """Those that have a score, at whatever resource. A pruned trial comes after every complete one."""
    trials = (each for each in proposals if isinstance(each, Trial) and each.state in ("complete", "pruned"))
    scored = (trial for trial in trials if trial.mean_loss is not None)
    return sorted(scored, key=lambda trial: (trial.state != "complete", trial.loss, trial.number))
