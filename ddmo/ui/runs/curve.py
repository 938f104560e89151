"""The best score so far, over the scores of the trials."""

import altair as alt
import pandas as pd
import streamlit as st

from ddmo.metrics import METRICS, Metric
from ddmo.search.trial import Trial
from ddmo.tracking.queries import LoggedSearch
from ddmo.ui import theme
from ddmo.ui.text import muted

_SHAPES = ("circle", "square", "diamond")


def trial_points(trials: list[Trial], metric: Metric) -> pd.DataFrame:
    """The trials that rank, by their `place` in the order of finishing. `shown` is the score, held within the axis."""
    rows = [
        (place, trial.number, trial.family, trial.score)
        for place, trial in enumerate(trials, 1)
        if trial.ranks and trial.score is not None
    ]
    points = pd.DataFrame(rows, columns=["place", "number", "family", "score"])
    # The dummy and a few wild trials would otherwise flatten the differences that matter.
    sign = -1 if metric.greater_is_better else 1
    losses = sign * points["score"].astype(float)
    real = losses[points["family"] != "dummy"]
    fence = real.median() + 4 * (real.median() - real.min())
    worst = real[real <= fence].max()
    edge = worst + 0.15 * (worst - real.min()) if worst > real.min() else None
    points["shown"] = sign * losses.clip(upper=edge)
    return points.iloc[:: 1 + len(points) // theme.MAX_MARKS]


def curve_chart(points: pd.DataFrame, curve: pd.DataFrame, label: str) -> alt.LayerChart:
    families = list(dict.fromkeys(["dummy", *points["family"]]))
    turns = [divmod(index, len(theme.SERIES)) for index in range(len(families) - 1)]
    colours = [theme.MUTED, *(theme.SERIES[colour] for _, colour in turns)]
    shapes = [_SHAPES[0], *(_SHAPES[shape % len(_SHAPES)] for shape, _ in turns)]
    x = alt.X(
        "place:Q",
        title="Trials finished",
        axis=alt.Axis(tickMinStep=1, format="d", grid=False),
        scale=alt.Scale(nice=False, padding=10),
    )
    y = alt.Y("shown:Q", title=f"{label}, cross-validated", scale=alt.Scale(zero=False, nice=False, padding=10))
    best = curve.assign(place=curve["trial"], shown=curve["score"].clip(points["shown"].min(), points["shown"].max()))
    steps = best[best["score"].ne(best["score"].shift()) | best["place"].eq(best["place"].max())]
    line = alt.Chart(steps).mark_line(interpolate="step-after", color=theme.MUTED, strokeWidth=2).encode(x, y)
    dots = (
        alt.Chart(points)
        .mark_point(filled=True, size=55)
        .encode(
            x,
            y,
            color=alt.Color("family:N", title=None, scale=alt.Scale(domain=families, range=colours)),
            shape=alt.Shape("family:N", title=None, scale=alt.Scale(domain=families, range=shapes)),
            opacity=alt.condition("datum.shown == datum.score", alt.value(0.9), alt.value(0.3)),
            tooltip=[
                alt.Tooltip("number:Q", title="Trial"),
                alt.Tooltip("family:N", title="Family"),
                alt.Tooltip("score:Q", title=label, format=".5~g"),
            ],
        )
    )
    return alt.LayerChart(layer=[line, dots], height=theme.CHART_HEIGHT)


def show_curve(search: LoggedSearch) -> None:
    metric = METRICS[search.record.metric]
    if len(points := trial_points(search.trials, metric)):
        st.altair_chart(curve_chart(points, search.curve, metric.label), width="stretch")
        beyond = " Faint points at the edge lie beyond it." * bool((points["shown"] != points["score"]).any())
        muted(
            f"The line is the best trial so far; {'higher' if metric.greater_is_better else 'lower'} is better.{beyond}"
        )
