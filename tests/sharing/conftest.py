from dataclasses import dataclass
from pathlib import Path

import pytest

import ddmo
from ddmo.engine.result import Result
from tests.tables import value_table
from tests.ui.conftest import open_page, shown

__all__ = ["open_page", "shown"]


@dataclass(frozen=True)
class Source:
    """A working folder with one search, whose winner holds rows. Tests only read it."""

    folder: Path
    result: Result
    #: Its bundle without the rows, and with them.
    private: Path
    whole: Path


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    folder, bundles = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("bundles")
    options = {"strategy": "frugal", "families": ["svm"], "n_trials": 1, "folds": 2, "refit": False}
    result = ddmo.run(value_table(520), "y", store=folder, name="first", **options)
    made = Source(folder, result, bundles / "private.bundle", bundles / "whole.bundle")
    ddmo.export_bundle(made.private, store=folder)
    ddmo.export_bundle(made.whole, store=folder, share_data=True)
    return made
