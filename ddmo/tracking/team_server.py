"""A team's MLflow server: PostgreSQL, served artifacts and MLflow's own accounts."""

import os
import secrets
import shutil
import subprocess
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from ddmo.errors import ConfigError, StoreError
from ddmo.tracking.database import announce_upgrade, is_outdated
from ddmo.tracking.location import Location
from ddmo.tracking.store import Store

if TYPE_CHECKING:
    from sqlalchemy import URL, Engine

ADMIN = "admin"
SHORTEST_PASSWORD = 12
# With MLflow's default, READ, only an experiment's creator could log to it. Without the cache, every request would
# hash the password again.
_SETTINGS = """[mlflow]
default_permission = EDIT
database_uri = {database}
admin_username = {admin}
auth_cache_ttl_seconds = 30
"""


def prepare_server(database: str, folder: Path, admin_password: Callable[[], str]) -> dict[str, str]:
    """Get the database and the folder ready, and return the environment for `mlflow server`.

    `admin_password` is asked only on the first start. No password is written to a file or a command line.
    """
    if not all(map(find_spec, ("psycopg2", "flask_wtf"))):
        raise ConfigError("A server needs more packages; install ddmo with its `server` extra.")
    from sqlalchemy import create_engine

    url, location, folder = _parse(database), Location.of(database), folder.resolve()
    password = url.password or url.query.get("password")
    environment = {"PGPASSWORD": str(password)} if password else {}
    public = url._replace(password=None).difference_update_query(["password"])
    engine = create_engine(url, connect_args={"connect_timeout": 5})
    try:
        revision, has_admin = _look_at(engine, location)
        if not has_admin:
            environment["MLFLOW_AUTH_ADMIN_PASSWORD"] = admin_password()
        (folder / "artifacts").mkdir(parents=True, exist_ok=True)
        settings = _SETTINGS.format(database=public.render_as_string().replace("%", "%%"), admin=ADMIN)
        (folder / "auth.ini").write_text(settings, encoding="utf-8")
        if revision is not None and is_outdated(revision, location):
            _upgrade(engine, public, folder / f"database.{revision}.backup", environment)
    except OSError as error:
        raise ConfigError(f"The folder {folder} cannot be written ({error.strerror}); choose another.") from None
    finally:
        engine.dispose()
    return environment | {
        "MLFLOW_BACKEND_STORE_URI": public.render_as_string(),
        "MLFLOW_ARTIFACTS_DESTINATION": (folder / "artifacts").as_uri(),
        "MLFLOW_AUTH_CONFIG_PATH": str(folder / "auth.ini"),
        "MLFLOW_AUTH_ADMIN_USERNAME": ADMIN,
        "MLFLOW_FLASK_SERVER_SECRET_KEY": secrets.token_hex(32),
    }


def _parse(database: str) -> "URL":
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    try:
        url = make_url(database)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres") or "@" in (url.host or ""):
        example = "postgresql://user:password@host/name, with any @ or / in the password percent-encoded"
        raise ConfigError(f"The database must be a URL such as {example}.")
    return url.set(drivername="postgresql+psycopg2")


def _look_at(engine: "Engine", location: Location) -> tuple[str | None, bool]:
    """The revision of MLflow's schema, if it has one yet, and whether the administrator has an account."""
    from sqlalchemy import inspect, text
    from sqlalchemy.exc import DBAPIError

    try:
        with engine.connect() as connection:
            tables = inspect(connection).get_table_names()

            def first(table: str, query: str) -> str | None:
                return connection.scalar(text(query), {"admin": ADMIN}) if table in tables else None

            revision = first("alembic_version", "SELECT version_num FROM alembic_version")
            return revision, bool(first("users", "SELECT username FROM users WHERE username = :admin"))
    except DBAPIError as error:
        cause = location.redact(
            str(error.orig).splitlines()[0].rpartition("failed: ")[2].removeprefix("FATAL:").strip()
        )
        fix = "check its URL, that PostgreSQL is running and that `createdb` has made it"
        raise StoreError(f"The database {location} cannot be used ({cause}); {fix}.") from None


def _upgrade(engine: "Engine", public: "URL", backup: Path, environment: dict[str, str]) -> None:
    """PostgreSQL changes the schema in one transaction, so a failure leaves it as it was."""
    from mlflow.store.db.utils import _upgrade_db

    address = public.set(drivername="postgresql").render_as_string()
    backup.touch(0o600)  # It holds the hashes of the passwords.
    command = ["pg_dump", "--format=custom", "--no-password", f"--file={backup}", f"--dbname={address}"]
    if not shutil.which("pg_dump") or subprocess.run(command, env=os.environ | environment).returncode:
        backup.unlink()
        fix = "put a pg_dump as new as the database on the PATH, or back it up and run `mlflow db upgrade`"
        raise StoreError(f"The database needs an upgrade for this MLflow, and no backup could be made; {fix}.")
    _upgrade_db(engine)
    announce_upgrade(backup)


def set_account(store: Store, name: str, password: str | None) -> None:
    """Add an account or give it a new password, as the server's administrator. With no password, it is removed."""
    from mlflow.exceptions import MlflowException
    from mlflow.utils.credentials import get_default_host_creds
    from mlflow.utils.rest_utils import http_request, verify_rest_response

    if not name.strip() or ":" in name:
        raise ConfigError(f"An account cannot be named {name!r}; give a name without a colon.")
    credentials = get_default_host_creds(store.location.uri)

    def ask(method: str, action: str, **fields: str | None) -> None:
        """MLflow's own client for this imports the whole server, which only its host has installed."""
        endpoint, place = f"/api/2.0/mlflow/users/{action}", "params" if method == "GET" else "json"
        request: dict[str, Any] = {place: {"username": name, **fields}}
        verify_rest_response(http_request(credentials, endpoint, method, **request), endpoint)

    with store.guard():
        try:
            ask("GET", "get")
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            if password is None:
                raise StoreError(f"The server {store.location} has no account {name!r}; check the name.") from None
            ask("POST", "create", password=password)
            return
        if password is None:
            ask("DELETE", "delete")
        else:  # The current password is needed for one's own account.
            current = unquote(urlsplit(store.location.uri).password or "") or credentials.password
            ask("PATCH", "update-password", password=password, current_password=current)
