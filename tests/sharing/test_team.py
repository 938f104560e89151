"""`ddmo server` on a real PostgreSQL. Ann and Bob search; Rita reviews, and lacks the table."""

import os
import subprocess
import sys
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pytest
import requests

import ddmo
from ddmo.cli.frame import execute
from ddmo.errors import ConfigError, StoreError
from ddmo.tracking.curation import annotate, archive, restore
from ddmo.tracking.queries import get_search, list_searches
from ddmo.tracking.store import open_store
from ddmo.tracking.team_server import prepare_server
from tests.cli.calling import call, refusal
from tests.faults.helpers import QUICK, free_port
from tests.sharing.looking import ROWS, counts, files_holding, holds_the_table
from tests.sharing.servers import DATABASE_PASSWORD, downgrade, postgresql, serving
from tests.tables import value_table
from tests.ui.drafts import labelled

pytestmark = pytest.mark.slow

PASSWORDS = {name: f"{name}'s open/sesame" for name in ("admin", "ann", "bob", "rita")}
SECRETS = ("sesame", DATABASE_PASSWORD, quote(DATABASE_PASSWORD, safe=""))
TABLE = value_table(520, seed=2)


@dataclass(frozen=True)
class Team:
    url: str
    #: It holds the server's folder, and each person's.
    folder: Path
    database: str

    @contextmanager
    def working_as(self, name):
        (home := self.folder / name).mkdir(exist_ok=True)
        with chdir(home), pytest.MonkeyPatch.context() as patch:
            patch.setenv("MLFLOW_TRACKING_URI", self.url)
            patch.setenv("MLFLOW_TRACKING_USERNAME", name)
            patch.setenv("MLFLOW_TRACKING_PASSWORD", PASSWORDS[name])
            yield patch

    def url_with(self, name, password):
        return self.url.replace("://", f"://{name}:{quote(password, safe='')}@")


@pytest.fixture(scope="module")
def postgres():
    with postgresql() as url:
        yield url


def new_database(postgres, name):
    subprocess.run(["createdb", f"--maintenance-db={postgres}/postgres", name], check=True)
    return f"{postgres}/{name}"


@pytest.fixture(scope="module")
def team(postgres, tmp_path_factory):
    folder, port, database = tmp_path_factory.mktemp("team"), free_port(), new_database(postgres, "team")
    words = ("ddmo", "server", "server", f"--port={port}", "--workers=1", "--name=team.example")
    with serving(words, port, folder, DDMO_DATABASE=database, MLFLOW_AUTH_ADMIN_PASSWORD=PASSWORDS["admin"]) as url:
        with (team := Team(url, folder, database)).working_as("admin") as patch:
            for name in ("ann", "bob", "rita"):
                patch.setenv("DDMO_NEW_PASSWORD", PASSWORDS[name])
                assert execute(["account", name]) == 0
        yield team


@pytest.fixture(scope="module")
def searches(team):
    """Ann's credentials are in her environment, and Bob's in his store's URL."""
    with team.working_as("ann"):
        anns = ddmo.run(TABLE, "y", **QUICK, n_trials=1)
    (team.folder / "bob").mkdir(exist_ok=True)
    with chdir(team.folder / "bob"):
        store = team.url_with("bob", PASSWORDS["bob"])
        return anns, ddmo.run(TABLE, "y", **QUICK, n_trials=2, seed=1, store=store, log_models="all")


def test_two_accounts_write_to_one_experiment_and_use_each_others_work(team, searches):
    anns, bobs = searches
    with team.working_as("bob"):
        logged = [get_search(open_store(), each.run_id) for each in searches]
        assert [each.tags["mlflow.user"] for each in logged] == ["ann", "bob"]
        assert len({each.run.info.experiment_id for each in logged}) == 1
        assert [each.trials for each in logged] == [anns.history, bobs.history]
        assert set(ddmo.compare([anns.run_id, bobs.run_id]).run_id) == {anns.run_id, bobs.run_id}
        assert (ddmo.load_model(anns.run_id).predict(ROWS) == anns.model.predict(ROWS)).all()
        annotate(logged[0], "Seen by Bob.")
        archive(logged[0])
        restore(get_search(open_store(), anns.run_id))
        assert anns.run_id in [each.run_id for each in list_searches(open_store())]
        assert ddmo.register_model(bobs, "wing", "champion").version == 1
    with team.working_as("ann"):
        assert (ddmo.load_model("models:/wing@champion").predict(ROWS) == bobs.model.predict(ROWS)).all()
        assert ddmo.register_model(anns, "wing", "champion").aliases == ("champion",)
        assert not list(Path().glob("ml*"))


def test_a_search_on_the_server_is_resumed_and_keeps_its_rows_at_home(team):
    with team.working_as("bob"):
        first = ddmo.run(TABLE, "y", strategy="random", n_trials=1, folds=2, experiment="rows")
        assert "private-rows" in [each.code for each in first.findings]
        resumed = ddmo.resume(first.run_id, n_trials=1)
        assert get_search(open_store(), first.run_id).trials == resumed.history != first.history
        with pytest.raises(ConfigError, match="share_data"):
            ddmo.run(TABLE, "y", families=["knn"])
    assert holds_the_table(team.folder / "bob", TABLE) and not holds_the_table(team.folder / "server", TABLE)


