"""The last design set-up for a table, kept in the working folder by its column names, which outlast new rows."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ddmo.analysis.design.setup import DesignSetup
from ddmo.data.table import digest_of
from ddmo.tracking.location import Location


def _file(columns: Iterable[str]) -> Path:
    return Location.of().home / "designs" / f"{digest_of(sorted(columns))}.yaml"


def kept_setup(columns: Iterable[str]) -> DesignSetup | None:
    return DesignSetup.load(file) if (file := _file(columns)).is_file() else None


def keep_setup(setup: DesignSetup, columns: Iterable[str]) -> None:
    with suppress(OSError):  # Saving then words the fault.
        (file := _file(columns)).parent.mkdir(parents=True, exist_ok=True)
    setup.save(file)
