"""Linear constraints as users type them, such as `2*width + height <= 10`. The text is parsed, never evaluated."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np

from ddmo.errors import ConfigError, unknown_name

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SIGNS = {"<=": "<", "≤": "<", "=<": "<", ">=": ">", "≥": ">", "=>": ">", "==": "=", "−": "-", "×": "*"}
_MOST_TOKENS = 400

#: A weight per column; the constant term is under None.
Sum = dict[str | None, float]


@dataclass(frozen=True)
class Relation:
    """Σ weight × column ≤ limit, or = limit."""

    text: str
    weights: dict[str, float]
    limit: float
    equal: bool

    def excess(self, columns: Mapping[str, Any]) -> np.ndarray:
        return np.asarray(sum(weight * columns[name] for name, weight in self.weights.items()) - self.limit)


def parse_relations(texts: Iterable[str], columns: Iterable[str]) -> list[Relation]:
    """A relation per comparison. A name may hold any character; backticks settle one that reads as a number."""
    names = list(columns)
    return [relation for text in texts for relation in _Parser(text, names).relations()]


def _scaled(terms: Sum, factor: float) -> Sum:
    return {name: weight * factor for name, weight in terms.items()}


def _added(first: Sum, second: Sum, sign: float) -> Sum:
    return {name: first.get(name, 0) + sign * second.get(name, 0) for name in first | second}


class _Parser:
    def __init__(self, text: str, names: list[str]) -> None:
        self.text, self.names = text, names
        plain = [name for name in sorted(names, key=len, reverse=True) if not re.fullmatch(_NUMBER, name)]
        known = "|".join(re.escape(name) + r"(?!\w)" * bool(re.search(r"\w$", name)) for name in plain) or "(?!)"
        pattern = (
            rf"(?P<name>{known})|(?P<mark>[`'\"])(?P<quoted>.+?)(?P=mark)|(?P<number>{_NUMBER})"
            rf"|(?P<sign>{'|'.join(_SIGNS)}|[-+*/()<>=])|(?P<word>\w+)|\S"
        )
        self.tokens = [self._token(match) for match in re.finditer(pattern, text)][::-1]
        if len(self.tokens) > _MOST_TOKENS:
            self._refuse(f"it has over {_MOST_TOKENS} parts")

    def _token(self, match: re.Match[str]) -> str | Sum:
        if name := match["name"] or match["quoted"] or match["word"]:
            if name not in self.names:
                refusal = unknown_name("column", name, self.names).removeprefix("There")
                raise ConfigError(f"In the constraint {self.text!r}, there{refusal}")
            return {name: 1.0}
        if match["number"]:
            return {None: float(match["number"])}
        if not match["sign"]:
            self._refuse(
                "a number takes a decimal point and no commas" if match[0] == "," else f"it holds {match[0]!r}"
            )
        return _SIGNS.get(match[0], match[0])

    def _refuse(self, cause: str) -> NoReturn:
        raise ConfigError(f"The constraint {self.text!r} cannot be read, as {cause}; write it like 'a + 2*b <= 10'.")

    def _take(self, *signs: str) -> str | None:
        return str(self.tokens.pop()) if self.tokens and self.tokens[-1] in signs else None

    def relations(self) -> list[Relation]:
        sides, signs = [self._sum()], []
        while sign := self._take("<", ">", "="):
            signs.append(sign)
            sides.append(self._sum())
        if self.tokens or not signs:
            self._refuse("a sign is missing or out of place" if self.tokens else "it has no <=, >= or =")
        found = []
        for sign, (left, right) in zip(signs, pairwise(sides), strict=True):
            terms = _added(right, left, -1) if sign == ">" else _added(left, right, -1)
            weights = {name: weight for name, weight in terms.items() if name is not None and weight}
            if not weights or not np.isfinite(list(terms.values())).all():
                self._refuse("a number in it is too large" if weights else "it depends on no column")
            found.append(Relation(self.text, weights, -terms.get(None, 0.0), sign == "="))
        return found

    def _sum(self) -> Sum:
        total = self._product()
        while sign := self._take("+", "-"):
            total = _added(total, self._product(), 1 if sign == "+" else -1)
        return total

    def _product(self) -> Sum:
        product = self._factor()
        while (sign := self._take("*", "/")) or (set(product) == {None} and self._name_follows()):
            other = self._factor()
            if set(other) == {None}:
                if sign == "/" and not other[None]:
                    self._refuse("it divides by zero")
                product = _scaled(product, 1 / other[None] if sign == "/" else other[None])
            elif set(product) == {None} and sign != "/":
                product = _scaled(other, product[None])
            else:
                self._refuse("it is not linear")
        return product

    def _name_follows(self) -> bool:
        return bool(self.tokens) and isinstance(self.tokens[-1], dict) and None not in self.tokens[-1]

    def _factor(self) -> Sum:
        sign = 1
        while given := self._take("+", "-"):
            sign *= 1 if given == "+" else -1
        if self._take("("):
            inner = self._sum()
            if not self._take(")"):
                self._refuse("a bracket is left open")
            return _scaled(inner, sign)
        if not self.tokens or isinstance(token := self.tokens.pop(), str):
            self._refuse("a column or a number is missing")
        return _scaled(token, sign)
