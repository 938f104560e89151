"""Reading a bundle through before anything is written, so that a bad one is refused whole."""

import io
import json
import re
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ddmo.data import Table, find_table
from ddmo.errors import StoreError
from ddmo.predictor import files
from ddmo.search import record as records
from ddmo.search.record import SearchRecord
from ddmo.search.trial import Trial
from ddmo.tracking import entries, names
from ddmo.tracking.bundles import layout
from ddmo.tracking.delivery import TRIAL_LIST
from ddmo.tracking.logged_model import examples
from ddmo.tracking.store import is_id

DAMAGED = "This file is damaged or is not a ddmo bundle; get it again from its source."
_LARGEST_ENTRY = 2**31
_LONGEST_EXPERIMENT = 400


@dataclass(frozen=True)
class CheckedSearch:
    about: layout.BundledSearch
    record: SearchRecord
    trials: list[Trial]
    #: For each of its models.
    holds_rows: list[bool]


@dataclass(frozen=True)
class Checked:
    searches: list[CheckedSearch]
    studies: list[layout.BundledStudy]
    tables: list[Table]


def check_bundle(archive: zipfile.ZipFile) -> Checked:
    """Each entry that will be used is read here, which also checks its checksum."""
    try:
        _require(all(entry.file_size < _LARGEST_ENTRY for entry in archive.infolist()))
        stored = json.loads(archive.read(layout.MANIFEST))
        _require(stored["format"] == layout.FORMAT)
        manifest = layout.Manifest.model_validate(_not_newer(stored, layout.FORMAT_VERSION))
        for study in manifest.studies:
            _not_newer(study.record.model_dump(), records.FORMAT_VERSION)
            _require(is_id(study.record.id) and 0 < len(study.record.experiment) <= _LONGEST_EXPERIMENT)
            _require_keys(study.metrics)
        searches = [_check_search(archive, about) for about in manifest.searches]
        return Checked(searches, manifest.studies, [_check_table(archive, digest) for digest in manifest.tables])
    except StoreError:
        raise
    except Exception as error:  # Damage can surface as almost anything.
        raise StoreError(DAMAGED) from error


def _require(holds: object) -> None:
    if not holds:
        raise StoreError(DAMAGED)


def _require_keys(keys: Any) -> None:
    """MLflow would refuse any other name only after the first writes."""
    _require(all(re.fullmatch(r"[\w\- ]{1,250}", key) for key in keys))


def _not_newer(stored: dict[str, Any], known: int) -> dict[str, Any]:
    if stored["format_version"] > known:
        raise StoreError("This bundle was written in a newer format; upgrade ddmo to import it.")
    return stored


def _check_search(archive: zipfile.ZipFile, about: layout.BundledSearch) -> CheckedSearch:
    stored = json.loads(archive.read(about.entry(names.RECORD_FILE)))
    record = SearchRecord.model_validate(_not_newer(stored, records.FORMAT_VERSION))
    trials = TRIAL_LIST.validate_json(archive.read(about.entry(names.TRIALS_FILE)))
    numbers = {trial.number for trial in trials}
    _require(record.id == about.id and record.state != "running" and len(numbers) == len(trials))
    _require(0 < len(record.experiment) <= _LONGEST_EXPERIMENT and 0 < record.started_at + record.seconds < 2**40)
    # These go into filters and file names.
    _require(all(is_id(each) for each in (record.table_digest, record.test_table_digest, record.test_digest) if each))
    _require_keys(entries.search_params(record) | entries.search_metrics(record))
    _require_keys({name for trial in trials for name, _, _ in entries.trial_metrics(trial)})
    for name in about.files:
        content = archive.read(about.entry(name))
        if name == names.PREDICTIONS_FILE:
            pd.read_parquet(io.BytesIO(content))
    holds_rows = []
    for place, model in enumerate(about.models):
        _require(model.trial is None or model.trial in numbers)
        _require_keys(name.removeprefix("ddmo.") for name in model.tags)
        holds_rows.append(layout.holds_rows(_check_model(archive.read(about.model_entry(place)))))
    return CheckedSearch(about, record, trials, holds_rows)


def _check_model(content: bytes) -> dict[str, Any]:
    """Its estimators are not built here. Whoever opens it later does that, against the list of safe types."""
    with zipfile.ZipFile(io.BytesIO(content)) as model:
        manifest = _not_newer(json.loads(model.read("manifest.json")), files.FORMAT_VERSION)
        _require(manifest["format"] == files.FORMAT and isinstance(manifest["libraries"], dict))
        _require(all(entry.file_size < _LARGEST_ENTRY for entry in model.infolist()) and model.testzip() is None)
    examples(manifest)
    return manifest


def _check_table(archive: zipfile.ZipFile, digest: str) -> Table:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, f"{digest}.parquet").write_bytes(archive.read(layout.table_entry(digest)))
        table = find_table(digest, folder)
    if table is None or table.digest != digest:
        raise StoreError(DAMAGED)
    return table
