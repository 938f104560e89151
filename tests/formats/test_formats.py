"""What earlier versions of ddmo wrote still opens whole. `make.py` made the fixtures."""

import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest
import yaml

import ddmo
from ddmo.data import find_table
from ddmo.predictor import files
from ddmo.search import record
from ddmo.tracking.bundles import layout
from ddmo.tracking.queries import list_searches
from ddmo.tracking.store import open_store

HERE = Path(__file__).parent

each_format = pytest.mark.parametrize("made", sorted(HERE.glob("v*")), ids=lambda made: made.name)


def expected(made):
    return json.loads((made / "expected.json").read_text())


def check_model(made, model, search="small", name="model"):
    answers = model.predict_frame(pd.DataFrame(expected(made)["rows"])).iloc[:, -1].tolist()
    assert answers == pytest.approx(expected(made)["searches"][search]["answers"][name], rel=1e-5), (search, name)


def check_search(made, search):
    known = expected(made)["searches"][search.name]
    assert (search.state, search.record.author, search.record.cv_score) == ("finished", "ada", known["cv_score"])
    assert len(search.trials) == len(search.curve) == known["trials"]
    assert len(search.store.runs({"ddmo.search": search.id})) == known["trials"]
    assert len(search.predictions) == search.record.train_rows + search.record.test_rows
    assert find_table(search.record.table_digest, search.store.location.tables).digest == search.record.table_digest
    for name in known["answers"]:
        check_model(made, ddmo.load_model(search.model_bytes(name)), search.name, name)


def test_each_present_format_has_fixtures():
    versions = {record.FORMAT_VERSION, files.FORMAT_VERSION, layout.FORMAT_VERSION}
    assert {f"v{each}" for each in versions} <= {each.name for each in HERE.glob("v*")}


@each_format
@pytest.mark.slow
def test_the_store(made):
    with tarfile.open(made / "store.tar.xz") as archive:
        archive.extractall(filter="data")
    searches = {each.name: each for each in list_searches(open_store())}
    assert searches.keys() == expected(made)["searches"].keys()
    for search in searches.values():
        check_search(made, search)
        assert search.journal.trials() == search.trials
    check_model(made, ddmo.load_model("models:/pump@champion"))


@each_format
def test_the_model_file(made):
    check_model(made, ddmo.load_model(made / "model.ddmo"))


@each_format
def test_the_bundle(made):
    assert ddmo.import_bundle(made / "searches.bundle").searches == 1
    check_search(made, *list_searches(open_store()))


@each_format
def test_the_config(made):
    written = yaml.safe_load((made / "config.yaml").read_text())
    read = ddmo.SearchConfig.load(made / "config.yaml").model_dump(mode="json")
    assert {name: read[name] for name in written} == written
