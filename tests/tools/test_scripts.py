import ast
import runpy
import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import FunctionTransformer

import ddmo
from ddmo.api.scripts.metrics import score_expression
from ddmo.api.scripts.source import Source
from ddmo.cli.frame import execute
from ddmo.data import Target
from ddmo.errors import ConfigError, DataError
from ddmo.metrics import METRICS, Metric, Outcome
from tests.tables import class_table, value_table
from tests.tools.test_own_pipelines import build

QUICK = {"folds": 2, "refit": False}


def score_of(script):
    Path("script.py").write_text(script)
    with warnings.catch_warnings(action="ignore"):
        return np.mean(runpy.run_path("script.py")["scores"])


def assert_reproduced(result, trials, **options):
    for trial in trials:
        script = ddmo.export_script(result.run_id, trial.number, **options)
        assert score_of(script) == pytest.approx(trial.score, rel=1e-5), trial.family


def test_each_family_reproduces_its_score_with_categories_blanks_dates_and_odd_names():
    table = class_table(220, labels=("a", "b'", 'c"'))
    table["""it's "x"\n\\"""] = pd.Timestamp("2024-01-01") + pd.to_timedelta(table.pop("b") * 90, "D").dt.round("min")
    table.loc[::9, "shade"] = None
    families = ["splines", "knn", "extra_trees", "lightgbm", "mlp"]
    space = {"mlp": {"steps": 20}, "extra_trees": {"n_estimators": 5}}
    result = ddmo.run(table, "y", strategy="defaults", families=families, space=space, time_budget=None, **QUICK)
    assert_reproduced(result, [trial for trial in result.history if not trial.baseline])
    imported = [node for node in ast.parse(ddmo.export_script(result.run_id)).body if isinstance(node, ast.ImportFrom)]
    assert all(node.module.startswith("ddmo.models.") for node in imported if "ddmo" in node.module)


@pytest.mark.parametrize(
    ("options", "telling"),
    [
        ({"strategy": "stack", "n_trials": 2}, lambda trial: trial.inputs),
        ({"strategy": "halving", "n_trials": 2}, lambda trial: trial.fraction < 1),
        ({"strategy": "evolution", "n_trials": 2}, lambda trial: trial.family == "evolved_linear"),
    ],
)
def test_stacked_rationed_and_evolved_trials_reproduce(options, telling):
    result = ddmo.run(value_table(220), "y", families=["linear"], **options, **QUICK)
    assert_reproduced(result, [next(filter(telling, reversed(result.history)))])


def test_a_users_pipeline_comes_from_the_logged_model_or_from_the_function():
    result = ddmo.run(class_table(220), "y", space=build, strategy="random", n_trials=2, **QUICK)
    other, best = sorted((trial for trial in result.history if not trial.baseline), key=lambda trial: trial.score)
    assert_reproduced(result, [best])
    assert "ddmo." not in ddmo.export_script(result.run_id, best.number)
    with pytest.raises(ConfigError, match="pass that function again"):
        ddmo.export_script(result.run_id, other.number)
    assert_reproduced(result, [other], space=build)

    shutil.rmtree(".ddmo/tables")
    with pytest.raises(DataError, match="not on this machine"):
        ddmo.export_script(result.run_id, 1)
    with pytest.raises(DataError, match="other rows"):
        ddmo.export_script(result.run_id, 1, data=class_table(221))
    assert_reproduced(result, [trial for trial in result.history if trial.number == 1], data=class_table(220))


def test_the_command_writes_a_script_that_moves_with_its_files(value_search, shared_store, capsys):
    Path("out").mkdir()
    assert execute(["script", value_search.run_id, "-o", "out/best.py", f"--store={shared_store}"]) == 0
    moved = Path("out").rename("elsewhere")
    assert len(pd.read_feather(moved / "best.rows.feather")) == value_search.record.train_rows
    with warnings.catch_warnings(action="ignore"):
        runpy.run_path(moved / "best.py")
    assert float(capsys.readouterr().out.split()[1]) == pytest.approx(value_search.trials.score.min(), rel=1e-5)
    assert execute(["script", value_search.run_id, "--trial=99", f"--store={shared_store}"]) == 2


@pytest.mark.parametrize("name", [*METRICS, "worst"])
def test_every_metric_has_a_line_that_agrees_with_it(name, monkeypatch):
    monkeypatch.setitem(METRICS, "worst", Metric("worst", "Worst", "regression", False, lambda each: each.errors.max()))
    rng = np.random.default_rng(0)
    for classes in (2, 3) if METRICS[name].task == "classification" else (0,):
        actual = rng.integers(classes, size=40) if classes else rng.uniform(1, 2, 40)
        predicted = rng.dirichlet(np.ones(classes), 40) if classes else rng.uniform(1, 2, 40)
        target, source = Target("y", METRICS[name].task, "", tuple(range(classes)), {2: 0}.get(classes)), Source()
        line = score_expression(name, target, source)
        scope = {"actual": actual, "predicted": predicted, "CLASSES": target.classes}
        exec(f"{source.imports()}\nscore = {line}", scope)
        assert scope["score"] == pytest.approx(METRICS[name](Outcome(actual, predicted, target.positive)))


def test_a_function_is_named_if_it_can_be_imported():
    assert Source().of(FunctionTransformer(np.log1p)) == "FunctionTransformer(func=np.log1p)"
    with pytest.raises(ConfigError, match="cannot import"):
        Source().of(FunctionTransformer(lambda rows: rows))
