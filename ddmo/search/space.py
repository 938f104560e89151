"""The one conditional space of a search: a choice of family, then that family's knobs."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ddmo.families import Family, Knob, Params, Problem
from ddmo.families.base import complete
from ddmo.search.trial import Proposal

_DRAWS = 50


@dataclass(frozen=True)
class Space:
    problem: Problem
    families: dict[str, Family]
    knobs: dict[str, dict[str, Knob]]

    def draw(self, family: str, value_of: Callable[[str, Knob], Any]) -> Params:
        """Settings whose active knobs get their values from `value_of(name, knob)`, in order."""
        params: Params = {}
        for name, knob in self.knobs[family].items():
            if knob.is_active(params):
                params[name] = value_of(name, knob)
        return params

    def nearest(self, family: str, wanted: Params) -> Params:
        """The wanted settings where this space allows them, and its defaults elsewhere."""
        knobs = self.knobs[family]
        return complete(
            {name: each for name, each in wanted.items() if name in knobs and knobs[name].allows(each)}, knobs
        )

    def contains(self, proposal: Proposal) -> bool:
        return proposal.family in self.knobs and self.nearest(proposal.family, proposal.params) == proposal.params

    def knobs_of(self, proposal: Proposal) -> dict[str, Knob]:
        """The knob behind each setting of a proposal that this space contains."""
        return {name: self.knobs[proposal.family][name] for name in proposal.params}

    def only(self, family: str) -> "Space":
        return Space(self.problem, {family: self.families[family]}, {family: self.knobs[family]})

    def cost(self, proposal: Proposal) -> float:
        """Modelled seconds for one fold at the full resource."""
        return self.families[proposal.family].cost(proposal.params, self.problem)

    def sample(self, rng: np.random.Generator, family: str | None = None) -> Proposal:
        family = family or list(self.families)[rng.integers(len(self.families))]
        return Proposal(family=family, params=self.draw(family, lambda _, knob: knob.from_unit(rng.random())))

    def sample_unseen(self, rng: np.random.Generator, seen: Container[str]) -> Proposal | None:
        """A random proposal whose key is not in `seen`, or None once a finite space is used up."""
        draws = (self.sample(rng) for _ in range(_DRAWS))
        everything = (each for family in self.families for each in self.combinations(family, _all_or_some(rng)))
        return next((each for source in (draws, everything) for each in source if each.key not in seen), None)

    def combinations(self, family: str, values_of: Callable[[Knob], Any]) -> Iterator[Proposal]:
        """Every combination of the values that `values_of` gives the family's active knobs."""

        def extend(params: Params, rest: list[tuple[str, Knob]]) -> Iterator[Proposal]:
            if not rest:
                yield Proposal(family=family, params=params)
                return
            name, knob = rest[0]
            for more in ({name: value} for value in values_of(knob)) if knob.is_active(params) else [{}]:
                yield from extend(params | more, rest[1:])

        return extend({}, list(self.knobs[family].items()))


def _all_or_some(rng: np.random.Generator) -> Callable[[Knob], Any]:
    return lambda knob: knob.values() or [knob.from_unit(rng.random())]
