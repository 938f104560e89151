"""Which rows of a table were already in another, even after columns were renamed, added or edited."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ddmo.data import Schema, Table
from ddmo.data.kinds import READERS
from ddmo.data.table import canonical

_NEARLY_UNIQUE = 0.95
_PRECISE_DIGITS = 6
_COLUMNS_COMPARED, _ROWS_COMPARED = 12, 200
#: A row is a near copy if its nearest row in the other table is this many times closer than the next.
_MUCH_CLOSER = 3


def rows_within(table: Table, other: Table) -> np.ndarray:
    """For each row of `table`, the position of the same row in `other`, or -1."""
    found = np.full(len(table.frame), -1)
    for ours, theirs in _identifying_keys(table, other):
        places = pd.Series(np.arange(len(theirs)) % len(other.frame), theirs)
        places = places[~places.index.duplicated() & places.index.notna()]
        np.copyto(found, places.reindex(ours, fill_value=-1).to_numpy(), where=found < 0)
        if len(pd.unique(found[found >= 0])) == min(len(table.frame), len(other.frame)):
            break
    return found


def may_hold(other: Table, table: Table, rows: np.ndarray) -> bool:
    """Whether `other` may hold any of these rows of `table`. With the same column names, it must be shown not to."""
    keys = _identifying_keys(table.take(rows), other)
    if any(pd.Index(theirs).isin(ours[pd.notna(ours)]).any() for ours, theirs in keys):
        return True
    if not _alike_names(set(table.kinds), set(other.kinds)):
        return False
    shared = [name for name, kind in table.kinds.items() if kind == other.kinds.get(name) == "number"]
    measured = [name for name in shared if all(np.isfinite(_precise(each, name)).any() for each in (table, other))]
    names = list(dict.fromkeys(measured + shared))[:_COLUMNS_COMPARED]
    return not measured or _near_copies(table, rows, other, names)


def looks_related(schema: Schema, other: Schema) -> bool:
    """All that can be told without the rows: the same names, or the same fraction at the end of a column's range."""
    ours, theirs = (
        {end for column in each.columns for end in (column.low, column.high) if end and end % 0.5}
        for each in (schema, other)
    )
    return _alike_names(set(schema.names), set(other.names)) or bool(ours & theirs)


def _alike_names(ours: set[str], theirs: set[str]) -> bool:
    return 2 * len(ours & theirs) >= min(len(ours), len(theirs))


def _identifying_keys(table: Table, other: Table) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Keys of both tables' rows, the surest first. The other's may run over its rows several times."""
    shared = [name for name in table.kinds if name in other.kinds]
    if len(shared) > 1:
        ours, theirs = (sum(_cell_keys(each, name, shared) for name in shared) for each in (table, other))
        yield _numbered(ours), _numbered(theirs)
        distinct = len(pd.unique(theirs))
        for name in shared if len(shared) > 2 and 2 * distinct > len(other.frame) else ():
            rest = theirs - _cell_keys(other, name, shared)  # A row stays the same row when one cell is corrected.
            if len(pd.unique(rest)) >= _NEARLY_UNIQUE * distinct:
                yield ours - _cell_keys(table, name, shared), rest
    if len(shared) < len(table.kinds) == len(other.kinds):
        ours, theirs = (sum(_cell_keys(each, name, [name]) for name in each.kinds) for each in (table, other))
        yield _numbered(ours), _numbered(theirs)
    our_values, their_values = (_precise_columns(each, shared) for each in (table, other))
    if their_values:
        pooled = np.concatenate(their_values)
        yield from ((values, pooled) for values in our_values)


def _cell_keys(table: Table, name: str, among: list[str]) -> np.ndarray:
    """A hash of each cell and of its column's place `among` some names. Sums of them stand for rows."""
    if table.kinds[name] in READERS:
        keys = pd.util.hash_array(canonical(table.floats(name)))
    else:
        keys = pd.util.hash_pandas_object(table.frame[name].astype("str"), index=False).to_numpy()
    return pd.util.hash_array(keys + np.uint64(among.index(name)))


def _numbered(keys: np.ndarray | int) -> np.ndarray:
    """Keys under which the n-th of equal rows matches only the other table's n-th."""
    return keys + pd.Series(keys).groupby(keys).cumcount().to_numpy("uint64")


def _precise(table: Table, name: str) -> np.ndarray:
    """A number column, blank except where a value has too many digits to recur by chance."""
    values = table.floats(name)
    with np.errstate(all="ignore"):
        digits = values * 10 ** (_PRECISE_DIGITS - 1 - np.floor(np.log10(np.abs(values))))
        telling = (np.abs(digits - np.round(digits)) > 1e-4) & (values % 1 != 0)
    # A value that its own table repeats, such as a third, does not tell rows apart.
    return np.where(telling & ~pd.Index(values).duplicated(keep=False), values, np.nan)


def _precise_columns(table: Table, first: list[str]) -> list[np.ndarray]:
    columns = []
    for name in dict.fromkeys([*first, *table.kinds]):
        if table.kinds[name] == "number" and np.isfinite(values := _precise(table, name)).any():
            columns.append(values)
        if len(columns) == _COLUMNS_COMPARED:
            break
    return columns


def _near_copies(table: Table, rows: np.ndarray, other: Table, names: list[str]) -> bool:
    """Compares ranks, which a change of units leaves alone. In too few columns, near copies cannot be ruled out."""
    from scipy.spatial import KDTree

    if len(names) < 3:
        return True
    ours, theirs = (each.frame[names].rank(pct=True).fillna(-1).to_numpy(float) for each in (table, other))
    nearest, second = KDTree(theirs).query(ours[rows[:: 1 + len(rows) // _ROWS_COMPARED]], k=2)[0].T
    by_chance = len(nearest) / _MUCH_CLOSER ** len(names)
    return bool((_MUCH_CLOSER * nearest <= second).sum() > by_chance + 3 * np.sqrt(by_chance) + 1)
