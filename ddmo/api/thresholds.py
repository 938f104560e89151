"""Saving a chosen threshold into a search's model."""

import tempfile
from pathlib import Path

from ddmo.errors import ConfigError
from ddmo.predictor import Predictor, SavedEstimator, read_model, save_model
from ddmo.tracking import names
from ddmo.tracking.logged_model import log_model
from ddmo.tracking.queries import LoggedSearch


def with_threshold(model: Predictor | SavedEstimator, threshold: float) -> Predictor:
    if not isinstance(model, Predictor):
        raise ConfigError("A plain estimator has no threshold; give a model that a search made.")
    return model.with_threshold(threshold)


def log_threshold(search: LoggedSearch, threshold: float) -> str:
    """Log the final model with this threshold, and return its name. The model that was scored stays as it is."""
    model = with_threshold(read_model(search.model_bytes()), threshold)
    name = f"threshold_{threshold:g}".replace(".", "_")
    with tempfile.TemporaryDirectory() as folder, search.store.guard():
        file = save_model(model, Path(folder) / names.MODEL_FILE)
        log_model(search.store, search.run.info.experiment_id, search.run_id, name, file)
    return name
