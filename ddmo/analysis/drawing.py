"""The geometry of the charts in the HTML comparison, which are plain SVG and so need no script."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ddmo.analysis.convergence import baseline_levels, score_range

LEFT, RIGHT, TOP, BOTTOM = 70, 470, 10, 260


@dataclass(frozen=True)
class Axis:
    """Maps values from `low` to `high` onto pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float
    log: bool = False

    def __call__(self, values: Any) -> Any:
        scale = (lambda each: np.log(np.maximum(each, self.low / 2))) if self.log else np.asarray
        share = (scale(values) - scale(self.low)) / (scale(self.high) - scale(self.low) or 1)
        return np.round(self.start + np.clip(share, -1, 2) * (self.end - self.start), 1)

    def ticks(self) -> list[tuple[float, str]]:
        if self.log:
            powers = np.arange(math.ceil(math.log10(self.low)), math.floor(math.log10(self.high)) + 1)
            values = 10.0 ** powers[:: 1 + len(powers) // 7]
        else:
            rough = (self.high - self.low or 1) / 6
            step = next(each for n in (1, 2, 5, 10) if (each := n * 10.0 ** math.floor(math.log10(rough))) >= rough)
            values = step * np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(float(self(value)), f"{value:.8g}") for value in values]


def convergence_drawing(curves: pd.DataFrame, baselines: pd.DataFrame) -> dict[str, Any]:
    low, high, log = shown = score_range(curves, baselines)
    x, y = Axis(0, float(curves["x"].max()), LEFT, RIGHT), Axis(low, high, BOTTOM, TOP, log)
    lines = []
    for name, curve in curves.groupby("name", sort=False):
        line, lower, upper = (_stairs(x(curve["x"]), y(curve[column])) for column in ("score", "low", "high"))
        lines.append({"name": name, "line": " ".join(line), "band": " ".join([*lower, *reversed(upper)])})
    levels = [(name, float(y(score))) for name, score in baseline_levels(baselines, shown).itertuples(index=False)]
    return {"lines": lines, "levels": levels, "x_ticks": x.ticks(), "y_ticks": y.ticks()}


def _stairs(xs: Sequence[float], ys: Sequence[float]) -> list[str]:
    return [f"{x},{y}" for x, y in zip(np.repeat(xs, 2)[1:], np.repeat(ys, 2)[:-1], strict=True)]


def gap_drawing(table: pd.DataFrame) -> dict[str, Any]:
    """Each tested entry's gain and interval, in percent of a bar's width."""
    tested = table.dropna(subset="gain")
    x = Axis(min([0, *tested["gain_low"]]), max([0, *tested["gain_high"]]), 3, 97)
    rows = [row | {"at": x([row["gain_low"], row["gain"], row["gain_high"]])} for row in tested.to_dict("records")]
    return {"zero": float(x(0)), "rows": rows}
