"""Charts of the frames in `ddmo.analysis.beliefs`. A range is drawn as a curve, and choices one by one."""

from typing import Any

import altair as alt
import pandas as pd

from ddmo.families import Knob
from ddmo.ui.reasoning.charts import colours, score_y
from ddmo.ui.theme import ACCENT, BAND_OPACITY, CHART_HEIGHT, GOOD, MUTED, PRIMARY


def _knob_x(knob: Knob, name: str) -> alt.X:
    if knob.choices is not None:
        return alt.X("value:N", title=name, sort=None, axis=alt.Axis(labelAngle=0 if len(knob.choices) < 5 else -35))
    scale = alt.Scale(type="log" if knob.log else "linear", domain=[knob.low, knob.high], nice=False)
    return alt.X("value:Q", title=name, scale=scale, axis=alt.Axis(format="~g", tickCount=6))


def _amounts(frame: pd.DataFrame, knob: Knob, **style: Any) -> alt.Chart:
    chart = alt.Chart(frame)
    return chart.mark_line(**style) if knob.choices is None else chart.mark_bar(**style)


def density_chart(densities: pd.DataFrame, knob: Knob, name: str) -> Any:
    long = densities.melt("value", ["good", "other"], "trials", "density")
    side_by_side = [] if knob.choices is None else [alt.XOffset("trials:N")]
    y, groups = alt.Y("density:Q", title="Density"), colours("trials", {"good": PRIMARY, "other": MUTED})
    return _amounts(long, knob).encode(_knob_x(knob, name), y, groups, *side_by_side).properties(height=CHART_HEIGHT)


def ratio_chart(densities: pd.DataFrame, knob: Knob, name: str) -> Any:
    ratio = _amounts(densities, knob, color=ACCENT).encode(_knob_x(knob, name), alt.Y("ratio:Q", title="Good ÷ other"))
    even = alt.Chart(pd.DataFrame({"ratio": [1]})).mark_rule(color=MUTED, strokeDash=[4, 4]).encode(y="ratio:Q")
    return (ratio + even).properties(height=CHART_HEIGHT)


def _next_rule(points: pd.DataFrame, x: alt.X) -> alt.Chart:
    return alt.Chart(points[points.next]).mark_rule(color=ACCENT, strokeDash=[4, 4]).encode(x)


def belief_chart(curve: pd.DataFrame, points: pd.DataFrame, knob: Knob, name: str, label: str) -> Any:
    x = _knob_x(knob, name)
    base = alt.Chart(curve).encode(x)
    spread = base.mark_area if knob.choices is None else base.mark_bar
    band = spread(color=PRIMARY, opacity=BAND_OPACITY).encode(score_y(label, "low"), alt.Y2("high:Q"))
    line = base.mark_line(color=PRIMARY) if knob.choices is None else base.mark_tick(color=PRIMARY, thickness=3)
    roles = points.dropna(subset="score").assign(role=points.next.map({False: "earlier trials", True: "next trial"}))
    dots = (
        alt.Chart(roles)
        .mark_circle(size=80, opacity=0.9)
        .encode(x, score_y(label), colours("role", {"earlier trials": MUTED, "next trial": ACCENT}))
        .encode(tooltip=["trial:Q", alt.Tooltip("score:Q", title=label, format=".4~g")])
    )
    layers = band + line.encode(score_y(label, "mean")) + _next_rule(points, x) + dots
    return layers.properties(height=CHART_HEIGHT + 40)


def improvement_chart(curve: pd.DataFrame, points: pd.DataFrame, knob: Knob, name: str) -> Any:
    x = _knob_x(knob, name)
    gains = _amounts(curve, knob, color=GOOD).encode(x, alt.Y("improvement:Q", title="Expected gain"))
    return (gains + _next_rule(points, x)).properties(height=170)
