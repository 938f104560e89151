"""Adding a batch of results to the table that it was suggested from."""

from dataclasses import replace

import pandas as pd

from ddmo.data import Table, load_table


def only_new_rows(batch: Table, table: Table, inputs: list[str]) -> bool:
    """Whether `batch` has the table's columns and is no later version of it, which would repeat most of its points."""
    if batch.kinds != table.kinds:
        return False
    old, new = (each.frame.filter(inputs).drop_duplicates() for each in (table, batch))
    return bool(pd.concat([old, new]).duplicated().sum() <= len(old) / 2)


def appended(table: Table, batch: Table) -> Table:
    rows = pd.concat([table.frame, batch.frame], ignore_index=True)
    return replace(load_table(rows, name=table.name, like=table), spellings=table.spellings)
