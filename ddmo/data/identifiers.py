"""Columns that name rows rather than describe them."""

import numpy as np
import pandas as pd

from ddmo.config import Kind
from ddmo.data.copies import row_keys
from ddmo.data.wording import name_words

_ID_WORDS = {"id", "uid", "uuid", "guid", "key", "index", "idx", "rowid", "rownum", "unnamed", "serial", "pk"}
_COUNTER_WORDS = {"row", "no", "nr", "num", "number", "#", "record", "case", "sample", "run", "obs", "seq", "column"}
_INDEX_WORDS = {"index", "idx", "unnamed", "column", "#"}
_QUANTITY_WORDS = {  # swept in steps of one, these look like a row number
    *("time", "year", "month", "week", "day", "days", "hour", "hours", "minute", "minutes", "second", "seconds"),
    *("age", "cycle", "cycles", "epoch", "temperature", "temp", "angle", "speed", "frequency", "wavelength", "dose"),
    *("depth", "length", "distance", "size", "pressure", "load", "voltage"),
}
_FEWEST_ROWS = 20
_NEARLY_ALL = 0.95
_YEARS = (1800, 2200)


def named_like_id(name: str) -> bool:
    """True of id and customerID; not of refractive_index, which ends in an ordinary word."""
    words = name_words(name)
    return bool(words) and (
        set(words) <= _ID_WORDS | _COUNTER_WORDS or bool({words[0], words[-1]} & {"id", "uuid", "guid"})
    )


def find_identifiers(columns: dict[str, np.ndarray], kinds: dict[str, Kind], target: np.ndarray) -> dict[str, str]:
    """The identifiers among the columns, each with what it looks like."""
    suspects = {name: values for name, values in columns.items() if _may_identify(values, kinds[name])}
    if not suspects:
        return {}
    # In a table pasted twice, each identifier occurs twice.
    original = ~pd.Index(row_keys([*columns.values(), target], len(target))).duplicated()
    looks = {name: _looks(name, values[original], kinds[name]) for name, values in suspects.items()}
    shuffled = [name for name, look in looks.items() if look == "shuffled"]
    if len(shuffled) > 1:  # a Latin hypercube on whole numbers
        looks |= dict.fromkeys(shuffled)
    found = {
        name: "numbers the rows" if look in ("counter", "shuffled") else "has a different code in nearly every row"
        for name, look in looks.items()
        if look
    }
    # A sweep of one input in steps of one looks like a row number.
    only_input = len(columns) == 1 and not any(kinds[name] == "category" or named_like_id(name) for name in found)
    return {} if only_input else found


def _may_identify(values: np.ndarray, kind: Kind) -> bool:
    head = values[:200]
    head = head[np.isfinite(head)]
    return kind in ("number", "category") and not (head % 1).any() and len(np.unique(head)) * 4 > len(head)


def _looks(name: str, values: np.ndarray, kind: Kind) -> str | None:
    known = values[np.isfinite(values)]
    named = named_like_id(name)
    if len(known) < (5 if named else _FEWEST_ROWS) or (known % 1).any():
        return None
    count = len(np.unique(known))
    unique = count >= _NEARLY_ALL * len(known)
    if kind == "category":
        return "code" if unique and (named or len(known) * 2 > len(values)) else None
    low, high = known.min(), known.max()
    steps = np.diff(known)
    counting = max((steps == 1).mean(), (steps == -1).mean()) >= 0.8
    words = name_words(name)
    if not unique:  # joined files start their index again; any other repeated number may be a group or a grid
        return "counter" if counting and named and set(words) <= _INDEX_WORDS else None
    if named:
        return "counter" if counting else "code"
    if set(words) & _QUANTITY_WORDS or (_YEARS[0] <= low and high <= _YEARS[1]):
        return None
    if counting and (low in (0, 1) or low >= 1000 or count >= 200):
        return "counter"
    last = words[-1] if words else ""
    if last in ("no", "nr", "key", "code", "serial") or ((steps > 0).all() and last.endswith(("id", "number", "ref"))):
        return "code"
    return "shuffled" if count == len(values) == high - low + 1 >= 50 and low in (0, 1) else None
