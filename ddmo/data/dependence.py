"""Columns which suggest that rows are not independent: groups, and an order in time."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from ddmo.config import SearchConfig
from ddmo.data.finding import Finding, WhatIf
from ddmo.data.identifiers import named_like_id
from ddmo.data.splits import Layout
from ddmo.data.strength import correlation, explained
from ddmo.data.structure import group_units
from ddmo.data.table import Table
from ddmo.data.wording import name_words
from ddmo.errors import DataError

_GROUP_WORDS = {
    *("patient", "subject", "participant", "person", "user", "customer", "client", "student", "speaker", "animal"),
    *("machine", "device", "engine", "unit", "sensor", "specimen", "wafer", "well", "vehicle"),
    *("batch", "lot", "site", "hospital", "school", "store", "session", "experiment", "household", "group"),
}
_LABEL_WORDS = {"id", "no", "nr", "number", "code", "name", "key"}
_TIME_WORDS = {
    "time",
    "timestamp",
    "date",
    "datetime",
    "year",
    "month",
    "week",
    "day",
    "hour",
    "period",
    "epoch",
    "cycle",
}
_BIRTH_WORDS = {"birth", "born", "dob", "birthday", "birthdate"}
_FEWEST_UNNAMED_GROUPS = 10
_ROWS_EXAMINED, _COLUMNS_EXAMINED, _WITNESSES = 20_000, 40, 6


def find_dependence(
    table: Table, inputs: dict[str, np.ndarray], y: np.ndarray, layout: Layout, config: SearchConfig
) -> list[WhatIf]:
    """The likeliest group and time columns among the training rows, each with the folds that it would give."""
    offers = []
    if config.group is None and (name := _likeliest_group(table, inputs, y, config)):
        units = group_units(inputs[name])
        seen = f"The column {name!r} looks like a group: {units.max() + 1:,} values, each shared by related rows."
        action = "Rows are split without regard to it, so the score holds for these groups and may flatter new ones."
        undo = f"To score on unseen groups, set the option group to {name!r}."
        change: dict[str, object] = {"group": name}
        if name in config.keep:
            change["keep"] = [kept for kept in config.keep if kept != name]
        offers.append((Finding("group", "warning", (name,), seen, action, undo, change), replace(layout, units=units)))
    if config.time is None and (name := _likeliest_time(table, inputs, config)):
        seen = f"The column {name!r} looks like an order in time."
        action = "Rows are split without regard to it, so models train on rows later than those they are scored on."
        undo = f"To score on the future, set the option time to {name!r}."
        times = np.nan_to_num(inputs[name], nan=np.nanmin(inputs[name]))
        finding = Finding("time-order", "warning", (name,), seen, action, undo, {"time": name})
        offers.append((finding, replace(layout, times=times)))
    what_ifs = []
    for finding, changed in offers:
        with suppress(DataError):  # a validation that cannot be made is not offered
            what_ifs.append(
                WhatIf(finding, folds=changed.folds(config.folds, np.random.default_rng(config.split_seed)))
            )
    return what_ifs


def _likeliest_group(table: Table, inputs: dict[str, np.ndarray], y: np.ndarray, config: SearchConfig) -> str | None:
    rows = slice(_ROWS_EXAMINED)  # not a random sample, which would break small groups up
    numbers = [name for name in inputs if table.kinds[name] == "number"][: _WITNESSES + 1]
    named = [name for name in inputs if _named_like_group(name)]
    scores = {}
    for name in list(dict.fromkeys([*named, *inputs]))[:_COLUMNS_EXAMINED]:
        values, kind = inputs[name][rows], table.kinds[name]
        known = np.isfinite(values)
        if name == config.time or kind not in ("category", "number") or known.mean() < 0.5 or (values[known] % 1).any():
            continue
        _, codes, sizes = np.unique(values[known], return_inverse=True, return_counts=True)
        if len(sizes) <= config.folds or len(sizes) > len(codes) * (0.95 if name in named else 0.7):
            continue
        if name in named:
            scores[name] = 2 + explained(codes, y[rows][known])
        elif len(sizes) >= _FEWEST_UNNAMED_GROUPS and sizes.max() <= min(0.2 * len(codes), 8 * sizes.mean()):
            witnesses = [inputs[other][rows][known] for other in numbers if other != name]
            alike = _likeness(codes, kind == "number", y[rows][known], witnesses)
            if alike >= 0.4 or (kind == "category" and _holds_serial_codes(table.frame[name]) and alike >= 0.1):
                scores[name] = alike
    return max(scores, key=scores.__getitem__, default=None)


def _named_like_group(name: str) -> bool:
    words = [word for word in name_words(name) if word not in _LABEL_WORDS]
    return named_like_id(name) or (len(words) == 1 and words[0] in _GROUP_WORDS)


def _holds_serial_codes(column: pd.Series) -> bool:
    return bool(column.head(50).dropna().astype(str).str.fullmatch(r"\D{0,12}\d+").all())


def _likeness(codes: np.ndarray, numbered: bool, y: np.ndarray, witnesses: list[np.ndarray]) -> float:
    """How alike the rows of a level are, in the target or in most other numbers."""

    def alike(values: np.ndarray) -> float:
        if numbered:  # neighbouring amounts resemble each other, but neighbouring serial numbers do not
            means = np.bincount(codes, values) / np.bincount(codes)
            if abs(correlation(means[1:], means[:-1])) > 0.3:
                return 0.0
        return explained(codes, values)

    others = [alike(values) for values in witnesses if np.isfinite(values).all()]
    return max(alike(y), float(np.median(others)) if len(others) > 1 else 0.0)


def _likeliest_time(table: Table, inputs: dict[str, np.ndarray], config: SearchConfig) -> str | None:
    scores = {}
    for name, values in inputs.items():
        words = set(name_words(name))
        dated = table.kinds[name] == "date" and not words & _BIRTH_WORDS
        if not dated and not (table.kinds[name] == "number" and words & _TIME_WORDS):
            continue
        known = values[np.isfinite(values)]
        if len(known) < 0.9 * len(values) or len(np.unique(known)) <= config.folds + 1:
            continue
        steps = np.diff(known)
        in_order = max((steps >= 0).mean(), (steps <= 0).mean()) >= 0.95
        if dated or in_order or words in ({"year"}, {"timestamp"}, {"date"}):
            scores[name] = dated + 2 * in_order
    return max(scores, key=scores.__getitem__, default=None)
