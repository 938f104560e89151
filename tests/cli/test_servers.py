import os
import socket
import tomllib

import pytest

from ddmo.cli.commands.servers import app_script
from tests.cli.calling import call, refusal


@pytest.fixture
def started(monkeypatch):
    calls = []
    monkeypatch.setattr(os, "execve", lambda _, arguments, environment: calls.append((arguments, environment)))
    return calls


def test_the_app_is_private_and_gets_its_store_off_the_command_line(started, capsys):
    store = "https://ann:opensesame@127.0.0.1"
    call(capsys, "app", "--store", store)
    ((arguments, environment),) = started
    assert str(app_script()) in arguments and "--server.address=127.0.0.1" in arguments
    assert environment["MLFLOW_TRACKING_URI"] == store and "opensesame" not in " ".join(arguments)
    settings = tomllib.loads((app_script().parent / ".streamlit" / "config.toml").read_text())
    assert "localhost" in settings["server"]["allowedHosts"] and not settings["browser"]["gatherUsageStats"]


def test_mlflow_serves_this_store_on_a_free_port(started, capsys, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "--port" in refusal(capsys, "mlflow", "--port", port)
    call(capsys, "mlflow", "--port", port)
    ((arguments, environment),) = started
    assert {"--host=127.0.0.1", f"--port={port}"} <= set(arguments)
    assert environment["MLFLOW_BACKEND_STORE_URI"] == f"sqlite:///{tmp_path / 'mlflow.db'}"
    assert environment["MLFLOW_DISABLE_TELEMETRY"] == "true"


def test_a_server_has_its_own_ui(started, capsys):
    assert call(capsys, "mlflow", "--store", "https://ann:opensesame@127.0.0.1")[1].endswith(" https://127.0.0.1\n")
    assert not started
