"""Pages under AppTest (`open_page`, `shown`), and in Chromium against one server (`app_server`, `tab`)."""

import html
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest

import ddmo
from tests.ui.drafts import simulations

APP = Path(__file__).parents[2] / "streamlit_app.py"
PATIENCE_SECONDS = 90
QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture
def open_page(monkeypatch):
    """`open_page("Model", store=shared_store, run=run_id)` runs a page. The store is otherwise the test's folder."""

    monkeypatch.setattr("ddmo.jobs.warm_up", lambda: None)  # Its processes would outlive the test.
    # The app has no custom components, and each AppTest would search every installed package for them.
    monkeypatch.setattr(BidiComponentManager, "discover_and_register_components", lambda *_, **__: None)

    def open_page(name, store=None, **query):
        if store is not None:
            monkeypatch.setenv("MLFLOW_TRACKING_URI", str(store))
        app = AppTest.from_file(APP, default_timeout=PATIENCE_SECONDS)
        if name != "Home":
            app.switch_page(f"pages/{next(APP.parent.glob(f'pages/*_{name}.py')).name}")
        app.query_params.update(query)
        app.run()
        assert not app.exception, (app.exception[0].value, app.exception[0].stack_trace)
        return app

    return open_page


@pytest.fixture
def shown():
    """`shown(app)` is a page's prose and metrics, a line each. It fails if the page raised."""

    def shown(app):
        assert not app.exception, (app.exception[0].value, app.exception[0].stack_trace)
        lines = []
        for element in app.main:
            if element.type == "html":
                lines.append(html.unescape(re.sub("<[^>]*>", "", element.proto.body)))
            elif element.type == "metric":
                lines.append(f"{element.label} {element.value} {element.proto.delta_description}")
            elif element.type in ("text", "markdown", "caption", "code", "title", "header", "subheader"):
                lines.append(element.value)
        return "\n".join(lines)

    return shown


@dataclass(frozen=True)
class AppServer:
    url: str
    #: Its working folder, and so its store: `ddmo.run(..., store=app_server.folder)`. Tests share it.
    folder: Path


@pytest.fixture(scope="session")
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("The browser tests need Chromium on the PATH.")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET_CHROMIUM)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def app_server(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "streamlit", "run", APP, f"--server.port={port}", "--server.headless=true"]
    environment = {name: value for name, value in os.environ.items() if name != "MLFLOW_TRACKING_URI"}
    log = folder / "server.log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output) as server,
    ):
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not _listens(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield AppServer(f"http://127.0.0.1:{port}", folder)
        finally:
            server.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="session")
def laptop(chromium, app_server):
    """One profile for every test, so that the app's scripts are fetched and compiled once."""
    with chromium.new_context(base_url=app_server.url, viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        yield context


@pytest.fixture(scope="session")
def served_search(app_server):
    """The run id of a quadratic's exact model, in the server's store."""
    options = {"strategy": "defaults", "families": ["ls"], "n_trials": 1, "folds": 2, "exclude": "load"}
    return ddmo.run(simulations(), "**cost**", store=app_server.folder, **options).run_id


@pytest.fixture
def tab(laptop, app_server):
    """A laptop's browser tab, as in `tab.goto("/Model?run=...")`.

    The test fails if a page raised meanwhile, or asked any other host for anything.
    """
    log = app_server.folder / "server.log"
    earlier = log.stat().st_size
    with laptop.new_page() as page:
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        yield page
    assert [url for url in requested if url.startswith("http") and not url.startswith(app_server.url)] == []
    logged = log.read_bytes()[earlier:].decode()
    assert "Uncaught app" not in logged, logged
