"""Opening a model from a file or from the store."""

import re
from pathlib import Path

from ddmo.errors import ConfigError
from ddmo.predictor import Predictor, SavedEstimator, read_model


def load_model(
    source: str | Path | bytes, store: str | Path | None = None, finalist: str | None = None
) -> Predictor | SavedEstimator:
    """Open a model file, a search's final model by its run id, or a registered one as `models:/name@alias`.

    `finalist` names another of the search's models, as its leaderboard does. None of the author's code is run.
    """
    if isinstance(source, str) and source.startswith("models:/"):
        from ddmo.tracking.registry import registered_bytes
        from ddmo.tracking.store import open_store

        source = registered_bytes(open_store(store), source)
    elif isinstance(source, str) and re.fullmatch(r"[0-9a-f]{4,32}", source) and not Path(source).exists():
        from ddmo.tracking.queries import get_search
        from ddmo.tracking.store import open_store

        source = get_search(open_store(store), source).model_bytes(finalist)
    elif finalist is not None:
        raise ConfigError("A model file holds one model; give the search's run id to choose a finalist.")
    return read_model(source)
