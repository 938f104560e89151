"""Delivering what the searches of this folder left behind, when they were killed or their server was away."""

from contextlib import suppress

from filelock import Timeout

from ddmo.search.journal import Journal
from ddmo.tracking.delivery import Delivery
from ddmo.tracking.receipt import Receipt, owed_journals
from ddmo.tracking.store import Store


def settle_all(store: Store) -> None:
    """For readers, whom no fault of one journal may stop."""
    for journal in owed_journals(store.location):
        with suppress(ValueError, OSError):
            settle(store, journal, patience=0)


def settle(store: Store, journal: Journal, patience: float) -> None:
    """Deliver the rest of a journal that nobody writes to. A search that never ended is marked as interrupted."""
    receipt = Receipt(journal)
    if journal.in_use:
        return
    with suppress(Timeout), receipt.lock().acquire(timeout=patience):
        if not receipt.is_owed_to(store.location):
            return
        if journal.record() is not None:
            delivery = Delivery(store, journal)
            delivery.catch_up()
            if journal.in_use:  # It has just been resumed.
                return
            if delivery.record.state == "running":
                delivery.mark_interrupted()
        receipt.clear()
