"""Writing searches to a bundle."""

import math
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, TYPE_CHECKING

import ddmo
from ddmo.errors import StoreError
from ddmo.tracking import entries, names
from ddmo.tracking.bundles import layout
from ddmo.tracking.bundles.tally import Tally
from ddmo.tracking.delivery import TRIAL_LIST
from ddmo.tracking.logged_model import read_manifest
from ddmo.tracking.queries import LoggedSearch
from ddmo.tracking.store import Store, is_id
from ddmo.tracking.studies import list_studies
from ddmo.tracking.writing import Writer

if TYPE_CHECKING:
    from mlflow.entities import LoggedModel


def write_bundle(store: Store, searches: Sequence[LoggedSearch], file: IO[bytes], share_data: bool) -> Tally:
    """The searches that have ended, and the studies that they make up. Rows go along only with `share_data`."""
    tally = Tally()
    ended = list({each.id: each for each in searches if each.record.state != "running"}.values())
    if not ended:
        raise StoreError("There is no search that has ended to export; wait for one, or resume it.")
    for each in searches:
        if each.record.state == "running":
            tally.notes.append(f"The search {each.name} is left out, since it is {each.state}.")
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        manifest = layout.Manifest(
            ddmo_version=ddmo.__version__,
            searches=[_pack(search, archive, share_data, tally) for search in ended],
            studies=list(_studies(store, {search.id for search in ended})),
            tables=_pack_tables(store, ended, archive, tally) if share_data else [],
        )
        archive.writestr(layout.MANIFEST, manifest.model_dump_json(indent=1))
    tally.searches, tally.studies, tally.tables = len(ended), len(manifest.studies), len(manifest.tables)
    return tally


def _pack(search: LoggedSearch, archive: zipfile.ZipFile, share_data: bool, tally: Tally) -> layout.BundledSearch:
    logged = search.store.artifact_names(search.run.info.artifact_uri)
    files = [name for name in (names.PREDICTIONS_FILE, names.CONFIG_FILE) if name in logged]
    about = {"id": search.id, "name": search.name, "note": search.note, "archived": search.archived, "files": files}
    bundled, withheld = layout.BundledSearch.model_validate(about), 0
    archive.writestr(bundled.entry(names.RECORD_FILE), search.record.model_dump_json(indent=1))
    archive.writestr(bundled.entry(names.TRIALS_FILE), TRIAL_LIST.dump_json(search.trials))
    for name in files:
        archive.writestr(bundled.entry(name), search.artifact(name))
    for trial, model in _models(search):
        content = search.store.read_artifact(model.artifact_location, names.MODEL_FILE)
        with search.store.guard():
            private = not share_data and layout.holds_rows(read_manifest(content))
        if private:
            withheld += 1
            continue
        archive.writestr(bundled.model_entry(len(bundled.models)), content)
        bundled.models.append(layout.BundledModel(name=model.name, trial=trial, tags=layout.portable_tags(model.tags)))
    tally.run_ids.append(search.run_id)
    tally.trials += len(search.trials)
    tally.models += len(bundled.models)
    tally.withheld += withheld
    return bundled.model_copy(update={"withheld": bool(withheld) or names.WITHHELD in search.tags})


def _models(search: LoggedSearch) -> Iterator[tuple[int | None, "LoggedModel"]]:
    """ddmo's own models of the search and of its trials, each with its trial's number."""
    store, experiment_id = search.store, search.run.info.experiment_id
    owners: dict[int | None, str] = {None: search.run_id}
    if search.record.config.get("log_models") == "all":
        with store.guard():
            runs = Writer(store, search.record).trial_runs(experiment_id)
        ids = {trial.number: entries.trial_id(search.id, trial.number) for trial in search.trials}
        owners |= {number: runs[each][0] for number, each in ids.items() if each in runs}
    for trial, run_id in owners.items():
        models = store.current_models(experiment_id, run_id).values()
        yield from ((trial, model) for model in models if model.model_type == names.MODEL_TYPE)


def _studies(store: Store, exported: set[str]) -> Iterator[layout.BundledStudy]:
    for study in list_studies(store):
        with suppress(StoreError):  # One that cannot be read cannot be told to belong here.
            if exported & set(study.record.searches) and all(each.id in exported for each in study.searches()):
                metrics = {name: value for name, value in study.run.data.metrics.items() if math.isfinite(value)}
                yield layout.BundledStudy(record=study.record, metrics=metrics)


def _pack_tables(store: Store, searches: Sequence[LoggedSearch], archive: zipfile.ZipFile, tally: Tally) -> list[str]:
    packed, records = [], [search.record for search in searches]
    wanted = {digest: each.table_name for each in records for digest in (each.table_digest, each.test_table_digest)}
    for digest, name in wanted.items():
        if digest and is_id(digest) and (file := store.location.tables / f"{digest}.parquet").is_file():
            archive.writestr(layout.table_entry(digest), file.read_bytes(), zipfile.ZIP_STORED)
            packed.append(digest)
        elif digest:
            tally.notes.append(f"A table of {name} is left out, since this folder does not have it.")
    return packed
