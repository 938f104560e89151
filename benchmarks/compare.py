"""How fast the Compare page draws: `python benchmarks/compare.py [FOLDER]`. A folder keeps the stores for next time.

One real search of 200 trials is run. The others are its parent run logged again under new ids, with its trials in
another order. Only the real one has child runs, so "reading the child runs" reads those 200 once for each search.
"""

import logging
import os
import random
import shutil
import statistics
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from streamlit.testing.v1 import AppTest

import ddmo
from ddmo.search.record import SearchRecord
from ddmo.search.trial import Trial
from ddmo.tracking import entries, names, queries
from ddmo.tracking.delivery import TRIAL_LIST
from ddmo.tracking.store import Store, open_store

APP = Path(__file__).parents[1] / "streamlit_app.py"
TRIALS, FEW, MANY, REPEATS = 200, 50, 500, 5


def real_search(folder: Path) -> queries.LoggedSearch:
    if not folder.exists():
        rng = np.random.default_rng(0)
        table = pd.DataFrame(rng.normal(size=(200, 4)), columns=list("abcd"))
        table["y"] = np.sin(2 * table.a) + table.b * table.c + rng.normal(0, 0.2, len(table))
        ddmo.run(table, "y", strategy="random", families=["knn", "svm"], n_trials=TRIALS, folds=3, store=folder)
    return queries.list_searches(open_store(folder))[0]


def log_copy(store: Store, record: SearchRecord, trials: list[Trial], number: int) -> None:
    from mlflow.entities import Metric, Param

    config = record.config | {"seed": number, "strategy_options": {"copy": number}}  # No two form a band.
    record = record.model_copy(update={"id": uuid.uuid4().hex, "name": f"copy {number}", "config": config})
    order = trials[:3] + random.Random(number).sample(trials[3:], len(trials) - 3)
    start = round(1000 * record.started_at) + number
    run = store.client.create_run(
        store.experiment_id(f"{number % 10}"), start, entries.search_tags(record), record.name
    )
    best = np.minimum.accumulate([trial.loss for trial in order])
    metrics = [Metric(name, value, start, 0) for name, value in entries.search_metrics(record).items()]
    metrics += [Metric(names.CURVE, best[at], start + round(1000 * t.finished_at), at) for at, t in enumerate(trials)]
    store.client.log_batch(run.info.run_id, metrics, [Param(*pair) for pair in entries.search_params(record).items()])
    store.write_artifact(run.info.run_id, names.RECORD_FILE, record.model_dump_json(indent=1).encode())
    store.write_artifact(run.info.run_id, names.TRIALS_FILE, TRIAL_LIST.dump_json(order))
    store.client.set_terminated(run.info.run_id)


def filled(folder: Path, real: queries.LoggedSearch, count: int) -> list[str]:
    store = open_store(folder)
    for number in range(len(queries.list_searches(store)), count):
        log_copy(store, real.record, real.trials, number)
    return [search.run_id for search in queries.list_searches(store)]


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def page_times(folder: Path, picked: list[str]) -> dict[str, float]:
    """The mean seconds of opening the page with nothing cached, and of each change of a widget after that."""
    os.environ["MLFLOW_TRACKING_URI"] = str(folder)
    times: dict[str, list[float]] = {}
    for _ in range(1 + REPEATS):  # The first round pays for imports.
        queries.forget_cached()
        app = AppTest.from_file(APP, default_timeout=120).switch_page("pages/4_Compare.py")
        app.query_params.update({"runs": ",".join(picked)} if picked else {})
        times.setdefault("Open", []).append(seconds(app.run))
        assert not app.exception and app.get("vega_lite_chart"), app.exception
        changes = {
            "Change the axis to seconds": ("by", "seconds"),
            "Change the ranking": ("ranking", "Standard (uses test scores)"),
            "Change the axis to resource": ("by", "resource"),
            "Open the paired tests": ("view", "Is it real?"),
            "Look inside a search": ("view", "Inside a search"),
        }
        for change, (key, value) in changes.items():
            app.session_state[key] = value
            times.setdefault(change, []).append(seconds(app.run))
            assert not app.exception and app.get("vega_lite_chart"), app.exception
    return {change: statistics.mean(each[1:]) for change, each in times.items()}


def main(folder: Path) -> None:
    logging.disable(logging.WARNING)  # Streamlit warns at each widget that is set from outside a script.
    real = real_search(folder / "real")
    few, _ = (filled(folder / str(count), real, count) for count in (FEW, MANY))
    columns = {
        f"{FEW} searches, 8 picked": page_times(folder / str(FEW), []),
        f"{FEW} searches, all picked": page_times(folder / str(FEW), few),
        f"{MANY} searches, 8 picked": page_times(folder / str(MANY), []),
    }
    print("| Seconds |", " | ".join(columns), "|\n|---|" + "---:|" * len(columns))
    for change in next(iter(columns.values())):
        print(f"| {change} |", " | ".join(f"{column[change]:.2f}" for column in columns.values()), "|")
    children = seconds(lambda: [real.store.runs({names.SEARCH: real.id}) for _ in few])
    ratio = children / columns[f"{FEW} searches, all picked"]["Open"]
    print(f"\nReading the child runs of {FEW} searches takes {children:.1f} s, {ratio:.0f} times as long as opening.")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(Path(sys.argv[1]).resolve())
    else:
        scratch = tempfile.mkdtemp()
        main(Path(scratch))
        shutil.rmtree(scratch)
