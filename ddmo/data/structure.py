"""What is settled before any split: the target, the usable rows, identifiers, copies, groups and time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ddmo.config import SearchConfig
from ddmo.data.copies import extra_rows, find_copies
from ddmo.data.finding import Finding
from ddmo.data.identifiers import find_identifiers
from ddmo.data.splits import Layout
from ddmo.data.table import Table
from ddmo.data.target import Target
from ddmo.data.wording import counted, listed
from ddmo.errors import DataError, unknown_name


@dataclass(frozen=True, eq=False)
class Structure:
    """Every array has one entry for each of `rows`."""

    target: Target
    rows: np.ndarray  # positions in the table
    y: np.ndarray
    inputs: dict[str, np.ndarray]  # the candidate columns, as `Table.floats` gives them
    layout: Layout
    findings: list[Finding]


def examine(table: Table, config: SearchConfig) -> Structure:
    _check_options(table, config)
    name = config.target
    target = Target.learn(table, name, config.task, config.positive)
    usable = target.usable(table.frame[name])
    findings = rows_left_out("blank-target", name, ~usable, f"The target {name!r} is blank or infinite")
    if config.time is not None:
        timed = np.isfinite(table.floats(config.time))
        findings += rows_left_out("blank-time", config.time, usable & ~timed, f"The time {config.time!r} is blank")
        usable &= timed
    rows = np.flatnonzero(usable)
    if len(rows) < max(config.folds, 3):
        raise DataError(
            f"The table has {counted(len(rows), 'usable row')}, too few for {config.folds} folds; "
            "add rows or use fewer folds."
        )
    y = target.encode(table.frame[name].iloc[rows])
    chosen = slice(None) if usable.all() else rows
    columns = {column: table.floats(column)[chosen] for column in table.kinds if column != name}

    others = {column: values for column, values in columns.items() if column not in (config.group, config.time)}
    identifiers = find_identifiers(others, table.kinds, y.astype(float))
    left_out = [column for column in identifiers if column not in (*config.exclude, *config.keep)]
    findings += [_identifier(column, identifiers[column], config) for column in left_out]
    unused = {*left_out, *config.exclude, config.group}

    described = {column: values for column, values in columns.items() if column not in identifiers}
    units = _copies(described, y.astype(float), config)
    if units is not None:
        findings.append(_copied(extra_rows(units)))
    if config.group is not None:
        units = group_units(columns[config.group], units)
        _check_groups(config, units)
    times = None if config.time is None else columns[config.time]
    layout = Layout(y if target.classes else np.zeros(len(y), dtype=int), units, times)
    inputs = {column: values for column, values in columns.items() if column not in unused}
    return Structure(target, rows, y, inputs, layout, findings)


def group_units(values: np.ndarray, copies: np.ndarray | None = None) -> np.ndarray:
    """Number the groups. A row without one is a group of its own, with any of its `copies`."""
    units, groups = pd.factorize(values)
    alone = units < 0
    units[alone] = len(groups) + (np.arange(alone.sum()) if copies is None else pd.factorize(copies[alone])[0])
    return units


def rows_left_out(code: str, column: str, rows: np.ndarray, cause: str) -> list[Finding]:
    if not rows.any():
        return []
    numbers = listed((np.flatnonzero(rows) + 1).tolist())
    seen = f"{cause} in {counted(rows.sum(), 'row')}: {numbers}, counted from the first row of data."
    return [Finding(code, "warning", (column,), seen, "Those rows are left out.", "Fill in the cells to use them.")]


def keeping(config: SearchConfig, *columns: str) -> tuple[str, dict[str, list[str]]]:
    """The undo of a left-out column, as a sentence and as options."""
    undo = f"To use {'them' if len(columns) > 1 else 'it'}, add {listed(columns)} to the option keep."
    return undo, {"keep": [*config.keep, *columns]}


def _check_options(table: Table, config: SearchConfig) -> None:
    for name in (config.target, *config.exclude, *config.keep, config.group, config.time):
        if name is not None and name not in table.kinds:
            raise DataError(unknown_name("column", name, table.kinds))
    if both := [name for name in config.keep if name in (*config.exclude, config.group, config.target)]:
        raise DataError(f"The column {listed(both)} is in keep, but is excluded, the group or the target; choose one.")
    if config.time is not None and table.kinds[config.time] not in ("date", "number"):
        raise DataError(
            f"The time column {config.time!r} is a {table.kinds[config.time]}, which has no order; "
            "choose a column of dates or numbers, or set its kind."
        )


def _check_groups(config: SearchConfig, units: np.ndarray) -> None:
    if (groups := units.max() + 1) < (config.folds if config.time is None else 2):
        raise DataError(
            f"The column {config.group!r} has {counted(groups, 'group')}, too few for {config.folds} folds; "
            "use fewer folds or another group column."
        )


def _copies(columns: dict[str, np.ndarray], y: np.ndarray, config: SearchConfig) -> np.ndarray | None:
    """Excluding a column leaves the split alone, so that searches compare, unless that column hid many copies."""
    units = find_copies(list(columns.values()), y)
    used = [values for name, values in columns.items() if name not in config.exclude or name == config.time]
    if len(used) < len(columns) and extra_rows(find_copies([*used, y], y)) > extra_rows(units) + len(y) / 10:
        return find_copies(used, y)
    return units


def _identifier(name: str, looks: str, config: SearchConfig) -> Finding:
    seen = f"The column {name!r} {looks}, so it says nothing about new rows."
    return Finding("identifier", "info", (name,), seen, "It is left out.", *keeping(config, name))


def _copied(count: int) -> Finding:
    seen = f"The inputs of an earlier row are repeated in {counted(count, 'row')}."
    action = "All are kept, and copies sit on the same side of every split."
    return Finding("copies", "info", (), seen, action, "If they are a mistake, remove them from the file.")
