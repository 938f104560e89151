"""The charts of one search's knobs."""

import altair as alt
import pandas as pd

from ddmo.ui.theme import CHART_HEIGHT, MUTED, PRIMARY


def importance_chart(table: pd.DataFrame) -> alt.Chart:
    """A bar of `importance` for each `knob`."""
    return (
        alt.Chart(table, height=alt.Step(26))
        .mark_bar(color=PRIMARY, cornerRadiusEnd=3)
        .encode(
            x=alt.X("importance:Q", title="Share of the spread explained", axis=alt.Axis(format="%", tickCount=5)),
            y=alt.Y("knob:N", sort=None, title=None, axis=alt.Axis(labelLimit=200)),
            tooltip=[alt.Tooltip("knob:N", title="Knob"), alt.Tooltip("importance:Q", title="Share", format=".0%")],
        )
    )


def slice_chart(points: pd.DataFrame, knob: str, label: str, log: bool) -> alt.Chart:
    """Each `trial`'s `score` against its `value` of one knob."""
    if pd.api.types.is_numeric_dtype(points["value"]):
        scale = alt.Scale(type="log" if log else "linear", zero=False, nice=False, padding=12)
        x = alt.X("value:Q", title=knob, scale=scale)
    else:
        x = alt.X("value:N", title=knob, axis=alt.Axis(labelAngle=0 if points["value"].nunique() < 6 else -35))
    return (
        alt.Chart(points, height=CHART_HEIGHT)
        .mark_circle(size=55, opacity=0.65, color=PRIMARY)
        .encode(
            x=x,
            y=alt.Y("score:Q", title=label, scale=alt.Scale(zero=False)),
            tooltip=[
                alt.Tooltip("trial:Q", title="Trial"),
                alt.Tooltip("value", title="Value"),
                alt.Tooltip("score:Q", title=label, format=".4g"),
            ],
        )
    )


def parallel_chart(table: pd.DataFrame, label: str, greater_is_better: bool) -> alt.LayerChart | alt.FacetChart:
    """A line per `trial` through the `position` of each `knob`, coloured by its place among them."""
    table = table.assign(place=table["score"].rank(method="dense", ascending=not greater_is_better))
    x = alt.X("knob:N", sort=list(table["knob"].unique()), title=None, scale=alt.Scale(type="point", padding=0.4))
    x = x.axis(labelAngle=0, orient="top", grid=True, labelOverlap=False, labelLimit=130)
    y = alt.Y("position:Q", axis=None, scale=alt.Scale(domain=[-0.06, 1.06], nice=False))
    colour = alt.Color("place:Q", title="Place", scale=alt.Scale(range=[PRIMARY, f"{MUTED}50"], type="sqrt"))
    tips = [alt.Tooltip("trial:Q", title="Trial"), alt.Tooltip("score:Q", title=label, format=".4g")]
    lines = alt.Chart(table.sort_values("place", ascending=False, kind="stable")).mark_line(strokeWidth=1.5)
    few = table.groupby("knob")["position"].transform("nunique") <= 6
    ticks = table[few | table["position"].isin([0, 1])][["knob", "position", "label"]].drop_duplicates()
    return alt.layer(
        lines.encode(x=x, y=y, color=colour, detail="trial:N", tooltip=tips),
        alt.Chart(ticks).mark_text(align="left", dx=5, dy=-7, color=MUTED).encode(x=x, y=y, text="label:N"),
        height=CHART_HEIGHT + 40,
    )
