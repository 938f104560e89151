"""A flag for each field of a config, made only when its command is run, since the config is slow to import.

    @app.command(cls=SearchFlags)
    def example(context: typer.Context) -> None:
        config = search_config(context)

A field whose name the command already uses for a parameter of its own gets no flag.
"""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Union, get_args, get_origin

import typer
from typer.core import TyperCommand

from ddmo.errors import ConfigError

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo

    from ddmo.config import ReadOptions, SearchConfig

_GIVEN, _CONFIG_FILE = "ddmo.flags", "config"
_METAVARS = {int: "N", float: "NUMBER", str: "TEXT", tuple: "NAME", dict: "NAME=VALUE"}
#: Lists of ddmo's own names may be written with commas. A column's name can hold one, so those may not.
_COMMA_LISTS = ("families",)


class ReadFlags(TyperCommand):
    """Adds the flags that settle how a file is read; `read_options` gives what they say."""

    model: ClassVar[str] = "ReadOptions"

    @cached_property
    def fields(self) -> dict[str, "FieldInfo"]:
        from ddmo import config

        own = {parameter.name for parameter in self.params}
        fields = getattr(config, self.model).model_fields
        ordered = sorted(fields, key=lambda name: name in config.ReadOptions.model_fields)
        return {name: fields[name] for name in ordered if name not in own}

    def declarations(self) -> dict[str, Any]:
        return {name: _declare(name, field) for name, field in self.fields.items()}

    @cached_property
    def flags(self) -> list[Any]:
        def holder() -> None: ...

        declared = holder.__annotations__ = self.declarations()
        parameters = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in declared.items()
        ]
        vars(holder)["__signature__"] = inspect.Signature(parameters)
        scratch = typer.Typer(add_completion=False, rich_markup_mode=None)
        scratch.command()(holder)
        return typer.main.get_command(scratch).params

    def get_params(self, ctx: Any) -> list[Any]:
        return [*self.flags, *super().get_params(ctx)]

    def invoke(self, ctx: Any) -> Any:
        typed = {flag.name: ctx.params.pop(flag.name) for flag in self.flags}
        ctx.meta[_GIVEN] = {
            name: _parse(name, self.fields[name], value) if name in self.fields else value
            for name, value in typed.items()
            if value not in (None, (), [])
        }
        return super().invoke(ctx)


class SearchFlags(ReadFlags):
    """Adds `--config` and a flag for every option of a search; `search_config` gives what they say."""

    model = "SearchConfig"

    def declarations(self) -> dict[str, Any]:
        file = typer.Option("--config", metavar="FILE", help="A YAML or JSON file of options; flags override it.")
        return super().declarations() | {_CONFIG_FILE: Annotated[str | None, file]}


def given_options(context: typer.Context) -> dict[str, Any]:
    """The fields whose flags were typed, and the config file under `config`."""
    return dict(context.meta[_GIVEN])


def read_options(context: typer.Context) -> "ReadOptions":
    from ddmo.config import ReadOptions

    return ReadOptions(**given_options(context))


def search_config(context: typer.Context, **overrides: Any) -> "SearchConfig":
    from ddmo.engine import make_config

    options = given_options(context) | overrides
    if "target" not in options and _CONFIG_FILE not in options:
        raise ConfigError("No target is given; name the column to predict with --target.")
    return make_config(options.pop(_CONFIG_FILE, None), **options)


def _alternatives(annotation: Any) -> Iterator[Any]:
    if get_origin(annotation) is Annotated:
        yield from _alternatives(get_args(annotation)[0])
    elif get_origin(annotation) in (Union, UnionType):
        for each in get_args(annotation):
            yield from _alternatives(each)
    else:
        yield annotation


def _shape(field: "FieldInfo") -> Any:
    """dict, tuple, bool, int, float, str or a Literal. A field that takes several plain types is typed as text."""
    kinds = [each for each in _alternatives(field.annotation) if each is not NoneType]
    if get_origin(kinds[0]) in (dict, tuple):
        return get_origin(kinds[0])
    return kinds[0] if len(kinds) == 1 else str


def _declare(name: str, field: "FieldInfo") -> Any:
    shape, flag, text = _shape(field), name.replace("_", "-"), str(field.description)
    if shape is bool:
        return Annotated[bool | None, typer.Option(f"--{flag}/--no-{flag}", help=text, show_default=False)]
    metavar = f"<{'|'.join(get_args(shape))}>" if get_origin(shape) is Literal else _METAVARS.get(shape, "TEXT")
    if shape in (dict, tuple):
        return Annotated[list[str] | None, typer.Option(f"--{flag}", metavar=metavar, help=f"{text} Repeatable.")]
    if not field.is_required() and field.default is not None:
        text += f"{' Or none.' * _may_be_unset(field)} [default: {field.default}]"
    return Annotated[str | None, typer.Option(f"--{flag}", metavar=metavar, help=text)]


def _may_be_unset(field: "FieldInfo") -> bool:
    """Not a field of text, where `none` could be a column or a class."""
    return NoneType in _alternatives(field.annotation) and _shape(field) is not str


def _parse(name: str, field: "FieldInfo", typed: Any) -> Any:
    """Only the layout is read here. The config turns text into numbers, and words its own refusals."""
    if _shape(field) is dict:
        return _parse_pairs(name, field, typed)
    if name in _COMMA_LISTS:
        return re.findall(r"[^,\s]+", ",".join(typed))
    return None if _may_be_unset(field) and str(typed).lower() == "none" else typed


def _parse_pairs(name: str, field: "FieldInfo", pairs: list[str]) -> dict[str, Any]:
    """`NAME=VALUE`, or `OUTER.NAME=VALUE` where the field nests. A value is YAML, unless it is one of a list."""
    import yaml

    values = get_origin(get_args(next(_alternatives(field.annotation)))[1])
    parsed: dict[str, Any] = {}
    for pair in pairs:
        key, _, text = pair.rpartition("=") if values is Literal else pair.partition("=")
        outer, _, inner = key.partition(".") if values is dict else (key, "", key)
        try:
            value = text if values is Literal else _with_exponents(yaml.safe_load(text))
        except yaml.YAMLError:
            text = ""
        if not (outer and inner and text):
            form = "FAMILY.KNOB=VALUE" if values is dict else "NAME=VALUE"
            raise ConfigError(f"The flag --{name.replace('_', '-')} cannot take {pair!r}; write it as {form}.")
        (parsed.setdefault(outer, {}) if values is dict else parsed)[inner] = value
    return parsed


def _with_exponents(value: Any) -> Any:
    """YAML reads 1e-3 as text."""
    if isinstance(value, dict):
        return {key: _with_exponents(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_exponents(each) for each in value]
    return float(value) if isinstance(value, str) and re.fullmatch(r"[-+]?\d+\.?\d*[eE][-+]?\d+", value) else value
