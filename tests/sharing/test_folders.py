"""A working folder that has moved, or that another MLflow wrote."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import requests

import ddmo
from ddmo.errors import StoreError
from ddmo.tracking import database
from ddmo.tracking.location import Location
from ddmo.tracking.queries import get_search, list_searches
from ddmo.tracking.store import open_store
from tests.faults.helpers import free_port
from tests.logged import log_search, made_record
from tests.sharing.looking import ROWS
from tests.sharing.servers import downgrade, serving


def unzip(old, new):
    shutil.unpack_archive(shutil.make_archive("sent", "zip", old), new)
    shutil.rmtree(old)


def sql(file, statement):
    with closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def old(source):
    """A working folder with a registered model."""
    shutil.copytree(source.folder, "old")
    ddmo.register_model(source.result, "wing", "champion", store="old")
    return Path("old")


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree, unzip])
def test_a_folder_opens_whole_and_grows_where_it_is_now(source, old, move):
    move(old, new := Path("my 100%25 földer?").resolve())
    left = sorted(old.rglob("*"))
    search = get_search(open_store(new), source.result.run_id)
    assert (search.record, search.trials) == (source.result.record, source.result.history)
    for model in (search.run_id, "models:/wing@champion"):
        assert (ddmo.load_model(model, new).predict(ROWS) == source.result.model.predict(ROWS)).all()
    run_id = log_search(made_record("next", experiment=search.record.experiment), store=new)
    assert list(new.glob(f"mlruns/*/{run_id}/artifacts/record.json"))
    assert sorted(old.rglob("*")) == left
    assert not [line for (line,) in sql(new / "mlflow.db", "SELECT source FROM model_versions") if "/old/" in line]


@pytest.mark.slow
def test_mlflows_own_ui_then_finds_the_files(source, old):
    unzip(old, new := Path("new"))
    search, port = get_search(open_store(new), source.result.run_id), free_port()
    words = ("mlflow", "ui", f"--port={port}", "--workers=1")
    with serving(words, port, new, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false") as url:
        file = requests.get(f"{url}/get-artifact", {"run_id": search.run_id, "path": "record.json"})
        assert file.content == search.artifact("record.json")
        model = f"{url}/ajax-api/2.0/mlflow/logged-models/{search.logged_model().model_id}/artifacts/files"
        assert requests.get(model, {"artifact_file_path": "model.ddmo"}).content == search.model_bytes()


def test_an_older_schema_is_backed_up_and_then_upgraded(source, caplog):
    shutil.copytree(source.folder, ".", dirs_exist_ok=True)
    older = downgrade(Location.of().uri)
    assert [each.record for each in list_searches(open_store())] == [source.result.record]
    (backup,) = Path().glob("*.backup")
    assert str(backup.resolve()) in caplog.messages[0] and "upgraded" in caplog.messages[0]
    assert sql(backup, "SELECT * FROM alembic_version") == [(older,)]
    assert sql(backup, "SELECT run_uuid FROM runs") == sql("mlflow.db", "SELECT run_uuid FROM runs")
    assert not list(Path().glob("*.draft*"))


def test_an_upgrade_that_fails_leaves_the_store_as_it_was(source, monkeypatch):
    shutil.copytree(source.folder, ".", dirs_exist_ok=True)
    older = downgrade(Location.of().uri)
    monkeypatch.setattr(database, "_migrate", lambda file: [sql(file, f"DROP TABLE {each}") for each in ("tags", "x")])
    with pytest.raises(StoreError, match="cannot be used"):
        open_store()
    assert sql("mlflow.db", "SELECT * FROM alembic_version") == [(older,)] and sql("mlflow.db", "SELECT * FROM tags")


def test_a_newer_schema_is_refused():
    database.create_database(Path("mlflow.db").resolve())
    sql("mlflow.db", "UPDATE alembic_version SET version_num = 'later'")
    with pytest.raises(StoreError, match=r"an MLflow newer than .*; upgrade MLflow"):
        open_store()
