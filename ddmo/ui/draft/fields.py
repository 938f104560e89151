"""Widgets that show a value held elsewhere, and that are made from the fields of an options model."""

import json
from collections.abc import Callable, Iterable
from typing import Any, Literal, get_args, get_origin

import streamlit as st
from pydantic.fields import FieldInfo

from ddmo.config import SearchConfig
from ddmo.ui.draft.state import Draft

Save = Callable[[Any], None]

#: A label and what a blank means, where the option's name does not say enough.
_WORDS = {
    "time_budget": ("Time budget (s)", "No limit"),
    "n_trials": ("Trials", "No limit"),
    "trial_timeout": ("Limit per fold (s)", "Automatic"),
    "pruner": ("Pruner", "None"),
    "plateau": ("Plateau (trials)", "Never"),
    "test_ratio": ("Test ratio", "No test set"),
    "group": ("Group column", "None"),
    "time": ("Time column", "None"),
    "exclude": ("Columns to leave out", "None"),
    "keep": ("Columns to use despite the audit", "None"),
    "max_members": ("Most members in the blend", "Automatic"),
    "refit": ("Refit on every row", "Automatic"),
    "false_positive_cost": ("Cost of a false alarm", "None"),
    "false_negative_cost": ("Cost of a missed positive", "None"),
    "workers": ("Workers", "One per core"),
    "log_models": ("Models to log", ""),
}


def bound(key: str, value: Any, save: Save) -> dict[str, Any]:
    """The arguments that make a widget show `value`, and call `save` when the user changes it."""
    # Setting it on every run would wipe what the user is still typing.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: save(st.session_state[key])}


def select(label: str, choices: Iterable[Any], key: str, value: Any, save: Save, **look: Any) -> None:
    """A select box. With a `placeholder` it can be cleared; a value that is no choice is shown, to be changed."""
    choices = [*choices]
    choices += [value] * (value is not None and value not in choices)
    st.selectbox(label, choices, index=None if look.get("placeholder") else 0, **bound(key, value, save), **look)


def select_many(label: str, choices: Iterable[Any], key: str, values: Iterable[Any], save: Save, **look: Any) -> None:
    chosen = list(values)
    st.multiselect(label, list(dict.fromkeys([*choices, *chosen])), **bound(key, chosen, save), **look)


def number(label: str, key: str, value: float | None, save: Save, whole: bool, **look: Any) -> None:
    """It has no bounds of its own: a value out of range must reach the config, which refuses it in a sentence."""
    kind: Any = int if whole else float
    shown = None if value is None else kind(value)
    step = kind(1 if whole or abs(value or 0) >= 1 else 0.05)
    st.number_input(label, value=None, step=step, format="%d" if whole else "%g", **bound(key, shown, save), **look)


def words_of(name: str, field: FieldInfo) -> dict[str, Any]:
    """A field's label, help and placeholder. The help gives its name, which refusals and config files use."""
    label, blank = _WORDS.get(name, (field.title or name.replace("_", " ").capitalize(), "Automatic"))
    optional = type(None) in get_args(field.annotation)
    return {"label": label, "help": f"{field.description or ''} (`{name}`)", "placeholder": blank if optional else None}


def _kinds(annotation: Any) -> list[Any]:
    """The types and the literal values that an annotation allows, apart from None."""
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    if hasattr(annotation, "__metadata__"):
        return _kinds(annotation.__origin__)
    if type(None) in get_args(annotation):
        return [kind for part in get_args(annotation) if part is not type(None) for kind in _kinds(part)]
    return [annotation]


def ask_field(name: str, field: FieldInfo, key: str, value: Any, save: Save) -> None:
    """The widget that suits a field's type. Any other type is typed as JSON."""
    look, kinds = words_of(name, field), _kinds(field.annotation)
    if field.annotation is bool:
        st.checkbox(look["label"], help=look["help"], **bound(key, bool(value), save))
    elif kinds == [bool]:
        select(choices=(True, False), key=key, value=value, save=save, format_func=("No", "Yes").__getitem__, **look)
    elif kinds in ([int], [float]) and isinstance(value, int | float | None):
        number(key=key, value=value, save=save, whole=kinds == [int], **look)
    elif all(isinstance(kind, str | int | float) for kind in kinds):
        select(choices=kinds, key=key, value=value, save=save, **look)
    elif kinds == [str]:
        st.text_input(**look, **bound(key, value or "", lambda text: save(text.strip() or None)))
    else:
        text = "" if value is None else json.dumps(value)
        st.text_input(**look, **bound(key, text, lambda typed: save(parse_value(typed))))


def parse_value(text: str) -> Any:
    """A typed number, truth value, list or word."""
    try:
        return json.loads(text.strip() or "null")
    except ValueError:
        return text.strip()


def _binding(draft: Draft, name: str) -> tuple[str, Any, Save]:
    return f"option_{name}", draft.value(name), lambda value: draft.change(**{name: value})


def ask_option(draft: Draft, name: str) -> None:
    """The widget of one of the config's options."""
    ask_field(name, SearchConfig.model_fields[name], *_binding(draft, name))


def ask_among(draft: Draft, name: str, choices: Iterable[Any], **look: Any) -> None:
    """The widget of an option whose choices come from the table or a registry."""
    look = words_of(name, SearchConfig.model_fields[name]) | look
    key, value, save = _binding(draft, name)
    if name in ("exclude", "keep", "families"):
        look["placeholder"] = look["placeholder"] or "None"
        select_many(choices=choices, key=key, values=value or (), save=save, **look)
    else:
        select(choices=choices, key=key, value=value, save=save, **look)


def ask_splitting_columns(draft: Draft) -> None:
    kinds = {name: kind for name, kind in draft.read().kinds.items() if name != draft.value("target")}
    ask_among(draft, "group", kinds)
    ask_among(draft, "time", [name for name, kind in kinds.items() if kind in ("date", "number")])
