"""The sections on how responses move with the inputs: Sobol indices, curves and maps."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from ddmo.analysis.design import views
from ddmo.analysis.design.inputs import input_of
from ddmo.predictor.surface import Surface
from ddmo.ui import shell
from ddmo.ui.design import charts
from ddmo.ui.design.optimum import optimum_of
from ddmo.ui.design.study import Study
from ddmo.ui.downloads import offer_csv
from ddmo.ui.model.effect_charts import curve_chart
from ddmo.ui.model.explaining import show_equation

_MOST_CURVES = 12
_Z95 = 1.96


def show_sensitivities(study: Study) -> None:
    tables = {}
    with st.grid(min(len(study.surfaces), 3)):
        for surface in study.surfaces:
            with st.container(border=True):
                shell.heading(surface.name)
                tables[surface.name] = found = study.once(
                    partial(views.sensitivities, surface, study.setup), "sobol", surface.name
                )
                st.altair_chart(charts.sobol_chart(found), width="stretch")
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        shell.muted(
            "First-order and total Sobol indices, with each input uniform over its range and no ties. Their 95% "
            "intervals cover the sampling, not the model's own error."
        )
        offer_csv("Download", "sobol_indices", pd.concat(tables, names=["response"]).reset_index("response"))


def _ask_response(study: Study) -> Surface:
    return study.surfaces[study.responses.index(st.selectbox("Response", study.responses, key="response"))]


def _ask_centre(study: Study, surface: Surface) -> dict[str, Any]:
    """Where the inputs that do not move are held."""
    places = ["typical values", *["the optimum"] * (len(study.setup.objectives) == 1)]
    if st.selectbox("The other inputs at", places, key="centre") == places[0]:
        return {}
    return optimum_of(study)[surface.model.feature_names].dropna(axis=1).to_dict("records")[0]


def show_curves(study: Study) -> None:
    with st.container(horizontal=True, wrap=False):
        surface = _ask_response(study)
        at = _ask_centre(study, surface)
    found = study.once(partial(views.curves, surface, study.setup, at), "curves", surface.name, at)
    found = found.assign(low=found["prediction"] - _Z95 * found["std"], high=found["prediction"] + _Z95 * found["std"])
    reach = found[["prediction", "low", "high"]]
    domain = [float(reach.min().min()), float(reach.max().max())]
    swings = found.groupby("input")["prediction"].agg(lambda values: values.max() - values.min())
    with st.grid(3):
        for name in swings.nlargest(_MOST_CURVES).index:
            chart = curve_chart(found[found["input"] == name], name, surface.name, domain, height=230)
            st.altair_chart(chart, width="stretch")
    bands = "Bands are Kriging's 95% intervals." if surface.has_uncertainty else "This model gives no uncertainty."
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        shell.muted(f"One input moves at a time; those that move the response most come first. {bands}")
        offer_csv("Download", "response_curves", found)
    show_equation(surface.model)


def show_map(study: Study) -> None:
    with st.container(horizontal=True, wrap=False):
        surface = _ask_response(study)
        inputs = (input_of(column, study.setup) for column in surface.model.schema.columns)
        free = [each.name for each in sorted(inputs, key=lambda each: each.whole) if each.free]
        x = st.selectbox("Across", free, key="across")
        y = st.selectbox("Up", [name for name in free if name != x], key="up")
        at = _ask_centre(study, surface)
    if y is None:
        shell.notice("A map needs two free inputs; see the curves instead.")
        return
    grid = study.once(partial(views.grid, surface, x, y, study.setup, at), "map", surface.name, x, y, at)
    table = shell.kept_table(study.opened[study.surfaces.index(surface)].search.record.table_digest)
    rows = pd.DataFrame() if table is None else table.frame[[x, y]].set_axis(["x", "y"], axis=1)
    fields = {"prediction": "Prediction"} | ({"std": "Standard deviation"} if surface.has_uncertainty else {})
    for column, (field, title) in zip(st.columns(len(fields)), fields.items(), strict=True):
        with column, st.card(title):
            st.altair_chart(charts.map_chart(grid, field, x, y, rows), width="stretch")
    if len(rows):
        shell.muted("Dots are the table's rows, whatever their other inputs.")
