"""The charts of a model's errors. Field names are fixed; users' names go only into titles and values."""

import altair as alt
import numpy as np
import pandas as pd

from ddmo.ui.theme import CHART_HEIGHT, MAX_MARKS, MUTED, PRIMARY, series_scale

Layers = alt.LayerChart | alt.FacetChart

_SHARE = alt.Scale(domain=[0, 1])
_MOST_CONFUSED_CLASSES = 20


def _diagonal(low: float, high: float, x: str, y: str) -> alt.Chart:
    ends = pd.DataFrame({x: [low, high], y: [low, high]})
    return alt.Chart(ends).mark_line(color=MUTED, strokeDash=[4, 4], strokeWidth=1).encode(x=f"{x}:Q", y=f"{y}:Q")


def _class_lines(curves: pd.DataFrame, x: str, x_title: str, y: str, y_title: str) -> alt.Chart:
    legend = alt.Legend(orient="bottom", columns=3, symbolType="stroke") if curves["class"].nunique() > 1 else None
    numbers = {"threshold": "Threshold", x: x_title, y: y_title}
    return (
        alt.Chart(curves.reset_index(names="step"), height=CHART_HEIGHT + (50 if legend else 0))
        .mark_line()
        .encode(
            x=alt.X(f"{x}:Q", title=x_title, scale=_SHARE),
            y=alt.Y(f"{y}:Q", title=y_title, scale=_SHARE),
            order="step:Q",
            color=alt.Color("class:N", scale=series_scale(curves["class"]), legend=legend, title=None),
            tooltip=["class:N", *(alt.Tooltip(f"{n}:Q", title=title, format=".3f") for n, title in numbers.items())],
        )
    )


def roc_chart(curves: pd.DataFrame) -> Layers:
    lines = _class_lines(curves, "false_positive_rate", "False positive rate", "recall", "Recall")
    return lines + _diagonal(0, 1, "false_positive_rate", "recall")


def precision_recall_chart(curves: pd.DataFrame) -> alt.Chart:
    return _class_lines(curves, "recall", "Recall", "precision", "Precision")


def calibration_chart(bins: pd.DataFrame) -> Layers:
    base = alt.Chart(bins, height=CHART_HEIGHT).encode(
        x=alt.X("predicted:Q", title="Predicted probability", scale=_SHARE),
        y=alt.Y("observed:Q", title="Observed share", scale=_SHARE),
    )
    dots = base.mark_circle(color=PRIMARY, opacity=1).encode(
        size=alt.Size("rows:Q", legend=None, scale=alt.Scale(range=[20, 220])),
        tooltip=[alt.Tooltip("predicted:Q", format=".3f"), alt.Tooltip("observed:Q", format=".3f"), "rows:Q"],
    )
    return base.mark_line(color=PRIMARY, strokeWidth=1.5) + dots + _diagonal(0, 1, "predicted", "observed")


def confusion_chart(counts: pd.DataFrame) -> Layers:
    """Of the commonest classes. A cell's shade is its share of the actual class."""
    totals = counts.sum(axis=1).to_numpy()
    kept = np.sort(np.argsort(-totals, kind="stable")[:_MOST_CONFUSED_CLASSES])
    labels, shown = counts.index[kept].tolist(), counts.to_numpy()[np.ix_(kept, kept)]
    cells = {
        "actual": np.repeat(labels, len(kept)),
        "predicted": np.tile(labels, len(kept)),
        "rows": shown.ravel(),
        "share": (shown / np.maximum(totals[kept], 1)[:, None]).ravel(),
    }
    base = alt.Chart(pd.DataFrame(cells), height=max(CHART_HEIGHT - 30, 26 * len(kept) + 80)).encode(
        x=alt.X("predicted:N", title="Predicted", sort=labels, axis=alt.Axis(labelAngle=0 if len(kept) < 6 else -40)),
        y=alt.Y("actual:N", title="Actual", sort=labels),
        tooltip=["actual:N", "predicted:N", "rows:Q", alt.Tooltip("share:Q", title="Of the actual", format=".1%")],
    )
    # Opaque fills, so that the counts are legible in either theme.
    shade = alt.Color("share:Q", scale=alt.Scale(domain=[0, 1], range=["#dfe9fb", "#1d4ed8"], interpolate="rgb"))
    ink = alt.when(alt.datum.share > 0.5).then(alt.value("white")).otherwise(alt.value("#1b2433"))
    text = base.mark_text(fontSize=16 if len(kept) < 6 else 11).encode(text=alt.Text("rows:Q", format=","), color=ink)
    return base.mark_rect().encode(color=shade.legend(None)) + text


def _dots(residuals: pd.DataFrame) -> alt.Chart:
    """A sample of the rows, and always the largest errors."""
    if len(residuals) > MAX_MARKS // 2:
        worst = residuals["error"].abs().nlargest(50).index
        residuals = residuals.loc[residuals.sample(MAX_MARKS // 2, random_state=0).index.union(worst)]
    tips = [
        alt.Tooltip("row:Q"),
        *(alt.Tooltip(f"{name}:Q", format=".5~g") for name in ("actual", "predicted", "error")),
    ]
    dots = alt.Chart(residuals, height=CHART_HEIGHT).encode(tooltip=tips)
    return dots.mark_circle(color=PRIMARY, size=45 if len(residuals) < 200 else 18, opacity=0.6)


def amount_axis() -> alt.Axis:
    return alt.Axis(format=",.6~g", tickCount=6)


def parity_chart(residuals: pd.DataFrame) -> Layers:
    both = residuals[["actual", "predicted"]].to_numpy()
    scale = alt.Scale(domain=[float(both.min()), float(both.max())], zero=False, nice=True)
    dots = _dots(residuals).encode(
        x=alt.X("actual:Q", title="Actual", scale=scale, axis=amount_axis()),
        y=alt.Y("predicted:Q", title="Predicted", scale=scale, axis=amount_axis()),
    )
    return dots + _diagonal(both.min(), both.max(), "actual", "predicted")


def residual_chart(residuals: pd.DataFrame) -> Layers:
    dots = _dots(residuals).encode(
        x=alt.X("predicted:Q", title="Predicted", scale=alt.Scale(zero=False), axis=amount_axis()),
        y=alt.Y("error:Q", title="Predicted − actual", axis=amount_axis()),
    )
    return dots + alt.Chart(pd.DataFrame({"error": [0]})).mark_rule(color=MUTED, strokeDash=[4, 4]).encode(y="error:Q")


def coverage_chart(coverage: pd.DataFrame) -> Layers:
    scale, percent = alt.Scale(zero=False), alt.Axis(format="%", tickCount=6)
    tips = [alt.Tooltip(f"{name}:Q", format=".0%") for name in ("promised", "covered")]
    line = alt.Chart(coverage, height=CHART_HEIGHT).mark_line(color=PRIMARY, point=alt.OverlayMarkDef(color=PRIMARY))
    line = line.encode(
        x=alt.X("promised:Q", title="Promised", scale=scale, axis=percent),
        y=alt.Y("covered:Q", title="Test rows covered", scale=scale, axis=percent),
        tooltip=[*tips, alt.Tooltip("half_width:Q", title="±", format=".4~g")],
    )
    return line + _diagonal(0.5, 1, "promised", "covered")
