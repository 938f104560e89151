"""A fair race between strategies."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, cast

from pydantic import Field

from ddmo.analysis.races import CHECKPOINTS, Race
from ddmo.api.studies import Entrant, StudyPlan, study_name
from ddmo.config import MAX_SEED, Options, SearchConfig
from ddmo.data import load_table, prepare
from ddmo.engine import make_config
from ddmo.engine.checks import check_config
from ddmo.engine.planning import make_plan
from ddmo.engine.result import Progress
from ddmo.errors import ConfigError
from ddmo.search.workers import core_count
from ddmo.tracking.location import Location

Strategies = str | Iterable[str] | Mapping[str, dict[str, Any]]

DEFAULT_STRATEGIES = ("random", "tpe")
MOST_SEEDS = 100


class _RaceOptions(Options):
    seeds: int = Field(ge=1, le=MOST_SEEDS)
    reach: float | None


def race(
    data: Any,
    target: str | None = None,
    strategies: Strategies = DEFAULT_STRATEGIES,
    seeds: int = 5,
    *,
    reach: float | None = None,
    test: Any = None,
    config: SearchConfig | str | Path | None = None,
    progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> Race:
    """Run each strategy with each of `seeds` seeds, on the same split, folds and budget: 60 trials unless one is given.

    `strategies` are names, or map names to their settings. `reach` is the score that the seeds are to reach.
    """
    if "strategy" in options:
        raise ConfigError("A race takes several strategies; name them in strategies, and leave strategy unset.")
    options |= {} if target is None else {"target": target}
    options |= default_budget(options | ({} if config is None else {"config": config}))
    return cast(Race, plan_race(data, make_config(config, **options), strategies, seeds, reach, test).run(progress))


def default_budget(given: Mapping[str, Any]) -> dict[str, int]:
    return {} if {"config", "time_budget", "n_trials"} & given.keys() else {"n_trials": CHECKPOINTS[-1]}


def plan_race(
    data: Any, config: SearchConfig, strategies: Strategies, seeds: int, reach: float | None = None, test: Any = None
) -> StudyPlan:
    """Whatever any of its searches would refuse is refused here. Each seed's round ends before the next begins."""
    checked = _RaceOptions(seeds=seeds, reach=reach)
    if config.warm_start:
        raise ConfigError("In a race, later searches would start from the earlier ones' best; turn warm_start off.")
    if not (settings := _settings(strategies, config)):
        raise ConfigError("The race has no strategies; name at least one.")
    configs = [config.replace(strategy=name, strategy_options=own) for name, own in settings.items()]
    for each in configs:
        check_config(each)
    table = load_table(data, config)
    test = None if test is None else load_table(test, config, like=table)
    dataset, remote = prepare(table, config, test), Location.of(config.store).remote
    plans = [make_plan(each, dataset, config.workers or core_count(), remote)[0] for each in configs]
    name = study_name("race", config)
    entrants = [
        Entrant(each.strategy, table, each.replace(seed=seed, name=f"{name}: {each.strategy}, seed {seed}"), test)
        for seed in ((config.seed + step) % (MAX_SEED + 1) for step in range(checked.seeds))
        for each in configs
    ]
    return StudyPlan("race", name, plans[0].metric.name, entrants, checked.reach)


def _settings(strategies: Strategies, config: SearchConfig) -> dict[str, dict[str, Any]]:
    """The config's `strategy_options` go to the config's own strategy alone."""
    if isinstance(strategies, Mapping):
        return dict(strategies)
    names = [strategies] if isinstance(strategies, str) else list(strategies)
    if config.strategy_options and config.strategy not in names:
        raise ConfigError(f"The strategy_options are for {config.strategy}, which is not in the race; drop them.")
    return {name: config.strategy_options if name == config.strategy else {} for name in names}
