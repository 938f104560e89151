"""The charts that set searches side by side."""

import altair as alt
import pandas as pd

from ddmo.analysis.convergence import baseline_levels, score_range
from ddmo.ui.theme import BAD, BAND_OPACITY, CHART_HEIGHT, GOOD, MAX_MARKS, MUTED, PRIMARY, SERIES

Layers = alt.LayerChart | alt.FacetChart

_OTHERS = "the others"
_VERDICTS = alt.Scale(domain=["better", "tie", "worse", "reference"], range=[GOOD, MUTED, BAD, PRIMARY])


def convergence_chart(curves: pd.DataFrame, baselines: pd.DataFrame, x_title: str, y_title: str) -> Layers:
    """The first lines get a colour each, and any beyond the palette share one grey."""
    low, high, log = shown = score_range(curves, baselines)
    names = list(curves["name"].unique())
    coloured = names if len(names) <= len(SERIES) else names[:5]
    curves = curves.assign(legend=curves["name"].where(curves["name"].isin(coloured), _OTHERS))
    grey = len(coloured) < len(names)
    colours = alt.Scale(domain=coloured + [_OTHERS] * grey, range=[*SERIES[: len(coloured)], *[f"{MUTED}50"] * grey])
    legend = alt.Legend(orient="bottom", columns=3, labelLimit=320, symbolType="stroke", symbolOpacity=1)
    scale = alt.Scale(domain=[low, high], type="log" if log else "linear", nice=False, zero=False)
    whole = curves["x"].dtype.kind == "i"
    base = alt.Chart().encode(
        x=alt.X("x:Q", title=x_title, axis=alt.Axis(tickMinStep=1 if whole else 0, grid=False)),
        color=alt.Color("legend:N", scale=colours, title=None, legend=legend),
        detail="name:N",
    )
    tips = [alt.Tooltip("name:N", title="Search"), alt.Tooltip("x:Q", title=x_title, format=".4~g")]
    tips.append(alt.Tooltip("score:Q", title=y_title, format=".4g"))
    y = alt.Y("score:Q", scale=scale, title=y_title)
    levels = alt.Chart(baseline_levels(baselines, shown)).encode(y=y)
    layers = [
        levels.mark_rule(color=MUTED, strokeDash=[4, 4]),
        levels.mark_text(color=MUTED, align="left", x="width", dx=6).encode(text="name:N"),
        base.mark_line(interpolate="step-after", clip=True).encode(y=y, tooltip=tips),
    ]
    if (curves["searches"] > 1).any():
        band = base.mark_area(interpolate="step-after", opacity=BAND_OPACITY, clip=True)
        layers.insert(0, band.encode(y=alt.Y("low:Q", scale=scale, title=y_title), y2="high:Q"))
    if not grey:
        layers.append(base.mark_circle(size=28, opacity=1, clip=True).encode(y=y, tooltip=tips))
    return alt.layer(*layers, data=curves.iloc[::-1], height=CHART_HEIGHT + 80)


def gap_chart(table: pd.DataFrame, x_title: str) -> Layers:
    """Each `name`'s `gain` from `gain_low` to `gain_high`, coloured by its `verdict`."""
    rows = table.dropna(subset="verdict")[["name", "verdict", "gain", "gain_low", "gain_high"]].fillna(0)
    numbers = {"gain": "Gain", "gain_low": "95% from", "gain_high": "95% to"}
    base = alt.Chart().encode(
        y=alt.Y("name:N", sort=None, title=None, axis=alt.Axis(labelLimit=320)),
        color=alt.Color("verdict:N", scale=_VERDICTS, title=None, legend=alt.Legend(orient="bottom")),
        tooltip=[
            alt.Tooltip("name:N", title="Model"),
            *(alt.Tooltip(f"{name}:Q", title=title, format=".4g") for name, title in numbers.items()),
        ],
    )
    return alt.layer(
        alt.Chart(pd.DataFrame({"gain": [0]})).mark_rule(color=MUTED, strokeDash=[4, 4]).encode(x="gain:Q"),
        base.mark_rule(strokeWidth=2).encode(x=alt.X("gain_low:Q", title=x_title), x2="gain_high:Q"),
        base.mark_circle(size=80, opacity=1).encode(x="gain:Q"),
        data=rows,
        height=alt.Step(28),
    )


def cost_chart(points: pd.DataFrame, x_title: str, y_title: str) -> Layers:
    """Each `name`'s `score` against its `cost`, coloured by its `verdict` and labelled with its `rank`."""
    dots = (
        alt.Chart(points.head(MAX_MARKS // 2).iloc[::-1], height=CHART_HEIGHT + 60)
        .mark_circle(size=110, opacity=0.85)
        .encode(
            x=alt.X("cost:Q", title=x_title, scale=alt.Scale(type="log", nice=False, padding=20)),
            y=alt.Y("score:Q", title=y_title, scale=alt.Scale(zero=False, padding=12)),
            color=alt.Color("verdict:N", scale=_VERDICTS, legend=None),
            tooltip=[
                alt.Tooltip("name:N", title="Model"),
                alt.Tooltip("score:Q", title=y_title, format=".4g"),
                alt.Tooltip("cost:Q", title=x_title, format=",.3~r"),
            ],
        )
    )
    return dots + dots.mark_text(align="left", dx=9).encode(text="rank:Q")
