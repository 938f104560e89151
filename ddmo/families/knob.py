"""One setting of a model family, and the values that a search may give it."""

import math
from dataclasses import dataclass, replace
from typing import Any

from ddmo.errors import ConfigError

Params = dict[str, Any]


@dataclass(frozen=True)
class Knob:
    """Either `choices`, or a range. With `when=(other, values)` it exists only while the other knob has such a value.

    A knob with one choice is not searched, but users may set it.
    """

    default: Any
    low: float = 0
    high: float = 0
    log: bool = False
    integer: bool = False
    choices: tuple[Any, ...] | None = None
    when: tuple[str, tuple[Any, ...]] | None = None

    def is_active(self, params: Params) -> bool:
        return self.when is None or params.get(self.when[0]) in self.when[1]

    def values(self) -> tuple[Any, ...] | range | None:
        """Every value, or None for a continuous range."""
        if self.choices is not None:
            return self.choices
        return range(int(self.low), int(self.high) + 1) if self.integer else None

    def allows(self, value: Any) -> bool:
        if self.choices is not None:
            return value in self.choices
        return isinstance(value, int | float) and self.low <= value <= self.high

    def _span(self) -> tuple[float, float]:
        # Half a step on each side gives the end integers their fair share.
        low, high = (self.low - 0.5, self.high + 0.5) if self.integer else (self.low, self.high)
        return (math.log(low), math.log(high)) if self.log else (low, high)

    def from_unit(self, position: float) -> Any:
        """The value at a position from 0 to 1 along the knob's scale."""
        if self.choices is not None:
            return self.choices[min(int(position * len(self.choices)), len(self.choices) - 1)]
        low, high = self._span()
        along = low + float(position) * (high - low)
        value = min(max(math.exp(along) if self.log else along, self.low), self.high)
        return round(value) if self.integer else value

    def to_unit(self, value: Any) -> float:
        if self.choices is not None:
            return (self.choices.index(value) + 0.5) / len(self.choices)
        low, high = self._span()
        return ((math.log(value) if self.log else value) - low) / (high - low)

    def edited(self, name: str, edit: Any) -> "Knob":
        """This knob as a user set it: to a value, a list of choices, or a mapping of low, high and log."""
        if not isinstance(edit, dict):
            choices = tuple(dict.fromkeys(self._typed(name, each) for each in _as_list(edit)))
            if not choices:
                raise ConfigError(f"The knob {name} has no choices; give at least one value.")
            return replace(self, choices=choices, default=self.default if self.default in choices else choices[0])
        if unknown := set(edit) - {"low", "high", "log"}:
            raise ConfigError(f"The knob {name} has no {min(map(str, unknown))!r}; a range has low, high and log.")
        if self.choices is not None and not {"low", "high"} <= set(edit):
            raise ConfigError(f"The knob {name} has no range of its own; give a list of choices, or low and high.")
        low, high = (_number(name, edit.get(end, getattr(self, end))) for end in ("low", "high"))
        integer = self.integer if self.choices is None else isinstance(low + high, int)
        if integer:
            low, high = math.ceil(low), math.floor(high)
        log = bool(edit.get("log", self.log))
        if low > high or (log and low <= 0):
            raise ConfigError(f"The knob {name} cannot run from {low:g} to {high:g}; put low first, above 0 if log.")
        if low == high:
            return self.edited(name, low)
        default = min(max(self.default, low), high) if isinstance(self.default, int | float) else low
        return replace(self, low=low, high=high, log=log, integer=integer, choices=None, default=default)

    def _typed(self, name: str, value: Any) -> Any:
        value = value.item() if hasattr(value, "item") else value
        if self.choices is not None:
            if not isinstance(value, str | int | float | None):
                raise ConfigError(f"The knob {name} cannot be {value!r}; give a number, a word, true or false.")
            return value
        number = _number(name, value)
        if self.integer and number != int(number):
            raise ConfigError(f"The knob {name} cannot be {value!r}; give a whole number.")
        return int(number) if self.integer else float(number)


def _as_list(edit: Any) -> list[Any]:
    return list(edit) if hasattr(edit, "__len__") and not isinstance(edit, str) else [edit]


def _number(name: str, value: Any) -> float:
    try:
        number = value if isinstance(value, int) else float(value)  # YAML reads 1e-3 as text.
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise ConfigError(f"The knob {name} cannot be {value!r}; give a number.")
    return number


def real(default: float, low: float, high: float, log: bool = False, **more: Any) -> Knob:
    return Knob(default, low, high, log, **more)


def whole(default: int, low: int, high: int, log: bool = False, **more: Any) -> Knob:
    return Knob(min(default, high), low, high, log, integer=True, **more) if low < high else choice(low, **more)


def choice(default: Any, *others: Any, **more: Any) -> Knob:
    return Knob(default, choices=(default, *others), **more)
