import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

import ddmo
from ddmo.cli.flags import SearchFlags, search_config
from ddmo.cli.printing import print_json, print_table
from ddmo.config import SearchConfig
from ddmo.families import FAMILIES
from ddmo.metrics import METRICS
from tests.cli.calling import call, refusal


def config_of(*flags):
    app = typer.Typer()

    @app.command(cls=SearchFlags)
    def show(context: typer.Context):
        return search_config(context)

    return typer.main.get_command(app).main(list(flags), standalone_mode=False)


def test_help_loads_no_heavy_library():
    environment = os.environ | {"PYTHONPATH": str(Path(ddmo.__file__).parents[1])}
    command = [sys.executable, "-X", "importtime", "-m", "ddmo", "--help"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "predict" in done.stdout and "typer" in loaded
    assert not loaded & {"numpy", "pandas", "pydantic", "rich", "mlflow", "sklearn", "streamlit"}


def test_version(capsys):
    assert call(capsys, "--version")[0] == f"ddmo {ddmo.__version__}\n"


def test_every_option_has_a_flag(capsys):
    words = call(capsys, "run", "--help")[0].split()
    assert not [name for name in SearchConfig.model_fields if f"--{name.replace('_', '-')}" not in words]


def test_flags_give_the_config_that_python_would():
    typed = (
        "--target 007 --positive none --exclude a,b --exclude c --families linear,svm --families knn --n-trials 3"
        " --test-ratio none --no-refit --share-data --kinds a=b=category --strategy-options good_fraction=0.2"
        " --space svm.C=[1,1e2] --space svm.gamma=0.5 --decimal ,"
    )
    assert config_of(*typed.split(), "--space", "linear.alpha={low: 1e-3, high: 1}") == SearchConfig(
        target="007",
        positive="none",
        exclude=["a,b", "c"],
        families=["linear", "svm", "knn"],
        n_trials=3,
        test_ratio=None,
        refit=False,
        share_data=True,
        kinds={"a=b": "category"},
        strategy_options={"good_fraction": 0.2},
        space={"svm": {"C": [1, 100.0], "gamma": 0.5}, "linear": {"alpha": {"low": 0.001, "high": 1}}},
        decimal=",",
    )


def test_flags_override_a_config_file_only_where_typed():
    saved = SearchConfig(target="y", folds=3, seed=7, share_data=True)
    saved.save("search.yaml")
    assert config_of("--config", "search.yaml", "--seed", "0") == saved.replace(seed=0)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("rnu", "'run'"),
        ("run", "DATA"),
        ("run t.csv", "--target"),
        ("run t.csv --targt y", "--target"),
        ("run t.csv --target", "--target"),
        ("run t.csv --target y --folds many", "folds"),
        ("run t.csv --target y --test-ratio 1.5 --json", "between 0 and 1"),
        ("run t.csv --target y --task guess", "classification"),
        ("run t.csv --target y --strategy tep", "'tpe'"),
        ("run t.csv --target y --space alpha=1", "FAMILY.KNOB=VALUE"),
        ("run t.csv --target y --space linear.alpha=[1", "FAMILY.KNOB=VALUE"),
        ("run t.csv --target y -o nowhere/m.ddmo", "nowhere"),
        ("run t.csv --config lost.yaml", "lost.yaml"),
        ("run lost.csv --target y", "lost.csv"),
        ("predict lost.ddmo t.csv", "lost.ddmo"),
        ("predict abcdef12 t.csv", "--store"),
        ("runs abcdef12", "--store"),
        ("runs --limit 0", "--limit"),
        ("cancel abcdef12", "--store"),
        ("list metric", "'metrics'"),
    ],
)
def test_bad_input_gets_one_sentence_and_leaves_nothing(typed, cause, capsys, tmp_path):
    assert cause in refusal(capsys, *typed.split())
    assert not list(tmp_path.iterdir())


def test_users_text_stays_text(capsys):
    print_table(["[bold]h"], [["[/x] :smile: \x1b[2J\nnext"]])
    out = capsys.readouterr().out
    assert "[bold]h" in out and r"[/x] :smile: \x1b[2J\nnext" in out
    assert "\x1b" not in refusal(capsys, "run", "\x1b[2J.csv", "--target", "y")


def test_json_has_null_for_what_it_cannot_hold(capsys):
    print_json({"a": np.float32("nan"), "b": (np.inf, np.int64(1)), "c": pd.DataFrame({"x": pd.array([1, None])})})
    assert json.loads(capsys.readouterr().out) == {"a": None, "b": [None, 1], "c": [{"x": 1}, {"x": None}]}


def test_the_list_of_commands_has_whole_sentences(capsys):
    assert "..." not in call(capsys, "--help")[0].partition("Commands:")[2]


def test_the_lists_come_from_the_registries(capsys):
    lists = json.loads(call(capsys, "list", "--json")[0])
    assert [each["name"] for each in lists["families"]] == list(FAMILIES)
    assert [each["name"] for each in lists["metrics"]] == list(METRICS)
    assert "good_fraction" in call(capsys, "list", "strategies")[0]
