"""Creating the local SQLite store so that a crash or a second process can never leave it half made."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path


def _migrate(database: Path) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    SqlAlchemyStore(f"sqlite:///{database.as_posix()}", "mlruns").engine.dispose()
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("PRAGMA journal_mode=WAL")


def _draft(path: Path) -> Path:
    return path.with_name(f"{path.name}.{os.urandom(6).hex()}.draft")


def create_database(database: Path) -> None:
    """MLflow takes seconds to make an empty store, so the first one is cached and later ones are copies."""
    import mlflow

    database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{database}.lock"):
        if database.exists():
            return
        draft, empty = _draft(database), user_cache_path("ddmo") / f"empty-mlflow-{mlflow.__version__}.db"
        if empty.exists():
            shutil.copyfile(empty, draft)
        else:
            _migrate(draft)
            with suppress(OSError):  # Without a writable cache, each new store just takes longer.
                empty.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(draft, _draft(empty)).replace(empty)
        with closing(sqlite3.connect(draft)) as connection, connection:
            connection.execute("UPDATE experiments SET artifact_location = ?", [str(database.parent / "mlruns" / "0")])
        draft.replace(database)
