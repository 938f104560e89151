"""A space whose knobs come to light as a user's function asks for them."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ddmo.families import Knob, Params
from ddmo.families.custom import Custom, Suggester
from ddmo.search.space import Space
from ddmo.search.trial import Proposal


@dataclass(frozen=True)
class FunctionSpace(Space):
    """`knobs` sums up what the function was seen to ask for. Settings always come from calling it."""

    def _call(self, family: Custom, value_of: Callable[[str, Knob], Any]) -> Suggester:
        trial = Suggester(value_of)
        with contextlib.suppress(Exception):  # It fails again in a worker, which records the cause.
            family.function(trial)
        return trial

    def _nearest_call(self, family: Custom, wanted: Params) -> Suggester:
        return self._call(
            family, lambda name, knob: wanted[name] if name in wanted and knob.allows(wanted[name]) else knob.default
        )

    def draw(self, family: str, value_of: Callable[[str, Knob], Any]) -> Params:
        own = self.families[family]
        return self._call(own, value_of).recorded if isinstance(own, Custom) else super().draw(family, value_of)

    def nearest(self, family: str, wanted: Params) -> Params:
        own = self.families[family]
        return self._nearest_call(own, wanted).recorded if isinstance(own, Custom) else super().nearest(family, wanted)

    def knobs_of(self, proposal: Proposal) -> dict[str, Knob]:
        own = self.families[proposal.family]
        return self._nearest_call(own, proposal.params).knobs if isinstance(own, Custom) else super().knobs_of(proposal)

    def combinations(self, family: str, values_of: Callable[[Knob], Any]) -> Iterator[Proposal]:
        if not isinstance(own := self.families[family], Custom):
            return super().combinations(family, values_of)

        def extend(fixed: Params) -> Iterator[Proposal]:
            trial = self._nearest_call(own, fixed)
            if (name := next((name for name in trial.knobs if name not in fixed), None)) is None:
                yield Proposal(family=family, params=trial.recorded)
                return
            # Values of a stepped range may round to the same step.
            values = (self.nearest(family, fixed | {name: value})[name] for value in values_of(trial.knobs[name]))
            for value in dict.fromkeys(values):
                yield from extend(fixed | {name: value})

        return extend({})
