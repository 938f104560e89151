import threading
from contextlib import closing

from ddmo.search.workers import Job, run_jobs
from ddmo.search.workers.local import LocalExecutor


def reply_that_unpickles_as(function, *arguments):
    class Reply:
        def __reduce__(self):
            return function, arguments

    job = Job(lambda shared, kind: kind(), Reply, timeout=60)
    with closing(LocalExecutor(slots=1, threads=1)) as executor:
        executor.share(None)
        run_jobs(executor, [job], 60, lambda: False)
    return job


def test_replies_are_unpickled_on_the_collecting_thread():
    """Unpickling imports libraries, and two threads that import one library can break it."""
    assert reply_that_unpickles_as(threading.get_ident).value == threading.get_ident()


def test_a_reply_that_cannot_be_unpickled_fails_its_job():
    assert "invalid literal" in reply_that_unpickles_as(int, "ten").error
