"""Logged models in an environment that has their requirements, and nothing else."""

import json
import os
import subprocess
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

import pandas as pd
import pytest
import requests
from packaging.requirements import Requirement

import ddmo
from ddmo.tracking.queries import get_search
from ddmo.tracking.store import open_store
from tests.faults.helpers import free_port
from tests.formats.make import mixed_table
from tests.sharing.servers import serving

pytestmark = pytest.mark.slow

EACH_MODEL = """
import importlib.util, json, sys, mlflow, pandas as pd
assert not importlib.util.find_spec("ddmo")
rows = pd.DataFrame(json.load(sys.stdin))
print(json.dumps([mlflow.pyfunc.load_model(each).predict(rows).to_dict("list") for each in sys.argv[1:]]))
"""
ODD_ROWS = {
    "a": [0.1, None, -2.0],
    "count": [1.7, 3, None],
    "shade": ["mauve", "01", None],
    "day": ["2024-03-01", None, "2031-01-01"],
    "remark": ["the seal leaks", "", None],
}


def needed(lines, extras=("",)):
    for wanted in map(Requirement, lines):
        if wanted.marker is None or any(wanted.marker.evaluate({"extra": extra}) for extra in extras):
            found = distribution(wanted.name)
            assert wanted.specifier.contains(found.version, prereleases=True)
            yield found, wanted.extras


def environment_of(requirements, folder):
    """Links to what is installed here stand in for downloads. Returns the folder of its programs."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    waiting, seen = list(needed(requirements)), set()
    while waiting:
        found, extras = waiting.pop()
        if (key := (found.name, *sorted(extras))) not in seen:
            seen.add(key)
            waiting += needed(found.requires or [], ("", *extras))
            for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
                if not (packages / top).exists():
                    (packages / top).symlink_to(found.locate_file(top))
    (launcher := folder / "bin" / "uvicorn").write_text(f'#!/bin/sh\nexec "{folder}/bin/python" -m uvicorn "$@"\n')
    launcher.chmod(0o755)
    return folder / "bin"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("serving")


@pytest.fixture(scope="module")
def searches(folder):
    """Classes from every kind of column, and values from every family."""
    options = {"strategy": "defaults", "time_budget": None, "folds": 2, "refit": False, "store": folder}
    blend = {"families": ["linear", "svm"], "max_members": 3, "kinds": {"remark": "text"}}
    results = [
        ddmo.run(mixed_table(150, classes=True), "y", **options, **blend),
        ddmo.run(mixed_table(60, classes=False), "y", **options, exclude="remark"),
    ]
    return [get_search(open_store(folder), each.run_id) for each in results]


@pytest.fixture(scope="module")
def programs(searches, folder):
    requirements = Path(searches[0].logged_model().artifact_location, "requirements.txt").read_text().splitlines()
    assert all("==" in each and not each.startswith(("ddmo", "streamlit", "optuna")) for each in requirements)
    return environment_of(requirements, folder / "environment")


def test_a_served_model_answers_as_in_python(searches, programs, folder):
    ddmo.register_model(searches[0].run_id, "pump", "champion", store=folder)
    model, port = ddmo.load_model("models:/pump@champion", folder), free_port()
    example = json.loads(Path(searches[0].logged_model().artifact_location, "serving_input_example.json").read_text())
    odd = pd.DataFrame(ODD_ROWS)
    asked = [
        (example, pd.DataFrame(**example["dataframe_split"])),
        ({"dataframe_records": json.loads(odd.to_json(orient="records"))}, odd),
        ({"dataframe_split": json.loads(odd[1:2].to_json(orient="split", index=False))}, odd[1:2]),
        ({"inputs": ODD_ROWS}, odd),
    ]
    words = ("mlflow", "models", "serve", "-m", "models:/pump@champion", "--env-manager=local", f"--port={port}")
    path = f"{programs}{os.pathsep}{os.defpath}"
    with serving(words, port, folder, executable=programs / "python", PATH=path, PYTHONPATH="") as url:
        for body, rows in asked:
            answer = requests.post(f"{url}/invocations", json=body)
            assert answer.ok, answer.text
            served = pd.DataFrame(answer.json()["predictions"])
            pd.testing.assert_frame_equal(served, model.predict_frame(rows).reset_index(drop=True), rtol=1e-9)
        refused = requests.post(f"{url}/invocations", json={"dataframe_records": [{"a": 1}]})
        assert refused.status_code == 400 and "'count'" in refused.json()["message"]


def test_every_family_predicts_without_ddmo(searches, programs, folder):
    logged = [(search, each.name) for search in searches for each in search.record.finalists]
    assert {"lightgbm", "mlp", "svm", "random_forest", "gaussian_process"} <= {name for _, name in logged}
    command = [programs / "python", "-I", "-c", EACH_MODEL]
    command += [search.logged_model(name).artifact_location for search, name in logged]
    answers = json.loads(subprocess.check_output(command, input=json.dumps(ODD_ROWS), text=True, cwd=folder))
    for (search, name), answer in zip(logged, answers, strict=True):
        expected = ddmo.load_model(search.run_id, folder, name).predict_frame(pd.DataFrame(ODD_ROWS))
        pd.testing.assert_frame_equal(pd.DataFrame(answer), expected, rtol=1e-9, obj=name)
