"""Charts of the frames in `ddmo.analysis.reasoning`."""

from typing import Any

import altair as alt
import pandas as pd

from ddmo.ui.theme import ACCENT, CHART_HEIGHT, GOOD, MUTED, PRIMARY, series_scale

_LEGEND = alt.Legend(title=None, orient="top", symbolOpacity=1, labelLimit=300)


def score_y(label: str, field: str = "score") -> alt.Y:
    return alt.Y(f"{field}:Q", title=label, scale=alt.Scale(zero=False))


def colours(field: str, palette: dict[str, str]) -> alt.Color:
    return alt.Color(f"{field}:N", scale=alt.Scale(domain=list(palette), range=list(palette.values())), legend=_LEGEND)


def _tooltip(label: str, *more: str) -> list[Any]:
    return ["trial:Q", "family:N", *more, alt.Tooltip("score:Q", title=label, format=".4~g")]


def family_chart(shares: pd.DataFrame, label: str) -> Any:
    long = shares.rename(columns={"share": "Trials", "time": "Time"}).melt(
        ["family", "trials", "best"], ["Trials", "Time"], "of", "part"
    )
    return (
        alt.Chart(long, height=150 + 40 * len(shares))
        .mark_bar()
        .encode(
            alt.X("part:Q", title="Share", axis=alt.Axis(format="%", tickCount=10)),
            alt.Y("family:N", title=None, sort=None),
            colours("of", {"Trials": PRIMARY, "Time": MUTED}),
            yOffset=alt.YOffset("of:N", sort=None),
            tooltip=["family:N", "trials:Q", alt.Tooltip("best:Q", title=f"Best {label}", format=".4~g")],
        )
    )


def bracket_chart(bracket: pd.DataFrame, title: str, units: str, label: str) -> Any:
    base = alt.Chart(bracket.dropna(subset="score")).encode(
        alt.X("resource:O", title=units, axis=alt.Axis(labelAngle=0, format=".4~g")), score_y(label)
    )
    lines = base.mark_line(color=PRIMARY, opacity=0.45, strokeWidth=1.5).encode(detail="configuration:N")
    fates = colours("fate", {"stopped": MUTED, "promoted": PRIMARY, "finished": ACCENT})
    points = base.mark_circle(size=70, opacity=0.85).encode(fates, tooltip=_tooltip(label, "fate:N"))
    return (lines + points).properties(title=title, height=CHART_HEIGHT + 100)


def pruning_chart(paths: pd.DataFrame, median: pd.DataFrame, label: str) -> Any:
    x, y = alt.X("fold:O", title="Folds run", axis=alt.Axis(labelAngle=0)), score_y(f"{label}, running mean")
    base = alt.Chart(paths).encode(x, y, colours("state", {"complete": PRIMARY, "pruned": ACCENT}))
    lines = base.mark_line(opacity=0.35, strokeWidth=1.2).encode(detail="trial:N")
    ends = base.transform_filter("datum.last").mark_circle(size=60).encode(tooltip=_tooltip(label))
    bar = alt.Chart(median).mark_line(color=GOOD, strokeDash=[6, 4], strokeWidth=2.5).encode(x, y)
    return (lines + ends + bar).properties(height=CHART_HEIGHT + 80)


def front_chart(pipelines: pd.DataFrame, label: str) -> Any:
    marked = pipelines.assign(place=pipelines.front.map({True: "on the front", False: "beaten"}))
    base = alt.Chart(marked).encode(
        alt.X("size:O", title="Steps, the model included", axis=alt.Axis(labelAngle=0)), score_y(label)
    )
    points = base.mark_circle(size=80).encode(
        colours("place", {"on the front": ACCENT, "beaten": MUTED}),
        tooltip=_tooltip(label, "features:N", "generation:Q", "change:N"),
    )
    return (points + base.transform_filter("datum.front").mark_line(color=ACCENT)).properties(height=CHART_HEIGHT + 40)


def climb_chart(climbs: pd.DataFrame, field: str, title: str) -> Any:
    return (
        alt.Chart(climbs, height=CHART_HEIGHT + 60)
        .mark_circle(opacity=0.8)
        .encode(
            alt.X("trial:Q", title="Trial", axis=alt.Axis(tickMinStep=1)),
            score_y(title, field),
            alt.Color("family:N", scale=series_scale(climbs.family), legend=alt.Legend(title=None)),
            alt.Size("rows:Q", scale=alt.Scale(range=[30, 220]), legend=None),
            tooltip=_tooltip("Score", "move:N", "rows:Q"),
        )
    )


def layer_chart(layers: pd.DataFrame, label: str) -> Any:
    palette = {"first layer": MUTED, "first layer, feeds the second": PRIMARY, "second layer": ACCENT}
    roles = [list(palette)[2 if layer == 2 else feeds] for layer, feeds in zip(layers.layer, layers.feeds, strict=True)]
    return (
        alt.Chart(layers.assign(role=roles), height=160 + 34 * layers.family.nunique())
        .mark_circle(opacity=0.8)
        .encode(
            alt.X("score:Q", title=label, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=8)),
            alt.Y("family:N", title=None, sort=None),
            colours("role", palette),
            alt.Size("weight:Q", scale=alt.Scale(range=[60, 500]), legend=None),
            tooltip=[*_tooltip(label), alt.Tooltip("weight:Q", format=".0%")],
        )
    )
