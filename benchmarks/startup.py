"""How soon each door answers, and how soon it stops. Run `python -m benchmarks.startup`; it needs Chromium."""

import contextlib
import json
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from playwright.sync_api import Page, sync_playwright
from sklearn.datasets import load_breast_cancer

from ddmo import jobs

DDMO = (sys.executable, "-m", "ddmo")
SEARCH = ("run", "table.csv", "--target", "target")
BUDGET = 10
SECONDS_IN_THE_FORM = 8
QUIET_CHROMIUM = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
QUIET_CHROMIUM += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]

Figures = Iterator[tuple[str, float]]


def timed(action: Callable[[], object]) -> float:
    started = time.monotonic()
    action()
    return time.monotonic() - started


def wait_until(reached: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not reached():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def command_seconds(*arguments: str, code: int = 0) -> float:
    def call() -> None:
        ended = subprocess.run([*DDMO, *arguments], capture_output=True, text=True)
        assert ended.returncode == code, ended.stderr

    return timed(call)


def command_line() -> Figures:
    yield "`ddmo --help`, median of 9", statistics.median(command_seconds("--help") for _ in range(9))
    yield f"`ddmo run --time-budget {BUDGET}`, from launch to exit", command_seconds(*SEARCH, f"--time-budget={BUDGET}")
    with subprocess.Popen([*DDMO, *SEARCH, "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as search:
        time.sleep(BUDGET)
        search.send_signal(signal.SIGINT)
        yield "From Ctrl-C to exit", timed(search.wait)
        assert json.loads(search.communicate()[0])["test_score"] is not None
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        store = f"--store=http://127.0.0.1:{server.getsockname()[1]}"
        yield "From launch to the error, when the server is down", command_seconds(*SEARCH, store, code=2)
        server.listen()
        yield "The same, when it hangs", command_seconds(*SEARCH, store, code=2)


@contextlib.contextmanager
def open_app() -> Iterator[Page]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def listens() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    script = Path(__file__).parents[1] / "streamlit_app.py"
    command = [sys.executable, "-m", "streamlit", "run", script, f"--server.port={port}", "--server.headless=true"]
    with contextlib.ExitStack() as stack:
        server = subprocess.Popen([*command, "--server.address=127.0.0.1"], stdout=subprocess.DEVNULL)
        stack.callback(stack.enter_context(server).terminate)
        chromium = stack.enter_context(sync_playwright()).chromium
        browser = stack.enter_context(chromium.launch(executable_path=shutil.which("chromium"), args=QUIET_CHROMIUM))
        wait_until(listens)
        yield browser.new_page(base_url=f"http://127.0.0.1:{port}")


def app() -> Figures:
    with open_app() as tab:
        tab.goto("/")
        tab.locator("input[type=file]").first.set_input_files("table.csv")
        tab.get_by_role("button", name="Set up the search").click()
        for which in ("in a new folder", "for the next search"):
            (start := tab.get_by_role("button", name="Start the search")).wait_for()
            time.sleep(SECONDS_IN_THE_FORM)
            seconds = timed(start.click) + timed(lambda: wait_until(tab.get_by_text("Leading family").count))
            yield f"From a click on Start to the first trial on the page, {which}", seconds
            time.sleep(BUDGET / 2)
            tab.get_by_role("button", name="Cancel").click()
            seconds = timed(lambda: wait_until(lambda: not any(job.active for job in jobs.list_jobs())))
            yield f"From Cancel to the logged model, {which}", seconds
            tab.get_by_role("button", name="Search again").click()


def main() -> None:
    print("| What | Seconds |\n|---|---|")
    for door in (app, command_line):
        if door.__name__ in (sys.argv[1:] or [door.__name__]):
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                load_breast_cancer(as_frame=True).frame.to_csv("table.csv", index=False)
                for what, seconds in door():
                    print(f"| {what} | {seconds:.2f} |", flush=True)


if __name__ == "__main__":
    main()
