"""The editor of the space: for each knob a range, a list of choices or a fixed value."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from ddmo.families import FAMILIES, Knob, Problem
from ddmo.ui.draft.fields import bound, number, parse_value, select, select_many
from ddmo.ui.draft.state import Draft
from ddmo.ui.text import literal, muted

_HIDDEN: dict[str, Any] = {"label_visibility": "collapsed"}


def edit_space(draft: Draft, problem: Problem) -> None:
    space = draft.value("space") or {}
    offered = [name for name in draft.value("families") or FAMILIES if name in FAMILIES]
    suited = [name for name in offered if name in space or not FAMILIES[name].refusal(problem)]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        family = st.selectbox("Family", suited, format_func=lambda name: FAMILIES[name].label, key="family", width=320)
        if space:
            st.button("Reset the space", on_click=lambda: draft.change(space=None))
    if space:
        muted(f"Edited: {', '.join(f'{name}.{knob}' for name, edits in space.items() for knob in edits)}.")
    for name, knob in FAMILIES[family].space(problem).items() if family else ():
        edit = space.get(family, {}).get(name, _as_edit(knob))
        _edit_knob(name, knob, edit, f"knob_{family}_{name}", partial(_save, draft, family, name, knob))


def _as_edit(knob: Knob) -> Any:
    """A knob as a config file gives it."""
    if knob.choices is None:
        return {"low": knob.low, "high": knob.high, "log": knob.log}
    return list(knob.choices) if len(knob.choices) > 1 else knob.choices[0]


def _save(draft: Draft, family: str, name: str, knob: Knob, edit: Any) -> None:
    space = draft.value("space") or {}
    edits = {other: value for other, value in space.get(family, {}).items() if other != name}
    space = space | {family: edits if edit == _as_edit(knob) else edits | {name: edit}}
    draft.change(space={family: edits for family, edits in space.items() if edits})


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _edit_knob(name: str, knob: Knob, edit: Any, key: str, save: Callable[[Any], None]) -> None:
    values = list(knob.choices or dict.fromkeys((knob.low, knob.default, knob.high)))
    forms: dict[str, Any] = {"Choices": values, "Fixed": knob.default}
    numbers = [value for value in values if type(value) in (int, float)]
    if knob.choices is None or isinstance(edit, dict) or len(numbers) + (None in values) == len(values):
        span = {"low": min(numbers, default=0.0), "high": max(numbers, default=1.0), "log": False}
        forms = {"Range": span if knob.choices else _as_edit(knob), **forms}
    form = "Range" if isinstance(edit, dict) else "Choices" if isinstance(edit, list) else "Fixed"

    label, how, what = st.columns([2, 1.3, 4], vertical_alignment="center")
    condition = knob.when and f"Only while {knob.when[0]} is {' or '.join(map(_text, knob.when[1]))}."
    label.markdown(literal(name), help=condition)
    with how:
        select(f"Form of {name}", forms, f"{key}_form", form, lambda chosen: save(forms[chosen]), **_HIDDEN)

    def save_typed(typed: str | list[str]) -> None:
        save([parse_value(text) for text in typed] if isinstance(typed, list) else parse_value(typed))

    texts, look = map(_text, values), {"accept_new_options": True, **_HIDDEN}
    with what, st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        if form == "Range":
            _edit_range(name, knob, forms["Range"] | edit, key, save)
        elif form == "Choices":
            select_many(f"Choices of {name}", texts, f"{key}_choices", map(_text, edit), save_typed, **look)
        else:
            select(f"Value of {name}", texts, f"{key}_value", _text(edit), save_typed, **look)


def _edit_range(name: str, knob: Knob, edit: dict[str, Any], key: str, save: Callable[[Any], None]) -> None:
    def save_part(part: str, value: Any) -> None:
        if value is not None:
            save(edit | {part: value})

    ends = {end: parse_value(_text(edit[end])) for end in ("low", "high")}  # YAML reads 1e-3 as text.
    whole = knob.integer or (knob.choices is not None and all(type(value) is int for value in ends.values()))
    for end, value in ends.items():
        shown = value if isinstance(value, int | float) else None
        number(f"{end.capitalize()} end of {name}", f"{key}_{end}", shown, partial(save_part, end), whole, **_HIDDEN)
    st.checkbox("Log scale", **bound(f"{key}_log", bool(edit["log"]), partial(save_part, "log")))
