"""Makes the fixtures of the present format: `python -m tests.formats.make`.

A released format's fixtures are never made again; a new format gets a folder of its own.
"""

import getpass
import json
import logging
import os
import shutil
import sqlite3
import tarfile
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import numpy as np
import pandas as pd

import ddmo
from ddmo.search.record import FORMAT_VERSION
from ddmo.tracking.database import PATH_COLUMNS
from tests.sharing.looking import files_holding

HERE = Path(__file__).resolve().parent
AUTHOR = "ada"


def mixed_table(rows, classes, seed=0):
    """A number, a whole number with blanks, a category, a date and a text."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "a": rng.normal(size=rows).round(3),
            "count": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(0, 9, rows)),
            "shade": rng.choice(["red", "01", "1"], rows),
            "day": np.datetime_as_string(np.datetime64("2024-01-01") + rng.integers(0, 500, rows)),
            "remark": [" ".join(rng.choice(["the", "seal", "pump", "leaks", "runs", "hot"], 6)) for _ in range(rows)],
        }
    )
    y = table.a**2 + table.a + (table.shade == "red") + rng.normal(0, 0.2, rows)
    return table.assign(y=np.where(y > y.median(), "fail", "ok") if classes else y)


def search_all():
    """Every family, for classes and for values; a text; and a small search for the bundle and the model file."""
    each_once = {"strategy": "defaults", "time_budget": None, "folds": 2, "refit": False, "exclude": "remark"}
    classes, values = mixed_table(60, classes=True), mixed_table(60, classes=False)
    text = {"families": ["linear"], "exclude": (), "kinds": {"remark": "text"}}
    small = {"strategy": "random", "families": ["knn"], "n_trials": 2, "refit": True, "max_members": 3}
    return [
        ddmo.run(classes, "y", name="classes", **each_once),
        ddmo.run(values, "y", name="values", **each_once),
        ddmo.run(values, "y", name="text", **each_once | text),
        ddmo.run(values, "y", name="small", **each_once | small),
    ]


def expectations(results):
    rows = mixed_table(3, classes=True, seed=1).drop(columns="y").assign(count=[1.7, 2, 3], shade=["mauve", "01", None])
    searches = {
        result.record.name: {
            "trials": len(result.history),
            "cv_score": result.cv_score,
            "answers": {
                name: ddmo.load_model(result.run_id, finalist=name).predict_frame(rows).iloc[:, -1].tolist()
                for name in ("model", *(each.name for each in result.record.finalists))
            },
        }
        for result in results
    }
    return {"rows": json.loads(rows.to_json(orient="records")), "searches": searches}


def copy_store(folder, copy):
    """The working folder, as if it had been made in /project."""
    shutil.copytree(folder, copy, ignore=shutil.ignore_patterns("mlflow.db*", "*.lock"))
    with closing(sqlite3.connect(folder / "mlflow.db", isolation_level=None)) as database:
        for table, column in PATH_COLUMNS:
            database.execute(f"UPDATE {table} SET {column} = replace({column}, ?, '/project')", [str(folder)])
        database.execute("VACUUM INTO ?", [str(copy / "mlflow.db")])


def anonymous(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


def make(scratch, output):
    user = getpass.getuser()
    os.environ["LOGNAME"] = AUTHOR
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_TRACKING_USERNAME"):
        os.environ.pop(name, None)
    (folder := scratch / "project").mkdir()
    (made := scratch / "made").mkdir()
    with chdir(folder):
        *_, small = results = search_all()
        ddmo.register_model(small, "pump", "champion")
        ddmo.save_model(small.model, made / "model.ddmo")
        ddmo.export_bundle(made / "searches.bundle", small, share_data=True)
        ddmo.SearchConfig(**small.record.config).save(made / "config.yaml")
        (made / "expected.json").write_text(json.dumps(expectations(results), indent=1) + "\n")
    copy_store(folder, made / "store")

    own = [str(scratch), str(HERE.parents[1]), f"{Path.home()}/", f'"{user}"', f"mlflow.user{user}"]
    if leaks := files_holding(made, *own):
        raise SystemExit(f"These hold a path or the user's name: {leaks}")
    with tarfile.open(made / "store.tar.xz", "w:xz") as archive:
        archive.add(made / "store", ".", filter=anonymous)
    shutil.copytree(made, output, ignore=shutil.ignore_patterns("store"), dirs_exist_ok=True)


if __name__ == "__main__":
    logging.getLogger("ddmo").setLevel(logging.ERROR)  # Each model would note the unseen category.
    with tempfile.TemporaryDirectory() as scratch:
        make(Path(scratch).resolve(), HERE / f"v{FORMAT_VERSION}")
