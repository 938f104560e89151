import pytest

from ddmo import jobs
from ddmo.jobs.board import JobStatus, due, open_board
from ddmo.tracking.location import Location


def job(name, cores=1, **more):
    return JobStatus(
        id=name * 32, name=name, table_name="t", target="y", strategy="auto", cores=cores, submitted_at=0, **more
    )


@pytest.mark.parametrize(
    ("running", "queued", "starting"),
    [([], [4, 4], 1), ([], [2, 1, 1, 1], 3), ([4], [1], 0), ([2], [4, 1], 0), ([], [9, 1], 1), ([1], [9], 0)],
)
def test_jobs_start_in_order_as_far_as_four_cores_go(running, queued, starting):
    waiting = [job(str(place), cores) for place, cores in enumerate(queued)]
    assert due([*(job("a", cores, state="running") for cores in running), *waiting], 4) == waiting[:starting]


def test_a_job_whose_keeper_has_gone_is_ended_and_frees_its_place():
    with open_board(Location.of().home) as board:
        for each in (job("a", state="running", run_id="f" * 32), job("b"), job("c")):
            board.add(each)
        claim = board.claim("c" * 32)
    with claim:
        assert [(each.name, each.state, each.place) for each in jobs.list_jobs()] == [
            ("c", "queued", 1),
            ("b", "failed", None),
            ("a", "interrupted", None),
        ]
    assert "start it again" in jobs.job_status("c" * 32).error
    assert not list(Location.of().home.glob("jobs/*.lock"))


def test_looking_at_an_empty_folder_writes_nothing(tmp_path):
    assert jobs.list_jobs() == []
    assert jobs.job_status("a" * 32) is None
    assert not jobs.cancel("a" * 32)
    assert not jobs.cancel("../..")
    assert not list(tmp_path.iterdir())
