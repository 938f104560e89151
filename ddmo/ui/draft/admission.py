"""Which options a browser may give, in a link or a config file."""

from typing import Any

from pydantic import TypeAdapter, ValidationError

from ddmo.config import SearchConfig
from ddmo.errors import ConfigError, unknown_name
from ddmo.search.strategies import STRATEGIES

#: These name places that the server reaches, so only whoever starts the app sets them.
SERVER_OPTIONS = ("store", "cluster")


def chosen_options(config: SearchConfig) -> dict[str, Any]:
    """The fewest options that give this config."""
    options = config.model_dump(mode="json", exclude_defaults=True)
    return options | {"time_budget": config.time_budget} if config.n_trials else options


def _is_offered(strategy: str | None) -> bool:
    return strategy not in STRATEGIES or STRATEGIES[strategy].listed


def admit(options: dict[str, Any]) -> dict[str, Any]:
    """Options from the browser, each of its right type. They may name neither a place nor code."""
    admitted = {}
    for name, value in options.items():
        if name not in SearchConfig.model_fields:
            raise ConfigError(unknown_name("option", name, SearchConfig.model_fields))
        adapter: TypeAdapter = TypeAdapter(SearchConfig.model_fields[name].annotation or Any)
        try:
            admitted[name] = adapter.dump_python(adapter.validate_python(value), mode="json")
        except ValidationError:
            raise ConfigError(f"The option {name} cannot be {value!r}; correct or remove it.") from None
    if named := [name for name in SERVER_OPTIONS if admitted.get(name) is not None]:
        raise ConfigError(f"The option {named[0]} cannot be set from the browser; remove it, or use `ddmo run`.")
    if isinstance(admitted.get("space"), str):
        raise ConfigError("A space that is a Python function cannot be set from the browser; pass it to ddmo.run.")
    if not _is_offered(admitted.get("strategy")):
        raise ConfigError(f"The strategy {admitted['strategy']} cannot be set from the browser; choose another.")
    return {name: value for name, value in admitted.items() if name not in SERVER_OPTIONS}


def reusable(logged: dict[str, Any]) -> dict[str, Any]:
    """The options of a logged search, without its name and whatever `admit` would refuse."""
    dropped = {*SERVER_OPTIONS, "name"}
    if isinstance(logged.get("space"), str):
        dropped.add("space")
    if not _is_offered(logged.get("strategy")):
        dropped |= {"strategy", "strategy_options"}
    return chosen_options(SearchConfig(**{name: value for name, value in logged.items() if name not in dropped}))
