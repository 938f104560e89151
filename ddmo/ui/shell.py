"""What every page is built on.

with shell.page("Model", "One sentence under the title."):
    if search := shell.pick_search():
        shell.heading(search.name)

Users' text goes through `heading`, `muted`, `notice`, `st.text` or a data frame; in a label, through `literal`.
"""

from ddmo.ui.navigation import go_to, link_to, page, remember, remembered, show_tabs
from ddmo.ui.picking import current_store, pick_search, search_label, show_empty_store
from ddmo.ui.text import errors_shown, heading, literal, muted, notice
from ddmo.ui.uploads import kept_table, table_of, upload, upload_table

__all__ = [
    "current_store",
    "errors_shown",
    "go_to",
    "heading",
    "kept_table",
    "link_to",
    "literal",
    "muted",
    "notice",
    "page",
    "pick_search",
    "remember",
    "remembered",
    "search_label",
    "show_empty_store",
    "show_tabs",
    "table_of",
    "upload",
    "upload_table",
]
