import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures

import ddmo
from ddmo.api.refitting import plan_refit
from ddmo.cli.frame import execute
from ddmo.engine.lineage import prepare_search
from ddmo.errors import ConfigError
from ddmo.tracking.queries import get_search
from ddmo.tracking.store import open_store
from tests.tables import class_table, value_table

LONGER = pd.concat([value_table(), value_table(300, seed=1)], ignore_index=True)
QUICK = {"strategy": "random", "n_trials": 1, "folds": 2, "refit": False}


def split_for(result, store, table, **options):
    search = get_search(open_store(store), result.run_id)
    table, config = plan_refit(search, table, **options)
    return prepare_search(table, config, None, search.id, search.store.location)


def trained_on(result, store=None):
    scored = get_search(open_store(store), result.run_id).predictions
    return scored.row[scored.fold >= 0].to_numpy()


def said(dataset):
    return {finding.code: finding for finding in dataset.findings}


@pytest.mark.parametrize(
    "edit",
    [
        lambda table: table,
        lambda table: table.sample(frac=1, random_state=0),
        lambda table: table.assign(a=table.a * 1000, extra=table.index % 7).drop(columns="count"),
        lambda table: table.rename(columns={"a": "first", "b": "second"}),
    ],
    ids=["longer", "shuffled", "edited", "renamed"],
)
def test_rows_that_chose_the_recipe_are_never_test_rows(edit, value_search, shared_store):
    table = edit(LONGER)
    dataset = split_for(value_search, shared_store, table)
    assert len(dataset.test_rows) == 180 and "unseen-test" in said(dataset)
    assert not np.isin(table.index[dataset.test_rows], trained_on(value_search, shared_store)).any()


def test_the_same_table_keeps_its_test_set(value_search, shared_store):
    assert split_for(value_search, shared_store, value_table()).test_digest == value_search.record.test_digest


def test_with_too_few_unseen_rows_the_score_is_called_optimistic(value_search, shared_store):
    finding = said(split_for(value_search, shared_store, LONGER.loc[trained_on(value_search, shared_store)]))
    assert finding["recipe-rows"].level == "warning" and "96 helped to choose" in finding["recipe-rows"].seen


def test_schema_changes_are_findings(value_search, shared_store):
    table = LONGER.drop(columns="b").assign(a=LONGER.a * 1000, extra=LONGER.index % 7)
    table = table.assign(shade=table.shade.replace("red", "pink"), count=np.where(table["count"] > 4, "many", "few"))
    found = {code: finding.columns for code, finding in said(split_for(value_search, shared_store, table)).items()}
    changes = {"columns-lost": "b", "columns-added": "extra", "range-changed": "a", "kind-changed": "count"}
    assert found.items() >= {code: (name,) for code, name in (changes | {"new-categories": "shade"}).items()}.items()


def test_the_positive_class_stays_although_it_is_now_the_commoner(class_search, shared_store):
    table = class_table(seed=3)
    target = split_for(class_search, shared_store, table.assign(y=table.y.map({"ok": "fail", "fail": "ok"}))).target
    assert target.classes[target.positive] == "fail"


def test_the_command_logs_a_linked_run_that_is_tested_on_the_latest_rows(capsys):
    table = value_table(330).assign(step=range(330), old=1.0)
    old = ddmo.run(table[:300], "y", families=["splines"], time="step", exclude=["old"], **QUICK)
    table.drop(columns="old").to_csv("longer.csv", index=False)
    assert execute(["refit", old.run_id[:8], "longer.csv", "--json"]) == 0
    new = get_search(open_store(), json.loads(capsys.readouterr().out)["run_id"])
    assert (new.record.origin, new.record.experiment) == (old.record.id, old.record.experiment)
    assert [(each.family, each.params) for each in new.trials if not each.baseline] == [
        (old.record.winner.family, old.record.winner.params)
    ]
    assert new.predictions.query("fold < 0").row.tolist() == list(range(264, 330)) and new.record.refitted

    shutil.rmtree(".ddmo/tables")
    assert "unseen-test" in said(split_for(old, None, table))
    assert "not on this machine" in said(split_for(old, None, table[::-1]))["recipe-rows"].seen
    with pytest.raises(ConfigError, match="cannot take n_trials"):
        ddmo.refit(old.run_id, table, n_trials=5)


def curved(trial):
    inputs = make_column_transformer((PolynomialFeatures(2), ["a", "b"]), (OneHotEncoder(), ["shade"]))
    return make_pipeline(inputs, Ridge(trial.suggest_float("alpha", 0.01, 0.1)))


def test_a_recipe_from_a_function_needs_it_again():
    old = ddmo.run(value_table(220), "y", space=curved, **QUICK)
    with pytest.raises(ConfigError, match="pass it again as space"):
        ddmo.refit(old.run_id, value_table(220))
    new = ddmo.refit(old.run_id, value_table(220), space=curved)
    assert new.record.winner.family == "custom" and new.test_score == pytest.approx(old.test_score)
