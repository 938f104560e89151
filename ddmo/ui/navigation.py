"""The frame of every page, and links between pages."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NoReturn

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from ddmo.tracking.location import Location
from ddmo.ui.sharing.sign_in import require_sign_in
from ddmo.ui.text import errors_shown, muted

# The browser would fetch a Material favicon from Google.
_FAVICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect width="16" height="16" rx="3" fill="#2563eb"/>'
    '<path d="M3 12h3V8h3V5h4" fill="none" stroke="#fff" stroke-width="1.8" stroke-linejoin="round"/></svg>'
)
_ICONS = {
    "Home": "home",
    "Data": "table_chart",
    "Search": "tune",
    "Runs": "monitoring",
    "Compare": "compare_arrows",
    "Model": "deployed_code",
    "Design": "architecture",
}


def _scripts() -> dict[str, str]:
    """Each page's script, by the page's name."""
    context = get_script_run_ctx()
    assert context is not None
    main = Path(context.main_script_path)
    pages = sorted(main.with_name("pages").glob("*.py"))
    return {"Home": main.name} | {each.stem.partition("_")[2]: f"pages/{each.name}" for each in pages}


def _icon(name: str) -> str:
    return f":material/{_ICONS.get(name, 'article')}:"


@contextmanager
def page(name: str, lead: str = "", title: str | None = None) -> Iterator[None]:
    """Wrap a page's script: the sidebar, its title and lead, and any ddmo error as one sentence."""
    st.set_page_config(f"{name} · ddmo", _FAVICON, layout="wide", initial_sidebar_state=200)
    with st.sidebar:
        st.header("ddmo", anchor=False, icon=":material/insights:")
        for each in _scripts():
            link_to(each, width="stretch")
    st.title(title or name, anchor=False)
    require_sign_in()
    if lead:
        muted(lead)
    with errors_shown():
        if (location := Location.of()).remote:
            with st.sidebar:
                muted(f"Store: {location}")
        yield


def link_to(
    name: str, label: str | None = None, width: Literal["content", "stretch"] = "content", **query: str
) -> None:
    """A link to a page by its name, as in `link_to("Model", run=search.run_id)`. The label is Markdown."""
    st.page_link(_scripts()[name], label=label or name, icon=_icon(name), width=width, query_params=query)


def go_to(name: str, **query: str) -> NoReturn:
    st.switch_page(_scripts()[name], query_params=query)


def remembered(name: str) -> str | None:
    """A parameter of the URL or, where a link dropped it, its last value in this browser tab."""
    if value := st.query_params.get(name) or st.session_state.get(f"remembered_{name}"):
        remember(name, value)
    return value


def remember(name: str, value: str) -> None:
    st.session_state[f"remembered_{name}"] = value
    if st.query_params.get(name) != value:
        st.query_params[name] = value


def show_tabs(sections: Mapping[str, Callable[[], object]], key: str) -> None:
    """Tabs of which only the open one is computed. Its name is kept in the URL under `key`."""
    tabs = st.tabs(list(sections), key=key, on_change="rerun", bind="query-params")
    for tab, show in zip(tabs, sections.values(), strict=True):
        if tab.open:
            with tab, errors_shown():
                show()
