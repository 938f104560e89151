"""The engine behind every door. It loads its libraries on the first call, inside that call's budget."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ddmo.collector import collecting_seldom
from ddmo.config import SearchConfig

if TYPE_CHECKING:
    from pathlib import Path

    from ddmo.engine.result import Progress, Result


def make_config(config: "SearchConfig | str | Path | None", **options: Any) -> SearchConfig:
    """A config, or a config file's, with the options on top."""
    if config is None:
        return SearchConfig(**options)
    return config.replace(**options) if isinstance(config, SearchConfig) else SearchConfig.load(config, **options)


@collecting_seldom()
def run(
    data: Any,
    target: str | None = None,
    *,
    test: Any = None,
    config: "SearchConfig | str | Path | None" = None,
    progress: "Callable[[Progress], None] | None" = None,
    **options: Any,
) -> "Result":
    """Search for the best model of `target`, log it all to MLflow, and return the winner with its scores.

    `data` and `test` are paths or DataFrames. The options are the fields of `SearchConfig`.
    """
    called_at = time.monotonic()
    settled = make_config(config, **options, **({} if target is None else {"target": target}))
    from ddmo.search.workers import start_workers

    start_workers(settled)
    from ddmo.engine.search import Search
    from ddmo.search.plan import Clock

    return Search(data, settled, test, progress, clock=Clock(called_at)).run()
