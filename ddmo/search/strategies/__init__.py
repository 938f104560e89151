"""The search strategies. A new one is a file here and a line in the registry."""

from pkgutil import resolve_name

from ddmo.search.strategies.base import History, Stop, Strategy, Wait

#: Each strategy's file and class, in the order in which forms and lists offer them.
_REGISTRY = (
    "auto:Auto",
    "random:RandomSearch",
    "grid:Grid",
    "tpe:Tpe",
    "gp:BayesianOptimisation",
    "halving:Halving",
    "hyperband:Hyperband",
    "evolution:Evolution",
    "frugal:Frugal",
    "stack:Stack",
    "defaults:EachOnce",
    "recipe:Recipe",
)
STRATEGIES: dict[str, type[Strategy]] = {
    strategy.name: strategy for strategy in (resolve_name(f"{__name__}.{line}") for line in _REGISTRY)
}

__all__ = ["STRATEGIES", "History", "Stop", "Strategy", "Wait"]
