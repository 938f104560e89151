import json
from pathlib import Path

from ddmo.cli.frame import execute
from tests.logged import log_search, made_record, made_trial
from tests.tables import value_table


def test_compare_ranks_each_set_on_its_own_and_writes_files(capsys):
    first = log_search(made_record("=1+1", [1, 2, 3]))
    log_search(made_record("second", [2, 3, 4.01]))
    log_search(made_record("apart", [1, 1, 1], split_digest="c" * 32, author="bo"))
    assert execute(["compare", "-o", "table.csv", "--settings"]) == 0
    printed = capsys.readouterr()
    assert "=1+1 ranks first." in printed.out and "differ in their split" in printed.err
    assert ",'=1+1," in Path("table.csv").read_text()
    assert execute(["compare", "--author", "ada", "--json", "-o", "page.html"]) == 0
    rows = json.loads(capsys.readouterr().out)["rows"]
    assert (len(rows), rows[0]["run_id"], rows[1]["verdict"]) == (2, first, "worse")
    assert "second" in Path("page.html").read_text()
    assert execute(["compare", "--ranking", "weighted_composite", "--weight", "test_rmse"]) == 2


def test_compare_makes_no_store(capsys):
    assert execute(["compare"]) == 2
    assert "no store here" in capsys.readouterr().err and not Path("mlflow.db").exists()


def test_edit_and_inspect(capsys):
    run_id = log_search(made_record("a", [1, 2, 3]), [made_trial(0, None, state="failed", error="No memory.")])
    assert execute(["edit", run_id[:6], "--name", "b", "--note", "why", "--archive"]) == 0
    assert "b  (archived)  why" in capsys.readouterr().out
    assert execute(["compare"]) == 2
    assert execute(["edit", run_id[:6], "--restore"]) == execute(["compare"]) == execute(["inspect", run_id]) == 0
    assert "No memory." in capsys.readouterr().out


def test_evaluate_names_what_it_found(value_search, shared_store, capsys):
    value_table().to_csv("rows.csv", index=False)
    run_id = value_search.run_id
    command = ["evaluate", run_id, f"{run_id}:baseline_dummy", "rows.csv", "--store", str(shared_store)]
    assert execute([*command, "-o", "scores.csv"]) == 0
    assert "Trained on 480 rows" in capsys.readouterr().out and "mae" in Path("scores.csv").read_text()
    assert execute([*command, "--json", "--metric", "mae"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["metric"], [each["verdict"] for each in printed["models"]]) == ("mae", ["reference", "worse"])
