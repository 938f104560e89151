"""Dates and times in their common spellings, as seconds since 1970; and their calendar parts."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ddmo.data.cells import NO_TEXT, distinct, matches, to_floats, without_markers
from ddmo.data.spelling import Reading, read_both_ways

DAY = 86_400
_MONTHS = pa.array(["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"])
_CENTURY_TURNS = 69  # as in POSIX: 68 is 2068, and 69 is 1969
_NAME = r"(?P<name>(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|t?ember|ober)?)\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:t|,? +| at |_)(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?"
    r"[ \x{202f}]?(?:(?P<half>[ap])\.?m\.?)? ?(?:z|utc|gmt)?(?:(?P<zone>[+-]\d\d):?(?P<zoneminute>\d\d)?)?)?"
)
_LAYOUTS = (
    r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?",
    rf"(?P<first>\d\d?)[-/](?P<next>\d\d?)[-/]{_YEAR}",
    r"(?P<first>\d\d?)\. ?(?P<next>\d\d?)\. ?(?P<year>\d{4})",
    r"(?P<first>\d\d)\.(?P<next>\d\d)\.(?P<year>\d\d)",  # padded, or it may be a version such as 1.2.10
    rf"{_DAY}[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
    rf"{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",
    rf"(?P<year>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}",
    rf"{_NAME}[-/ ](?P<year>\d{{4}})",
    r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
    r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
)
# A spreadsheet's day numbers, and Unix seconds: pattern, value at the start of 1970, seconds per step.
_COUNTS = ((r"[1-7]\d{4}(?:\.\d+)?", 25_569, DAY), (r"[12]\d{9}(?:\.\d+)?", 0, 1))


def _months(seconds: np.ndarray) -> np.ndarray:
    return seconds.astype("int64").astype("datetime64[s]").astype("datetime64[M]")


CALENDAR_PARTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "month": lambda seconds: _months(seconds).astype("int64") % 12 + 1,
    "day": lambda seconds: seconds // DAY - _months(seconds).astype("datetime64[D]").astype("int64") + 1,
    "weekday": lambda seconds: (seconds // DAY + 3) % 7,
    "hour": lambda seconds: seconds % DAY / 3600,
}


def calendar_part(seconds: np.ndarray, part: str) -> np.ndarray:
    blank = np.isnan(seconds)
    return np.where(blank, np.nan, CALENDAR_PARTS[part](np.where(blank, 0, seconds)))


def to_seconds(column: pd.Series) -> np.ndarray:
    """A datetime column as seconds since 1970, in UTC if it has a zone."""
    if isinstance(column.dtype, pd.ArrowDtype):
        column = pa.array(column).cast(pa.timestamp("us"), safe=False).to_pandas()
    instants = column.to_numpy("datetime64[us]")
    return np.where(np.isnat(instants), np.nan, instants.view("int64") / 1e6)


def to_instants(seconds: np.ndarray) -> np.ndarray:
    return np.round(seconds * 1e6).astype("datetime64[us]")


def read_dates(cells: pa.Array) -> Reading:
    with suppress(pa.ArrowInvalid):
        cells[:16].cast(pa.timestamp("us"))  # a cast that fails on most cells is slow
        return Reading(
            cells.cast(pa.timestamp("us")).cast(pa.int64()).cast(pa.float64(), safe=False).to_numpy(False) / 1e6
        )
    codes, texts = distinct(cells)
    texts = without_markers(texts)
    ways = {order: np.full(len(texts), np.nan) for order in ("dmy", "mdy")}
    lowered, unread = pc.utf8_lower(texts), np.flatnonzero(texts.is_valid().to_numpy(zero_copy_only=False))
    for layout in _LAYOUTS:
        if not len(unread):
            break
        found = pc.extract_regex(lowered.take(unread), f"^{_WEEKDAY}{layout}{_TIME}$")
        fits = found.is_valid().to_numpy(zero_copy_only=False)
        if fits.any():
            for order, seconds in _assemble(found.filter(fits)).items():
                ways[order][unread[fits]] = seconds
            unread = unread[~fits]
    for pattern, origin, length in _COUNTS if len(unread) else ():
        counts = to_floats(pc.if_else(matches(texts, pattern), texts, NO_TEXT))
        ways = {order: np.fmax(seconds, np.round((counts - origin) * length, 3)) for order, seconds in ways.items()}
    dotted = matches(texts, r"\d\d?\..*").true_count > 0  # nobody puts the month first between dots
    return read_both_ways(texts, codes, ways, "dmy" if dotted else None)


def _assemble(found: pa.StructArray) -> dict[str, np.ndarray]:
    texts = {field.name: found.field(field.name) for field in found.type}

    def number(part: str) -> np.ndarray:
        return to_floats(pc.utf8_lpad(pc.replace_substring(texts[part], ",", "."), 1, "0"))

    year, hour = number("year"), number("hour")
    year = np.where(year < 100, year + np.where(year < _CENTURY_TURNS, 2000, 1900), year)
    half = texts["half"].to_numpy(zero_copy_only=False)
    hour = np.where(hour > 24, np.nan, np.where(half == "", hour, hour % 12 + 12 * (half == "p")))
    offset = number("zone") * 3600 + np.copysign(number("zoneminute") * 60, number("zone"))
    clock = hour * 3600 + number("minute") * 60 + number("second") - offset
    if "first" in texts:
        first, second = number("first"), number("next")
        return {"dmy": _midnight(year, second, first) + clock, "mdy": _midnight(year, first, second) + clock}
    if "name" in texts:
        month = to_floats(pc.index_in(pc.utf8_slice_codeunits(texts["name"], 0, 3), _MONTHS)) + 1
    else:
        month = number("month")
    day = number("day") if "day" in texts else np.ones(len(year))
    return dict.fromkeys(("dmy", "mdy"), _midnight(year, month, day) + clock)


def _midnight(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    months = ((year - 1970) * 12 + month - 1).astype("int64").astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("int64").astype("timedelta64[D]")
    exists = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(exists, days.astype("int64") * DAY, np.nan)
