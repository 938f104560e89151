"""Find the header among a file's first rows, below any title, remarks or group names."""

import re
from collections import Counter
from collections.abc import Sequence

from ddmo.errors import DataError

HEAD_ROWS = 200
NUMBER_LIKE = re.compile(r"[-+(]?[$€£]?[.,]?\d[\d.,:/ '-]*(?:[eE][-+]?\d+)?[%)]?")
_BLANKS = ("", "na", "n/a", "nan", "null", "-", "?")
Row = Sequence[str]


def find_header(rows: Sequence[Row]) -> int:
    filled = {at: places for at, row in enumerate(rows) if (places := _filled(row))}
    if not filled:
        raise DataError("The file is empty; save a table with a header and at least one row.")
    uses = Counter(place for places in filled.values() for place in places)
    width = sum(count > 1 for count in uses.values())
    wide = [at for at, places in filled.items() if len(places) > width / 2] or list(filled)
    first = next((at for at in wide if not rows[at][0].startswith("# ")), wide[0])
    if _numbers(rows[first]) == len(filled[first]):  # data already: the header is short, or is written as a comment
        return max((at for at in filled if at < first and len(filled[at]) > 1), default=first)

    # A later full row of words needs two of three signs: narrower rows above, a gap above, and numbers below.
    below = [at for at in wide if at > first]
    for place, at in enumerate(below[:10]):
        if len(filled[at]) >= width and not _numbers(rows[at]):
            narrower = all(filled[at] - filled[above] for above in (first, *below[:place]))
            keyed = not _numbers([rows[above][0] for above in (first, *below[:place])])
            set_apart = keyed and at - 1 not in filled and at + 1 in filled
            over_numbers = _heads_numbers(rows[at], [rows[row] for row in below[place + 1 :][:5]])
            if narrower + set_apart + over_numbers >= 2:
                return at
            break
    return first


def _filled(row: Row) -> set[int]:
    places = {place for place, cell in enumerate(row) if cell.strip()}
    return places | {0} if 0 < len(places) == len(row) - 1 else places  # pandas leaves its index unnamed


def _numbers(row: Row) -> int:
    return sum(bool(NUMBER_LIKE.fullmatch(cell.strip())) for cell in row)


def _heads_numbers(row: Row, below: list[Row]) -> bool:
    """Whether a word stands over some column of numbers, where a row of data would have a number or a blank."""
    for word, *cells in zip(row, *below, strict=False):
        cells = [cell for cell in cells if cell.strip().lower() not in _BLANKS]
        if word.strip().lower() not in _BLANKS and 0 < len(cells) == _numbers(cells):
            return True
    return False
