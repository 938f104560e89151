"""The errors that users can act on. Each message is one sentence that names the cause and the fix."""

from collections.abc import Iterable
from difflib import get_close_matches

_NAMES_SHOWN = 15


class DdmoError(ValueError):
    """The base of every error that a door shows without a traceback."""


class ConfigError(DdmoError):
    """An option is unknown, out of range or at odds with another."""


class DataError(DdmoError):
    """A table cannot be read, or cannot be learned from or predicted on."""


class ModelFileError(DdmoError):
    """A model cannot be stored or opened safely."""


class StoreError(DdmoError):
    """The MLflow store cannot be reached, or lacks what was asked for."""


class SearchError(DdmoError):
    """A search ended without a model."""


def unknown_name(what: str, name: object, known: Iterable[object]) -> str:
    """Word the refusal of a name, with the nearest known one or else the choices."""
    names = [str(each) for each in known]
    if close := get_close_matches(str(name), names, n=1):
        return f"There is no {what} {name!r}; did you mean {close[0]!r}?"
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return f"There is no {what} {name!r}; choose from {', '.join(names[:_NAMES_SHOWN])}{more}."
