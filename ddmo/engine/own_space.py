"""Adding a user's define-by-run function to a search's space."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cloudpickle
import numpy as np

from ddmo.config import SearchConfig
from ddmo.data import Dataset, Finding
from ddmo.data.wording import listed
from ddmo.errors import ConfigError, DdmoError
from ddmo.families import Knob, Problem
from ddmo.families.custom import Custom, Suggester
from ddmo.search.function_space import FunctionSpace
from ddmo.search.space import Space
from ddmo.search.work import TEXT_COLUMNS
from ddmo.search.workers.child import describe

_CALLS = 200
#: Strategies that build on ddmo's own families, and why.
_NEED_FAMILIES = {
    "evolution": "breeds pipelines of its own",
    "frugal": "needs to know which settings are cheap",
    "stack": "fits a fixed set of families",
}


def check_function(config: SearchConfig) -> None:
    if config.strategy in _NEED_FAMILIES:
        reason = _NEED_FAMILIES[config.strategy]
        raise ConfigError(f"The strategy {config.strategy} {reason}, so it cannot search a function; use tpe.")
    try:
        cloudpickle.dumps(config.space)
    except Exception as error:
        cause = describe(error)
        raise ConfigError(f"The space cannot be sent to workers ({cause}); make that inside the function.") from None


def with_function(
    space: Space, function: Callable[[Any], Any], dataset: Dataset, private: bool, findings: list[Finding]
) -> FunctionSpace:
    if private:
        raise ConfigError("Your own pipelines may hold feature rows; set share_data to log them to a remote store.")
    classes = list(dataset.target.classes)
    # scikit-learn takes fractions for amounts, never for classes.
    labels = list(range(len(classes))) if any(isinstance(each, float) and each % 1 for each in classes) else classes
    family = Custom(function, named_columns(dataset), labels)
    family.knobs = _knobs_seen(family, space.problem)
    if texts := tuple(column.name for column in dataset.schema.columns if column.kind == "text"):
        seen = f"The table has free text in {listed(texts)}."
        action = f"Your pipeline gets it as {TEXT_COLUMNS} numbers, named 'text component 1' and so on."
        findings.append(Finding("text-components", "info", texts, seen, action))
    families, knobs = {family.name: family, **space.families}, {family.name: family.knobs, **space.knobs}
    return FunctionSpace(space.problem, families, knobs)


def named_columns(dataset: Dataset) -> list[tuple[str, str, int, list[str]]]:
    schema = dataset.schema
    columns: list[tuple[str, str, int, list[str]]] = [
        (column.name, column.kind, schema.sources.index(column.name), list(column.levels))
        for column in schema.columns
        if column.kind != "text"
    ]
    components = range(0 if dataset.X.text is None else TEXT_COLUMNS)
    return columns + [(f"text component {at + 1}", "number", len(schema.sources) + at, []) for at in components]


def _knobs_seen(family: Custom, problem: Problem) -> dict[str, Knob]:
    """Every knob that random calls meet, over its widest range. A function that never works is refused."""
    rng = np.random.default_rng(0)
    knobs: dict[str, Knob] = {}
    causes, works = [], False
    for _ in range(_CALLS):
        trial = Suggester(lambda _, knob: knob.from_unit(rng.random()))
        try:
            family.function(trial) if works else family.estimator(trial, problem)
            works = True
        except Exception as error:
            causes.append(str(error).rstrip(".") if isinstance(error, DdmoError) else describe(error))
        knobs |= {name: _widened(knobs.get(name, knob), knob) for name, knob in trial.knobs.items()}
    if not works:
        raise ConfigError(f"The space's function fails on every call ({causes[0]}); correct it.")
    return knobs


def _widened(one: Knob, other: Knob) -> Knob:
    if one.choices is not None and other.choices is not None:
        return replace(one, choices=tuple(dict.fromkeys(one.choices + other.choices)))
    ends = [end for knob in (one, other) for end in knob.choices or (knob.low, knob.high)]
    ends = [end for end in ends if isinstance(end, int | float)]
    ranges = [knob for knob in (one, other) if knob.choices is None]
    log, integer = all(knob.log for knob in ranges) and min(ends) > 0, all(isinstance(end, int) for end in ends)
    return replace(ranges[0], low=min(ends), high=max(ends), log=log, integer=integer)
