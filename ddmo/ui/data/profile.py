"""What a table's columns hold, as frames and a chart."""

import altair as alt
import numpy as np
import pandas as pd

from ddmo.data import Table
from ddmo.ui import theme

_BARS = 20


def distribution(table: Table, name: str) -> pd.DataFrame:
    """The `rows` of each `value`, or in each span from `low` to `high`. Blanks are not counted."""
    kind, column = table.kinds[name], table.frame[name]
    if kind in ("number", "date"):
        values = table.floats(name)
        values = values[np.isfinite(values)]
        distinct, counts = np.unique(values, return_counts=True)
        if kind == "number" and len(distinct) <= _BARS:
            return pd.DataFrame({"value": [f"{each:.15g}" for each in distinct], "rows": counts})
        if len(distinct) > 1:
            edges = _edges(distinct)
            ends = pd.to_datetime(edges.astype("int64"), unit="s") if kind == "date" else edges
            return pd.DataFrame({"low": ends[:-1], "high": ends[1:], "rows": np.histogram(values, edges)[0]})
    commonest = column.value_counts().head(_BARS)
    return pd.DataFrame({"value": commonest.index.map(str), "rows": commonest.to_numpy()})


def _edges(distinct: np.ndarray) -> np.ndarray:
    low, high = distinct[0], distinct[-1]
    if not (distinct % 1).any() and max(-low, high) < 2**53:
        # Spans that hold now three whole numbers and now four would draw a comb.
        step = np.ceil((high - low + 1) / _BARS)
        return np.arange(low, high + step + 1, step)[: int((high - low) // step) + 2]
    share = np.linspace(0, 1, _BARS + 1)
    return np.unique(low * (1 - share) + high * share)


def profile(table: Table, names: list[str]) -> pd.DataFrame:
    rows = [
        {
            "Column": name,
            "Kind": table.kinds[name],
            "Blank": table.frame[name].isna().mean(),
            "Distinct": table.frame[name].nunique(),
            "Distribution": distribution(table, name)["rows"].tolist(),
        }
        for name in names
    ]
    return pd.DataFrame(rows)


def distribution_chart(counts: pd.DataFrame) -> alt.Chart:
    chart = alt.Chart(counts, height=240)
    rows = alt.Y("rows:Q", title="Rows", axis=alt.Axis(tickMinStep=1))
    if "value" in counts:
        value = alt.X("value:N", sort=None, title=None, axis=alt.Axis(labelAngle=0 if len(counts) < 6 else -40))
        return chart.mark_bar(color=theme.PRIMARY).encode(value, rows, tooltip=["value:N", "rows:Q"])
    kind = "T" if counts["low"].dtype.kind == "M" else "Q"
    low = alt.X(f"low:{kind}", title=None, scale=alt.Scale(zero=False, nice=False))
    return chart.mark_rect(color=theme.PRIMARY, x2Offset=-1).encode(
        low, rows, x2="high", y2=alt.datum(0), tooltip=[f"low:{kind}", f"high:{kind}", "rows:Q"]
    )
