"""The local SQLite store: made so that no crash or second process leaves it half made, and kept fit to open."""

import logging
import os
import re
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from ddmo.errors import StoreError
from ddmo.tracking.location import Location

#: Where MLflow keeps absolute paths.
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)

logger = logging.getLogger("ddmo")


def _connect(database: Path) -> "closing[sqlite3.Connection]":
    return closing(sqlite3.connect(database, timeout=30))


def _migrate(database: Path) -> None:
    from mlflow.store.db.utils import _initialize_tables
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
    from sqlalchemy import create_engine

    _initialize_tables(engine := create_engine(uri := Location.of_database(database).uri))
    engine.dispose()
    SqlAlchemyStore(uri, "mlruns").engine.dispose()  # It adds the default experiment.
    with _connect(database) as connection, connection:
        connection.execute("PRAGMA journal_mode=WAL")


def _draft(path: Path) -> Path:
    return path.with_name(f"{path.name}.{os.urandom(6).hex()}.draft")


def _cached_empty() -> Path:
    import mlflow

    return user_cache_path("ddmo") / f"empty-mlflow-{mlflow.__version__}.db"


def create_database(database: Path) -> None:
    """MLflow takes seconds to make an empty store, so the first one is cached and later ones are copies."""
    database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{database}.lock"):
        if database.exists():
            return
        draft, empty = _draft(database), _cached_empty()
        try:
            if empty.exists():
                shutil.copyfile(empty, draft)
            else:
                _migrate(draft)
                with suppress(OSError):  # Without a writable cache, each new store just takes longer.
                    empty.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(draft, _draft(empty)).replace(empty)
            with _connect(draft) as connection, connection:
                connection.execute("UPDATE experiments SET artifact_location = ?", [str(database.parent / "mlruns/0")])
            draft.replace(database)
        finally:
            draft.unlink(missing_ok=True)


def _revision(database: Path) -> str | None:
    with _connect(database) as connection:
        if connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchone() is None:
            return None
        return next((revision for (revision,) in connection.execute("SELECT version_num FROM alembic_version")), None)


def _copy(source: Path, target: Path) -> None:
    """SQLite's own copy is whole even while another process has either file open."""
    with _connect(source) as read, _connect(target) as written:
        read.backup(written)


def upgrade_database(database: Path) -> None:
    """Bring a store of an older MLflow up to date. The work is done on a copy, and the old store is kept."""
    import mlflow

    found = _revision(database)
    if found is None or ((empty := _cached_empty()).exists() and found == _revision(empty)):
        return
    from alembic.script import ScriptDirectory
    from mlflow.store.db.utils import _get_alembic_config

    scripts = ScriptDirectory.from_config(_get_alembic_config(""))
    if found == scripts.get_current_head():
        return
    if found not in {script.revision for script in scripts.walk_revisions()}:
        raise StoreError(f"The store {database} was written by an MLflow newer than {mlflow.__version__}; upgrade it.")
    with FileLock(f"{database}.lock"):
        if _revision(database) != found:
            return
        backup, draft = database.with_name(f"{database.name}.{found}.backup"), _draft(database)
        try:
            _copy(database, backup)
            _copy(database, draft)
            _migrate(draft)
            _copy(draft, database)
        finally:
            draft.unlink(missing_ok=True)
    logger.warning("The store was upgraded for MLflow %s; the old one is kept as %s.", mlflow.__version__, backup)


def follow_move(database: Path) -> None:
    """Point a store that was moved, copied or unzipped at the artifacts that came with it."""
    with _connect(database) as connection, connection:
        for experiment, old in connection.execute(
            "SELECT experiment_id, artifact_location FROM experiments"
        ).fetchall():
            if (name := re.search(r"[/\\]mlruns[/\\](\w+)$", old or "")) is None:
                continue
            new = database.parent / "mlruns" / name[1]
            if old == str(new):
                continue
            query = "SELECT run_uuid FROM runs WHERE experiment_id = ?"
            runs = [run for (run,) in connection.execute(query, [experiment])]
            # An experiment that was told to keep its files elsewhere has none of them here, and stays as it is.
            if any((new / run).is_dir() for run in runs) or (not runs and (new.is_dir() or str(experiment) == "0")):
                for table, column in _PATH_COLUMNS:
                    connection.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1)"
                        f" WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                        {"old": old, "new": str(new)},
                    )