def test_a_reviewer_without_the_table_follows_links(team, searches, open_page, shown):
    anns, bobs = searches
    with team.working_as("rita") as patch:
        patch.setenv("MLFLOW_TRACKING_URI", team.url_with("rita", PASSWORDS["rita"]))
        compare = open_page("Compare", runs=f"{anns.run_id},{bobs.run_id}")
        assert set(compare.dataframe[0].value["Search"]) == {anns.record.name, bobs.record.name}
        assert {"ann", "bob"} <= set(labelled(compare.multiselect, "Author").options)
        pages = [compare, *(open_page(name, run=anns.run_id) for name in ("Runs", "Model"))]
        assert all("Test RMSE" in shown(each) for each in pages[1:])
        pages.append(open_page("Model", run=anns.run_id, view="What matters"))
        assert "upload the file" in shown(pages[-1])
        for page in pages:
            assert all("sesame" not in str(getattr(each, "proto", "")) for each in (*page.main, *page.sidebar))
        assert team.url in "".join(each.proto.body for each in compare.sidebar.get("html"))


def test_bundles_go_to_the_server_and_come_from_it(team, searches, source):
    with team.working_as("ann"):
        tally = ddmo.import_bundle(source.whole)
        assert (tally.searches, tally.models, tally.withheld) == (1, 3, 1)
        assert not holds_the_table(team.folder / "server", value_table(520))
    with team.working_as("bob"):
        before = counts()
        assert str(ddmo.import_bundle(source.private)) == "nothing new" and counts() == before
        assert get_search(open_store(), tally.run_ids[0]).record == source.result.record
    with team.working_as("rita"):
        exported = ddmo.export_bundle("bobs.bundle", searches[1].run_id)
    imported = ddmo.import_bundle(team.folder / "rita" / "bobs.bundle")
    assert imported.models == exported.models > len(searches[1].history)
    assert (ddmo.load_model(imported.run_ids[0]).predict(ROWS) == searches[1].model.predict(ROWS)).all()


def test_wrong_credentials_get_one_sentence(team, capsys, open_page, shown):
    TABLE.to_csv("table.csv", index=False)
    for store in (team.url, team.url_with("ann", "not open/sesame"), team.url_with("admin", "password1234")):
        sentence = refusal(capsys, "runs", "--store", store)
        assert sentence.startswith(f"The server {team.url} did not accept your credentials;")
        assert execute(["run", "table.csv", "--target", "y", "--store", store]) == 2
        assert capsys.readouterr().err.endswith(sentence)  # It follows the line that says how the table was read.
    assert "did not accept" in shown(open_page("Runs", store=team.url_with("ann", "not open/sesame")))
    for name, status in (("team.example", 401), ("team.example:443", 401), ("other.example", 403)):
        files = requests.get(f"{team.url}/api/2.0/mlflow-artifacts/artifacts", headers={"Host": name})
        assert files.status_code == status, name


def test_only_the_administrator_adds_and_removes_accounts(team, capsys, monkeypatch):
    monkeypatch.setenv("DDMO_NEW_PASSWORD", "a first sesame")
    with team.working_as("ann"):
        assert "may not do this" in refusal(capsys, "account", "carl")
    with team.working_as("admin"):
        call(capsys, "account", "carl")
    monkeypatch.setenv("DDMO_NEW_PASSWORD", "a second sesame")
    call(capsys, "account", "carl", "--store", team.url_with("carl", "a first sesame"))
    call(capsys, "models", "--store", carls := team.url_with("carl", "a second sesame"))
    with team.working_as("admin"):
        call(capsys, "account", "carl", "--remove")
        assert "no account 'carl'" in refusal(capsys, "account", "carl", "--remove")
    assert "did not accept" in refusal(capsys, "models", "--store", carls)


def test_no_credential_reaches_a_log_a_run_a_journal_or_a_bundle(team, searches):
    store, home = team.url_with("bob", PASSWORDS["bob"]), team.folder / "bob"
    command = [sys.executable, "-m", "ddmo", "export", searches[1].run_id, "--share-data", "--store", store]
    with (home / "export.log").open("w") as log:
        subprocess.run(command, cwd=home, stdout=log, stderr=log, check=True)
    subprocess.run(["pg_dump", f"--file={team.folder / 'dump.sql'}", team.database], check=True)
    assert {"dump.sql", "searches.bundle"} <= {each.name for each in files_holding(team.folder, searches[1].record.id)}
    assert files_holding(team.folder, *SECRETS) == []


def test_the_server_has_no_default_password_and_names_a_wrong_database(postgres, capsys, monkeypatch):
    monkeypatch.setattr(os, "execve", lambda *_: pytest.fail("The server was started."))
    monkeypatch.delenv("MLFLOW_AUTH_ADMIN_PASSWORD", raising=False)
    words = ("server", "folder", "--port", free_port(), "--database")
    assert "needs a password" in refusal(capsys, *words, new_database(postgres, "fresh"))
    assert "does not exist" in refusal(capsys, *words, f"{postgres}/missing")
    wrong = refusal(capsys, *words, postgres.replace("secret", "sesame") + "/fresh")
    assert "password authentication failed" in wrong and "sesame" not in wrong
    assert list(Path().iterdir()) == []


def test_an_older_database_is_backed_up_and_then_upgraded(team, postgres, monkeypatch, caplog):
    database = new_database(postgres, "older")
    dump = subprocess.check_output(["pg_dump", team.database])
    subprocess.run(["psql", "--quiet", database], input=dump, check=True)
    older = downgrade(database.replace("postgresql", "postgresql+psycopg2"))

    def start():
        prepare_server(database, Path(), lambda: pytest.fail("The administrator has a password already."))

    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        with pytest.raises(StoreError, match="no backup could be made"):
            start()
    start()
    start()
    (backup,) = Path().glob("*.backup")
    assert caplog.text.count(str(backup.resolve())) == 1
    assert older in subprocess.check_output(["pg_restore", "--file=-", backup], text=True)
    assert older not in subprocess.check_output(["pg_dump", database], text=True)
