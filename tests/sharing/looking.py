"""What a store or a file holds."""

import io
import zipfile

import numpy as np

from ddmo.tracking.store import open_store
from tests.tables import value_table

#: New rows, with a blank, a fraction in a column of whole numbers and an unseen category.
ROWS = value_table(3, seed=1).drop(columns="y").assign(count=[np.nan, 1.7, 3], shade=["red", None, "mauve"]).round(6)


def counts(store=None):
    """Runs, logged models and points of metrics."""
    opened = open_store(store)
    client, experiments = opened.client, list(opened.experiments())
    runs = client.search_runs(experiments)
    curves = sum(len(client.get_metric_history(run.info.run_id, "best_score")) for run in runs)
    return len(runs), len(client.search_logged_models(experiments)), curves


def unpacked(content):
    """The bytes, and those of every entry of a zip, however deep."""
    yield content
    if content.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for entry in archive.infolist():
                yield from unpacked(archive.read(entry))


def files_holding(place, *secrets):
    """The files, at or under a path, in which any of these texts or bytes stands."""
    wanted = [each.encode() if isinstance(each, str) else each for each in secrets]
    files = (each for each in (place, *place.rglob("*")) if each.is_file())
    return [file for file in files if any(each in part for part in unpacked(file.read_bytes()) for each in wanted)]


def holds_the_table(place, table):
    """Whether a file has the table's first column, or a model that says that it holds rows."""
    return bool(files_holding(place, b'"holds_rows": true') or files_holding(place, table.a[:8].to_numpy().tobytes()))
