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
PATH_COLUMNS = (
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
                root = Location.of_database(database).artifact_root("0")
                connection.execute("UPDATE experiments SET artifact_location = ?", [root])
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


def is_outdated(revision: str, store: object) -> bool:
    """Whether a store's schema is that of an older MLflow. That of a newer one is refused."""
    import mlflow
    from alembic.script import ScriptDirectory
    from mlflow.store.db.utils import _get_alembic_config

    scripts = ScriptDirectory.from_config(_get_alembic_config(""))
    if revision not in {script.revision for script in scripts.walk_revisions()}:
        raise StoreError(f"The store {store} was written by an MLflow newer than {mlflow.__version__}; upgrade MLflow.")
    return revision != scripts.get_current_head()


def announce_upgrade(backup: Path) -> None:
    import mlflow

    logger.warning("The store was upgraded for MLflow %s; the old one is kept as %s.", mlflow.__version__, backup)


def upgrade_database(database: Path) -> None:
    """Bring a store of an older MLflow up to date. The work is done on a copy, and the old store is kept."""
    found, empty = _revision(database), _cached_empty()
    if found is None or (empty.exists() and found == _revision(empty)) or not is_outdated(found, database):
        return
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
    announce_upgrade(backup)


def follow_move(database: Path) -> None:
    """Point a store that was moved, copied or unzipped at the artifacts that came with it."""
    location = Location.of_database(database)
    with _connect(database) as connection, connection:
        experiments = connection.execute("SELECT experiment_id, artifact_location FROM experiments").fetchall()
        for experiment, old in experiments:
            name = re.search(r"[/\\]mlruns[/\\](\d+|[0-9a-f]{32})$", old or "")
            if name is None or old == (new := location.artifact_root(name[1])):
                continue
            runs = connection.execute("SELECT run_uuid FROM runs WHERE experiment_id = ?", [experiment]).fetchall()
            # An experiment that was told to keep its files elsewhere has none of them here, and stays as it is.
            if not runs or any((location.folder / "mlruns" / name[1] / run).is_dir() for (run,) in runs):
                for table, column in PATH_COLUMNS:
                    connection.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1)"
                        f" WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                        {"old": old, "new": new},
                    )
