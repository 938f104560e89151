"""What the audit reports."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ddmo.data.splits import Fold


@dataclass(frozen=True)
class Finding:
    """What was seen, what was done, and how to undo it. `change` holds the options that a button would apply."""

    code: str
    level: Literal["info", "warning"]
    columns: tuple[str, ...]
    seen: str
    action: str = ""
    undo: str = ""
    change: dict[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", tuple(self.columns))  # JSON gives back a list

    def __str__(self) -> str:
        return " ".join(filter(None, (self.seen, self.action, self.undo)))


@dataclass(frozen=True, eq=False)
class WhatIf:
    """Asks the engine how the score moves `without` some columns, or on other `folds`."""

    finding: Finding
    without: tuple[str, ...] = ()
    folds: list[Fold] | None = None
