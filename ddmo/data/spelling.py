"""Text that can be read in two ways, and what settles it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from ddmo.data.cells import spread
from ddmo.data.wording import counted, listed, quoted
from ddmo.errors import DataError

OPTION_OF_KIND = {"number": "decimal", "date": "date_order"}
_QUESTIONS = {
    "decimal": ((".", ","), "whose mark may start a fraction or separate thousands"),
    "date_order": (("dmy", "mdy"), "which may have the day or the month first"),
}


class AmbiguousError(DataError):
    """A table can be read in several ways; setting `option` to one of `choices` settles it."""

    def __init__(self, message: str, option: str, choices: tuple[str, ...]) -> None:
        super().__init__(message)
        self.option = option
        self.choices = choices

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.option, self.choices)


@dataclass(frozen=True, eq=False)
class Reading:
    """A column as floats: numbers, 0 and 1, or seconds since 1970. NaN is a blank or an unreadable cell."""

    values: np.ndarray
    by_spelling: dict[str, np.ndarray] = field(default_factory=dict)  # only where the spellings disagree
    proven: frozenset[str] = frozenset()  # the spellings that some cell allows alone
    doubtful: str | None = None  # a cell on which the spellings disagree
    usual: str | None = None  # the spelling that goes without saying, if nothing else tells
    unit: str | None = None  # typed beside each number
    unreadable: tuple[str, ...] = ()
    unreadable_rows: int = 0

    def spelled(self, spelling: str | None) -> np.ndarray:
        return self.by_spelling.get(spelling or "", self.values)

    def complaint(self, name: str, kind: str) -> str:
        rows = counted(self.unreadable_rows, "row")
        return f"The column {name!r} is not a {kind} in {rows} ({listed(self.unreadable[:3])}), read as blank."


def read_one_way(texts: pa.Array, codes: np.ndarray, values: np.ndarray, **evidence: Any) -> Reading:
    """Gather what the distinct `texts` were read as. A null text is a blank, not a fault."""
    failed = np.isnan(values) & texts.is_valid().to_numpy(zero_copy_only=False)
    if failed.any():
        rows = int(np.append(failed, False)[codes].sum())
        evidence |= {"unreadable": tuple(texts.filter(failed).to_pylist()), "unreadable_rows": rows}
    return Reading(spread(values, codes), **evidence)


def read_both_ways(texts: pa.Array, codes: np.ndarray, ways: dict[str, np.ndarray], usual: str | None) -> Reading:
    """Weigh two readings of the distinct `texts`. A cell that only one spelling allows is read by that one."""
    (first, one), (second, other) = ways.items()
    only_second, only_first = np.isnan(one) & ~np.isnan(other), np.isnan(other) & ~np.isnan(one)
    proven = frozenset(name for name, only in ((first, only_first), (second, only_second)) if only.any())
    one, other = np.where(only_second, other, one), np.where(only_first, one, other)
    differing = np.flatnonzero((one != other) & ~np.isnan(one))
    if not len(differing):
        return read_one_way(texts, codes, one, proven=proven)
    by_spelling = {first: spread(one, codes), second: spread(other, codes)}
    doubtful = texts[int(differing[0])].as_py()
    return read_one_way(texts, codes, one, by_spelling=by_spelling, proven=proven, doubtful=doubtful, usual=usual)


def settle(
    readings: Mapping[str, Reading], option: str, given: str | None, habits: Mapping[str, str], trust_usual: bool = True
) -> dict[str, str]:
    """Each column's spelling: by its own cells, the option, the training table's `habits` or the other columns."""
    proofs = {name: min(reading.proven) for name, reading in readings.items() if len(reading.proven) == 1}
    shown = {spelling for reading in readings.values() for spelling in reading.proven}
    shared = min(shown) if len(shown) == 1 else None
    if any(habits.get(name, proof) != proof for name, proof in proofs.items()):
        habits = {} if shared else habits  # these rows were plainly saved in another way than the training table
    settled = {}
    for name, reading in readings.items():
        usual = reading.usual if trust_usual and not reading.proven else None
        if spelling := proofs.get(name) or given or habits.get(name) or shared or usual:
            settled[name] = spelling
        elif reading.doubtful:
            choices, doubt = _QUESTIONS[option]
            raise AmbiguousError(
                f"The column {name!r} holds {quoted(reading.doubtful)}, {doubt}; "
                f"set the option {option} to {choices[0]!r} or {choices[1]!r}.",
                option,
                choices,
            )
    return settled
