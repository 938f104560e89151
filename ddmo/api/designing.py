"""Design on models of simulations. A model is a Predictor, an estimator, a search's result, a file or a run id.

Each function takes a `setup`, which is a `DesignSetup` or its file, and that record's fields as keywords on top.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ddmo.analysis.design import views
from ddmo.analysis.design.batch import Batch, Goal, first_plan, next_batch
from ddmo.analysis.design.optimum import find_optimum
from ddmo.analysis.design.setup import DesignSetup
from ddmo.api.explaining import Place, open_model
from ddmo.config import ReadOptions
from ddmo.data import load_table
from ddmo.errors import ConfigError, unknown_name
from ddmo.predictor.surface import Surface

Setup = DesignSetup | str | Path | None


def _setup(setup: Setup, fields: dict[str, Any]) -> DesignSetup:
    if setup is None:
        return DesignSetup(**fields)
    return (setup if isinstance(setup, DesignSetup) else DesignSetup.load(setup)).updated(**fields)


def open_surfaces(models: Any, store: Place = None) -> list[Surface]:
    """From one model, a list of them, or a dict of them by the names of their responses."""
    if isinstance(models, Mapping):
        return [Surface(open_model(model, store)).named(name) for name, model in models.items()]
    return [Surface(open_model(each, store)) for each in (models if isinstance(models, list | tuple) else [models])]


def _one(model: Any, setup: Setup, store: Place, fields: dict[str, Any]) -> tuple[Surface, DesignSetup]:
    """A set-up file may serve other models too, but a name in a keyword must be this one's."""
    surface = Surface(open_model(model, store))
    for name in DesignSetup(**fields).named_inputs:
        if name not in surface.model.feature_names:
            raise ConfigError(unknown_name("input", name, surface.model.feature_names))
    return surface, _setup(setup, fields)


def response_curves(
    model: Any, at: Mapping[str, Any] | None = None, *, setup: Setup = None, store: Place = None, **fields: Any
) -> pd.DataFrame:
    """The `prediction` and its `std` along each `input`, with the others `at` the given or their typical values."""
    return views.curves(*_one(model, setup, store, fields), at)


def response_map(
    model: Any,
    x: str,
    y: str,
    at: Mapping[str, Any] | None = None,
    *,
    setup: Setup = None,
    store: Place = None,
    **fields: Any,
) -> pd.DataFrame:
    """The `prediction` and its `std` on a grid of the inputs `x` and `y`."""
    surface, settled = _one(model, setup, store, fields)
    return views.grid(surface, x, y, settled, at)


def sobol_indices(
    model: Any, *, setup: Setup = None, seed: int = 0, store: Place = None, **fields: Any
) -> pd.DataFrame:
    """Each input's share of the response's variance: alone (`first`) and with interactions (`total`)."""
    return views.sensitivities(*_one(model, setup, store, fields), seed)


def optimize(
    models: Any, *, setup: Setup = None, front: int = 50, seed: int = 0, store: Place = None, **fields: Any
) -> pd.DataFrame:
    """The best point with its predictions or, for several objectives, up to `front` points of the Pareto front."""
    return find_optimum(open_surfaces(models, store), _setup(setup, fields), front, seed)


def suggest_batch(
    data: Any = None,
    n: int = 10,
    *,
    setup: Setup = None,
    goal: Goal | None = None,
    models: Any = (),
    seed: int = 0,
    store: Place = None,
    **fields: Any,
) -> Batch:
    """As `suggest`, with the predictions for the points and notes on how they were chosen."""
    reading = ReadOptions(**{name: fields.pop(name) for name in ReadOptions.model_fields if name in fields})
    if data is None:
        return first_plan(_setup(setup, fields), n, seed)
    return next_batch(load_table(data, reading), _setup(setup, fields), n, goal, open_surfaces(models, store), seed)


def suggest(data: Any = None, n: int = 10, **options: Any) -> pd.DataFrame:
    """The next `n` points to simulate, in the table's own columns; with no table, a space-filling plan.

    They improve the optimum if there is an objective, and otherwise, or with `goal="model"`, the models. A Kriging
    model is fitted on the table for each response, unless one of `models` predicts it with uncertainty.
    """
    return suggest_batch(data, n, **options).rows
