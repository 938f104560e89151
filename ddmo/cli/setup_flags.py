"""A flag for each field of a design set-up. `design_setup` gives what they say."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import typer

from ddmo.cli.flags import ReadFlags, given_options
from ddmo.errors import ConfigError

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo

    from ddmo.analysis.design.setup import DesignSetup

#: Each field's flag, and the form of its value.
_FLAGS = {
    "bounds": ("--bounds", "NAME=LOW:HIGH"),
    "levels": ("--levels", "NAME=A,B,C"),
    "fixed": ("--fix", "NAME=VALUE"),
    "integers": ("--integer", "NAME"),
    "continuous": ("--continuous", "NAME"),
    "minimize": ("--minimize", "NAME"),
    "maximize": ("--maximize", "NAME"),
    "constraints": ("--constraint", "TEXT"),
    "ties": ("--tie", "TEXT"),
    "responses": ("--response", "NAME"),
    "exclude": ("--exclude", "NAME"),
}
_PAIRS = ("bounds", "levels", "fixed")


class RangeFlags(ReadFlags):
    """Adds `--setup` and the flags of the inputs' ranges."""

    offered: ClassVar[tuple[str, ...]] = (*_PAIRS, "integers", "continuous")

    @cached_property
    def fields(self) -> dict[str, "FieldInfo"]:
        return {}

    def declarations(self) -> dict[str, Any]:
        from ddmo.analysis.design.setup import DesignSetup

        file = typer.Option("--setup", metavar="FILE", help="A YAML or JSON set-up; flags go on top of it.")
        declared: dict[str, Any] = {"setup": Annotated[str | None, file]}
        for name in self.offered:
            (flag, form), text = _FLAGS[name], DesignSetup.model_fields[name].description
            declared[name] = Annotated[list[str] | None, typer.Option(flag, metavar=form, help=f"{text} Repeatable.")]
        return declared | super().declarations()


class SetupFlags(RangeFlags):
    """Adds the objectives, constraints and ties too."""

    offered = (*RangeFlags.offered, "minimize", "maximize", "constraints", "ties")


class TableSetupFlags(SetupFlags):
    """Adds the columns' roles too, and the flags that settle how a file is read."""

    offered = tuple(_FLAGS)
    fields = ReadFlags.fields


def _pair(field: str, typed: str) -> tuple[str, Any]:
    name, _, text = typed.rpartition("=")
    value = {"bounds": text.split(":"), "levels": text.split(",")}.get(field, text)
    if not (name and text) or (field == "bounds" and len(value) != 2):
        raise ConfigError(f"The flag {_FLAGS[field][0]} cannot take {typed!r}; write it as {_FLAGS[field][1]}.")
    return name.strip(), value


def typed_fields(context: typer.Context) -> dict[str, Any]:
    """The fields whose flags were typed, and the file under `setup`."""
    given = {name: value for name, value in given_options(context).items() if name in (*_FLAGS, "setup")}
    return given | {name: dict(_pair(name, each) for each in given[name]) for name in _PAIRS if name in given}


def design_setup(context: typer.Context, kept: "DesignSetup | None" = None) -> "DesignSetup":
    from ddmo.analysis.design.setup import DesignSetup

    fields = typed_fields(context)
    base = DesignSetup.load(fields.pop("setup")) if "setup" in fields else kept or DesignSetup()
    return base.updated(**fields)
