"""What can be refused before any row is read."""

import ctypes
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ddmo.config import SearchConfig
from ddmo.engine.own_space import check_function
from ddmo.errors import ConfigError, DdmoError, unknown_name
from ddmo.families import FAMILIES
from ddmo.metrics import METRICS
from ddmo.search.strategies import STRATEGIES


def check_config(config: SearchConfig) -> None:
    """Check the config's names against the registries."""
    if config.strategy not in STRATEGIES:
        listed = [name for name, strategy in STRATEGIES.items() if strategy.listed]
        raise ConfigError(unknown_name("strategy", config.strategy, listed))
    if config.metric is not None and config.metric not in METRICS:
        raise ConfigError(unknown_name("metric", config.metric, METRICS))
    for family in (*(config.families or ()), *(config.space if isinstance(config.space, dict) else ())):
        if family not in FAMILIES:
            raise ConfigError(unknown_name("family", family, FAMILIES))
    if isinstance(config.space, str):
        raise ConfigError(f"The space is the Python function {config.space}; pass the function itself as space.")
    if callable(config.space):
        check_function(config)
    strategy = STRATEGIES[config.strategy]
    if config.strategy_options and not strategy.Settings.model_fields:
        raise ConfigError(f"The strategy {config.strategy} has no settings; leave strategy_options empty.")
    strategy.Settings(**config.strategy_options)
    if not strategy.finite and config.time_budget is None and config.n_trials is None and config.plateau is None:
        raise ConfigError(f"The strategy {config.strategy} would never end; give time_budget, n_trials or plateau.")


@cache
def check_openmp() -> None:
    """LightGBM's wheel needs the system's OpenMP. Loading its library alone is much quicker than importing it."""
    spec = find_spec("lightgbm")
    try:
        for library in Path(str(spec and spec.origin)).parent.glob("lib/lib_lightgbm.*"):
            ctypes.CDLL(str(library))
    except OSError:
        command = "brew install libomp" if sys.platform == "darwin" else "sudo apt-get install libgomp1"
        raise DdmoError(f"LightGBM needs the system's OpenMP library; install it with `{command}`.") from None
