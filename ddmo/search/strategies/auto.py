"""The default search: a varied portfolio first, then more effort where the blend puts its weight."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ddmo.search.pace import Pace
from ddmo.search.plan import Plan
from ddmo.search.standing import Standing
from ddmo.search.strategies.base import EXHAUSTED, History, Stop, Strategy, Wait
from ddmo.search.strategies.tpe import ParzenStudy, Tpe
from ddmo.search.trial import Proposal

#: What a dearer version of a member, and a tuned trial of a family, are worth per share of the blend.
_INTENSIFYING_WORTH = 0.2
_TUNING_WORTH = 0.03
#: The most of the time left that one trial may take.
_LARGEST_BITE = 0.45
#: A model that can stop early is started if it has this share of the time that it is expected to want.
_LEAST_ALLOWANCE = 0.4
#: Tuning ends after this many trials, and as much work as all before them, without a gain.
_PATIENCE = 30
_TYPICAL_SECONDS = 60


class Option(NamedTuple):
    proposal: Proposal
    worth: float


class Auto(Strategy):
    name = "auto"
    summary = "Blends a varied portfolio of models, then improves those that carry weight. The best default."
    max_members = 10
    finite = True

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._standing = Standing(plan)
        self._studies: dict[str, ParzenStudy] = {}
        # A user's own function has no portfolio to start from.
        self._tuner = Tpe(plan) if callable(plan.config.space) else None

    def ask(self, history: History) -> Proposal | Wait | Stop:
        if self._tuner is not None:
            counted = history.trials_left is not None or history.seconds_left is not None
            return self._tuner.ask(history) if counted else self._stop_if_stalled(history) or self._tuner.ask(history)
        self._standing.update(history)
        pace = Pace(self.plan, history)
        options = [
            each for each in (*self._starts(history), *self._intensified()) if each.proposal.key not in history.seen
        ]
        timed = [(allowed, each.worth) for each in options if (allowed := self._allow(each.proposal, pace))]
        # Dear options are discounted, but among those that cost next to nothing the worth alone decides.
        trifle = 0.15 * (self.plan.config.time_budget or _TYPICAL_SECONDS)
        best = max(timed, key=lambda each: each[1] / (pace.seconds(each[0]) + trifle), default=None)
        if best is not None and (best[1] > _TUNING_WORTH / 4 or not self._standing.shares):
            return best[0]
        stalled = self._stop_if_stalled(history) if history.trials_left is None else None
        if stalled is None and (tuned := self._tuned(history, pace)) is not None:
            return tuned
        if best is not None and stalled is None:
            return best[0]
        if history.pending:
            return Wait()
        return stalled or (EXHAUSTED if pace.left > trifle * 3 else Stop("No other trial fitted in the time left."))

    def _starts(self, history: History) -> Iterator[Option]:
        tried = {trial.family for trial in history.trials if not trial.baseline}
        for name, family in self.space.families.items():
            starts = family.starts(self.space.problem)
            if not starts and self.plan.config.families is not None:
                yield Option(self._proposal(name, {}, "portfolio"), 1)
            promise = self._standing.promise(name) if name in tried else 1
            for start in starts:
                yield Option(self._proposal(name, start.params, "portfolio"), promise / (1 + start.turn))

    def _intensified(self) -> Iterator[Option]:
        for trial, share in self._standing.members():
            if self.space.contains(trial):
                params = self.space.families[trial.family].intensified(trial.params, self.space.problem)
                if self.space.nearest(trial.family, params) == params:
                    yield Option(self._proposal(trial.family, params, "intensified"), _INTENSIFYING_WORTH * share)

    def _proposal(self, family: str, params: dict[str, object], step: str) -> Proposal:
        return Proposal(family=family, params=self.space.nearest(family, params), keep=True, notes={"step": step})

    def _allow(self, proposal: Proposal, pace: Pace) -> Proposal | None:
        """The proposal with its allowance of time, or None if it would not finish."""
        if math.isinf(pace.left):
            return proposal
        budget, wanted = self.plan.config.time_budget or 0, pace.seconds(proposal)
        allowance = min(0.85 * pace.left, max(_LARGEST_BITE * pace.left, 0.1 * budget))
        if not self.space.families[proposal.family].anytime:
            return proposal if 1.3 * wanted + 0.05 <= allowance else None
        if allowance < _LEAST_ALLOWANCE * wanted + 0.1:
            return None
        allowance = min(allowance, max(2 * wanted, 0.1 * budget))
        return proposal.model_copy(update={"fold_seconds": 0.85 * pace.fold_seconds(allowance)})

    def _tuned(self, history: History, pace: Pace) -> Proposal | None:
        """TPE's next choice in the family that has had least tuning for its weight."""
        spent: Counter[str] = Counter()
        for proposal in (*history.trials, *history.pending.values()):
            if proposal.notes.get("step") == "tuned":
                spent[proposal.family] += 1
        weights = {name: self._standing.share(name) + 0.01 for name in self.space.families}
        for name in sorted(weights, key=lambda name: (spent[name] + 1) / weights[name])[:4]:
            if name not in self._studies:
                own = self.space.only(name)
                self._studies[name] = ParzenStudy(own, int(self.rng(history.number).integers(2**31)), 0.2, 3)
            own = self._studies[name].space
            drawn = self._studies[name].ask(history) or own.sample_unseen(self.rng(history.number), history.seen)
            if drawn and (allowed := self._allow(drawn.model_copy(update={"notes": {"step": "tuned"}}), pace)):
                return allowed
            self._studies[name].withdraw(history.number)
        return None if math.isfinite(pace.left) else self.space.sample_unseen(self.rng(history.number), history.seen)

    def _stop_if_stalled(self, history: History) -> Stop | None:
        self._standing.update(history)
        costs = [self.plan.families[each.family].cost(each.params, self.space.problem) for each in history.trials]
        gained_at = self._standing.last_gain
        if len(costs) - gained_at >= _PATIENCE and sum(costs[gained_at:]) >= sum(costs[:gained_at]):
            return Stop(f"More time had stopped helping: the last {len(costs) - gained_at} trials gained nothing.")
        return None
