"""Bytes as UTF-8. Nothing in a file names its code page, so the one assumed is shown, or else asked for."""

import math
import re
from typing import NamedTuple, get_args

from ddmo.config import CodePage
from ddmo.data.spelling import AmbiguousError
from ddmo.data.wording import quoted

_UNICODE = {"utf_8": "UTF-8", "utf_16": "UTF-16"}
_WESTERN = "cp1252"
#: What other scripts, and Central European letters, look like in the Western code page.
_GARBLED = re.compile(r"([¡-ÿ])(?!\1{3})[¡-ÿ]{3}|[a-z]{2}[³¹¾¿][a-z]{2}")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")
_CELL_END = re.compile(r'[,;|"\t\r\n]')
_REACH = 20


class Decoded(NamedTuple):
    data: bytes
    #: For the table's notes.
    described: str
    #: To be raised once the file is known to be text.
    doubt: AmbiguousError | None = None


def decode(data: bytes, code_page: str | None) -> Decoded:
    """`code_page` is for files that are not Unicode, so one setting serves a table, its test table and its refit."""
    from charset_normalizer import from_bytes

    # A table has too few words for the library's ranking by language, so any encoding that fits will do.
    if match := from_bytes(data, cp_isolation=list(_UNICODE), threshold=math.inf, preemptive_behaviour=False).best():
        return Decoded(_as_utf8(str(match)), f"{_UNICODE[match.encoding]} text")
    name = code_page or _WESTERN
    text = data.decode(name, errors="replace")
    odd = re.search("\ufffd", text) or (None if code_page else _GARBLED.search(text))
    described = f"{name} text, which gives {quoted(_cell_around(odd or _BEYOND_ASCII.search(text)))}"
    message = f"The file is not UTF-8, and is unlikely to be {described}; set the option encoding to its code page."
    doubt = AmbiguousError(message, "encoding", get_args(CodePage)) if odd else None
    return Decoded(_as_utf8(text), described, doubt)


def _as_utf8(text: str) -> bytes:
    return text.rstrip("\x1a").replace("\ufeff", "").encode()


def _cell_around(found: re.Match[str] | None) -> str:
    if found is None:
        return ""
    text, at = found.string, found.start()
    return _CELL_END.split(text[max(0, at - _REACH) : at])[-1] + _CELL_END.split(text[at : at + _REACH])[0]
