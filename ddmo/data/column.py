"""One input column, as the training rows showed it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ddmo.config import Kind, Label
from ddmo.data.cells import as_text, cell_text, distinct, spread
from ddmo.data.dates import CALENDAR_PARTS, calendar_part, to_instants
from ddmo.data.table import Table

_FEW_ROWS = 32
_PADDED = re.compile(r"0\d")
_MEDIAN_SAMPLE = 20_000


class Levels:
    """Finds labels among known ones by their text; failing that, by the number or truth value that they spell."""

    def __init__(self, labels: tuple[Label, ...]) -> None:
        self._codes = {cell_text(label) or "": code for code, label in enumerate(labels)}

    @cached_property
    def _by_value(self) -> dict[object, list[str]]:
        texts: dict[object, list[str]] = {}
        for text in self._codes:
            texts.setdefault(_value(text), []).append(text)
        return texts

    def find(self, column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's code, NaN if blank or unknown; and which cells are unknown."""
        if len(column) <= _FEW_ROWS:  # Arrow's overhead would be most of a single prediction
            places, texts = np.arange(len(column)), [cell_text(cell) for cell in column.tolist()]
        else:
            places, values = distinct(as_text(column))
            texts = values.to_pylist()
        zeros_lost = column.dtype.kind in "iuf"
        codes = spread([self._code(text, zeros_lost) for text in texts], places)
        unknown = codes < 0
        codes[unknown] = np.nan
        return codes, unknown

    def _code(self, text: str | None, zeros_lost: bool) -> float:
        if text is None:
            return np.nan
        if text in self._codes:
            return self._codes[text]
        same = self._by_value.get(_value(text), [])
        if len(same) == 1 and (zeros_lost or not (_PADDED.match(text) or _PADDED.match(same[0]))):
            return self._codes[same[0]]
        return -1


def _value(text: str) -> object:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for parse in (int, float):
        with suppress(ValueError):
            return text if "_" in text else parse(text)
    return text


@dataclass(frozen=True)
class Column:
    """An input. For a date, `low` and `high` are seconds since 1970 and `typical` is ISO text."""

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()  # most frequent first
    low: float | None = None
    high: float | None = None
    typical: Label | None = None
    integer: bool = False
    spelling: str | None = None  # the decimal mark or date order of the training file
    unit: str | None = None  # typed beside the numbers of the training file
    parts: tuple[str, ...] = ()  # the calendar parts that vary

    @cached_property
    def lookup(self) -> Levels:
        return Levels(self.levels)

    @classmethod
    def learn(cls, table: Table, name: str) -> "Column":
        kind, cells, spelling = table.kinds[name], table.frame[name], table.spellings.get(name)
        if kind == "text":
            return cls(name, kind, typical="")
        if kind == "category":
            codes, values = distinct(as_text(cells))
            counts = np.bincount(codes[codes >= 0], minlength=len(values))
            levels = tuple(level for _, level in sorted(zip((-counts).tolist(), values.to_pylist(), strict=True)))
            return cls(name, kind, levels, typical=levels[0] if levels else None)
        known = table.floats(name)
        known = known[np.isfinite(known)]
        if not len(known):
            return cls(name, kind, spelling=spelling)
        low, high = float(known.min()), float(known.max())
        sample = np.sort(known[:: 1 + len(known) // _MEDIAN_SAMPLE])
        middle = float(sample[len(sample) // 2])
        if kind == "date":
            parts = tuple(part for part in CALENDAR_PARTS if np.ptp(calendar_part(known, part)))
            typical = pd.Timestamp(to_instants(np.array([middle]))[0]).isoformat(" ")
            return cls(name, kind, (), low, high, typical, spelling=spelling, parts=parts)
        integer = bool((known == np.floor(known)).all())
        usual = bool(middle) if kind == "boolean" else middle
        return cls(name, kind, (), low, high, usual, integer, spelling, table.units.get(name))
