"""How long each page's script takes: `python benchmarks/pages.py [FOLDER]`. A folder keeps the searches for next time.

The searches are the default one on the samples `customers` and `houses`, and Kriging on each response of `beams`.
"""

import json
import logging
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import streamlit as st
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest

import ddmo
from ddmo.data.samples import SAMPLES
from ddmo.tracking import queries
from ddmo.tracking.store import open_store
from ddmo.ui.draft.sources import keep_upload

APP = Path(__file__).parents[1] / "streamlit_app.py"
BUDGET, REDRAWS = 15, 2
#: The parameter of the URL that holds each page's open tab.
TABS = {"Data": "section", "Search": "settings"}

Query = dict[str, str]


def searches() -> dict[str, str]:
    """Each search's run id, by its target."""
    if not queries.list_searches(open_store()):
        for sample in (SAMPLES["customers"], SAMPLES["houses"]):
            ddmo.run(sample.make(), sample.target, time_budget=BUDGET)
        beams = SAMPLES["beams"]
        ddmo.run_targets(beams.make(), [beams.target, *beams.exclude], families=["kriging"], n_trials=1)
    return {search.params["target"]: search.run_id for search in queries.list_searches(open_store())}


def visits() -> list[tuple[str, Query]]:
    ids, beams = searches(), SAMPLES["beams"]
    classes, values = ids[SAMPLES["customers"].target], ids[SAMPLES["houses"].target]
    draft = {"table": keep_upload(SAMPLES["customers"].make().to_csv(index=False).encode())}
    setup = {"minimize": "mass [kg]", "constraints": ["stress [MPa] <= 60", "deflection [mm] <= 2"]}
    design = {"models": ",".join(ids[name] for name in (beams.target, *beams.exclude)), "setup": json.dumps(setup)}
    return [
        ("Home", {}),
        ("Data", draft),
        ("Search", draft),
        *(("Runs", {"run": run}) for run in (classes, values)),
        ("Compare", {"runs": classes, "models": "Finalists"}),
        *(("Model", {"run": run}) for run in (classes, values)),
        ("Design", design),
    ]


def draw(page: str, query: Query) -> tuple[float, AppTest]:
    app = AppTest.from_file(APP, default_timeout=120)
    if page != "Home":
        app.switch_page(f"pages/{next(APP.parent.glob(f'pages/*_{page}.py')).name}")
    app.query_params.update(query)
    started = time.perf_counter()
    app.run()
    assert not app.exception, app.exception
    return time.perf_counter() - started, app


def times(page: str, query: Query) -> tuple[float, float]:
    """The first draw, with nothing kept but the libraries; and the median of the next ones."""
    for forget in (queries.forget_cached, st.cache_data.clear, st.cache_resource.clear):
        forget()
    first, *later = (draw(page, query)[0] for _ in range(1 + REDRAWS))
    return first, statistics.median(later)


def main() -> None:
    logging.disable(logging.WARNING)
    found: dict[tuple[str, str], tuple[float, float]] = {}
    for page, query in visits():
        for tab in [each.label for each in draw(page, query)[1].tabs] or [""]:
            link = query | {TABS.get(page, "view"): tab} if tab else query
            draw(page, link)  # It pays for imports.
            first, again = zip(times(page, link), found.get((page, tab), (0, 0)), strict=True)
            found[page, tab] = max(first), max(again)
            print(f"{page} {tab}: {first[0]:.2f}, {again[0]:.2f}", file=sys.stderr)
    print("| Page | First draw | Again | Slowest tab | Its first draw | Again |\n|---|---:|---:|---|---:|---:|")
    for page in dict.fromkeys(page for page, _ in found):
        tabs = {tab: seconds for (name, tab), seconds in found.items() if name == page}
        opening, slowest = next(iter(tabs)), max(tabs, key=tabs.__getitem__)
        figures = [" | ".join(f"{each:.2f}" for each in tabs[tab]) for tab in (opening, slowest)]
        print(f"| {page} | {figures[0]} | {slowest} | {figures[1] if slowest else '|'} |")


if __name__ == "__main__":
    # Processes that warm up for a job would share the cores with what is timed. A server looks for components once,
    # where AppTest would at every visit.
    with (
        tempfile.TemporaryDirectory() as scratch,
        patch("ddmo.jobs.warm_up"),
        patch("ddmo.jobs.errands.expect_errand"),
        patch.object(BidiComponentManager, "discover_and_register_components"),
    ):
        (folder := Path(sys.argv[1] if len(sys.argv) > 1 else scratch).resolve()).mkdir(exist_ok=True)
        os.environ["MLFLOW_TRACKING_URI"] = str(folder)
        main()
