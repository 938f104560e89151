"""Where a store is, worked out without importing MLflow."""

import configparser
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit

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
            # Such a password would be taken for a part of the address, and shown.
            if re.match(r"[^/]*://[^/@]*:[^@]*[/?#][^@]*@", given) and not re.match(r"[^/]*://[^/@]*:\d+/", given):
                raise ConfigError("The store's password holds / ? or #; percent-encode it, as in %2F for /.")
            return cls(given, Path.cwd(), None)
        if given.startswith(_SQLITE):
            return cls.of_database(Path(unquote(given.removeprefix(_SQLITE))))
        return cls.of_database(Path(given) if Path(given).suffix == ".db" else Path(given) / _DATABASE)

    @classmethod
    def of_database(cls, database: Path) -> Self:
        database = database.expanduser().resolve()
        return cls(_SQLITE + database.as_posix().replace("%", "%25").replace("?", "%3F"), database.parent, database)

    @property
    def remote(self) -> bool:
        return self.database is None

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http:", "https:"))

    def artifact_root(self, name: str) -> str:
        """Where a local store keeps an experiment's files. MLflow decodes the path as it would a URL."""
        return str(self.folder / "mlruns" / name).replace("%", "%25")

    @property
    def home(self) -> Path:
        """Where journals and tables are kept. Nothing in it is needed to read the store."""
        return self.folder / ".ddmo"

    @property
    def tables(self) -> Path:
        return self.home / "tables"

    @property
    def user(self) -> str | None:
        """The account on a server, from the places where MLflow looks for it and in the same order."""
        if not self.is_server:
            return None
        if name := unquote(urlsplit(self.uri).username or "") or os.environ.get("MLFLOW_TRACKING_USERNAME"):
            return name
        saved = configparser.ConfigParser(interpolation=None)
        with suppress(configparser.Error):
            saved.read(Path("~/.mlflow/credentials").expanduser())
        return saved.get("mlflow", "mlflow_tracking_username", fallback=None)

    def redact(self, text: str) -> str:
        """The text without any credentials that the URI holds."""
        parts = urlsplit(self.uri if self.remote else "")
        text = re.sub(r"(?<=://)[^/\s]*@", "", text)
        for secret in filter(None, [parts.password, *re.findall(r"password=([^&]*)", parts.query)]):
            text = text.replace(secret, "***").replace(unquote(secret), "***")
        return text

    def __repr__(self) -> str:
        return re.sub(r"(?<=://)[^/]*@|\?.*", "", self.uri)
