"""Nested cross-validation of a whole search."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from pydantic import Field

from ddmo.analysis.nested import NestedScore
from ddmo.api.studies import Entrant, StudyPlan, study_name
from ddmo.config import Options, SearchConfig
from ddmo.data import load_table, outer_splits, prepare
from ddmo.data.structure import examine
from ddmo.engine import make_config
from ddmo.engine.checks import check_config
from ddmo.engine.planning import make_plan
from ddmo.engine.result import Progress
from ddmo.errors import ConfigError
from ddmo.metrics import choose_metric
from ddmo.search.workers import core_count
from ddmo.tracking.location import Location

MOST_OUTER_FOLDS = 20


class _NestedOptions(Options):
    outer_folds: int = Field(ge=2, le=MOST_OUTER_FOLDS)


def nested_score(
    data: Any,
    target: str | None = None,
    outer_folds: int = 5,
    *,
    config: SearchConfig | str | Path | None = None,
    progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> NestedScore:
    """Run the whole search once for each outer fold, with that fold as its test set. Each gets the full budget."""
    refuse_test_options(options)
    settled = make_config(config, **options, **({} if target is None else {"target": target}))
    return cast(NestedScore, plan_nested(data, settled, outer_folds).run(progress))


def refuse_test_options(options: dict[str, Any]) -> None:
    if given := {"test", "test_ratio"} & options.keys():
        raise ConfigError(f"The outer folds of a nested score are its test sets; leave {min(given)} unset.")


def plan_nested(data: Any, config: SearchConfig, outer_folds: int) -> StudyPlan:
    """Whatever any of its searches would refuse is refused here."""
    count = _NestedOptions(outer_folds=outer_folds).outer_folds
    check_config(config)
    table = load_table(data, config)
    # What a search settles before it splits is settled once, or the folds might not score the same thing.
    structure = examine(table, config)
    target = structure.target
    identifiers = [each.columns[0] for each in structure.findings if each.code == "identifier"]
    inner = config.replace(
        task=target.task,
        positive=None if target.positive is None else target.classes[target.positive],
        exclude=(*config.exclude, *identifiers),
        metric=config.metric or choose_metric(None, len(target.classes)).name,
    )
    name, remote = study_name("nested", config), Location.of(config.store).remote
    entrants = [
        Entrant(str(fold), table.take(train), inner.replace(name=f"{name}: fold {fold} of {count}"), table.take(test))
        for fold, (train, test) in enumerate(outer_splits(table, config, count), 1)
    ]
    for each in entrants:
        make_plan(inner, prepare(each.table, inner, each.test), config.workers or core_count(), remote)
    return StudyPlan("nested", name, str(inner.metric), entrants)
