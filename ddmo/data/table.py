"""A typed table, its digest, and the folder that keeps tables by digest."""

import hashlib
import json
import re
import uuid
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ddmo.config import Kind
from ddmo.data.cells import as_text, distinct, spread
from ddmo.data.kinds import READERS, read_as

_METADATA_KEY = b"ddmo"
_DIGEST_LENGTH = 32


@dataclass(frozen=True, eq=False)
class Table:
    """A table with each column in the dtype of its kind, and a record of how it was read."""

    frame: pd.DataFrame
    name: str
    kinds: dict[str, Kind]
    notes: list[str] = field(default_factory=list)
    spellings: dict[str, str] = field(default_factory=dict)  # each column's decimal mark or date order, if known
    units: dict[str, str] = field(default_factory=dict)  # such as kg, where it was typed beside the numbers

    @cached_property
    def digest(self) -> str:
        """Identifies names, kinds and values, whatever file they came from."""
        parts: list[object] = [self.kinds]
        for name, kind in self.kinds.items():
            if kind in READERS:
                parts.append(canonical(self.floats(name)))
            else:
                codes, values = distinct(as_text(self.frame[name]))
                parts += [codes, values.to_pylist()]
        return digest_of(*parts)

    @property
    def remarks(self) -> list[str]:
        """The notes on what was skipped, assumed or lost, without those that only name the format."""
        return [note for note in self.notes if not note.startswith(("Read as UTF", "Read as Parquet"))]

    def floats(self, name: str) -> np.ndarray:
        """A column as floats that are equal where its cells are: values, or codes for labels. NaN is a blank."""
        if self.kinds[name] in READERS:
            return read_as(self.frame[name], self.kinds[name]).values
        codes, values = pd.factorize(self.frame[name])
        return spread(np.arange(len(values)), codes)

    def take(self, rows: np.ndarray | list[int]) -> "Table":
        return replace(self, frame=self.frame.iloc[rows].reset_index(drop=True))


def canonical(values: np.ndarray) -> np.ndarray:
    """Floats whose bits are equal where the values are: one NaN, and one zero."""
    return np.where(np.isnan(values), np.nan, values + 0.0)


def digest_of(*parts: object) -> str:
    """Hash arrays and JSON values."""
    digest = hashlib.sha256()
    for part in parts:
        data = (
            np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else memoryview(json.dumps(part).encode())
        )
        digest.update(data.nbytes.to_bytes(8))
        digest.update(data)
    return digest.hexdigest()[:_DIGEST_LENGTH]


def keep_table(table: Table, folder: str | Path) -> Path:
    """Store a table under its digest. A reader never sees half a file."""
    from pyarrow import parquet

    path = Path(folder) / f"{table.digest}.parquet"
    path.parent.mkdir(parents=True, exist_ok=True)
    stored = pa.Table.from_pandas(table.frame, preserve_index=False)
    about = {each.name: getattr(table, each.name) for each in fields(table) if each.name != "frame"}
    stored = stored.replace_schema_metadata({**stored.schema.metadata, _METADATA_KEY: json.dumps(about)})
    draft = path.with_suffix(f".{uuid.uuid4().hex}.part")
    try:
        parquet.write_table(stored, draft, use_dictionary=[n for n, kind in table.kinds.items() if kind == "category"])
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return path


def find_table(digest: str, folder: str | Path) -> Table | None:
    from pyarrow import parquet

    path = Path(folder) / f"{digest}.parquet"
    if not re.fullmatch(f"[0-9a-f]{{{_DIGEST_LENGTH}}}", digest) or not path.is_file():
        return None
    with parquet.ParquetFile(path) as file:
        stored = file.read()
    return Table(stored.to_pandas(), **json.loads(stored.schema.metadata[_METADATA_KEY]))
