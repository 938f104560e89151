"""Pieces of the sentences in errors, notes and findings."""

import re
from collections.abc import Iterable

_ITEMS_SHOWN = 8
_LONGEST_QUOTE = 60


def counted(count: float, noun: str) -> str:
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"


def quoted(value: object) -> str:
    return repr(f"{value[:_LONGEST_QUOTE]}…" if isinstance(value, str) and len(value) > _LONGEST_QUOTE else value)


def listed(items: Iterable[object]) -> str:
    """The first few items, quoted, and a count of the rest."""
    items = list(items)
    shown = [quoted(item) for item in items[:_ITEMS_SHOWN]]
    if len(items) > _ITEMS_SHOWN:
        shown.append(f"{len(items) - _ITEMS_SHOWN:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def name_words(name: str) -> list[str]:
    """The lower-case words of a column's name: patientID and patient_id give the same."""
    return re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
