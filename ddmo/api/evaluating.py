"""Scoring saved models on one labelled table, whatever they were trained on."""

import logging
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ddmo.analysis.exposure import Rows, columns_out_of_range, shifted_columns, trained_rows
from ddmo.analysis.scoreboard import Model, outcome_on, scoreboard, shared_target
from ddmo.api.comparing import StoreName
from ddmo.api.models import load_model
from ddmo.config import ReadOptions
from ddmo.data import find_table, read_cells
from ddmo.data.wording import counted, listed
from ddmo.errors import ConfigError, DataError, StoreError, unknown_name
from ddmo.metrics import choose_metric
from ddmo.predictor import Predictor, SavedEstimator
from ddmo.search.predictions import TEST_FOLD
from ddmo.tracking import names
from ddmo.tracking.location import Location
from ddmo.tracking.queries import LoggedSearch, find_search
from ddmo.tracking.store import open_store

logger = logging.getLogger("ddmo")


@dataclass
class _History:
    """What is known of one model's training, beside the given rows. `trained` is None if that cannot be told."""

    search: LoggedSearch | None = None
    trained: np.ndarray | None = None
    shifted: list[str] = field(default_factory=list)


def evaluate(models: Any, data: Any, store: StoreName = None, **options: Any) -> pd.DataFrame:
    """Score models on one labelled table: a row each, best first, with intervals paired against the leader.

    `models` are files, run ids, `<run id>:<finalist>`, results or loaded models, in a list or by name. The options
    are those of `score_models`, and those of `read_table`. What the table's `attrs["notes"]` say is logged too.
    """
    reading = ReadOptions(**{name: options.pop(name) for name in ReadOptions.model_fields if name in options})
    table = score_models(open_models(models, store), read_cells(data, reading), store, **options)
    for note in table.attrs["notes"]:
        logger.warning(note)
    return table


def open_models(models: Any, store: StoreName = None) -> dict[str, Model]:
    if isinstance(models, Mapping):
        named = [(str(name), each) for name, each in models.items()]
    else:
        given = models if isinstance(models, Iterable) and not isinstance(models, str | bytes) else [models]
        named = [(_name_of(each, place), each) for place, each in enumerate(given, 1)]
    if not named:
        raise ConfigError("No model is named; give at least one model file or run id.")
    opened: dict[str, Model] = {}
    for place, (name, each) in enumerate(named, 1):
        opened[f"{name} ({place})" if name in opened else name] = _open(each, store)
    return opened


def _name_of(source: Any, place: int) -> str:
    return str(source) if isinstance(source, str | Path) else getattr(source, "run_id", f"model {place}")


def _open(source: Any, store: StoreName) -> Model:
    if isinstance(source, Predictor | SavedEstimator):
        return source
    if isinstance(source, str) and (pick := re.fullmatch(r"([0-9a-f]{4,32}):(\w+)", source)):
        return load_model(pick[1], store, pick[2])
    if isinstance(source, str | Path | bytes):
        return load_model(source, store)
    if hasattr(source, "predict"):
        return SavedEstimator(source, list(getattr(source, "feature_names_in_", ())) or None)
    if not isinstance(model := getattr(source, "model", None), Predictor):
        raise ConfigError(f"A {type(source).__name__} is not a model; give a model, its file or its run id.")
    return model


