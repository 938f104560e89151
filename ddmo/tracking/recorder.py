"""Delivery in the background, so that a slow or absent store never holds the search up."""

import threading
import time

from ddmo.errors import StoreError
from ddmo.search.journal import Journal
from ddmo.tracking.delivery import Delivery
from ddmo.tracking.location import Location
from ddmo.tracking.queries import count_looks
from ddmo.tracking.store import open_store

_RETRY_SECONDS = 1.0
_TYPICAL_TRIAL_SECONDS = 0.02


class Recorder:
    def __init__(self, location: Location, journal: Journal) -> None:
        self.location, self.journal = location, journal
        #: Set once the search has a run in the store.
        self.run_id: str | None = None
        self.earlier_looks = 0
        #: Why the last attempt failed, if it did.
        self.error: StoreError | None = None
        self._delivery: Delivery | None = None
        self._busy_seconds = 0.0
        self._tried, self._ending = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def wait_until_reached(self) -> None:
        """Wait for the first attempt to reach the store, whether it works or not."""
        self._tried.wait()

    def raise_if_never_reached(self) -> None:
        if self.error is not None and self.run_id is None:
            raise self.error

    def backlog_seconds(self, trials_finished: int) -> float:
        """About how long the trials that are not yet logged will take."""
        done = self._delivery.trials_delivered if self._delivery else 0
        each = (self._busy_seconds + 10 * _TYPICAL_TRIAL_SECONDS) / (done + 10)
        return 0.0 if self.error else each * (trials_finished - done)

    def finish(self) -> None:
        """Deliver the rest. If the store is away, `error` says so and the journal keeps it for later."""
        self._ending.set()
        self.journal.grown.set()
        self._thread.join()

    def _work(self) -> None:
        while True:
            last = self._ending.is_set()
            self.journal.grown.clear()
            try:
                self._deliver()
                self.error = None
            except StoreError as error:
                self.error, self._delivery = error, None
                if self.run_id is None:
                    return
                self._ending.wait(_RETRY_SECONDS)
            finally:
                self._tried.set()
            if last:
                return
            self.journal.grown.wait(0.3)

    def _deliver(self) -> None:
        is_new = self._delivery is None
        delivery = self._delivery = self._delivery or Delivery(open_store(self.location), self.journal)
        started = time.monotonic()
        delivery.catch_up()
        self._busy_seconds += 0 if is_new else time.monotonic() - started
        if self.run_id is None:
            self.earlier_looks = count_looks(delivery.store, delivery.record)
            self.run_id = delivery.run_id
