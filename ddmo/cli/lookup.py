"""Finding searches for a command. One that only reads leaves no new store in the folder where it was typed."""

from typing import TYPE_CHECKING

from ddmo.errors import StoreError

if TYPE_CHECKING:
    from ddmo.tracking.location import Location
    from ddmo.tracking.queries import LoggedSearch
    from ddmo.tracking.store import Store


def existing_store(store: str | None) -> "Store | None":
    from ddmo.tracking.location import Location

    location = Location.of(store)
    if location.database is not None and not location.database.exists() and not _awaits_delivery(location):
        return None
    from ddmo.tracking.store import open_store

    return open_store(location)


def _awaits_delivery(location: "Location") -> bool:
    """A folder's first search may have been killed before it had made the store."""
    if not location.home.exists():
        return False
    from ddmo.tracking.receipt import owed_journals

    return bool(owed_journals(location))


def open_search(run: str, store: str | None) -> "LoggedSearch":
    if (opened := existing_store(store)) is None:
        raise StoreError(f"There is no store here to hold {run!r}; go to the search's folder, or name it with --store.")
    from ddmo.tracking.queries import get_search

    return get_search(opened, run)
