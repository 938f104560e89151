"""Every combination of a few values per knob, in shuffled order."""

from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np
from pydantic import Field

from ddmo.config import Options
from ddmo.errors import ConfigError
from ddmo.families import Knob
from ddmo.search.plan import Plan
from ddmo.search.space import Space
from ddmo.search.strategies.base import History, Stop, Strategy
from ddmo.search.trial import Proposal

_MOST_POINTS = 100_000


class GridSettings(Options):
    points: int = Field(default=3, ge=2, le=1000, description="Values along each range, both ends included.")


def _axis(knob: Knob, points: int) -> tuple[Any, ...]:
    if (values := knob.values()) is not None and (knob.choices is not None or len(values) <= points):
        return tuple(values)
    spaced = (np.geomspace if knob.log else np.linspace)(knob.low, knob.high, points).tolist()
    rounded = (round(each) if knob.integer else float(f"{each:.12g}") for each in spaced)
    return tuple(dict.fromkeys(min(max(each, knob.low), knob.high) for each in rounded))


def _grid(space: Space, points: int) -> list[Proposal]:
    axis = cache(partial(_axis, points=points))
    everything = (each for family in space.families for each in space.combinations(family, axis))
    if len(grid := list(islice(everything, _MOST_POINTS + 1))) > _MOST_POINTS:
        raise ConfigError(f"The grid has over {_MOST_POINTS:,} points; lower the setting points, or fix some knobs.")
    return grid


class Grid(Strategy):
    name = "grid"
    summary = "Tries every combination of a few values per knob, in shuffled order."
    Settings = GridSettings
    finite = True

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        grid = _grid(self.space, self.settings.points)
        self._points = [grid[at] for at in self.rng().permutation(len(grid))]

    def preview(self) -> str:
        size, limit = len(self._points), self.plan.config.n_trials
        text = f"The grid has {size:,} point{'s' * (size != 1)}, which is {size * len(self.plan.folds):,} fits"
        return text + (f"; {limit:,} of the points will be tried." if limit is not None and limit < size else ".")

    def ask(self, history: History) -> Proposal | Stop:
        if (position := len(history.noted("point"))) == len(self._points):
            return Stop("Every point of the grid has been tried.")
        return self._points[position].model_copy(update={"notes": {"point": position}})
