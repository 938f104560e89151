import runpy
import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import ddmo
from ddmo.data import load_table, prepare
from ddmo.engine.planning import make_plan
from ddmo.errors import ConfigError
from ddmo.search.strategies import STRATEGIES
from tests.tables import class_table, value_table


def build(trial):
    scaler = trial.suggest_categorical("scaler", [StandardScaler(), MinMaxScaler()])
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), scaler), ["a", "b", "count"]),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
    )
    if trial.suggest_categorical("model", ["logistic", "svc"]) == "svc":
        return make_pipeline(columns, LinearSVC(C=trial.suggest_categorical("C", [0.1, 1.0])))
    C = trial.suggest_float("C", 0.01, 10, log=True)
    return make_pipeline(columns, LogisticRegression(C=C, class_weight={"fail": 2}))


def plan_of(function, table=None, remote=False, **options):
    config = ddmo.SearchConfig(target="y", space=function, n_trials=3, **options)
    dataset = prepare(load_table(value_table(60) if table is None else table), config)
    return make_plan(config, dataset, 1, remote)[0]


def test_a_pipeline_by_column_name_is_searched_stored_and_predicts_raw_rows():
    table = class_table(150)
    table.loc[::9, "shade"] = None
    result = ddmo.run(table, "y", space=build, strategy="tpe", n_trials=12, folds=2)
    own = result.trials[~result.trials.baseline]
    assert set(own.family) == {"custom"} and set(own.state) == {"complete"} and own.score.max() > 0.85
    assert {params["model"] for params in own.params} == {"logistic", "svc"}
    assert result.record.config["space"].endswith("test_own_pipelines.build")
    assert result.record.space["custom"]["scaler"].choices == ("StandardScaler()", "MinMaxScaler()")
    stored = ddmo.load_model(result.run_id, finalist="custom")
    rows = pd.DataFrame({"shade": ["new", None], "count": [None, 2], "b": [2.0, 0.0], "a": [3.0, -3.0]})
    assert stored.predict(rows).tolist() == ["fail", "ok"]


def test_the_pipeline_sees_the_users_own_columns():
    table = value_table(60).assign(day=pd.date_range("2024-01-01 08:30:05", periods=60, freq="37h")[::-1])
    table = table.rename(columns={"a": "stress [MPa]"}).sample(frac=1, random_state=0).reset_index(drop=True)
    table.loc[::7, ["shade", "day"]] = None
    plan = plan_of(lambda trial: Ridge(), table, keep=["day"])
    frame = plan.families["custom"].build({}, plan.space.problem)[-1].frame(plan.dataset.X.values)
    given = table.drop(columns="y").iloc[plan.dataset.train_rows].reset_index(drop=True)
    pd.testing.assert_frame_equal(frame.astype({"shade": "str"}), given, check_dtype=False)


def test_an_unsafe_pipeline_from_an_unguarded_script_is_reported_and_comes_back_in_memory(tmp_path, capsys, caplog):
    value_table(250).to_csv("table.csv", index=False)
    (tmp_path / "script.py").write_text(
        "import ddmo\n"
        "from sklearn.linear_model import Ridge\n"
        "from sklearn.pipeline import make_pipeline\n"
        "from sklearn.preprocessing import FunctionTransformer\n"
        "def build(trial):\n"
        "    known = FunctionTransformer(lambda t: t[['a']].assign(b=t.b**2, red=t.shade == 'red'))\n"
        "    return make_pipeline(known, Ridge(trial.suggest_float('alpha', 0.01, 0.1)))\n"
        "result = ddmo.run('table.csv', 'y', space=build, n_trials=1, folds=2)\n"
        "print(result.record.winner.family, [each.code for each in result.findings])\n"
        "print(result.model.predict(ddmo.read_table('table.csv')).shape)\n"
    )
    runpy.run_path("script.py", run_name="__main__")
    assert capsys.readouterr().out.splitlines() == ["custom ['unstorable']", "(250,)"]
    assert "Trial 3 cannot be stored" in caplog.text


def test_a_conditional_space_is_enumerated_once_with_its_steps():
    def stepped(trial):
        if trial.suggest_categorical("kind", ["few", "many"]) == "few":
            return Ridge(trial.suggest_float("alpha", 0.1, 0.3, step=0.1))
        return Ridge(trial.suggest_int("alpha", 10, 105, step=10))

    everything = plan_of(stepped).space.combinations("custom", lambda knob: knob.values())
    assert [each.params["alpha"] for each in everything] == [0.1, 0.2, 0.3, *range(10, 101, 10)]


def test_open_seeds_are_set_and_the_users_object_is_left_alone():
    shared = Ridge()
    plan = plan_of(lambda trial: shared, seed=7)
    assert plan.families["custom"].build({}, plan.space.problem)[-1].estimator.random_state == 7
    assert shared.random_state is None


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda trial: None, "returned NoneType"),
        (lambda trial: make_pipeline(FunctionTransformer(np.log)), "returned Pipeline, not"),
        (lambda trial: LogisticRegression(), "returned a classifier, but the task is regression"),
        (lambda: Ridge(), "TypeError"),
        (lambda trial: Ridge(trial.suggest_float("alpha", 0, 1, log=True)), "knob alpha cannot run from 0 to 1"),
    ],
)
def test_a_function_that_never_works_is_refused(function, message):
    with pytest.raises(ConfigError, match=message):
        plan_of(function)


def test_a_remote_store_needs_share_data():
    with pytest.raises(ConfigError, match="share_data"):
        plan_of(lambda trial: Ridge(), remote=True)
    assert list(plan_of(lambda trial: Ridge(), remote=True, share_data=True).space.families) == ["custom"]


def test_a_function_that_cannot_reach_a_worker_is_refused():
    lock = threading.Lock()
    with pytest.raises(ConfigError, match="cannot be sent to workers"):
        ddmo.run(value_table(60), "y", space=lambda trial: lock and Ridge(), n_trials=1)


@pytest.mark.parametrize("strategy", [name for name, each in STRATEGIES.items() if each.listed])
def test_every_strategy_searches_a_function_or_refuses_it(strategy):
    options = {"space": build, "strategy": strategy, "n_trials": 2, "folds": 2, "test_ratio": None, "refit": False}
    if strategy in ("evolution", "frugal", "stack"):
        with pytest.raises(ConfigError, match="cannot search a function; use tpe"):
            ddmo.run(class_table(200), "y", **options)
    else:
        trials = ddmo.run(class_table(200), "y", **options).trials.query("not baseline")
        assert set(trials.family) == {"custom"} and set(trials.state) == {"complete"}
