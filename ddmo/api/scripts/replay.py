"""One trial of a logged search, set up again: its rows, folds and unfitted pipelines."""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ddmo.config import SearchConfig
from ddmo.data import Fold, Table, find_table, load_table
from ddmo.engine.lineage import prepare_search
from ddmo.engine.own_space import named_columns
from ddmo.engine.planning import make_plan
from ddmo.errors import ConfigError, DataError, StoreError
from ddmo.families.custom import Custom
from ddmo.families.evolved import Evolved
from ddmo.models.named_columns import OnNamedColumns
from ddmo.predictor import Predictor, read_model
from ddmo.search.flight import Flight
from ddmo.search.plan import Plan
from ddmo.search.trial import Trial, ranked
from ddmo.tracking.queries import LoggedSearch


@dataclass(frozen=True, eq=False)
class Replay:
    run_id: str
    table: Table
    plan: Plan
    trial: Trial
    #: The trials whose out-of-fold predictions it takes as further columns.
    inputs: list[Trial]

    @property
    def folds(self) -> list[Fold]:
        """The folds that ran, each with the rows that the trial was rationed."""
        count = len(self.trial.fold_scores) if self.trial.state == "pruned" else len(self.plan.folds)
        flight = Flight(self.plan, self.trial.number, self.trial, (), [])
        return [Fold(fit.train, fit.valid) for fit in (flight.job(index).argument for index in range(count))]

    def pipeline(self, trial: Trial) -> Any:
        problem = self.plan.space.problem
        levels = problem.levels + (0,) * problem.outputs * len(trial.inputs)
        return self.plan.families[trial.family].build(
            trial.params, replace(problem, rows=len(self.folds[0].train), levels=levels)
        )

    def rows_file(self) -> bytes:
        """The training rows. Feather keeps the order of each category's levels, which gives their codes."""
        dataset = self.plan.dataset
        columns = [column for column in named_columns(dataset) if column[0] in dataset.schema.names]
        frame = OnNamedColumns(None, columns, []).frame(dataset.X.values)
        cells = self.table.take(dataset.train_rows).frame
        texts = {column.name: cells[column.name] for column in dataset.schema.columns if column.kind == "text"}
        target = np.array(dataset.target.classes)[dataset.y] if dataset.target.classes else dataset.y
        pd.DataFrame({**frame, **texts, dataset.target.name: target}).to_feather(buffer := io.BytesIO())
        return buffer.getvalue()

    def folds_file(self) -> bytes:
        sides = (
            pd.DataFrame({"fold": index, "side": side, "row": rows})
            for index, fold in enumerate(self.folds)
            for side, rows in (("train", fold.train), ("valid", fold.valid))
        )
        return pd.concat(sides).to_csv(index=False).encode()


def replay(search: LoggedSearch, number: int | None, data: Any, function: Callable[[Any], Any] | None) -> Replay:
    """With no `number`, the best trial."""
    record, trials = search.record, {trial.number: trial for trial in search.trials}
    trial = _chosen(search, number, trials)
    options: dict[str, Any] = dict(record.config, strategy="random", strategy_options={}, families=None, space=None)
    if trial.family == Custom.name:
        options["space"] = function or _from_the_logged_model(search, trial)
    if record.test_table_digest is not None:  # The training rows are then the whole table.
        options["test_ratio"] = None
    config, location = SearchConfig(**options), search.store.location
    table = find_table(record.table_digest, location.tables) if data is None else load_table(data, config)
    if table is None:
        raise DataError(f"The table {record.table_name!r} is not on this machine; give its file as data.")
    if table.digest != record.table_digest:
        raise DataError("That table holds other rows or columns than the search used; give the same file.")
    dataset = prepare_search(table, config, None, record.origin, location)
    plan = make_plan(config, dataset, record.workers, remote=False)[0]
    evolved = {each.name: each for each in map(Evolved, plan.families.values())}
    plan = replace(plan, families=plan.families | evolved)
    return Replay(search.run_id, table, plan, trial, [trials[each] for each in trial.inputs])


def _chosen(search: LoggedSearch, number: int | None, trials: dict[int, Trial]) -> Trial:
    if not trials or (number is None and not ranked(trials.values())):
        raise StoreError(f"The search {search.run_id} ({search.state}) has no finished trial; choose another.")
    if number is not None and number not in trials:
        raise ConfigError(f"The search has no trial {number!r}; choose one from {min(trials)} to {max(trials)}.")
    return ranked(trials.values())[0] if number is None else trials[number]


def _from_the_logged_model(search: LoggedSearch, trial: Trial) -> Callable[[Any], Any]:
    """A stand-in for the user's function, where a finalist's model has the trial's pipeline in it."""
    fitted = []
    for finalist in search.record.finalists:
        if trial.number in finalist.weights and finalist.size_bytes is not None:
            model = read_model(search.model_bytes(finalist.name))
            assert isinstance(model, Predictor)
            fitted += [fold.estimator for fold in model.members[trial.number].models]
            break
    if (own := next((each for each in fitted if isinstance(each, OnNamedColumns)), None)) is None:
        name = search.record.config["space"]
        raise ConfigError(f"Trial {trial.number} was built by {name}; in Python, pass that function again as space.")
    return lambda _: own.estimator
