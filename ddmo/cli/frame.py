"""The `ddmo` command: it finds the subcommands, and turns bad input into one sentence and an exit code."""

import pkgutil
import time
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, cast

import typer
from typer.core import TyperGroup

import ddmo
from ddmo.cli import commands
from ddmo.cli.printing import note, say
from ddmo.errors import DdmoError, SearchError

BAD_INPUT, NO_MODEL = 2, 1
_FIRST = ("app", "run", "predict", "runs", "compare")


class _EverydayFirst(TyperGroup):
    def list_commands(self, ctx: object) -> list[str]:
        return sorted(self.commands, key=lambda name: (_FIRST.index(name) if name in _FIRST else len(_FIRST), name))


# Plain help: rich's takes longer to import than all the rest of start-up.
app = typer.Typer(
    cls=_EverydayFirst,
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)


@app.callback(invoke_without_command=True)
def _ddmo(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    """A table in; a model, an honest score and an MLflow record out.

    Start with `ddmo app`, or `ddmo run DATA --target COLUMN`.
    """
    if version:
        say(f"ddmo {ddmo.__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def execute(arguments: Sequence[str], started_at: float | None = None) -> int:
    """Run one command, and return its exit code. Commands find `started_at` in their context's `obj`."""
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}")
    command = typer.main.get_command(app)
    for each in cast(TyperGroup, command).commands.values():  # The list would otherwise cut its sentences short.
        each.short_help = (each.help or "").partition("\n\n")[0]
    try:
        return command.main(arguments, "ddmo", standalone_mode=False, obj=started_at or time.monotonic()) or 0
    except typer.TyperException as error:
        note(_usage_sentence(error))
        return BAD_INPUT
    except DdmoError as error:
        note(_naming_the_flag(error))
        return NO_MODEL if isinstance(error, SearchError) else BAD_INPUT


def _usage_sentence(error: typer.TyperException) -> str:
    context = getattr(error, "ctx", None)
    cause = " ".join(error.format_message().split()).rstrip(".").replace(". Did you", "; did you")
    return cause if cause.endswith("?") else f"{cause}; see `{context.command_path if context else 'ddmo'} --help`."


def _naming_the_flag(error: DdmoError) -> str:
    """An ambiguous file's message names the option that settles it, which here is a flag."""
    option = getattr(error, "option", None)
    return str(error).replace(f"the option {option}", f"--{option.replace('_', '-')}") if option else str(error)
