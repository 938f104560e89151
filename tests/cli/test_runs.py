import json

from ddmo.jobs.board import JobStatus, open_board
from ddmo.tracking.location import Location
from tests.cli.calling import call, refusal


def test_an_empty_folder_stays_empty(capsys, tmp_path):
    assert "no searches yet" in call(capsys, "runs")[0]
    assert json.loads(call(capsys, "runs", "--json")[0]) == {"searches": [], "total": 0}
    assert not list(tmp_path.iterdir())


def test_searches_are_listed_and_shown(class_search, value_search, shared_store, capsys):
    listed = json.loads(call(capsys, "runs", "--store", shared_store, "--json")[0])["searches"]
    scores = {each["run_id"]: each["test_score"] for each in listed}
    assert scores.items() >= {each.run_id: each.test_score for each in (class_search, value_search)}.items()
    assert class_search.run_id[:8] in call(capsys, "runs", "--store", shared_store)[0]
    assert "CV RMSE (used to choose)" in call(capsys, "runs", value_search.run_id[:8], "--store", shared_store)[0]
    assert "ddmo runs" in refusal(capsys, "runs", "no' such", "--store", shared_store)


def test_a_queued_job_is_listed_and_cancelled(capsys):
    job = JobStatus(id="ab" * 16, name="next", table_name="t", target="y", strategy="auto", cores=1, submitted_at=1e9)
    with open_board(Location.of().home) as board:
        board.add(job)
        claim = board.claim(job.id)
    with claim:
        assert "queued" in call(capsys, "runs")[0]
        assert "at place 1" in call(capsys, "runs", "abab")[0]
        assert call(capsys, "cancel", "abab")[1] == "Cancelled next.\n"
    assert json.loads(call(capsys, "runs", "abab", "--json")[0])["state"] == "cancelled"
