"""The web interfaces. Each takes over this process, so that Ctrl-C and signals reach it directly."""

import os
import re
import socket
import sys
from pathlib import Path
from typing import Annotated

import typer

import ddmo
from ddmo.cli.frame import app
from ddmo.cli.options import Store
from ddmo.cli.printing import note, say
from ddmo.errors import ConfigError

_LOOPBACK = "127.0.0.1"
_EVERYWHERE = ("0.0.0.0", "::")
# Without its job runner, MLflow takes a fraction of the memory.
_NO_JOBS = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}

Port = Annotated[int, typer.Option(min=1, max=65535, metavar="N", help="The port to listen on.")]
Host = Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on; 0.0.0.0 is every one.")]
Names = Annotated[
    list[str] | None, typer.Option("--name", metavar="HOST", help="A host name under which others reach it.")
]


@app.command("app")
def serve_app(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="N", help="If unset, the first free port from 8501.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
    store: Store = None,
    host: Host = _LOOPBACK,
    name: Names = None,
    no_sign_in: Annotated[
        bool, typer.Option("--no-sign-in", help="Let anyone who reaches the app read its tables and start searches.")
    ] = False,
) -> None:
    """Open the app, on this folder's searches. To host it for others, it needs sign-in."""
    from ddmo.engine.checks import check_openmp
    from ddmo.tracking.location import Location

    check_openmp()
    # Streamlit takes its other settings from the .streamlit folder beside the script, ahead of the user's own.
    arguments = ["streamlit", "run", str(app_script()), f"--server.address={host}"]
    environment = {"MLFLOW_TRACKING_URI": Location.of(store).uri} if store else {}
    if hosted := host != _LOOPBACK or bool(name):
        from ddmo.ui.sharing.sign_in import OPEN_TO_ALL, check_exposure

        check_exposure([host, *(name or [])], no_sign_in)
        known = _known_as(host, name)
        # Without an address to print, Streamlit would ask a web service for this machine's.
        arguments += [f"--browser.serverAddress={known[0]}", *(f"--server.allowedHosts={each}" for each in known)]
        environment[OPEN_TO_ALL] = str(no_sign_in).lower()
    if port is not None:
        _check_port(host, port)
        arguments.append(f"--server.port={port}")
    if hosted or not browser:
        arguments.append("--server.headless=true")
    _become(arguments, environment)


@app.command("mlflow")
def serve_mlflow(port: Port = 5000, store: Store = None) -> None:
    """Serve MLflow's own UI on this folder's store."""
    from ddmo.tracking.location import Location
    from ddmo.tracking.settling import settle_all
    from ddmo.tracking.store import open_store

    location = Location.of(store)
    if location.is_server:
        note(f"This store is a server with a UI of its own; open {location}")
        return
    _check_port(_LOOPBACK, port)
    # MLflow's own way of making a store is not safe against a search that starts meanwhile.
    (opened := open_store(location)).create()
    settle_all(opened)
    os.chdir(location.folder)
    note(f"MLflow's UI on {location} will be at http://{_LOOPBACK}:{port}")
    arguments = ["mlflow", "ui", f"--host={_LOOPBACK}", f"--port={port}", "--workers=1"]
    _become(arguments, _NO_JOBS | {"MLFLOW_BACKEND_STORE_URI": location.uri})


@app.command("server")
def serve_team(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where the server keeps artifacts and backups.")],
    database: Annotated[
        str,
        typer.Option(metavar="URL", envvar="DDMO_DATABASE", help="PostgreSQL, as postgresql://user@host/name."),
    ],
    host: Host = _LOOPBACK,
    port: Port = 5000,
    name: Names = None,
    workers: Annotated[int, typer.Option(min=1, metavar="N", help="Processes that answer requests.")] = 2,
) -> None:
    """Start a team's MLflow server, with PostgreSQL, served artifacts and accounts.

    The first start asks for the password of the account admin, or takes MLFLOW_AUTH_ADMIN_PASSWORD.
    """
    from ddmo.tracking.team_server import ADMIN, prepare_server

    known = [f"[{each}]" if ":" in each else each for each in _known_as(host, name)]
    _check_port(host, port)
    environment = prepare_server(database, folder, lambda: _new_password(ADMIN, "MLFLOW_AUTH_ADMIN_PASSWORD"))
    hosts = [form for each in known for form in (each, f"{each.replace('[', '[[]')}:*")]
    origins = [f"{scheme}://{each}" for scheme in ("http", "https") for each in hosts]
    note(f"The server will be at http://{known[0]}:{port}; add people with `ddmo account`.")
    _become(
        [
            *("mlflow", "server", "--app-name=basic-auth", "--serve-artifacts"),
            *(f"--host={host}", f"--port={port}", f"--workers={workers}"),
            *(f"--allowed-hosts={','.join(hosts)}", f"--cors-allowed-origins={','.join(origins)}"),
        ],
        environment | _NO_JOBS,
    )


@app.command()
def account(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Its searches show this as their author.")],
    remove: Annotated[bool, typer.Option("--remove", help="Remove the account; its searches stay.")] = False,
    store: Store = None,
) -> None:
    """Add an account to a team's server, or give it a new password.

    It asks for the password, or takes DDMO_NEW_PASSWORD. Only an administrator may change another's account.
    """
    from ddmo.tracking.location import Location
    from ddmo.tracking.store import open_store
    from ddmo.tracking.team_server import set_account

    if not (location := Location.of(store)).is_server:
        raise ConfigError("Only a server has accounts; give its URL as --store or MLFLOW_TRACKING_URI.")
    set_account(open_store(location), name, None if remove else _new_password(name, "DDMO_NEW_PASSWORD"))
    say(f"The account {name} {'is removed' if remove else 'has that password now'}.")


def app_script() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(ddmo.__file__).parent
    return (package / "_app" if (package / "_app").is_dir() else package.parent) / "streamlit_app.py"


def _new_password(name: str, variable: str) -> str:
    from ddmo.tracking.team_server import SHORTEST_PASSWORD

    if not (password := os.environ.get(variable)):
        if not sys.stdin.isatty():
            raise ConfigError(f"The account {name} needs a password; set {variable}, or run this in a terminal.")
        password = typer.prompt(f"A password for {name}", hide_input=True, confirmation_prompt=True, err=True)
    if len(password) < SHORTEST_PASSWORD:
        raise ConfigError(f"The password is too short; choose one of at least {SHORTEST_PASSWORD} characters.")
    return password


def _known_as(host: str, names: list[str] | None) -> list[str]:
    """The only Host headers that are answered, so that no web page reaches a server by rebinding its own name."""
    if host in _EVERYWHERE and not names:
        raise ConfigError(f"On {host}, it must know the name under which others reach it; give that as --name.")
    for each in names or []:
        if not re.fullmatch(r"[\w.\-]+", each):
            raise ConfigError(f"The name {each!r} is not a host name; leave out any scheme, port and path.")
    given = [each.lower() for each in (*(names or []), host) if each not in _EVERYWHERE]
    return list(dict.fromkeys([*given, _LOOPBACK, "localhost"]))


def _check_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise ConfigError(f"The port {port} of {host} cannot be used ({cause}); choose another with --port.") from None


def _become(arguments: list[str], environment: dict[str, str]) -> None:
    """A store's URI goes in the environment, where other users cannot read a password in it."""
    sys.stderr.flush()
    os.execve(sys.executable, [sys.executable, "-P", "-m", *arguments], os.environ | environment)
