"""A real MLflow server, behind a relay that can cut it off."""

import json
import os
import select
import socket
import socketserver
import threading
import time
from contextlib import suppress

import pytest

import ddmo
from ddmo.errors import StoreError
from ddmo.tracking import recorder
from ddmo.tracking.queries import get_search
from ddmo.tracking.receipt import owed_journals
from ddmo.tracking.store import open_store
from tests.cli.calling import call
from tests.faults.helpers import QUICK, free_port, listens, python, wait_until, whole
from tests.tables import value_table


class Relay(socketserver.ThreadingTCPServer):
    """Its `mode` is up; down, which drops every connection; or silent, which takes requests and passes none on."""

    mode = "up"

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.url = port, f"http://127.0.0.1:{self.server_address[1]}"

    def finish_request(self, near, _):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as far:
            while self.mode != "down":
                for source in select.select([near, far], [], [], 0.02)[0]:
                    if not (data := source.recv(65536)):
                        return
                    if self.mode == "up":
                        (far if source is near else near).sendall(data)


@pytest.fixture(scope="module")
def server_port(tmp_path_factory):
    (store := open_store(folder := tmp_path_factory.mktemp("server"))).create()
    port, environment = free_port(), os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    flags = ("--host=127.0.0.1", f"--port={port}", "--workers=1", f"--backend-store-uri={store.location.uri}")
    with python("-m", "mlflow", "server", *flags, cwd=folder, env=environment) as server:
        wait_until(lambda: server.poll() is not None or listens(port))
        yield port


@pytest.fixture
def relay(server_port):
    with Relay(server_port) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.02,)).start()
        yield relay
        relay.mode = "down"
        relay.shutdown()


@pytest.fixture(autouse=True)
def endless_patience(monkeypatch):
    """A search that waited for MLflow to give up on a server would never end."""
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "86400")


@pytest.mark.parametrize("hangs", [False, True])
def test_a_server_that_is_down_at_the_start_is_named_and_nothing_is_written(hangs, tmp_path):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if hangs:
            server.listen()
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(StoreError, match=f"The server {url} does not answer"):
            ddmo.run(value_table(), "y", store=url)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_search_goes_on_while_the_server_is_away_for_a_minute_and_all_arrives(relay):
    cut = []

    def cut_for_a_while(progress):
        if progress.run_id and not cut and len(progress.trials) > 4:
            cut.append(progress)
            relay.mode = "down"
        elif cut and progress.seconds > cut[0].seconds + 60 and len(progress.trials) > len(cut[0].trials) + 15:
            relay.mode = "up"
            raise KeyboardInterrupt
        elif cut:
            time.sleep(1)  # Or the minute would leave thousands of trials to deliver.

    result = ddmo.run(value_table(), "y", **QUICK, time_budget=600, store=relay.url, progress=cut_for_a_while)
    assert "undelivered" not in [finding.code for finding in result.findings]
    assert whole(result.run_id, result.history, relay.url).record == result.record


def search_that_loses_its_server(relay, mode):
    def cut(progress):
        if progress.run_id and relay.mode == "up":
            relay.mode = mode
        elif relay.mode != "up" and len(progress.trials) > 8:
            raise KeyboardInterrupt

    result = ddmo.run(value_table(), "y", **QUICK, time_budget=600, store=relay.url, progress=cut)
    assert result.findings[-1].code == "undelivered" and "does not answer" in result.findings[-1].seen
    assert result.model.predict(value_table(5)).shape == (5,)
    return result


@pytest.mark.slow
def test_a_record_that_outlives_its_process_is_delivered_by_the_next_reader(relay, monkeypatch, capsys):
    monkeypatch.setattr(recorder, "_LATE_RETRIES", 0)
    result = search_that_loses_its_server(relay, "down")
    relay.mode = "up"
    listed = json.loads(call(capsys, "runs", "--store", relay.url, "--json")[0])["searches"][0]
    assert (listed["run_id"], listed["state"], listed["test_score"]) == (result.run_id, "cancelled", result.test_score)
    whole(result.run_id, result.history, relay.url)
    rows = value_table(5)
    assert (ddmo.load_model(result.run_id, relay.url).predict(rows) == result.model.predict(rows)).all()


@pytest.mark.slow
def test_a_server_that_hangs_is_not_waited_for_and_gets_its_record_unasked(relay, monkeypatch):
    monkeypatch.setattr(recorder, "_LATE_RETRY_SECONDS", 0.1)
    result = search_that_loses_its_server(relay, "silent")
    relay.mode = "down"
    time.sleep(0.2)
    relay.mode = "up"
    wait_until(lambda: not owed_journals(open_store(relay.url).location))
    assert get_search(open_store(relay.url), result.run_id).state == "cancelled"
    whole(result.run_id, result.history, relay.url)
