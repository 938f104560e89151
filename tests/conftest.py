import pytest

import ddmo
from tests.tables import class_table, value_table


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, and so has a store of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


@pytest.fixture(scope="session")
def shared_store(tmp_path_factory):
    """The store of the two searches below. Tests only read it."""
    return tmp_path_factory.mktemp("shared_store")


def _search(table, store):
    return ddmo.run(table, "y", strategy="random", families=["linear", "lightgbm"], n_trials=4, folds=3, store=store)


@pytest.fixture(scope="session")
def class_search(shared_store):
    return _search(class_table(), shared_store)


@pytest.fixture(scope="session")
def value_search(shared_store):
    return _search(value_table(), shared_store)
