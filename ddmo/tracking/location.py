"""Where a store is, worked out without importing MLflow."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from ddmo.errors import ConfigError

_SQLITE = "sqlite:///"
_DATABASE = "mlflow.db"


@dataclass(frozen=True, repr=False)
class Location:
    uri: str
    #: The folder on this machine with the store or, for a remote one, the working folder.
    folder: Path
    database: Path | None

    @classmethod
    def of(cls, store: str | Path | None = None) -> Self:
        """`store` is a tracking URI, a folder or a database file; else MLFLOW_TRACKING_URI; else this folder."""
        given = str(store or os.environ.get("MLFLOW_TRACKING_URI") or ".")
        if given.startswith("file:"):
            raise ConfigError("MLflow no longer opens file: stores; give a folder, a sqlite:/// URI or a server's URL.")
        if not given.startswith(_SQLITE) and ("://" in given or given == "databricks"):
            return cls(given, Path.cwd(), None)
        path = Path(given.removeprefix(_SQLITE)).expanduser().resolve()
        database = path if given.startswith(_SQLITE) or path.suffix == ".db" else path / _DATABASE
        return cls(_SQLITE + database.as_posix(), database.parent, database)

    @property
    def remote(self) -> bool:
        return self.database is None

    @property
    def home(self) -> Path:
        """Where journals and tables are kept. Nothing in it is needed to read the store."""
        return self.folder / ".ddmo"

    @property
    def tables(self) -> Path:
        return self.home / "tables"

    def redact(self, text: str) -> str:
        """The text without any credentials that the URI holds."""
        secret = urlsplit(self.uri).password if self.remote else None
        text = re.sub(r"(?<=://)[^/\s]*@", "", text)
        return text.replace(secret, "***") if secret else text

    def __repr__(self) -> str:
        return self.redact(self.uri)
