import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import ddmo
from ddmo.errors import StoreError
from ddmo.predictor import files
from tests.cli.calling import call, refusal
from tests.sharing.looking import ROWS


def test_an_alias_moves_between_versions(source, capsys):
    shutil.copytree(source.folder, ".", dirs_exist_ok=True)
    run_id, best = source.result.run_id, source.result.model.predict(ROWS).tolist()
    out, _ = call(capsys, "register", run_id[:8], "wing", "--alias", "champion")
    assert out == "Registered as models:/wing/1 and models:/wing@champion\n"
    assert ddmo.load_model("models:/wing@champion").predict(ROWS).tolist() == best
    assert ddmo.register_model(source.result, "wing").version == 1

    assert ddmo.register_model(run_id, "wing", "champion", finalist="baseline_linear").version == 2
    listed = json.loads(call(capsys, "models", "--json")[0])["models"]
    assert [(each["uri"], each["aliases"]) for each in listed] == [
        ("models:/wing/2", ["champion"]),
        ("models:/wing/1", []),
    ]
    for uri in ("models:/wing@champion", "models:/wing/latest"):
        assert not ddmo.load_model(uri).holds_rows
    ROWS.to_csv("rows.csv", index=False)
    printed = call(capsys, "predict", "models:/wing/1", "rows.csv")[0]
    assert pd.read_csv(io.StringIO(printed)).prediction.tolist() == pytest.approx(best)
    with pytest.raises(StoreError, match="did you mean 'models:/wing@champion'"):
        ddmo.load_model("models:/wing@champ")


@pytest.mark.parametrize("words", [["a/b"], ["a b"], ["wing", "--alias", "latest"], ["wing", "--alias", "v2"]])
def test_a_name_that_no_uri_could_hold_is_refused(source, words, capsys):
    assert "cannot be" in refusal(capsys, "register", source.result.run_id, *words, "--store", source.folder)


@pytest.mark.parametrize("model", ["a" * 32, "abcd", "models:/wing@champion"])
def test_looking_for_a_model_leaves_no_store_behind(model):
    with pytest.raises(StoreError, match=r"no search|no registered model"):
        ddmo.load_model(model)
    assert list(Path().iterdir()) == []


def test_a_library_version_that_differs_is_named(source, monkeypatch, caplog):
    saved = files.library_versions()
    monkeypatch.setattr(files, "library_versions", lambda: saved | {"scikit-learn": "99.0"})
    ddmo.load_model(source.result.run_id, source.folder)
    assert caplog.messages == [f"The model was saved with scikit-learn {saved['scikit-learn']}, and this is 99.0."]
