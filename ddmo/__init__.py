"""Data-driven models for optimization. Names load on first use, so that importing ddmo is instant."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "DdmoError": "ddmo.errors",
    "SearchConfig": "ddmo.config",
    "read_table": "ddmo.data",
    "LS": "ddmo.models",
    "RBF": "ddmo.models",
    "Kriging": "ddmo.models",
    "WeightedEnsemble": "ddmo.models",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ddmo' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
