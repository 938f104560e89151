import io
import json
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import ddmo
from ddmo.errors import StoreError
from ddmo.tracking.curation import annotate, rename
from ddmo.tracking.queries import get_search, list_searches
from ddmo.tracking.store import Store, open_store
from ddmo.tracking.studies import Study, list_studies, log_study
from tests.cli.calling import call, refusal
from tests.logged import log_search, made_record, made_trial
from tests.sharing.looking import ROWS, counts, files_holding, holds_the_table
from tests.tables import value_table


def entries_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(entries):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in entries.items():
            if content is not None:
                archive.writestr(name, content)
    return file.getvalue()


def changed(ending, change):
    """Changes a zip's last entry with this ending, and leaves its checksums right."""

    def apply(content):
        entries = entries_of(content)
        name = [each for each in entries if each.endswith(ending)][-1]
        return zipped(entries | {name: change(entries[name])})

    return apply


def field(**values):
    return lambda content: json.dumps(json.loads(content) | values)


def flipped(content):
    """One bit in the middle of the last entry, which is the table."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        last = archive.infolist()[-2]
    at = last.header_offset + last.compress_size // 2
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


def test_a_search_arrives_whole_and_a_second_import_adds_nothing(source, capsys):
    original = get_search(open_store(source.folder), source.result.run_id)
    assert call(capsys, "import", source.whole)[0] == "Imported 1 search, 4 trials, 4 models and 1 table.\n"
    (copy,) = list_searches(open_store())
    assert copy.run_id != original.run_id
    for part in ("id", "name", "state", "record", "trials", "params", "metrics", "tags"):
        assert getattr(copy, part) == getattr(original, part), part
    pd.testing.assert_frame_equal(copy.curve, original.curve)
    pd.testing.assert_frame_equal(copy.predictions, original.predictions)
    assert (ddmo.load_model(copy.run_id).predict(ROWS) == source.result.model.predict(ROWS)).all()
    assert counts() == counts(source.folder)

    assert call(capsys, "import", source.whole)[0] == "Imported nothing new.\n"
    assert str(ddmo.import_bundle(source.whole, store=source.folder)) == "nothing new"
    assert counts() == counts(source.folder)


def test_rows_go_along_only_on_request_and_can_follow_later(source, capsys):
    table = value_table(520)
    out, err = call(capsys, "export", source.result.run_id[:8], "--store", source.folder, "-o", "a.bundle")
    assert out == "Wrote 1 search, 4 trials and 3 models to a.bundle.\n" and "--share-data" in err
    assert not holds_the_table(Path("a.bundle"), table) and holds_the_table(source.whole, table)
    assert not files_holding(source.whole, str(source.folder))

    (run_id,) = ddmo.import_bundle("a.bundle").run_ids
    assert not holds_the_table(Path(), table)
    with pytest.raises(StoreError, match="holds feature rows"):
        ddmo.load_model(run_id)
    assert len(ddmo.load_model(run_id, finalist="baseline_linear").predict(ROWS)) == 3
    assert str(ddmo.import_bundle(source.whole)) == "1 model and 1 table"
    assert ddmo.load_model(run_id).holds_rows


DAMAGE = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[:-100],
    "a flipped bit": flipped,
    "a model file": lambda content: next(each for name, each in entries_of(content).items() if name.endswith(".ddmo")),
    "no trials": changed("trials.json", lambda content: None),
    "half a model": changed(".ddmo", lambda content: content[: len(content) // 2]),
    "no predictions": changed("predictions.parquet", lambda content: b"text"),
    "another record": changed("record.json", field(id="0" * 32)),
    "a path for a table": changed("bundle.json", field(tables=["../table"])),
    "a path for a digest": changed("record.json", field(table_digest="../table")),
}
NEWER = {
    "newer bundle": changed("bundle.json", field(format_version=2)),
    "newer record": changed("record.json", field(format_version=2)),
    "newer model": changed(".ddmo", changed("manifest.json", field(format_version=2))),
}


@pytest.mark.parametrize("fault", DAMAGE | NEWER)
def test_a_damaged_or_newer_bundle_is_refused_whole(source, fault, capsys):
    (file := Path("bad.bundle")).write_bytes((DAMAGE | NEWER)[fault](source.whole.read_bytes()))
    assert ("is damaged" if fault in DAMAGE else "upgrade ddmo") in refusal(capsys, "import", file)
    assert list(Path().iterdir()) == [file]


def test_no_entry_is_written_under_its_own_name(source, tmp_path):
    strays = dict.fromkeys(("../stray", str(tmp_path / "stray"), "mlruns/stray"), b"text")
    Path("odd.bundle").write_bytes(zipped(entries_of(source.private.read_bytes()) | strays))
    assert ddmo.import_bundle("odd.bundle", store="store").searches == 1
    assert sorted(each.name for each in tmp_path.iterdir()) == ["odd.bundle", "store"]
    assert not list(tmp_path.rglob("stray"))


def test_an_import_that_broke_off_shows_nothing_and_is_completed(source, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Store, "write_artifact", full_disk)
        with pytest.raises(StoreError, match="No space"):
            ddmo.import_bundle(source.whole)
    assert list_searches(open_store()) == []
    ddmo.import_bundle(source.whole)
    assert counts() == counts(source.folder)
    assert list_searches(open_store())[0].trials == source.result.history


def test_a_search_that_was_resumed_elsewhere_is_brought_up_to_date(source):
    shutil.copytree(source.folder, "theirs")
    ddmo.import_bundle(source.whole)
    resumed = ddmo.resume(source.result.run_id, n_trials=1, store="theirs")
    ddmo.export_bundle("later.bundle", store="theirs", share_data=True)
    assert ddmo.import_bundle("later.bundle").trials == 1
    (search,) = list_searches(open_store())
    assert (search.record, search.trials) == (resumed.record, resumed.history)
    assert (ddmo.load_model(search.run_id).predict(ROWS) == resumed.model.predict(ROWS)).all()
    assert len(search.curve) == len(resumed.history)
    assert "keeps it" in ddmo.import_bundle(source.whole).notes[0]


def test_names_notes_and_whole_studies_go_along_but_no_running_search():
    theirs = open_store("theirs")
    records = [made_record(name, [1.0, 1.1, 0.9]) for name in ("tpe", "random")]
    first, _ = (get_search(theirs, log_search(each, [made_trial(0, 1.0)], "theirs")) for each in records)
    log_search(made_record("slow", state="running"), store="theirs")
    rename(first, "it's `mine`")
    annotate(first, "See the wing.")
    about = {"kind": "race", "name": "race", "experiment": "wings", "metric": "rmse"}
    study = log_study(theirs, Study(id="c" * 32, searches={each.id: each.name for each in records}, **about))

    assert ddmo.export_bundle("part.bundle", first.run_id, store="theirs").studies == 0
    assert ddmo.export_bundle("study.bundle", study.run_id, store="theirs").searches == 2
    assert "slow is left out" in ddmo.export_bundle("all.bundle", store="theirs").notes[0]
    assert [str(ddmo.import_bundle("all.bundle")) for _ in "12"] == ["2 searches, 2 trials and 1 study", "nothing new"]
    copies = list_studies(open_store())[0].searches()
    assert [(each.name, each.note) for each in copies] == [("it's `mine`", "See the wing."), ("random", "")]


def test_a_failed_export_leaves_no_file_and_overwrites_none(source, capsys):
    (table := Path("table.csv")).write_text("a\n1\n")
    assert "would be overwritten" in refusal(capsys, "export", "--store", source.folder, "-o", table)
    assert "no search 'beef'" in refusal(capsys, "export", "beef", "--store", source.folder)
    assert "no search that has ended" in refusal(capsys, "export")
    assert "cannot be opened" in refusal(capsys, "import", "missing.bundle")
    assert list(Path().iterdir()) == [table] and table.read_text() == "a\n1\n"
