"""Handing searches and models to others: in a bundle, or under a registered name."""

import logging
import os
import zipfile
from collections.abc import Sequence
from pathlib import Path

from ddmo.engine.result import Result
from ddmo.errors import ConfigError, StoreError
from ddmo.tracking.bundles import Tally, read_bundle, write_bundle
from ddmo.tracking.bundles.layout import MANIFEST
from ddmo.tracking.queries import LoggedSearch, find_search, get_search, list_searches
from ddmo.tracking.registry import Registered, register
from ddmo.tracking.store import Store, open_store
from ddmo.tracking.studies import get_study

Place = str | Path | None
Runs = str | Result | Sequence[str | Result] | None

logger = logging.getLogger("ddmo")


def _run_id(run: str | Result) -> str:
    return run if isinstance(run, str) else run.run_id


def _searches(store: Store, runs: Runs) -> list[LoggedSearch]:
    if runs is None:
        return list_searches(store)[::-1]
    found = []
    for identifier in map(_run_id, [runs] if isinstance(runs, str | Result) else runs):
        try:
            search = find_search(store, identifier)
            found += [search] if search else get_study(store, identifier).searches()
        except StoreError:
            found.append(get_search(store, identifier))  # Its refusal is the one to give.
    return found


def _is_bundle(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except zipfile.BadZipFile:
        return False


def export_file(path: Path, runs: Runs, store: Place, share_data: bool) -> Tally:
    opened, draft = open_store(store), path.parent / f".{path.name}.{os.getpid()}"
    searches = _searches(opened, runs)
    try:
        if path.exists() and not _is_bundle(path):
            raise ConfigError(f"The file {path} is not a bundle, and would be overwritten; choose another name.")
        with draft.open("wb") as file:
            tally = write_bundle(opened, searches, file, share_data)
        draft.replace(path)
    except OSError as error:
        raise ConfigError(f"The bundle cannot be written to {path} ({error.strerror}); check the path.") from None
    finally:
        if draft.exists():
            draft.unlink()
    return tally


def import_file(path: Path, store: Place, share_data: bool) -> Tally:
    try:
        with path.open("rb") as file:
            return read_bundle(open_store(store), file, share_data)
    except OSError as error:
        raise ConfigError(f"The bundle {path} cannot be opened ({error.strerror}); check the path.") from None


def _told(tally: Tally) -> Tally:
    for remark in tally.remarks("share_data=True"):
        logger.warning(remark)
    return tally


def export_bundle(path: str | Path, runs: Runs = None, *, store: Place = None, share_data: bool = False) -> Tally:
    """Write searches, with their trials and models, to one file: these, a study's, or else all that are listed.

    The tables, and models that hold their rows, go along only with `share_data`.
    """
    return _told(export_file(Path(path), runs, store, share_data))


def import_bundle(path: str | Path, *, store: Place = None, share_data: bool = False) -> Tally:
    """Add what the store lacks of a bundle. Models that hold rows reach a remote store only with `share_data`."""
    return _told(import_file(Path(path), store, share_data))


def register_model(
    run: str | Result, name: str, alias: str | None = None, *, finalist: str | None = None, store: Place = None
) -> Registered:
    """Register a search's final model, or a finalist's. It then loads as `models:/name@alias`."""
    return register(get_search(open_store(store), _run_id(run)), name, alias, finalist)
