"""The set-up as a form, and as a file."""

from typing import Any

import pandas as pd
import streamlit as st

from ddmo.analysis.design.inputs import input_of
from ddmo.analysis.design.relations import parse_relations
from ddmo.analysis.design.setup import DesignSetup
from ddmo.analysis.design.space import Space
from ddmo.data import Column
from ddmo.errors import ConfigError
from ddmo.ui import shell
from ddmo.ui.design.study import Study
from ddmo.ui.downloads import offer_download

INPUT_COLUMNS = {
    "Input": st.column_config.TextColumn(),
    "Low": st.column_config.NumberColumn(format="%.6g"),
    "High": st.column_config.NumberColumn(format="%.6g"),
    "Whole": st.column_config.CheckboxColumn(help="It takes whole numbers only.", default=False),
    "Levels": st.column_config.ListColumn(help="The only values that it may take."),
    "Fixed": st.column_config.TextColumn("Fixed at", help="Hold it at this value."),
}


def lines(text: str) -> tuple[str, ...]:
    return tuple(line.strip() for line in text.splitlines() if line.strip())


def input_table(columns: list[Column], setup: DesignSetup) -> pd.DataFrame:
    rows = []
    for column in columns:
        name, number = column.name, column.kind == "number"
        low, high = setup.bounds.get(name, (column.low, column.high)) if number else (None, None)
        whole = number and input_of(column, setup.replace(levels={}, fixed={})).whole
        rows.append([name, low, high, whole, list(setup.levels.get(name, column.levels)), setup.fixed.get(name, "")])
    return pd.DataFrame(rows, columns=list(INPUT_COLUMNS)).astype({"Low": float, "High": float, "Whole": bool})


def ranges_of(table: pd.DataFrame, columns: dict[str, Column]) -> dict[str, Any]:
    """The set-up's fields for an edited table. What still agrees with its column is left to follow the data."""
    fields: dict[str, Any] = {"bounds": {}, "levels": {}, "fixed": {}, "integers": [], "continuous": []}
    for name, low, high, whole, levels, fixed in table.dropna(subset="Input").itertuples(index=False):
        column = columns.get(name) or Column(name, "number")
        if pd.notna(low) != pd.notna(high):
            raise ConfigError(f"The input {name!r} has only one of its bounds; give both.")
        if pd.notna(low) and (low, high) != (column.low, column.high):
            fields["bounds"][name] = (low, high)
        if pd.api.types.is_list_like(levels) and len(levels) and tuple(levels) != column.levels:
            fields["levels"][name] = list(levels)
        if pd.notna(fixed) and fixed.strip():
            fields["fixed"][name] = fixed
        if column.kind == "number" and (whole is True) != column.integer:
            fields["integers" if whole is True else "continuous"].append(name)
    return fields


def summary(setup: DesignSetup) -> str:
    parts = [
        *(f"{'minimise' if sign > 0 else 'maximise'} {name}" for name, sign in setup.objectives.items()),
        *setup.constraints,
        *setup.ties,
        *(f"{name} from {low:g} to {high:g}" for name, (low, high) in setup.bounds.items()),
        *(f"{name} among {', '.join(levels)}" for name, levels in setup.levels.items()),
        *(f"{name} fixed at {value}" for name, value in setup.fixed.items()),
    ]
    return " · ".join(parts)


def show_setup(study: Study) -> None:
    setup = study.setup
    with st.container(horizontal=True, wrap=False, vertical_alignment="center", border=True):
        st.text(summary(setup) or "No objective yet; the inputs range as in the table.", width="stretch")
        editing = st.button(
            "Edit the set-up", icon=":material/tune:", type="secondary" if setup.objectives else "primary"
        )
    if editing:
        _edit(study)


@st.dialog("The set-up", width="large")
def _edit(study: Study) -> None:
    setup = study.setup
    goals = [*study.responses, *(column.name for column in study.columns if column.kind == "number")]
    with shell.errors_shown():
        with st.form("set_up", border=False):
            left, right = st.columns(2)
            minimize = left.multiselect("Minimise", goals, [name for name in setup.minimize if name in goals])
            maximize = right.multiselect("Maximise", goals, [name for name in setup.maximize if name in goals])
            limits = left.text_area(
                "Constraints, one a line", "\n".join(setup.constraints), placeholder="stress <= 200"
            )
            ties = right.text_area("Ties among inputs, one a line", "\n".join(setup.ties), placeholder="a + 2*b <= 10")
            shown = input_table(study.columns, setup)
            edited = st.data_editor(
                shown, column_config=INPUT_COLUMNS, disabled=["Input"], hide_index=True, placeholder=""
            )
            applied = st.form_submit_button("Apply", type="primary")
        if applied:
            ranges = ranges_of(edited, {column.name: column for column in study.columns})
            typed = {"minimize": minimize, "maximize": maximize, "constraints": lines(limits), "ties": lines(ties)}
            _apply(study, setup.replace(**typed, **ranges), goals)
    with st.expander("As a file, which `ddmo suggest --setup` reads too"):
        offer_download("Download the set-up", "setup", ".yaml", lambda: setup.to_yaml().encode())
        file = st.file_uploader("Open a set-up file")
    if file is not None:
        with shell.errors_shown():
            _apply(study, DesignSetup.parse(file.getvalue()), goals)


def _apply(study: Study, setup: DesignSetup, goals: list[str]) -> None:
    Space(study.columns, setup)
    parse_relations(setup.constraints, goals)
    study.adopt(setup.replace(responses=list(dict.fromkeys([*study.responses, *setup.responses]))))
