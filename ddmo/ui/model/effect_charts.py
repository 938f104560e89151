"""The charts of what columns do to a prediction."""

from typing import Any

import altair as alt
import pandas as pd

from ddmo.ui.model.charts import Layers, amount_axis
from ddmo.ui.theme import ACCENT, BAND_OPACITY, CHART_HEIGHT, MUTED, PRIMARY, series_scale

_MOST_BARS = 12


def _bars(table: pd.DataFrame, label: str) -> alt.Chart:
    axis = alt.Axis(labelLimit=220, labelOverlap=False)
    return alt.Chart(table, height=alt.Step(28)).encode(y=alt.Y(f"{label}:N", sort=None, title=None, axis=axis))


def importance_chart(table: pd.DataFrame, title: str) -> Layers:
    shown = table.head(_MOST_BARS)
    base = _bars(
        shown.assign(low=shown["importance"] - shown["std"], high=shown["importance"] + shown["std"]), "column"
    )
    tips = ["column:N", *(alt.Tooltip(f"{name}:Q", format=".3~g") for name in ("importance", "std"))]
    bars = base.mark_bar(color=PRIMARY).encode(x=alt.X("importance:Q", title=title, axis=amount_axis()), tooltip=tips)
    return bars + base.mark_rule(color=MUTED, strokeWidth=2).encode(x="low:Q", x2="high:Q")


def effects_chart(effects: pd.DataFrame, title: str) -> alt.Chart:
    shown = effects.head(_MOST_BARS)
    values = ["blank" if pd.isna(v) else f"{v:.5g}" if isinstance(v, float) else str(v) for v in shown["value"]]
    bars = pd.DataFrame({"label": shown["column"] + " = " + pd.Series(values, dtype=str), "effect": shown["effect"]})
    colour = alt.when(alt.datum.effect > 0).then(alt.value(ACCENT)).otherwise(alt.value(PRIMARY))
    tips = [alt.Tooltip("label:N", title="column"), alt.Tooltip("effect:Q", format="+.3~g")]
    x = alt.X("effect:Q", title=title, axis=amount_axis())
    return _bars(bars, "label").mark_bar().encode(x=x, color=colour, tooltip=tips)


def curve_chart(
    curve: pd.DataFrame,
    x_title: str,
    y_title: str | None,
    domain: list[float] | None = None,
    height: int = CHART_HEIGHT,
) -> Layers:
    """`prediction` by `value`, from `low` to `high` where those are known; a line for each `class` if there are any."""
    values = curve["value"].infer_objects()
    kind = {"M": "T", **dict.fromkeys("iuf", "Q")}.get(values.dtype.kind, "N")
    curve = curve.assign(value=values.astype(str) if kind == "N" else values)
    looks: dict[str, dict[str, Any]] = {
        "Q": {"scale": alt.Scale(zero=False, nice=False), "axis": amount_axis()},
        "T": {},
        "N": {"sort": None, "axis": alt.Axis(labelAngle=0 if values.nunique() < 5 else -40)},
    }
    scale = alt.Scale(zero=False, domain=domain or alt.Undefined, nice=True)
    base = alt.Chart(curve, height=height).encode(x=alt.X(f"value:{kind}", title=x_title, **looks[kind]))
    tips = [alt.Tooltip(f"value:{kind}"), alt.Tooltip("prediction:Q", format=".5~g")]
    line = base.mark_circle(size=70, opacity=1) if kind == "N" else base.mark_line()
    line = line.encode(y=alt.Y("prediction:Q", title=y_title, scale=scale, axis=amount_axis()), tooltip=tips)
    if "class" in curve and curve["class"].nunique() > 1:
        names = curve["class"].astype(str)
        colour = alt.Color("class:N", scale=series_scale(names), title=None, legend=alt.Legend(orient="bottom"))
        return alt.layer(line.encode(color=colour).properties(data=curve.assign(**{"class": names})))
    band = (
        base.mark_rule(strokeWidth=10, opacity=2 * BAND_OPACITY)
        if kind == "N"
        else base.mark_area(opacity=BAND_OPACITY)
    )
    layers = [band.encode(y=alt.Y("low:Q", title=y_title), y2="high:Q")] if curve["low"].notna().any() else []
    return alt.layer(*layers, line).encode(color=alt.value(PRIMARY))
