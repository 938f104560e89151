"""Delivery in the background, so that a store that is away never holds the search up."""

import logging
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
#: How far the search may run ahead of its record. A cancelled search has this much left to log.
_LEAD_SECONDS = 0.8
#: A server that has taken nothing for this long is treated as away, though no call has failed yet.
_STALL_SECONDS = 2.0

# MLflow logs a traceback for each database fault that it raises, which on a full disk is at every attempt.
logging.getLogger("mlflow.store.db.utils").addFilter(lambda record: not record.exc_info)


class Recorder:
    def __init__(self, location: Location, journal: Journal) -> None:
        self.location, self.journal, self._receipt = location, journal, Receipt(journal)
        #: Set once the search has a run in the store.
        self.run_id: str | None = None
        self.earlier_looks = 0
        #: Why the last attempt failed, if it did.
        self.error: StoreError | None = None
        self._delivery: Delivery | None = None
        self._trials_before = len(journal.trials())
        self._tried, self._ending, self._ended = threading.Event(), threading.Event(), threading.Event()
        threading.Thread(target=self._work, daemon=True).start()

    def wait_until_reached(self) -> None:
        """Wait for the first attempt to reach the store, whether it works or not."""
        self._wait_while_answered(self._tried)

    def raise_if_never_reached(self) -> None:
        if self.error is not None and self.run_id is None:
            raise self.error

    def backlog_seconds(self, trials_finished: int) -> float:
        """About how long the trials that are not yet logged will take. A store that is away is not waited for."""
        if self.error is not None:
            return 0.0
        if (delivery := self._delivery) is None:
            return _TYPICAL_TRIAL_SECONDS * (trials_finished - self._trials_before)
        if self.location.remote and time.monotonic() > delivery.moved_at + _STALL_SECONDS:
            return 0.0
        each = (delivery.seconds_on_trials + 10 * _TYPICAL_TRIAL_SECONDS) / (delivery.trials_logged + 10)
        return each * (trials_finished - max(delivery.trials_delivered, self._trials_before))

    def keep_pace(self, trials_finished: int) -> None:
        """Pause a search whose trials end faster than they are logged. It would wait as long at its end anyway."""
        deadline = time.monotonic() + _LEAD_SECONDS
        while self.backlog_seconds(trials_finished) > _LEAD_SECONDS and time.monotonic() < deadline:
            time.sleep(_TYPICAL_TRIAL_SECONDS)

    def finish(self) -> None:
        """Deliver the rest. If the store is away, `error` says so and the journal keeps it for later."""
        self._ending.set()
        self.journal.grown.set()
        self._wait_while_answered(self._ended)

    def _wait_while_answered(self, event: threading.Event) -> None:
        """A slow upload is waited for; a server that hangs is not."""
        try:
            while not event.wait(0.5):
                if self._delivery is None or time.monotonic() > self._delivery.moved_at + 0.5:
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
        while not self._ending.is_set():
            self.journal.grown.clear()
            if self._deliver():
                self.journal.grown.wait(0.3)
            elif self.run_id is None:
                return
            else:
                self._ending.wait(_RETRY_SECONDS)
        # A delivery that was working gets a second chance, as its connection may merely have gone stale.
        was_working = self._delivery is not None
        if self._deliver() or (was_working and self._deliver()):
            assert self._delivery is not None
            if self._delivery.record.state != "running":
                self._receipt.clear()

    def _deliver(self) -> bool:
        try:
            (self._delivery or self._reach()).catch_up()
        except StoreError as error:
            self.error, self._delivery = error, None
            return False
        self.error = None
        return True

    def _reach(self) -> Delivery:
        check_reachable(self.location)
        delivery = Delivery(open_store(self.location), self.journal)
        delivery.catch_up(most=1)
        if self.run_id is None:
            self.earlier_looks = count_looks(delivery.store, delivery.record)
        self._delivery, self.run_id, self.error = delivery, delivery.run_id, None
        self._tried.set()
        return delivery

    def _deliver_late(self) -> None:
        for _ in range(_LATE_RETRIES):
            time.sleep(_LATE_RETRY_SECONDS)
            if not self._receipt.is_owed_to(self.location):
                return
            with suppress(StoreError, OSError):
                check_reachable(self.location)
                settle(open_store(self.location), self.journal, patience=0)
