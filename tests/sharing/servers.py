"""Real servers, all on loopback."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.faults.helpers import free_port, listens, wait_until

DATABASE_PASSWORD = "data@base/100%-secret"


@contextmanager
def serving(words, port, folder, executable=sys.executable, **environment):
    """`python -m <words>` in a folder, once it listens. Its output goes to `server.log` there."""
    options = {"cwd": folder, "env": os.environ | environment, "stderr": subprocess.STDOUT, "start_new_session": True}
    with (
        (log := folder / "server.log").open("a") as output,
        subprocess.Popen([executable, "-m", *words], stdout=output, **options) as server,
    ):
        try:
            wait_until(lambda: server.poll() is not None or listens(port), 300)
            assert server.poll() is None, log.read_text()
            yield f"http://127.0.0.1:{port}"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


@contextmanager
def postgresql():
    """The URL of a new PostgreSQL, without a database's name."""
    if not shutil.which("initdb"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("This test needs PostgreSQL's initdb on the PATH.")
    owner, port = "nobody" if os.geteuid() == 0 else None, free_port()  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:

        def run(*command):
            subprocess.run(command, cwd=folder, user=owner, check=True, stdin=subprocess.DEVNULL)

        Path(folder, "password").write_text(DATABASE_PASSWORD)
        for each in (folder, Path(folder, "password")) if owner else ():
            shutil.chown(each, owner)
        run("initdb", "data", "--username=ddmo", "--pwfile=password", "--auth=scram-sha-256", "-EUTF8", "--no-sync")
        settings = f"-h 127.0.0.1 -p {port} -F -k ''"
        run("pg_ctl", "start", "--pgdata=data", "--log=log", f"--options={settings}")
        try:
            yield f"postgresql://ddmo:{quote(DATABASE_PASSWORD, safe='')}@127.0.0.1:{port}"
        finally:
            run("pg_ctl", "stop", "--pgdata=data", "--mode=immediate")


def downgrade(uri):
    """Take a store's schema one step back. Returns its revision."""
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config, _get_schema_version
    from sqlalchemy import NullPool, create_engine

    engine, config = create_engine(uri, poolclass=NullPool), _get_alembic_config("")
    with engine.begin() as config.attributes["connection"]:
        command.downgrade(config, "-1")
    return _get_schema_version(engine)
