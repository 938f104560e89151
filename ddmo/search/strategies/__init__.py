"""The search strategies. A new one is a file here and a line in the registry."""

from ddmo.search.strategies.auto import Auto
from ddmo.search.strategies.base import History, Stop, Strategy, Wait
from ddmo.search.strategies.defaults import EachOnce
from ddmo.search.strategies.evolution import Evolution
from ddmo.search.strategies.frugal import Frugal
from ddmo.search.strategies.gp import BayesianOptimisation
from ddmo.search.strategies.grid import Grid
from ddmo.search.strategies.halving import Halving
from ddmo.search.strategies.hyperband import Hyperband
from ddmo.search.strategies.random import RandomSearch
from ddmo.search.strategies.recipe import Recipe
from ddmo.search.strategies.stack import Stack
from ddmo.search.strategies.tpe import Tpe

STRATEGIES: dict[str, type[Strategy]] = {
    strategy.name: strategy
    for strategy in (
        Auto,
        RandomSearch,
        Grid,
        Tpe,
        BayesianOptimisation,
        Halving,
        Hyperband,
        Evolution,
        Frugal,
        Stack,
        EachOnce,
        Recipe,
    )
}

__all__ = ["STRATEGIES", "History", "Stop", "Strategy", "Wait"]
