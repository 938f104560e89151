"""A test table that the user supplies: its usable rows, and whether it overlaps or differs from the training rows."""

import numpy as np
import pandas as pd

from ddmo.config import SearchConfig
from ddmo.data.cells import as_series, as_text
from ddmo.data.copies import repeats_are_natural, row_keys
from ddmo.data.features import Features
from ddmo.data.finding import Finding
from ddmo.data.kinds import read_as
from ddmo.data.schema import Schema
from ddmo.data.structure import group_units, rows_left_out
from ddmo.data.table import Table
from ddmo.data.target import Target
from ddmo.data.wording import counted, listed
from ddmo.errors import DataError

_SAMPLE = 5_000
_FALSE_ALARMS = 0.001
_SMALLEST_SHIFT = 0.1
_AS_GIVEN = "The test table is scored as it is."


def usable_rows(test: Table, target: Target, schema: Schema) -> tuple[np.ndarray, list[Finding]]:
    if missing := [name for name in (*schema.names, target.name) if name not in test.kinds]:
        raise DataError(f"The test table lacks the column {listed(missing)}; add it, or leave it out of both tables.")
    usable = target.usable(test.frame[target.name])
    if not usable.any():
        raise DataError(f"No row of the test table has a value of {target.name!r} like the training rows'; check it.")
    cause = f"The test table's {target.name!r} is blank, infinite or a class unseen in training"
    return np.flatnonzero(usable), rows_left_out("test-unlabelled", target.name, ~usable, cause)


def supplied_units(test: Table, features: Features, config: SearchConfig) -> np.ndarray | None:
    if config.group in test.kinds:
        return group_units(test.floats(str(config.group)))
    columns = _columns(features)
    units, keys = pd.factorize(row_keys(columns, len(features)))
    return None if len(keys) == len(units) or repeats_are_natural(columns, len(units), len(keys)) else units


def find_overlap(train: Features, test: Features, y: np.ndarray, y_test: np.ndarray) -> list[Finding]:
    inputs = [np.concatenate(pair) for pair in zip(_columns(train), _columns(test), strict=True)]
    for columns in (inputs, [*inputs, np.concatenate([y, y_test]).astype(float)]):
        keys = row_keys(columns, len(train) + len(test))
        shared = int(pd.Index(keys[len(train) :]).isin(keys[: len(train)]).sum())
        if shared and not repeats_are_natural(columns, len(keys), len(pd.unique(keys))):
            seen = f"The training table also holds {shared:,} of the {len(test):,} test rows, which flatters the score."
            undo = "Remove those rows from one of the tables."
            return [Finding("test-overlap", "warning", (), seen, _AS_GIVEN, undo)]
    return []


def find_crossings(train: Table, test: Table, config: SearchConfig) -> list[Finding]:
    """Where the supplied split breaks what `group` and `time` ask for."""
    findings = []
    if (group := config.group) is not None and group in test.kinds:
        ours, theirs = (as_series(as_text(table.frame[group])).dropna() for table in (train, test))
        if shared := theirs[theirs.isin(ours)].nunique():
            seen = f"The training and test tables share {counted(shared, 'group')} of {group!r}."
            undo = "To score on unseen groups, keep each in one of the tables."
            findings.append(Finding("test-groups", "warning", (group,), seen, _AS_GIVEN, undo))
    if (time := config.time) is not None and time in test.kinds:
        times = read_as(test.frame[time], train.kinds[time]).values
        if early := int((times < train.floats(time).max()).sum()):
            seen = f"The test table has {counted(early, 'row')} earlier in {time!r} than the last training row."
            undo = "To score on the future, end the training table before the test table starts."
            findings.append(Finding("test-past", "warning", (time,), seen, _AS_GIVEN, undo))
    return findings


def find_shift(
    schema: Schema,
    target: Target,
    train: tuple[Features, np.ndarray],
    test: tuple[Features, np.ndarray],
    time: str | None,
) -> list[Finding]:
    ours, theirs = (_sampled(*side) for side in (train, test))
    names, levels = (*schema.sources, target.name), (*schema.levels, len(target.classes))
    # The bound of the two-sample Kolmogorov-Smirnov test, shared out among the columns.
    noise = np.sqrt(np.log(2 * len(names) / _FALSE_ALARMS) / 2 * (1 / len(ours) + 1 / len(theirs)))
    shifted = dict.fromkeys(
        name
        for place, name in enumerate(names)
        if name != time and _distance(ours[:, place], theirs[:, place], levels[place]) > max(noise, _SMALLEST_SHIFT)
    )
    if not shifted:
        return []
    seen = f"The test table differs from the training table in the distribution of {listed(shifted)}."
    undo = "Expect the test score to differ from cross-validation; check units, and that both come from one source."
    return [Finding("test-shift", "warning", tuple(shifted), seen, _AS_GIVEN, undo)]


def _columns(features: Features) -> list[np.ndarray]:
    if features.text is None:
        return list(features.values.T)
    return [*features.values.T, features.text @ np.random.default_rng(0).random(features.text.shape[1])]


def _sampled(features: Features, y: np.ndarray) -> np.ndarray:
    rows = np.random.default_rng(0).permutation(len(y))[:_SAMPLE]
    return np.nan_to_num(np.column_stack([features.values[rows], y[rows]]), nan=np.inf)


def _distance(ours: np.ndarray, theirs: np.ndarray, levels: int) -> float:
    """The largest gap between two cumulative distributions, or between the shares of one category."""
    values, codes = np.unique(np.concatenate([ours, theirs]), return_inverse=True)
    one, other = (np.bincount(side, minlength=len(values)) / len(side) for side in np.split(codes, [len(ours)]))
    if levels > len(ours) / 10:  # so many rare levels that any new rows bring unseen ones
        return 0.0
    return float(max(np.abs(np.cumsum(one - other)).max(), np.abs(one - other).max() if levels else 0))
