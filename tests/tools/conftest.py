import pytest

import ddmo
from tests.tables import class_table
from tests.ui.conftest import open_page, shown  # noqa: F401

QUICK = {"families": ["linear"], "folds": 2, "refit": False}


@pytest.fixture(scope="session")
def study_store(tmp_path_factory):
    """The store of the two studies below. Tests only read it."""
    return tmp_path_factory.mktemp("study_store")


@pytest.fixture(scope="session")
def race(study_store):
    return ddmo.race(class_table(220), "y", ["random", "tpe"], seeds=2, n_trials=2, store=study_store, **QUICK)


@pytest.fixture(scope="session")
def nested(study_store):
    table = class_table(420).assign(patient=[f"p{row // 6}" for row in range(420)])
    options = {"strategy": "random", "n_trials": 1, "group": "patient", "store": study_store}
    return ddmo.nested_score(table, "y", outer_folds=2, **options, **QUICK)
