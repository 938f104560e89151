"""Numbers and truth values, as people and spreadsheets spell them."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ddmo.data.cells import GROUP_OR_FRACTION, NO_TEXT, distinct, matches, to_floats, without_markers
from ddmo.data.spelling import Reading, read_both_ways, read_one_way

_PROBE = 64
_GAP = r"[ \x{a0}\x{202f}\x{2009}'’]"
_CURRENCY = r"[\s\x{a0}\x{202f}]*(?:(?:US|R|A|C)?\p{Sc}|\b(?:USD|EUR|GBP|CHF)\b)[\s\x{a0}\x{202f}]*"
_CLOCK = r"^(?P<hours>\d{1,3}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?$"
_WITH_UNIT = re.compile(r"[-+−]?[\d.,]*\d( (?:[^\W\d]|[°/]){1,10}|[a-zµ°](?:[^\W\d]|/){1,5})")  # 12A is a seat
_TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "on", "1", "1.0", "wahr", "vrai", "verdadero"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "off", "0", "0.0", "falsch", "faux", "falso"), 0.0),
}
# Rewrites that leave a sign, digits and marks; each runs only if its hint occurs.
_REWRITES = (
    (r"[−–]", r"[−–]", "-"),
    (r"\p{Sc}|[A-Z]{3}", _CURRENCY, ""),
    (r"^\(", r"^\(([^-+].*)\)$", r"-\1"),
    (r"-$", r"^([\d.,]+)-$", r"-\1"),
    (r"^'|%$", r"^'|[\s\x{a0}\x{202f}]*%$", ""),
    (r"\dD[+-]", r"(\d)D([+-]\d+)$", r"\1e\2"),
    ("∞", "∞", "inf"),
)


def read_numbers(cells: pa.Array, unit: str | None = None) -> Reading:
    """Read numbers with either decimal mark. Only the `unit` that the column is known to be in may follow them."""
    if unit:
        cells = pc.replace_substring_regex(cells, rf"(\d)\s*\Q{unit}\E$", r"\1")
    if plain := read_plain_numbers(cells) or read_plain_numbers(without_markers(cells)):
        return plain
    codes, texts = distinct(cells)
    texts = without_markers(texts)
    bare = _undecorated(texts) if matches(texts, r"-?[\d.,]+").false_count else texts
    percent = pc.ends_with(texts, "%").fill_null(False).to_numpy(zero_copy_only=False)
    ways = {mark: _read_with(bare, mark, percent) for mark in ".,"}
    if pc.match_substring(bare, ":").true_count:
        clock = pc.extract_regex(bare, _CLOCK).flatten()
        hours, minutes, seconds = (to_floats(pc.utf8_lpad(part, 1, "0")) for part in clock)
        ways = {mark: np.fmax(values, hours * 3600 + minutes * 60 + seconds) for mark, values in ways.items()}
    return read_both_ways(texts, codes, ways, None if pc.match_substring(bare, ",").true_count else ".")


def _undecorated(texts: pa.Array) -> pa.Array:
    if (full_width := pc.match_substring_regex(texts, r"[\x{ff10}-\x{ff19}]")).true_count:
        texts = pc.if_else(full_width, pc.utf8_normalize(texts, "NFKC"), texts)
    for hint, pattern, replacement in _REWRITES:
        if pc.match_substring_regex(texts, hint).true_count:
            texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def read_plain_numbers(cells: pa.Array) -> Reading | None:
    """Read digits with at most one plain decimal mark by a single cast, or give None."""
    head = [text for text in cells[:_PROBE].to_pylist() if text]
    mark = "," if any("," in text for text in head) else "."
    with suppress(ValueError):
        for text in head:  # a cast that fails on most cells is slow
            float(text.replace(mark, "."))
        proven = any(mark in text and not GROUP_OR_FRACTION.fullmatch(text) for text in head)
        if mark == "." and (proven or not pc.match_substring(cells, ".").true_count):
            return Reading(to_floats(cells), proven=frozenset(mark if proven else ""))
        if proven and not pc.match_substring(cells, ".").true_count:
            return Reading(to_floats(pc.replace_substring(cells, ",", ".")), proven=frozenset(mark))
    return None


def shared_unit(values: pa.Array) -> str | None:
    """The one unit typed beside most of a column's distinct values, as in 12.5 kg."""
    found = [match[1].strip() for text in values.to_pylist() if (match := _WITH_UNIT.fullmatch(text or ""))]
    return found[0] if len(found) > max(10, len(values) / 2) and len(set(found)) == 1 else None


def _read_with(texts: pa.Array, mark: str, percent: np.ndarray) -> np.ndarray:
    point, group = (r"\.", ",") if mark == "." else (",", r"\.")
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    whole = rf"\d+|[1-9]\d{{0,2}}(?:(?:{group}\d{{3}})+|(?:{_GAP}\d{{3}})+){lakhs}"
    valid = matches(
        texts, rf"[+-]?(?:(?:\d+{point}?\d*|{point}\d+)(?:e[+-]?\d+)?|(?:{whole})(?:{point}\d*)?|inf|infinity)"
    )
    digits = pc.replace_substring(pc.if_else(valid, texts, NO_TEXT), group[-1], "")
    digits = pc.replace_substring(pc.replace_substring_regex(digits, _GAP, ""), ",", ".")
    if percent.any():  # moving the point in the text gives the very float that 0.123 does; dividing may not
        moved = pc.replace_substring_regex(digits, r"^([\d.+-]+)$", r"\1e-2")
        digits = pc.if_else(pa.array(percent), moved, digits)
    return to_floats(digits)


def read_booleans(cells: pa.Array) -> Reading:
    codes, texts = distinct(cells)
    texts = without_markers(texts)
    return read_one_way(texts, codes, np.array([_TRUTHS.get(str(text).lower(), np.nan) for text in texts.to_pylist()]))
