"""Download buttons. A file is made only when it is asked for."""

import mimetypes
import re
from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from ddmo.data import to_csv_bytes


def offer_download(label: str, name: str, suffix: str, content: Callable[[], bytes | str], **looks: Any) -> None:
    """`name` may be the user's text."""
    file = re.sub(r"[^\w-]+", "_", name)[:80] + suffix
    kind = mimetypes.guess_type(file)[0] or "application/octet-stream"
    st.download_button(label, content, file, kind, icon=":material/download:", on_click="ignore", **looks)


def offer_csv(label: str, name: str, frame: pd.DataFrame, **looks: Any) -> None:
    offer_download(label, name, ".csv", lambda: to_csv_bytes(frame), **looks)
