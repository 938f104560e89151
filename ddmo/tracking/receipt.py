"""What is noted beside a journal about its delivery."""

from dataclasses import dataclass
from typing import NamedTuple

from filelock import FileLock

from ddmo.search.journal import Journal
from ddmo.tracking.location import Location

_OWED = "owed"


class Delivered(NamedTuple):
    #: Every event before this offset is in the store.
    offset: int = 0
    run_id: str = ""


def _address(location: Location) -> str:
    """It holds no credentials, and stays the same when a folder is moved."""
    return location.database.name if location.database else str(location).rstrip("/")


@dataclass(frozen=True)
class Receipt:
    journal: Journal

    def lock(self) -> FileLock:
        """Whoever delivers holds it, so that no two log the same trial."""
        return FileLock(self.journal.folder / "delivery.lock", thread_local=False)

    def read(self) -> Delivered | None:
        """None as long as the search cannot have a run."""
        if not (file := self.journal.folder / "delivered").exists():
            return None
        offset, _, run_id = file.read_text().partition(" ")
        return Delivered(int(offset), run_id)

    def write(self, delivered: Delivered) -> None:
        (draft := self.journal.folder / "delivered.draft").write_text(f"{delivered.offset} {delivered.run_id}")
        draft.replace(self.journal.folder / "delivered")

    def owe(self, location: Location) -> None:
        """Until `clear`, this store lacks a part of the journal, or the news that the search has ended."""
        if not self.is_owed_to(location):
            (self.journal.folder / _OWED).write_text(_address(location), encoding="utf-8")

    def is_owed_to(self, location: Location) -> bool:
        try:
            return (self.journal.folder / _OWED).read_text(encoding="utf-8") == _address(location)
        except FileNotFoundError:
            return False

    def clear(self) -> None:
        (self.journal.folder / _OWED).unlink(missing_ok=True)


def owed_journals(location: Location) -> list[Journal]:
    journals = (Journal(location.home, file.parent.name) for file in location.home.glob(f"searches/*/{_OWED}"))
    return [journal for journal in journals if Receipt(journal).is_owed_to(location)]
