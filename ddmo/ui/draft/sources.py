"""Uploaded files, kept by digest so that they can be read again with other options, or after a restart."""

import hashlib
import uuid
from pathlib import Path

import streamlit as st

from ddmo.config import ReadOptions
from ddmo.data import Table, load_table
from ddmo.errors import DataError, StoreError
from ddmo.tracking.location import Location
from ddmo.tracking.store import is_id
from ddmo.ui.uploads import kept_table


def _folder() -> Path:
    return Location.of().home / "uploads"


def keep_upload(content: bytes) -> str:
    digest = hashlib.sha256(content).hexdigest()[:32]
    unfinished = _folder() / f"{uuid.uuid4().hex}.part"
    try:
        _folder().mkdir(parents=True, exist_ok=True)
        unfinished.write_bytes(content)
        unfinished.replace(_folder() / digest)
    except OSError as error:
        raise StoreError(f"The file cannot be kept in the app's folder ({error.strerror}); check it.") from None
    return digest


def is_uploaded(digest: str) -> bool:
    return is_id(digest) and (_folder() / digest).is_file()


def read_source(digest: str, name: str, options: ReadOptions, like: Table | None = None) -> Table:
    """The table of an upload, or the one that an earlier search kept under this digest."""
    if is_uploaded(digest):
        return _read(_folder() / digest, name, options.model_dump_json(), like.digest if like else None, like)
    if (kept := kept_table(digest)) is None:
        raise DataError(f"The table {name!r} is not on this machine; upload its file.")
    kinds = like.kinds if like else options.kinds
    if all(kept.kinds.get(column, kind) == kind for column, kind in kinds.items()):
        return kept
    raise DataError(f"Only the typed columns of {name!r} were kept; upload its file to read one as another kind.")


@st.cache_resource(max_entries=4, show_spinner="Reading the table")
def _read(file: Path, name: str, options: str, like_digest: str | None, _like: Table | None) -> Table:
    return load_table(file, ReadOptions.model_validate_json(options), name, _like)
