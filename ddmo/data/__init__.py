"""Read a table, learn its schema, audit it and split it.

Names are imported on first use, so that a worker can unpickle `Features` without loading pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ddmo.data.column import Column as Column
    from ddmo.data.dataset import Dataset as Dataset
    from ddmo.data.dataset import outer_splits as outer_splits
    from ddmo.data.dataset import prepare as prepare
    from ddmo.data.features import Features as Features
    from ddmo.data.finding import Finding as Finding
    from ddmo.data.finding import WhatIf as WhatIf
    from ddmo.data.reading import load_table as load_table
    from ddmo.data.reading import read_cells as read_cells
    from ddmo.data.reading import read_table as read_table
    from ddmo.data.schema import Schema as Schema
    from ddmo.data.spelling import AmbiguousError as AmbiguousError
    from ddmo.data.splits import Fold as Fold
    from ddmo.data.splits import Layout as Layout
    from ddmo.data.table import Table as Table
    from ddmo.data.table import find_table as find_table
    from ddmo.data.table import keep_table as keep_table
    from ddmo.data.target import Target as Target
    from ddmo.data.target import guess_task as guess_task
    from ddmo.data.writing import to_csv_bytes as to_csv_bytes
    from ddmo.data.writing import write_table as write_table

_EXPORTS = {
    "column": ("Column",),
    "dataset": ("Dataset", "outer_splits", "prepare"),
    "features": ("Features",),
    "finding": ("Finding", "WhatIf"),
    "reading": ("load_table", "read_cells", "read_table"),
    "schema": ("Schema",),
    "spelling": ("AmbiguousError",),
    "splits": ("Fold", "Layout"),
    "table": ("Table", "find_table", "keep_table"),
    "target": ("Target", "guess_task"),
    "writing": ("to_csv_bytes", "write_table"),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
