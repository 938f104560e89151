"""A search for each of several responses of one table."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ddmo.config import SearchConfig
from ddmo.data import Table, load_table, prepare
from ddmo.engine import make_config, run
from ddmo.engine.result import Progress, Result
from ddmo.engine.warming import load_libraries
from ddmo.errors import ConfigError


def target_configs(table: Table, targets: Sequence[str], config: SearchConfig) -> list[SearchConfig]:
    """A config for each target, in which no other is an input. All are checked before any search starts."""
    configs = []
    for target in dict.fromkeys(targets):
        # A response with a few whole values, such as a count of cracks, is still an amount.
        amount = table.kinds.get(target) == "number" and table.frame[target].nunique() > 2
        changes = {
            "target": target,
            "exclude": [name for name in dict.fromkeys([*config.exclude, *targets]) if name != target],
            "task": config.task or ("regression" if amount else None),
            "name": f"{config.name} - {target}"[:200] if config.name else None,
        }
        configs.append(config.replace(**changes))
        prepare(table, configs[-1])
    return configs


def run_targets(
    data: Any,
    targets: Sequence[str],
    *,
    test: Any = None,
    config: SearchConfig | str | Path | None = None,
    progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> dict[str, Result]:
    """Each target's result, by its name. The options are those of `run`, and a budget is for each search."""
    if not (targets := [targets] if isinstance(targets, str) else list(targets)):
        raise ConfigError("No target is given; name the responses to model.")
    first = make_config(config, **options, target=targets[0])
    table = load_table(data, first)
    configs = target_configs(table, targets, first)
    if first.time_budget is not None:
        load_libraries(first)  # Or the first target would pay for start-up out of its budget.
    return {each.target: run(table, test=test, config=each, progress=progress) for each in configs}
