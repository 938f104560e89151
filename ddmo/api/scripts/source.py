"""An unfitted estimator as the Python that makes it. Text is only ever written by `repr`."""

import inspect
import math
import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline

from ddmo.errors import ConfigError

_WIDTH = 80
_STANDARD, _LIBRARIES, _OWN = range(3)


@dataclass
class Source:
    """Writes expressions, and gathers the imports that they need."""

    #: The module of each imported name.
    homes: dict[str, str] = field(default_factory=dict)

    def name(self, thing: Any) -> str:
        """A class or a function, imported from the shortest path that has no private part."""
        name, parts = thing.__name__, str(getattr(thing, "__module__", None) or "numpy").split(".")
        public = next((at for at, part in enumerate(parts) if part.startswith("_")), len(parts))
        modules = (".".join(parts[:end]) for end in (public, len(parts)) if parts[0] != "__main__")
        home = next((each for each in modules if getattr(sys.modules.get(each), name, None) is thing), None)
        if home in ("numpy", "builtins"):
            return f"np.{name}" if home == "numpy" else name
        if home is None or self.homes.setdefault(name, home) != home:
            raise ConfigError(f"The pipeline uses {name}, which a script cannot import; define it in a module.")
        return name

    def imports(self) -> str:
        blocks = {_STANDARD: [], _LIBRARIES: ["import numpy as np", "import pandas as pd"], _OWN: []}
        for home in sorted(set(self.homes.values())):
            package = home.partition(".")[0]
            block = _STANDARD if package in sys.stdlib_module_names else _OWN if package == "ddmo" else _LIBRARIES
            names = sorted(name for name, each in self.homes.items() if each == home)
            blocks[block].append(f"from {home} import {', '.join(names)}")
        return "\n\n".join("\n".join(lines) for lines in blocks.values() if lines)

    def of(self, value: Any) -> str:
        if isinstance(value, np.generic):
            return self.of(value.item())
        if isinstance(value, float) and not math.isfinite(value):
            return "np.nan" if math.isnan(value) else f"{'-' * (value < 0)}np.inf"
        if type(value) in (str, bool, int, float, slice, range, type(None)):
            return repr(value)
        if isinstance(value, np.ndarray):
            return f"np.array({self.of(value.tolist())})"
        if isinstance(value, dict):
            return _enclosed("{", [f"{self.of(key)}: {self.of(each)}" for key, each in value.items()], "}")
        if isinstance(value, list | tuple):
            items = [self.of(each) for each in value]
            return _enclosed("[", items, "]") if isinstance(value, list) else _enclosed("(", items, ")")
        if hasattr(value, "__name__"):
            return self.name(value)
        return self._constructed(value)

    def _constructed(self, value: Any) -> str:
        """A call of the object's class, with those of its arguments that are not the defaults."""
        given = value.get_params(deep=False) if hasattr(value, "get_params") else getattr(value, "__dict__", {})
        parameters = inspect.signature(type(value).__init__).parameters
        if not hasattr(value, "get_params") and (not given or given.keys() - parameters.keys()):
            raise ConfigError(f"The pipeline holds a {type(value).__name__}, which a script cannot make; replace it.")
        order = [name for name in parameters if name in given] + [name for name in given if name not in parameters]
        changed = [name for name in order if name not in parameters or not _same(given[name], parameters[name].default)]
        if type(value) is Pipeline and changed == ["steps"]:
            return _enclosed(f"{self.name(make_pipeline)}(", [self.of(step) for _, step in value.steps], ")")
        return _enclosed(f"{self.name(type(value))}(", [f"{name}={self.of(given[name])}" for name in changed], ")")


def _same(value: Any, default: Any) -> bool:
    return type(value) is type(default) and repr(value) == repr(default)


def _enclosed(opening: str, items: list[str], closing: str) -> str:
    line = opening + ", ".join(items) + "," * (opening == "(" and len(items) == 1) + closing
    if len(line) <= _WIDTH and "\n" not in line:
        return line
    if all(len(item) < 4 for item in items):  # A wide table's levels would take a line each.
        items = [", ".join(items[at : at + 24]) for at in range(0, len(items), 24)]
    return "\n".join([opening, *(indented(f"{item},") for item in items), closing])


def indented(code: str) -> str:
    return "\n".join(f"    {line}" if line else line for line in code.split("\n"))
