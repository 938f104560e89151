"""A finished search's recipe on a new or longer table, with no search."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from ddmo.config import ReadOptions, SearchConfig
from ddmo.data import Table, Target, load_table
from ddmo.engine.result import Progress, Result
from ddmo.errors import ConfigError, StoreError
from ddmo.families import FAMILIES
from ddmo.families.custom import Custom
from ddmo.families.evolved import plain_name
from ddmo.search.trial import Trial
from ddmo.tracking.queries import LoggedSearch, get_search
from ddmo.tracking.store import open_store

#: Options that steer a search, which a refit does not have.
_SEARCH_OPTIONS = ("strategy", "strategy_options", "families", "n_trials", "pruner", "plateau", "warm_start")
#: What a refit cannot be given.
KEPT_OPTIONS = (*_SEARCH_OPTIONS, "target", "task")
#: Options that were right for the old search's machine or rows, and need not be for these.
_NOT_CARRIED = ("space", "time_budget", "trial_timeout", "workers", "cluster", "share_data")


def refit(
    run_id: str,
    data: Any,
    *,
    test: Any = None,
    store: str | Path | None = None,
    progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> Result:
    """Fit the winner's members of a search on `data`, score them on rows that did not choose them, and log that.

    The old search's options hold unless given here. A search over your own function needs it again as `space`.
    """
    from ddmo.engine.search import Search

    search = get_search(open_store(store), run_id)
    table, config = plan_refit(search, data, **options)
    return Search(table, config, test, progress, origin=search.id).run()


def recipe(search: LoggedSearch) -> list[Trial]:
    """The winner's members and the trials that feed them, with the settings that they were searched with."""
    if (winner := search.record.winner) is None:
        raise StoreError(f"The search {search.run_id} ({search.state}) has no winner; choose one that has finished.")
    trials = {trial.number: trial for trial in search.trials}
    members, needed = {}, list(winner.weights)
    while needed:
        member = trials[needed.pop()]
        members[member.number] = member
        needed += member.inputs
    return [members[number] for number in sorted(members)]


def plan_refit(search: LoggedSearch, data: Any, **options: Any) -> tuple[Table, SearchConfig]:
    if stray := [name for name in KEPT_OPTIONS if name in options]:
        raise ConfigError(f"A refit has no search, so it cannot take {stray[0]}; leave it unset, or start a search.")
    record, members = search.record, recipe(search)
    function = options.pop("space", None)
    if not any(member.family == Custom.name for member in members):
        function = None
    elif not callable(function):
        raise ConfigError(f"The recipe comes from the function {record.config['space']}; pass it again as space.")
    carried = {name: value for name, value in record.config.items() if name not in (*_SEARCH_OPTIONS, *_NOT_CARRIED)}
    settled = {
        "strategy": "recipe",
        "strategy_options": {
            "members": [
                each.model_dump(include={"family", "params", "inputs"}) | {"trial": each.number} for each in members
            ]
        },
        "families": [name for name in FAMILIES if name in {plain_name(each.family) for each in members}] or None,
        "space": function,
        "max_members": len(record.finalists[0].weights),
        "task": record.target["task"],
        "metric": record.metric,
        "time_budget": None,
        "test_ratio": record.config["test_ratio"] or SearchConfig.model_fields["test_ratio"].default,
        "refit": True,
        "name": f"refit of {search.name}"[:200],
        "experiment": record.experiment,
        "store": search.store.location.uri,
    }
    config = SearchConfig(**carried | settled | options)
    table = read_like(search, data, config)
    return table, config.replace(**_still_valid(config, table, Target.from_dict(record.target)) | options)


def read_like(search: LoggedSearch, data: Any, options: ReadOptions, name: str | None = None) -> Table:
    """Read a table by the old file's spellings, where it leaves them open. Kinds are guessed anew, so changes show."""
    columns = (*search.record.table_schema["columns"], search.record.target)
    spellings = {each["name"]: each["spelling"] for each in columns if each["spelling"]}
    return load_table(data, options, name, like=Table(pd.DataFrame(), "", {}, spellings=spellings))


def _still_valid(config: SearchConfig, table: Table, old: Target) -> dict[str, Any]:
    """The old options, less the columns that are gone. The positive class stays, even if it is now the commoner."""
    classes = Target.learn(table, old.name, old.task).classes if old.name in table.kinds else ()
    positive = None if old.positive is None else old.classes[old.positive]
    return {
        "exclude": [name for name in config.exclude if name in table.kinds],
        "keep": [name for name in config.keep if name in table.kinds],
        "kinds": {name: kind for name, kind in config.kinds.items() if name in table.kinds},
        "positive": positive if len(classes) == 2 and positive in classes else None,
    }
