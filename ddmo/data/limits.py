"""The stated limits of a table, and their refusals."""

from ddmo.errors import DataError

MAX_BYTES = 2**30
MAX_COLUMNS = 20_000
MAX_CLASSES = 1_000


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise DataError("The file holds more than the limit of 1 GB, unpacked; use a sample of its rows or columns.")


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(f"The table has {columns:,} columns and the limit is {MAX_COLUMNS:,}; remove some of them.")
