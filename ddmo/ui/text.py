"""Showing users' text as typed. Streamlit reads Markdown in labels, captions and alerts, so it never goes there raw."""

import html
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ddmo.errors import DdmoError

Level = Literal["info", "success", "warning", "error"]
_ICONS = {
    "info": ":blue[:material/info:]",
    "success": ":green[:material/check_circle:]",
    "warning": ":orange[:material/warning:]",
    "error": ":red[:material/error:]",
}


def literal(text: object) -> str:
    """The text as a code span, for a label or any other Markdown. Backslashes would leave bare URLs as links."""
    line = " ".join(str(text).splitlines())
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}"


def heading(text: str) -> None:
    st.html(f'<h3 style="margin: 0; font-size: 1.25rem; font-weight: 600">{html.escape(text)}</h3>')


def muted(text: str) -> None:
    """A caption."""
    st.html(f'<p style="margin: 0; font-size: 0.875rem; opacity: 0.65">{html.escape(text)}</p>')


def notice(text: object, level: Level = "info") -> DeltaGenerator:
    """A boxed sentence. What is written to the returned container, such as a button, stands at its right."""
    box = st.container(border=True, horizontal=True, wrap=False, vertical_alignment="center")
    box.markdown(_ICONS[level], width="content")
    box.text(str(text), width="stretch")
    return box


@contextmanager
def errors_shown() -> Iterator[None]:
    """End the block at a ddmo error, show its sentence, and go on with the page."""
    try:
        yield
    except DdmoError as error:
        notice(error, "error")
