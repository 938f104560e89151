"""The charts of the Design page."""

import altair as alt
import numpy as np
import pandas as pd

from ddmo.ui.model.charts import Layers, amount_axis
from ddmo.ui.theme import CHART_HEIGHT, MUTED, PRIMARY, SEQUENTIAL, series_scale

_MOST_INPUTS = 15
_BANDS = 10
_MOST_ROWS_MARKED = 400


def sobol_chart(indices: pd.DataFrame) -> Layers:
    orders, shown = {"first": "Alone", "total": "With interactions"}, indices.head(_MOST_INPUTS)
    bars = pd.concat(
        pd.DataFrame({"input": shown["input"], "order": title, "share": shown[order]}).assign(
            low=shown[f"{order}_low"], high=shown[f"{order}_high"]
        )
        for order, title in orders.items()
    )
    base = alt.Chart(bars, height=36 * len(shown) + 100).encode(
        y=alt.Y("input:N", sort=None, title=None, axis=alt.Axis(labelLimit=160, labelOverlap=False)),
        yOffset="order:N",
        tooltip=["input:N", "order:N", *(alt.Tooltip(f"{name}:Q", format=".3f") for name in ("share", "low", "high"))],
    )
    colour = alt.Color("order:N", scale=series_scale(orders.values()), title=None, legend=alt.Legend(orient="bottom"))
    x = alt.X("share:Q", title="Share of the variance", axis=alt.Axis(format="%", tickCount=5))
    whiskers = base.mark_rule(color=MUTED, strokeWidth=2).encode(x="low:Q", x2="high:Q")
    return base.mark_bar().encode(x=x, color=colour) + whiskers


def _cells(values: pd.Series, field: str, title: str) -> tuple[dict[str, pd.Series], dict[str, object]]:
    """The fields and the channels of one side of a map. A number's cells reach halfway to their neighbours."""
    channel = alt.X if field == "x" else alt.Y
    if (values := values.infer_objects()).dtype.kind not in "iuf":
        return {field: values.astype(str)}, {field: channel(f"{field}:N", title=title, sort=None)}
    steps = np.unique(values)
    middles = (steps[1:] + steps[:-1]) / 2
    edges, at = (
        np.concatenate([[2 * steps[0] - middles[0]], middles, [2 * steps[-1] - middles[-1]]]),
        np.searchsorted(steps, values),
    )
    scale = alt.Scale(domain=[float(edges[0]), float(edges[-1])], nice=False, zero=False)
    fields = {field: values, f"{field}_from": edges[at], f"{field}_to": edges[at + 1]}
    start = channel(f"{field}_from:Q", title=title, scale=scale, axis=amount_axis())
    return fields, {field: start, f"{field}2": f"{field}_to:Q"}


def map_chart(grid: pd.DataFrame, field: str, x_title: str, y_title: str, rows: pd.DataFrame) -> Layers:
    """`prediction` or `std` in bands of colour, whose edges are contours, under dots for the `x` and `y` of `rows`."""
    (across, x), (up, y) = _cells(grid["x"], "x", x_title), _cells(grid["y"], "y", y_title)
    low, high = float(grid[field].min()), float(grid[field].max())
    scheme = {"name": SEQUENTIAL if field == "prediction" else "magma", "count": _BANDS}
    scale = alt.Scale(
        type="quantize", domain=[low, high if high > low else low + 1], scheme=scheme, zero=False, nice=True
    )
    legend = alt.Legend(type="gradient", format=",.4~g", gradientLength=CHART_HEIGHT - 20)
    colour = alt.Color("amount:Q", scale=scale, title=None, legend=legend)
    kinds = {name: "Q" if f"{name}_to" in side else "N" for name, side in (("x", across), ("y", up))}
    tips = [alt.Tooltip(f"{name}:{kinds[name]}", title=title) for name, title in (("x", x_title), ("y", y_title))]
    cells = alt.Chart(pd.DataFrame(across | up | {"amount": grid[field]}), height=CHART_HEIGHT + 80)
    # An outline in each cell's own colour hides the hairlines between cells.
    cells = cells.mark_rect(strokeWidth=0.8).encode(
        **x,
        **y,
        color=colour,
        stroke=alt.Stroke("amount:Q", scale=scale, legend=None),
        tooltip=[*tips, alt.Tooltip("amount:Q", title=field, format=".5~g")],
    )
    if "N" in kinds.values() or rows.empty:
        return alt.layer(cells)
    dots = alt.Chart(rows.dropna().head(_MOST_ROWS_MARKED)).encode(x="x:Q", y="y:Q")
    return cells + dots.mark_circle(color="white", stroke="black", strokeWidth=0.7, size=22, opacity=0.9, clip=True)


def front_chart(front: pd.DataFrame, x_title: str, y_title: str, z_title: str | None) -> alt.Chart:
    """`x`, `y` and perhaps `z` of each `point`."""
    titles = {"x": x_title, "y": y_title} | ({"z": z_title} if z_title else {})
    colour = (
        alt.Color("z:Q", title=z_title, scale=alt.Scale(scheme={"name": SEQUENTIAL})) if z_title else alt.value(PRIMARY)
    )
    return (
        alt.Chart(front, height=CHART_HEIGHT + 20)
        .mark_circle(size=60, opacity=1)
        .encode(
            x=alt.X("x:Q", title=x_title, scale=alt.Scale(zero=False), axis=amount_axis()),
            y=alt.Y("y:Q", title=y_title, scale=alt.Scale(zero=False), axis=amount_axis()),
            color=colour,
            tooltip=["point:Q", *(alt.Tooltip(f"{n}:Q", title=title, format=".5~g") for n, title in titles.items())],
        )
    )
