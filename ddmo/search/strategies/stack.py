"""Two layers of bagged models, in AutoGluon's manner (Erickson et al. 2020).

A trial's fold models are its bag. The second layer learns from the features and the first layer's out-of-fold
predictions, and the search ends by blending both layers.
"""

import math
from functools import cached_property

import numpy as np

from ddmo.families import Start
from ddmo.search.strategies.base import History, Stop, Strategy, Wait
from ddmo.search.trial import Proposal, Trial, finalists_among

#: The share of the time budget that the first layer leaves to the second.
_SECOND_LAYER_SHARE = 0.4
_MOST_INPUTS = 8
#: The share of training rows that must have out-of-fold predictions for a second layer to be worth its time.
_LEAST_COVERAGE = 0.25


class Stack(Strategy):
    name = "stack"
    summary = "Little search: bags each family, then stacks a second layer on their predictions and blends."
    max_members = 12
    finite = True

    @cached_property
    def _portfolio(self) -> list[Proposal]:
        """Each family's first starting point, then the others, in the order in which they tend to pay."""
        entries = []
        for name, family in self.space.families.items():
            starts = sorted(family.starts(self.space.problem), key=lambda start: start.turn) or [Start(math.inf, {})]
            entries += [(at > 0, start.turn, name, start.params) for at, start in enumerate(starts)]
        entries.sort(key=lambda entry: entry[:2])
        proposals = (Proposal(family=name, params=self.space.nearest(name, params)) for *_, name, params in entries)
        return list({each.key: each for each in proposals}.values())

    @cached_property
    def _coverage(self) -> float:
        """Rows before the first window in time, or in folds that a large table skips, have no such prediction."""
        trained = np.concatenate([fold.train for fold in self.plan.folds])
        return float(np.isin(trained, self.plan.scored_rows).mean())

    @cached_property
    def _stackers(self) -> list[Proposal]:
        """Where some inputs are blank, only trees serve: any other model would take a filled blank for a prediction."""
        if self._coverage < _LEAST_COVERAGE:
            return []
        return [each for each in self._portfolio if self._coverage == 1 or self.space.families[each.family].trees_knob]

    def ask(self, history: History) -> Proposal | Wait | Stop:
        own = history.noted("layer").values()
        first, second = ([each for each in own if each.notes["layer"] == layer] for layer in (1, 2))
        if not second and (member := self._first_layer(first, history)) is not None:
            return member
        if self._coverage < _LEAST_COVERAGE:
            return Stop("The first layer was fitted; too few rows have out-of-fold predictions to train a second.")
        if not all(isinstance(each, Trial) for each in first):
            return Wait()
        if not (inputs := self._inputs(first, history)):
            return Stop("No model of the first layer beat the dummy, so there was nothing to stack.")
        waiting = (each.model_copy(update={"inputs": inputs}) for each in self._stackers)
        if member := self._affordable([each for each in waiting if each.key not in history.seen], history.seconds_left):
            return member.model_copy(update={"notes": {"layer": 2}})
        if not self._stackers:
            return Stop(
                "The first layer was fitted; a second needs a tree family here, as some rows have no prediction."
            )
        return Stop("Both layers have been fitted." if second else "The first layer left no time for a second.")

    def _first_layer(self, first: list[Proposal], history: History) -> Proposal | None:
        seconds = history.seconds_left
        if first and self._stackers:
            # Of a counted budget it takes two thirds, or more if the second layer cannot use the rest.
            if history.trials_left is not None and history.trials_left <= min(
                math.ceil(len(first) / 2), len(self._stackers)
            ):
                return None
            if seconds is not None:
                seconds -= _SECOND_LAYER_SHARE * (self.plan.config.time_budget or 0)
        keys = {each.key for each in first}
        member = self._affordable([each for each in self._portfolio if each.key not in keys], seconds)
        return member and member.model_copy(update={"keep": True, "notes": {"layer": 1}})

    def _affordable(self, proposals: list[Proposal], seconds: float | None) -> Proposal | None:
        """The first that should finish in this time, told to settle for what it has if it does not."""
        if seconds is None:
            return next(iter(proposals), None)
        per_fold = seconds / self.plan.waves
        fitting = (each for each in proposals if self.space.cost(each) < per_fold)
        return next((each.model_copy(update={"fold_seconds": per_fold / 2}) for each in fitting), None)

    def _inputs(self, first: list[Proposal], history: History) -> tuple[int, ...]:
        """Each family's best in the first layer, if it beats the dummy."""
        floor = min((trial.loss for trial in history.trials if trial.family == "dummy"), default=math.inf)
        best = finalists_among(each for each in first if isinstance(each, Trial) and each.loss < floor)
        return tuple(sorted(trial.number for trial in best[:_MOST_INPUTS]))
