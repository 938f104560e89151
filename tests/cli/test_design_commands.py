import json

import pandas as pd
import pytest

import ddmo
from ddmo.cli.frame import execute


@pytest.fixture
def answer(capsys):
    def answer(*arguments):
        assert execute([*map(str, arguments), "--json"]) == 0, capsys.readouterr().err
        return json.loads(capsys.readouterr().out)

    return answer


def test_the_setup_of_a_plan_is_kept_for_the_next_batch(answer):
    flags = ["--bounds", "t [mm]=-1:1", "--bounds", "n=1:5", "--integer", "n", "--fix", "alloy=Ti", "--minimize", "y"]
    answer("suggest", "-n", 10, *flags, "-o", "runs.csv")
    table = pd.read_csv("runs.csv")
    table.assign(y=(table["t [mm]"] - 0.3) ** 2 + (table.n - 2) ** 2 / 9).to_csv("runs.csv", index=False)
    (point,) = answer("suggest", "runs.csv", "-n", 1, "--fix", "n=2")["points"]
    assert point == {"t [mm]": pytest.approx(0.3, abs=0.1), "n": 2, "alloy": "Ti", "y": None}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--bounds", "a=1"], "write it as NAME=LOW:HIGH"),
        (["--bounds", "a=2:1"], "lower one first"),
        (["runs.csv"], "No column is named as a response"),
        (["runs.csv", "--minimize", "y", "-o", "runs.csv"], "would be overwritten"),
    ],
)
def test_a_bad_suggestion_request_gets_one_sentence(flags, cause, capsys):
    pd.DataFrame({"a": [1.5], "y": [2]}).to_csv("runs.csv", index=False)
    assert execute(["suggest", *flags]) == 2
    assert cause in capsys.readouterr().err


def test_a_logged_model_is_optimised_and_explained(answer, value_search, shared_store):
    run = [value_search.run_id, "--store", shared_store]
    (best,) = answer("optimize", *run, "--maximize", "y", "--bounds", "a=-1:0", "--fix", "count=3")["points"]
    assert best["shade"] == "red" and best["count"] == 3 and -0.5 < best["a"] <= 0
    assert answer("sensitivity", *run, "--fix", "a=0")["indices"][0]["input"] == "b"
    assert {each["input"] for each in answer("curves", *run, "--fix", "a=0")["points"]} == {"b", "count", "shade"}
    assert len(answer("curves", *run, "--across", "shade", "--up", "count")["points"]) == 3 * 9
    assert answer("convergence", *run)["points"][-1]["score"] == value_search.trials.score.min()
    assert answer("explain", *run)["importance"][0]["column"] == "a"
    assert len(answer("explain", *run, "--row", 600)["effects"]) == 4
    assert answer("diagnose", *run)["metrics"][0]["test"] == value_search.test_score


def test_a_threshold_is_saved_into_a_model_file(class_search, shared_store):
    assert execute(["threshold", class_search.run_id, "0.2", "-o", "m.ddmo", "--store", str(shared_store)]) == 0
    assert ddmo.load_model("m.ddmo").threshold == 0.2
    priced = ["threshold", class_search.run_id, "--costs", "10", "1", "-o", "m.ddmo", "--store", str(shared_store)]
    assert execute(priced) == 0 and ddmo.load_model("m.ddmo").threshold > 0.6
