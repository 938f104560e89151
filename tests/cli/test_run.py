import json
import signal
from pathlib import Path

import ddmo
from ddmo.cli import progress
from ddmo.cli.frame import execute
from tests.cli.calling import call, refusal
from tests.tables import class_table, value_table

QUICK = ("--target", "y", "--strategy", "random", "--families", "linear", "--folds", "2", "--no-refit")


def test_json_is_one_object_and_the_model_is_saved(capsys):
    value_table().to_csv("train.csv", index=False)
    value_table(40, seed=1).to_csv("test.csv", index=False)
    out, err = call(capsys, "run", "train.csv", *QUICK, "--n-trials", 2, "--test", "test.csv", "-o", "m.ddmo", "--json")
    result = json.loads(out)
    assert (result["metric"], result["n_trials"], result["state"]) == ("rmse", 2, "finished")
    assert result["leaderboard"][0]["cv_score"] == result["cv_score"] and result["test_score"] < 1.5
    assert "40 test rows" in err
    rows = value_table(5)
    assert (ddmo.load_model("m.ddmo").predict(rows) == ddmo.load_model(result["run_id"]).predict(rows)).all()


def test_warnings_come_first_and_the_leaderboard_says_what_chose(capsys):
    table = class_table()
    table.assign(**{"[red]copy": table.y}).to_csv("t.csv", index=False)
    out, err = call(capsys, "run", "t.csv", *QUICK, "--n-trials", 1, "--positive", "ok")
    assert "The positive class is 'ok'" in err
    assert "'[red]copy'" in err and "'[red]copy'" in out
    assert "CV ROC AUC (used to choose)" in out and "baseline_dummy" in out and "on 120 test rows" in out


def test_an_ambiguous_file_names_the_flag_that_settles_it(capsys):
    days = [f"{1 + row % 12:02}/{1 + row % 7:02}/2025" for row in range(600)]
    class_table().assign(day=days).to_csv("t.csv", index=False)
    assert "set --date-order to 'dmy' or 'mdy'" in refusal(capsys, "run", "t.csv", *QUICK)
    assert "Run id" in call(capsys, "run", "t.csv", *QUICK, "--n-trials", 1, "--date-order", "dmy")[0]


def test_the_output_never_replaces_the_table(capsys):
    Path("t.csv").write_text("x,y\n1,2\n")
    assert "overwritten" in refusal(capsys, "run", "t.csv", *QUICK, "-o", "./t.csv")
    assert "a model, not a table" in refusal(capsys, "run", "t.csv", *QUICK, "-o", "answers.csv")


def test_a_grid_gives_its_size_before_it_starts(capsys, monkeypatch):
    show, turns = progress._Watcher.show, []

    def note_turn(watcher, now):
        show(watcher, now)
        turns.append((sum(trial.counts for trial in now.trials), capsys.readouterr().err))

    monkeypatch.setattr(progress._Watcher, "show", note_turn)
    value_table().to_csv("t.csv", index=False)
    call(capsys, "run", "t.csv", *QUICK, "--strategy", "grid", "--n-trials", 1)
    trials_done, printed = turns[0]
    assert trials_done == 0
    assert "The grid has" in printed


def during_the_search(monkeypatch, action):
    show, done = progress._Watcher.show, []

    def act_once(watcher, now):
        show(watcher, now)
        if now.run_id and not done:
            done.append(action(now))

    monkeypatch.setattr(progress._Watcher, "show", act_once)
    class_table().to_csv("t.csv", index=False)


def test_ctrl_c_ends_with_the_best_model_so_far(capsys, monkeypatch):
    during_the_search(monkeypatch, lambda _: signal.raise_signal(signal.SIGINT))
    result = json.loads(call(capsys, "run", "t.csv", *QUICK, "--time-budget", 600, "--json")[0])
    assert result["state"] == "cancelled"
    assert list(ddmo.load_model(result["run_id"]).classes_) == ["fail", "ok"]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_cancel_ends_a_search_in_the_foreground(capsys, monkeypatch):
    during_the_search(monkeypatch, lambda now: execute(["cancel", now.run_id[:8]]))
    result = json.loads(call(capsys, "run", "t.csv", *QUICK, "--time-budget", 600, "--json")[0])
    assert result["state"] == "cancelled"
    assert "already ended (cancelled)" in call(capsys, "cancel", result["run_id"])[1]
