"""The two web interfaces. Each takes over this process, so that Ctrl-C and signals reach it directly."""

import os
import socket
import sys
from pathlib import Path
from typing import Annotated

import typer

import ddmo
from ddmo.cli.frame import app
from ddmo.cli.options import Store
from ddmo.cli.printing import note
from ddmo.errors import ConfigError

_LOOPBACK = "127.0.0.1"


@app.command("app")
def serve_app(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="N", help="If unset, the first free port from 8501.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
    store: Store = None,
) -> None:
    """Open the app, on this folder's searches."""
    from ddmo.engine.checks import check_openmp
    from ddmo.tracking.location import Location

    check_openmp()
    # Streamlit takes its other settings from the .streamlit folder beside the script, ahead of the user's own.
    arguments = ["streamlit", "run", str(app_script()), f"--server.address={_LOOPBACK}"]
    if port is not None:
        _check_port(port)
        arguments.append(f"--server.port={port}")
    if not browser:
        arguments.append("--server.headless=true")
    _become(arguments, {"MLFLOW_TRACKING_URI": Location.of(store).uri} if store else {})


@app.command("mlflow")
def serve_mlflow(
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="N", help="The port to listen on.")] = 5000,
    store: Store = None,
) -> None:
    """Serve MLflow's own UI on this folder's store."""
    from ddmo.tracking.location import Location
    from ddmo.tracking.settling import settle_all
    from ddmo.tracking.store import open_store

    location = Location.of(store)
    if location.uri.startswith(("http:", "https:")):
        note(f"This store is a server with a UI of its own; open {location}")
        return
    _check_port(port)
    # MLflow's own way of making a store is not safe against a search that starts meanwhile.
    (opened := open_store(location)).create()
    settle_all(opened)
    os.chdir(location.folder)
    note(f"MLflow's UI on {location} will be at http://{_LOOPBACK}:{port}")
    # One worker and no job runner take a quarter of the memory.
    _become(
        ["mlflow", "ui", f"--host={_LOOPBACK}", f"--port={port}", "--workers=1"],
        {"MLFLOW_BACKEND_STORE_URI": location.uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
    )


def app_script() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(ddmo.__file__).parent
    return (package / "_app" if (package / "_app").is_dir() else package.parent) / "streamlit_app.py"


def _check_port(port: int) -> None:
    try:
        socket.create_server((_LOOPBACK, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise ConfigError(f"The port {port} cannot be used ({cause}); choose another with --port.") from None


def _become(arguments: list[str], environment: dict[str, str]) -> None:
    """A store's URI goes in the environment, where other users cannot read a password in it."""
    sys.stderr.flush()
    os.execve(sys.executable, [sys.executable, "-P", "-m", *arguments], os.environ | environment)
