"""Delivery in the background, so that a slow or absent store never holds the search up."""

import threading
import time
from contextlib import suppress

from ddmo.errors import StoreError
from ddmo.search.journal import Journal
from ddmo.tracking.delivery import Delivery
from ddmo.tracking.location import Location
from ddmo.tracking.queries import count_looks
from ddmo.tracking.reach import check_reachable
from ddmo.tracking.receipt import Receipt
from ddmo.tracking.settling import settle
from ddmo.tracking.store import open_store

_RETRY_SECONDS = 1.0
#: After the search has returned, a server that is away is tried again this often and this many times.
_LATE_RETRY_SECONDS, _LATE_RETRIES = 3.0, 1200
_TYPICAL_TRIAL_SECONDS = 0.02


class Recorder:
    def __init__(self, location: Location, journal: Journal) -> None:
        self.location, self.journal, self._receipt = location, journal, Receipt(journal)
        #: Set once the search has a run in the store.
        self.run_id: str | None = None
        self.earlier_looks = 0
        #: Why the last attempt failed, if it did.
        self.error: StoreError | None = None
        self._delivery: Delivery | None = None
        self._busy_seconds, self._trials_before = 0.0, len(journal.trials())
        self._tried, self._ending, self._ended = threading.Event(), threading.Event(), threading.Event()
        threading.Thread(target=self._work, daemon=True).start()

    def wait_until_reached(self) -> None:
        """Wait for the first attempt to reach the store, whether it works or not."""
        self._wait_while_answered(self._tried)

    def raise_if_never_reached(self) -> None:
        if self.error is not None and self.run_id is None:
            raise self.error

    def backlog_seconds(self, trials_finished: int) -> float:
        """About how long the trials that are not yet logged will take."""
        delivery = self._delivery
        done, logged = (delivery.trials_delivered, delivery.trials_logged) if delivery else (0, 0)
        each = (self._busy_seconds + 10 * _TYPICAL_TRIAL_SECONDS) / (logged + 10)
        return 0.0 if self.error else each * (trials_finished - max(done, self._trials_before))

    def finish(self) -> None:
        """Deliver the rest. If the store is away, `error` says so and the journal keeps it for later."""
        self._ending.set()
        self.journal.grown.set()
        self._wait_while_answered(self._ended)

    def _wait_while_answered(self, event: threading.Event) -> None:
        """A slow upload is waited for; a server that hangs is not."""
        try:
            while not event.wait(0.5):
                check_reachable(self.location)
        except StoreError as error:
            if not event.is_set():
                self.error = error

    def _work(self) -> None:
        try:
            with self._receipt.lock():
                self._receipt.owe(self.location)
                self._follow()
        except OSError as error:
            self.error = StoreError(f"The folder {self.location.home} cannot be written ({error.strerror}); check it.")
        finally:
            self._tried.set()
            self._ended.set()
        if self.error is not None and self.run_id is not None and self.location.remote:
            self._deliver_late()

    def _follow(self) -> None:
        while True:
            last = self._ending.is_set()
            self.journal.grown.clear()
            try:
                self._deliver()
                self.error = None
            except StoreError as error:
                self.error, self._delivery, self._busy_seconds = error, None, 0.0
                if self.run_id is None or last:
                    return
                self._ending.wait(_RETRY_SECONDS)
            self._tried.set()
            if last:
                if self._delivery is not None and self._delivery.record.state != "running":
                    self._receipt.clear()
                return
            self.journal.grown.wait(0.3)

    def _deliver(self) -> None:
        is_new = self._delivery is None
        if is_new:
            check_reachable(self.location)
        delivery = self._delivery = self._delivery or Delivery(open_store(self.location), self.journal)
        started = time.monotonic()
        delivery.catch_up()
        self._busy_seconds += 0 if is_new and self.run_id is None else time.monotonic() - started
        if self.run_id is None:
            self.earlier_looks = count_looks(delivery.store, delivery.record)
            self.run_id = delivery.run_id

    def _deliver_late(self) -> None:
        for _ in range(_LATE_RETRIES):
            time.sleep(_LATE_RETRY_SECONDS)
            if not self._receipt.is_owed_to(self.location):
                return
            with suppress(StoreError, OSError):
                check_reachable(self.location)
                settle(open_store(self.location), self.journal, patience=0)