def score_models(
    models: Mapping[str, Model],
    cells: pd.DataFrame,
    store: StoreName = None,
    target: str | None = None,
    metric: str | None = None,
    group: str | None = None,
    keep_trained: bool = False,
) -> pd.DataFrame:
    """Rows that any model trained on are left out for all, unless they are all there is or `keep_trained` is set.

    `attrs["trained_rows"]` has their positions, by model. Rows of one `group` are resampled together.
    """
    shared = shared_target(models, _target_name(models, cells, target))
    if group is not None and group not in cells:
        raise DataError(unknown_name("column", group, cells.columns))
    scored, notes = shared.usable(cells[shared.name]), []
    if not scored.any():
        raise DataError(f"No row has a value of {shared.name!r} like those that the models learned; check the table.")
    if not scored.all():
        notes.append(f"Left out, for a blank or unknown {shared.name!r}: {_rows(~scored)}.")
    outcomes = {name: outcome_on(name, model, cells[scored], shared) for name, model in models.items()}
    histories = {name: _history(model, cells, shared.name, store) for name, model in models.items()}
    trained = {name: each.trained & scored for name, each in histories.items() if each.trained is not None}
    notes += _notes(models, histories, trained, cells)
    unseen = ~np.any([np.zeros_like(scored), *trained.values()], axis=0)[scored]
    if unseen.sum() > 1 and not unseen.all() and not keep_trained:
        notes.append(f"Every model is scored on the {counted(unseen.sum(), 'row')} that none of them trained on.")
    elif not unseen.all():
        notes.append("Those rows are scored too, which flatters a model that trained on them; use new rows.")
        unseen[:] = True
    records = [each.search.record for each in histories.values() if each.search]
    searched = {record.metric for record in records}
    chosen = choose_metric(metric or (searched.pop() if len(searched) == 1 else None), len(shared.classes))
    group = group or next((record.config["group"] for record in records if record.config["group"] in cells), None)
    units = None if group is None else pd.factorize(cells[group][scored][unseen])[0]
    table = scoreboard({name: outcome.take(unseen) for name, outcome in outcomes.items()}, chosen, units)
    table["trained_rows"] = table["model"].map({name: rows.sum() for name, rows in trained.items()}).astype("Int64")
    table["shifted_columns"] = [histories[name].shifted for name in table["model"]]
    positions = {name: np.flatnonzero(rows).tolist() for name, rows in trained.items()}
    table.attrs = {"notes": notes, "trained_rows": positions}
    return table


def _target_name(models: Mapping[str, Model], cells: pd.DataFrame, target: str | None) -> str:
    wanted = {target} if target else {model.target_name for model in models.values() if model.target_name}
    if len(wanted) != 1:
        known = f"predict {listed(sorted(wanted))}" if wanted else "do not name their target"
        raise ConfigError(f"These models {known}; name the column with the right answers in the option target.")
    if (name := wanted.pop()) not in cells:
        raise DataError(f"The table lacks {name!r}, the column with the right answers; add it, or name it as target.")
    return name


def _history(model: Model, cells: pd.DataFrame, target: str, store: StoreName) -> _History:
    if not isinstance(model, Predictor):
        return _History()
    search = _search_of(model, Location.of(store))
    table = find_table(search.record.table_digest, search.store.location.tables) if search else None
    if search is None or table is None or not search.record.finalists:
        return _History(search, None, columns_out_of_range(model.schema, cells))
    record, learned = search.record, np.ones(len(table.frame), dtype=bool)
    saw_test_rows = record.refitted and model.metadata.get("finalist", names.MODEL) == names.MODEL
    if record.test_table_digest is None and not saw_test_rows:
        learned[search.predictions.query(f"fold == {TEST_FOLD}")["row"]] = False
    own, given = Rows.of(model, table.frame, model.target_name), Rows.of(model, cells, target)
    return _History(search, trained_rows(own, learned, given), shifted_columns(model, own, learned, given))


def _search_of(model: Predictor, location: Location) -> LoggedSearch | None:
    """A model file is scored without a store too, and none is made for it."""
    if "search" in model.metadata and (location.database is None or location.database.exists()):
        with suppress(StoreError):
            return find_search(open_store(location), str(model.metadata["search"]))
    return None


def _notes(
    models: Mapping[str, Model], histories: dict[str, _History], trained: dict[str, np.ndarray], cells: pd.DataFrame
) -> list[str]:
    about: dict[str, list[str]] = {}
    for name, model in models.items():
        facts = model.schema.notes(cells) if isinstance(model, Predictor) else []
        if shifted := histories[name].shifted:
            facts.append(f"The table differs from the training rows in the distribution of {listed(shifted)}.")
        if name not in trained:
            facts.append("The training table is not at hand, so rows that were trained on cannot be told.")
        elif trained[name].any():
            facts.append(f"Trained on {_rows(trained[name])} of this table.")
        for fact in facts:
            about.setdefault(fact, []).append(name)
    return [f"{'Every model' if 1 < len(who) == len(models) else listed(who)}: {fact}" for fact, who in about.items()]


def _rows(marked: np.ndarray) -> str:
    """Rows by their numbers, from 1 below the header."""
    return f"{counted(marked.sum(), 'row')} ({listed((np.flatnonzero(marked) + 1).tolist())})"
