"""What is predicted: the task, the classes and which of them is positive."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ddmo.config import Label, Task
from ddmo.data.column import Levels
from ddmo.data.kinds import native_kind, read_as, settle_spellings
from ddmo.data.limits import MAX_CLASSES
from ddmo.data.table import Table
from ddmo.data.wording import counted, listed, quoted
from ddmo.errors import DataError, unknown_name

_MOST_NUMBERED_CLASSES = 10


def labelled(column: pd.Series) -> np.ndarray:
    """Which cells of a typed column are neither blank nor infinite."""
    return (
        np.isfinite(column.to_numpy(float, na_value=np.nan)) if column.dtype.kind == "f" else column.notna().to_numpy()
    )


def guess_task(column: pd.Series) -> tuple[Task, str]:
    """The task that a typed column suggests, and why."""
    values = column[labelled(column)]
    count = values.nunique()
    if native_kind(column) != "number":
        return "classification", f"The target holds {counted(count, 'distinct label')}."
    if count == 2:
        return "classification", "The target has only two distinct values."
    if (read_as(values, "number").values % 1).any():
        return "regression", f"The target holds numbers with fractions, {count:,} distinct."
    if count <= _MOST_NUMBERED_CLASSES and count * 2 <= len(values):
        return "classification", f"The target holds only {counted(count, 'distinct whole number')}."
    return "regression", f"The target holds {counted(count, 'distinct whole number')}, too many to be classes."


@dataclass(frozen=True)
class Target:
    name: str
    task: Task
    reason: str
    classes: tuple[Label, ...] = ()
    positive: int | None = None  # an index into two classes
    spelling: str | None = None  # the decimal mark of the training file
    unit: str | None = None

    @classmethod
    def learn(cls, table: Table, name: str, task: Task | None = None, positive: Label | None = None) -> Self:
        column, kind = table.frame[name], table.kinds[name]
        values, written = column[labelled(column)], (table.spellings.get(name), table.units.get(name))
        if not len(values):
            raise DataError(f"The target {name!r} is blank in every row; fill it in or choose another column.")
        if kind == "date":
            raise DataError(f"The target {name!r} holds dates; predict a number instead, such as the days until then.")
        guessed, reason = guess_task(column.astype("category") if kind == "category" else column)
        if task is not None and task != guessed:
            reason = f"The task was set to {task}."
        if (task or guessed) == "regression":
            if words := read_as(values, "number").unreadable if kind != "boolean" else ():
                raise DataError(
                    f"The target {name!r} holds {listed(words[:3])}, so it cannot be a regression; "
                    "correct those cells or set the task to classification."
                )
            return cls(name, "regression", reason, (), _positive((), np.empty(0), positive), *written)
        counts = values.value_counts()
        _check_classes(name, counts)
        if values.dtype.kind == "f" and len(values) < len(column) and not (values % 1).any():
            counts.index = counts.index.astype("int64")  # only the blanks made floats of them
        counts = counts.sort_index()
        classes = tuple(counts.index.tolist())
        return cls(name, "classification", reason, classes, _positive(classes, counts.to_numpy(), positive), *written)

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "classes": list(self.classes)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(**{**stored, "classes": tuple(stored["classes"])})

    def usable(self, column: pd.Series) -> np.ndarray:
        """Which cells `encode` accepts: known classes, or finite numbers."""
        return np.isfinite(self._read(column))

    def encode(self, column: pd.Series) -> np.ndarray:
        """Class indices, or floats."""
        values = self._read(column)
        if not (usable := np.isfinite(values)).all():
            wanted = f"one of {listed(self.classes)}" if self.classes else "a finite number"
            raise DataError(
                f"The target {self.name!r} is not {wanted} in {counted((~usable).sum(), 'row')}, "
                f"such as {quoted(column[~usable].tolist()[0])}; correct or remove those rows."
            )
        return values.astype("int64") if self.classes else values.copy()

    def _read(self, column: pd.Series) -> np.ndarray:
        if self.classes and isinstance(self.classes[0], str | bool):
            return Levels(self.classes).find(column)[0]
        reading = read_as(column, "number", self.unit)
        habits = {self.name: self.spelling} if self.spelling else {}
        spellings = settle_spellings({self.name: reading}, {self.name: "number"}, column.attrs, habits)
        values = reading.spelled(spellings.get(self.name))
        return (
            Levels(self.classes).find(column if native_kind(column) else pd.Series(values))[0]
            if self.classes
            else values
        )


def _check_classes(name: str, counts: pd.Series) -> None:
    if len(counts) == 1:
        raise DataError(
            f"The target {name!r} has only one class, {quoted(counts.index.tolist()[0])}; "
            "add rows of another class or choose another column."
        )
    if len(counts) > MAX_CLASSES:
        raise DataError(
            f"The target {name!r} has {len(counts):,} classes and the limit is {MAX_CLASSES:,}; "
            "merge some, or set the task to regression if they are amounts."
        )
    if (counts > 1).sum() < 2 or (counts == 1).sum() * 2 > counts.sum():
        raise DataError(
            f"The target {name!r} has a single row of the class {listed(counts.index[counts == 1].tolist())}, "
            "so nothing can be both learned and checked; add rows, or set the task to regression for amounts."
        )


def _positive(classes: tuple[Label, ...], counts: np.ndarray, wanted: Label | None) -> int | None:
    if len(classes) != 2:
        if wanted is not None:
            raise DataError("The option positive needs a target of exactly two classes; leave it unset.")
        return None
    if wanted is None:
        return int(counts[1] <= counts[0])
    code = Levels(classes).find(pd.Series([wanted]))[0][0]
    if np.isnan(code):
        raise DataError(unknown_name("class", wanted, classes))
    return int(code)
