import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ddmo
from tests.cli.calling import call, refusal
from tests.tables import value_table

ROWS = "id,shade,b,a,count\n007,red,0.50,1,\n=1+1,mauve,-1,99,3\n"


@pytest.fixture
def rows():
    Path("rows.csv").write_text(ROWS)
    return pd.read_csv("rows.csv")


def test_classes_come_beside_the_columns_as_typed(class_search, shared_store, rows, capsys, caplog):
    out, err = call(capsys, "predict", class_search.run_id[:8], "rows.csv", "--store", shared_store)
    header, first, second = out.splitlines()
    assert header == "id,shade,b,a,count,prediction,probability_fail,probability_ok,outside_range"
    assert first.startswith("007,red,0.50,1,,") and first.endswith("False")
    assert second.startswith("'=1+1,") and second.endswith("True")
    assert np.allclose(pd.read_csv(io.StringIO(out)).iloc[:, 6:8], class_search.model.predict_proba(rows))
    assert "1 of 2 rows" in err and "'mauve'" in caplog.text


def test_a_threshold_moves_the_labels(class_search, rows, capsys):
    ddmo.save_model(class_search.model, "m.ddmo")
    out, _ = call(capsys, "predict", "m.ddmo", "rows.csv", "--threshold", 0)
    assert set(pd.read_csv(io.StringIO(out)).prediction) == {"fail"}


def test_values_come_with_intervals_and_keep_clear_of_taken_names(value_search, rows, capsys):
    ddmo.save_model(value_search.model, "m.ddmo")
    rows.assign(lower=["mine", "too"]).to_csv("rows.csv", index=False)
    out, err = call(capsys, "predict", "m.ddmo", "rows.csv", "--coverage", 0.5, "-o", "out.parquet")
    written = pd.read_parquet("out.parquet")
    assert out == "" and "'lower'" in err and list(written.lower) == ["mine", "too"]
    assert np.allclose(written[["ddmo_lower", "ddmo_upper"]], value_search.model.predict_interval(rows, 0.5))


def test_a_saved_estimator_gets_numbers(rows, capsys):
    table = value_table(30)
    estimator = ddmo.LS().fit(table[["a", "b"]].to_numpy(), table.y)
    ddmo.save_model(estimator, "m.ddmo", feature_names=["a", "b"])
    out, _ = call(capsys, "predict", "m.ddmo", "rows.csv")
    assert np.allclose(pd.read_csv(io.StringIO(out)).prediction, estimator.predict(rows[["a", "b"]].to_numpy()))


def test_refusals(value_search, rows, capsys):
    ddmo.save_model(value_search.model, "m.ddmo")
    rows.drop(columns="b").to_csv("short.csv", index=False)
    assert "'b'" in refusal(capsys, "predict", "m.ddmo", "short.csv")
    assert "overwritten" in refusal(capsys, "predict", "m.ddmo", "rows.csv", "-o", "rows.csv")
    assert "between 0 and 1" in refusal(capsys, "predict", "m.ddmo", "rows.csv", "--coverage", 90)
    assert "run id" in refusal(capsys, "predict", "m.ddmo", "rows.csv", "--finalist", "linear")
