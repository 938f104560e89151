"""Cost-aware search in FLAML's manner (Wang et al. 2021; Wu et al. 2021).

Each family climbs from its cheapest settings by randomised direct search, on a sample that grows when new settings
stop paying. Families take turns by their estimated cost of an improvement.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from ddmo.config import Options
from ddmo.families import Knob, Params
from ddmo.search.strategies.base import EXHAUSTED, History, Stop, Strategy, Wait
from ddmo.search.strategies.climb import GROWTH, Climb
from ddmo.search.strategies.rationing import best_first, last_call, modelled_seconds
from ddmo.search.trial import Proposal, Trial

_FIRST_STEP, _LAST_STEP = 0.2, 0.02
#: A knob leaves its default at the start only if that cuts the cost to this share.
_SAVING = 0.8
_DIRECTIONS = 12
#: So many of the leading families get every row at the end, since a sample can misjudge their order.
_FINALISTS = 2


class FrugalSettings(Options):
    first_rows: int = Field(default=500, ge=20, description="The rows of each family's first sample.")


class Frugal(Strategy):
    name = "frugal"
    summary = "Starts with the cheapest settings on a sample of rows, and tries dearer ones only as they pay."
    Settings = FrugalSettings

    def ask(self, history: History) -> Proposal | Wait | Stop:
        climbs, busy = {family: Climb(family) for family in self.space.families}, set()
        for each in history.noted("move").values():
            if isinstance(each, Trial):
                timed = each.seconds / len(self.plan.folds)
                cost = modelled_seconds(self.plan, each, each.fraction) if self.plan.repeats else timed
                climbs[each.family].add(each, max(cost, 1e-4))
            else:
                busy.add(each.family)
        leaders = best_first([climb.best for climb in climbs.values() if climb.best])
        if history.trials_left != 0:
            grown = self._in_full(climbs, leaders[:1], busy)
            if grown is not None and last_call(self.plan, history, leaders[0]):
                return grown
            for climb, cost in self._in_turn(list(climbs.values()), leaders, history.number):
                # Passing its turn to a worse family would keep the workers busy, but waste the trials.
                if climb.family in busy:
                    return Wait()
                if (proposal := self._next(climb, history)) is not None:
                    return proposal.model_copy(update={"notes": proposal.notes | {"cost_of_improvement": cost}})
        return Wait() if busy else self._in_full(climbs, leaders[:_FINALISTS], busy) or EXHAUSTED

    def _in_full(self, climbs: dict[str, Climb], leaders: list[Trial], busy: set[str]) -> Proposal | None:
        """Every row for the first of these leaders that has only had a sample."""
        waiting = (each for each in leaders if each.family not in busy and each.fraction < 1)
        return next((_grown(each, 1.0) for each in waiting if climbs[each.family].can_grow), None)

    def _in_turn(self, climbs: list[Climb], leaders: list[Trial], number: int) -> list[tuple[Climb, float]]:
        """In a random order, with each one's chance of coming first in inverse proportion to its cost."""
        best_loss = leaders[0].loss if leaders else math.inf
        costs = [
            climb.cost_of_improvement(best_loss)
            if climb.trials
            else modelled_seconds(self.plan, start := self._start(climb.family), start.fraction)
            for climb in climbs
        ]
        order = np.argsort(costs * self.rng(number).exponential(size=len(costs)) if leaders else costs)
        return [(climbs[at], costs[at]) for at in order]

    def _start(self, family: str) -> Proposal:
        """The defaults, with each knob that bears on the cost at its cheap end."""

        def cost(params: Params) -> float:
            return self.space.cost(Proposal(family=family, params=params))

        params, knobs = self.space.nearest(family, {}), self.space.knobs[family]
        ends = [(name, end) for name, knob in knobs.items() for end in knob.choices or (knob.low, knob.high)]
        while ends:
            cheapest = min((self.space.nearest(family, params | {name: end}) for name, end in ends), key=cost)
            if cost(cheapest) >= _SAVING * cost(params):
                break
            params = cheapest
        rows = max(self.settings.first_rows, 20 * self.space.problem.n_classes)
        fraction = _or_all(rows / self.space.problem.rows)
        return Proposal(family=family, params=params, fraction=fraction, notes={"move": "start"})

    def _next(self, climb: Climb, history: History) -> Proposal | None:
        if not climb.trials:
            # The climb needs a trial of its own to stand on, so this runs even if a baseline had these settings.
            return self._start(climb.family)
        best, can_grow = climb.best, climb.cost_of_more_rows < math.inf
        if best is None or climb.cost_of_new_settings < climb.cost_of_more_rows:
            moved = self._step(climb, history) or (None if can_grow else self._restart(climb, history))
            if moved is not None:
                return moved.model_copy(update={"fraction": (best or climb.trials[0]).fraction})
        return _grown(best, _or_all(GROWTH * best.fraction)) if best and can_grow else None

    def _step(self, climb: Climb, history: History) -> Proposal | None:
        """A step in a random direction or, if the last one failed, the opposite way. None once the steps are tiny."""
        knobs = self.space.knobs[climb.family]
        free = [name for name, knob in knobs.items() if len(knob.choices or "..") > 1]
        step = _FIRST_STEP / 2 ** (climb.misses // 2 ** min(len(free), 4))
        if (here := climb.here) is None or not free or step < _LAST_STEP:
            return None
        last = climb.trials[-1]
        tries = [("forward", [history.number, attempt]) for attempt in range(_DIRECTIONS)]
        if last.notes["move"] == "forward" and last is not here:
            tries.insert(0, ("back", last.notes["direction"]))
        for move, direction in tries:
            rng = self.rng(*direction, 1)
            unit = rng.normal(size=len(free))
            length = step * math.sqrt(len(free)) * (1 if move == "forward" else -1)
            shifts = dict(zip(free, length * unit / np.linalg.norm(unit), strict=True))
            notes = {"move": move, "from": here.number, "direction": direction, "step": step}
            proposal = Proposal(family=climb.family, params=self._shifted(here, shifts, rng), notes=notes)
            if proposal.key not in history.seen:
                return proposal
        return None

    def _shifted(self, here: Trial, shifts: dict[str, float], rng: np.random.Generator) -> Params:
        def value_of(name: str, knob: Knob) -> Any:
            value, shift = here.params.get(name, knob.default), shifts.get(name, 0.0)
            if knob.choices is None:
                return knob.from_unit(knob.to_unit(value) + shift)
            # Choices have no order, so the shift is a chance of drawing again.
            return knob.from_unit(rng.random()) if rng.random() < 2 * abs(shift) else value

        return self.space.draw(here.family, value_of)

    def _restart(self, climb: Climb, history: History) -> Proposal | None:
        alone = replace(self.space, families={climb.family: self.space.families[climb.family]})
        drawn = alone.sample_unseen(self.rng(history.number, 2), history.seen)
        return drawn and drawn.model_copy(update={"notes": {"move": "restart"}})


def _or_all(fraction: float) -> float:
    """A sample of over half the rows saves too little to be worth it."""
    return fraction if fraction <= 0.5 else 1.0


def _grown(trial: Trial, fraction: float) -> Proposal:
    notes = {"move": "grow"}
    return Proposal(family=trial.family, params=trial.params, fraction=fraction, promotes=trial.number, notes=notes)
