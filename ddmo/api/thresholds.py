"""Choosing a threshold by the costs of errors, and saving one into a search's model."""

import math
import tempfile
from pathlib import Path

from ddmo.analysis import diagnostics
from ddmo.api.explaining import Place, search_with_model
from ddmo.engine.result import Result
from ddmo.errors import ConfigError
from ddmo.metrics import Outcome
from ddmo.predictor import Predictor, SavedEstimator, model_bytes, read_model
from ddmo.search.predictions import outcome_of
from ddmo.tracking import names
from ddmo.tracking.logged_model import log_model
from ddmo.tracking.queries import LoggedSearch

#: On a logged model whose threshold was set after it was scored.
THRESHOLD = "ddmo.threshold"


def cheapest_threshold(
    run: str | Result, false_positive_cost: float, false_negative_cost: float, *, store: Place = None
) -> float:
    """The threshold at which a search's errors cost least on its out-of-fold rows."""
    if not (0 < false_positive_cost < math.inf and 0 < false_negative_cost < math.inf):
        raise ConfigError("Each kind of error must cost more than zero; give two numbers such as 1 and 10.")
    search = search_with_model(run, store)
    if search.record.target["positive"] is None:
        raise ConfigError("Only a model of two classes has a threshold; choose another search.")
    return diagnostics.cheapest_threshold(winner_outcome(search), (false_positive_cost, false_negative_cost))


def winner_outcome(search: LoggedSearch, rows: diagnostics.Rows = "out-of-fold") -> Outcome:
    record = search.record
    return outcome_of(diagnostics.scored_rows(search.predictions, rows), record, record.finalists[0].name)


def describe_threshold(search: LoggedSearch) -> str:
    """What a threshold that was saved into the search's model does; nothing if none was."""
    target = search.record.target
    if target["positive"] is None:
        return ""
    logged = search.store.current_models(search.run.info.experiment_id, search.run_id).get(names.MODEL)
    if logged is None or THRESHOLD not in logged.tags:
        return ""
    threshold = float(logged.tags[THRESHOLD])
    scores = diagnostics.at_threshold(winner_outcome(search), threshold)
    precision = f", and precision {scores['precision']:.1%}" if scores["flagged"] else ""
    return (
        f"After it was scored, the model was set to answer {target['classes'][target['positive']]!r} from a probability"
        f" of {threshold:.4g} up. On the out-of-fold rows, which were used to choose, that flags"
        f" {scores['flagged']:.1%} of the rows, with recall {scores['recall']:.1%}{precision}."
    )


def set_threshold(run: str | Result, threshold: float, *, store: Place = None) -> Predictor:
    """Save a threshold into a search's logged model, and return that model."""
    return log_threshold(search_with_model(run, store), threshold)


def with_threshold(model: Predictor | SavedEstimator, threshold: float) -> Predictor:
    if not isinstance(model, Predictor):
        raise ConfigError("A plain estimator has no threshold; give a model that a search made.")
    return model.with_threshold(threshold)


def log_threshold(search: LoggedSearch, threshold: float) -> Predictor:
    """The old model stays in the store, since it may be registered, and the scored one under the winner's name."""
    store, experiment, winner = search.store, search.run.info.experiment_id, search.tags[names.WINNER]
    content = search.model_bytes()
    model = with_threshold(read_model(content), threshold)
    current = store.current_models(experiment, search.run_id)
    old = current[names.MODEL]
    wanted = [] if winner in current else [(winner, content, old.tags)]
    wanted.append((names.MODEL, model_bytes(model), old.tags | {THRESHOLD: repr(float(threshold))}))
    with tempfile.TemporaryDirectory() as folder, store.guard():
        for name, each, tags in wanted:
            (file := Path(folder) / names.MODEL_FILE).write_bytes(each)
            log_model(store, experiment, search.run_id, name, file, tags)
        store.client.set_logged_model_tags(old.model_id, {names.SUPERSEDED: "true"})
    return model
