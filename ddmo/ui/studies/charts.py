"""The charts of races and nested scores."""

import altair as alt
import pandas as pd

from ddmo.ui import theme


def race_chart(curves: pd.DataFrame, lines: pd.DataFrame, x_title: str, y_title: str) -> alt.LayerChart:
    """`lines` has a `name` and a `score` for each reference. Poor first trials are cut off, so that the ends show."""
    late = curves[curves["x"] >= curves["x"].max() / 6]
    low, high = late["low"].min(), late["high"].max()
    margin = 0.08 * (high - low) or 0.01 * abs(high) or 1
    scale = alt.Scale(domain=[low - margin, high + margin], nice=False)
    step = 0 if (curves["x"] % 1).any() else 1
    base = alt.Chart(curves).encode(
        x=alt.X("x:Q", title=x_title, scale=alt.Scale(nice=False), axis=alt.Axis(tickMinStep=step)),
        color=alt.Color("strategy:N", title=None, scale=theme.series_scale(curves["strategy"])).legend(
            orient="top", symbolOpacity=1
        ),
    )
    band = base.mark_area(opacity=theme.BAND_OPACITY, interpolate="step-after", clip=True).encode(
        y=alt.Y("low:Q", title=y_title, scale=scale), y2="high:Q"
    )
    tooltip = ["strategy:N", alt.Tooltip("x:Q", title=x_title, format=".3~g"), alt.Tooltip("mean:Q", format=".4g")]
    mean = base.mark_line(interpolate="step-after", clip=True).encode(y="mean:Q", tooltip=tooltip)
    # A strategy that reaches the full resource only at its end has no line to draw.
    ends = base.transform_filter(alt.datum.x == float(curves["x"].max())).mark_circle(size=70, opacity=1)
    ends = ends.encode(y="mean:Q", tooltip=tooltip)
    references = alt.Chart(lines[lines["score"].between(low - margin, high + margin)]).encode(y="score:Q")
    rules = references.mark_rule(color=theme.MUTED, strokeDash=[4, 4])
    names = references.mark_text(color=theme.MUTED, align="right", dx=-10, dy=-7)
    names = names.encode(x=alt.value("width"), text="name:N")
    return (band + mean + ends + rules + names).properties(height=theme.CHART_HEIGHT + 60)


def nested_chart(scores: pd.DataFrame, title: str) -> alt.LayerChart:
    """`scores` has a `score` for each `name` and `fold`. The tick is the mean."""
    base = alt.Chart(scores).encode(
        y=alt.Y("name:N", title=None, sort=None, axis=alt.Axis(labelLimit=300)),
        color=alt.Color("name:N", legend=None, scale=theme.series_scale(scores["name"])),
    )
    folds = base.mark_circle(size=80, opacity=0.6).encode(
        x=alt.X("score:Q", title=title, scale=alt.Scale(zero=False, padding=20)),
        tooltip=["fold:O", alt.Tooltip("score:Q", format=".4g")],
    )
    mean = base.mark_tick(thickness=3, size=30, opacity=1).encode(x="mean(score):Q")
    return (folds + mean).properties(height=210)
