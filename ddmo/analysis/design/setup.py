"""What an engineer wants and allows: one record that a file, the URL, the flags and the form all share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pandas.api.types import is_scalar
from pydantic import BeforeValidator, Field, model_validator

from ddmo.config import Names, Options
from ddmo.data.cells import cell_text
from ddmo.errors import ConfigError

#: A value as a cell would spell it. Its input's kind decides how it is read.
Cell = Annotated[str, BeforeValidator(lambda value: cell_text(value) if is_scalar(value) else value)]
_RANGES = ("bounds", "levels", "fixed")


class DesignSetup(Options):
    """Only shapes are checked here. Names are checked against the table or the models that it is used with."""

    responses: Names = Field(default=(), description="Every simulated column; those of the goals if unset.")
    minimize: Names = Field(default=(), description="Columns to make small.")
    maximize: Names = Field(default=(), description="Columns to make large.")
    constraints: Names = Field(default=(), description="Linear limits on responses, such as 'stress <= 200'.")
    ties: Names = Field(default=(), description="Linear limits among inputs, such as 'a + b = 1'.")
    bounds: dict[str, tuple[float, float]] = Field(default={}, description="An input's range; the table's if unset.")
    levels: dict[str, tuple[Cell, ...]] = Field(default={}, description="The only values that an input may take.")
    fixed: dict[str, Cell] = Field(default={}, description="Inputs held at one value.")
    integers: Names = Field(default=(), description="Inputs that take whole numbers only.")
    continuous: Names = Field(default=(), description="Inputs that may take fractions, though the table has none.")
    exclude: Names = Field(default=(), description="Columns that are neither inputs nor responses.")

    @model_validator(mode="after")
    def _check_agreement(self) -> Self:
        for first, second in (("minimize", "maximize"), ("integers", "continuous"), ("responses", "exclude")):
            if both := [name for name in getattr(self, first) if name in getattr(self, second)]:
                raise ValueError(f"The column {both[0]!r} is in both {first} and {second}; choose one.")
        for name, (low, high) in self.bounds.items():
            if low > high:
                raise ValueError(f"The bounds of {name!r} run from {low:g} down to {high:g}; give the lower one first.")
        for name, levels in self.levels.items():
            if not levels:
                raise ValueError(f"The levels of {name!r} are empty; allow at least one value.")
        return self

    @property
    def objectives(self) -> dict[str, int]:
        """Each objective's sign: times this, lower is better."""
        return dict.fromkeys(self.minimize, 1) | dict.fromkeys(self.maximize, -1)

    @property
    def named_inputs(self) -> list[str]:
        return list(dict.fromkeys([*self.bounds, *self.levels, *self.fixed, *self.integers, *self.continuous]))

    def updated(self, **fields: Any) -> Self:
        """With these fields on top. New objectives replace the old; a new range replaces only that input's."""
        new = type(self)(**fields)
        ranged = {*new.bounds, *new.levels, *new.fixed}
        changes: dict[str, Any] = {name: getattr(new, name) for name in fields}
        for field in _RANGES:
            changes[field] = {n: v for n, v in getattr(self, field).items() if n not in ranged} | getattr(new, field)
        if new.objectives:
            changes |= {"minimize": new.minimize, "maximize": new.maximize}
        return self.replace(**changes)

    def for_inputs(self, names: Iterable[str]) -> Self:
        """The ranges of these inputs alone, each free of the others."""
        kept = set(names)
        tables = {f: {n: v for n, v in getattr(self, f).items() if n in kept} for f in _RANGES}
        lists = {field: [name for name in getattr(self, field) if name in kept] for field in ("integers", "continuous")}
        fields: dict[str, Any] = tables | lists
        return type(self)(**fields)

    def to_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def to_yaml(self) -> str:
        fields = self.model_dump(mode="json", exclude_defaults=True)
        return yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, default_flow_style=None)

    def save(self, path: str | Path) -> None:
        try:
            Path(path).write_text(self.to_yaml(), encoding="utf-8")
        except OSError as error:
            raise ConfigError(f"The set-up cannot be written to {path} ({error.strerror}); check the path.") from None

    @classmethod
    def parse(cls, text: str | bytes) -> Self:
        """From YAML or JSON."""
        try:
            # As text first: YAML's own guesses would turn the level `no` into False, and the code 010 into 8.
            fields: Any = yaml.load(text, yaml.BaseLoader) or {}
        except (yaml.YAMLError, RecursionError) as error:
            raise ConfigError(f"The set-up is not YAML or JSON: {' '.join(str(error).split())}.") from None
        if not isinstance(fields, dict):
            raise ConfigError("The set-up must map option names to values, such as 'minimize: mass'.")
        return cls(**{name: value for name, value in fields.items() if value != ""})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            return cls.parse(Path(path).read_bytes())
        except OSError as error:
            raise ConfigError(f"The set-up file {path} cannot be opened ({error.strerror}); check the path.") from None
