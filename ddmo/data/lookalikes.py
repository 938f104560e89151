"""Labels that are probably one label typed in two ways. They are never merged: Mg and mg may differ."""

import unicodedata
from collections.abc import Iterable

from ddmo.data.finding import Finding
from ddmo.data.schema import Schema
from ddmo.data.target import Target
from ddmo.data.wording import listed

_MOST_LABELS = 1_000


def find_lookalikes(schema: Schema, target: Target) -> list[Finding]:
    labels = {target.name: tuple(map(str, target.classes))} | {column.name: column.levels for column in schema.columns}
    findings = []
    for name, levels in labels.items():
        if alike := _first_alike(levels[:_MOST_LABELS]):
            seen = f"The column {name!r} holds {listed(alike)}, which differ only in case, width or a full stop."
            undo = "If they mean the same, spell them alike in the file."
            findings.append(Finding("similar-labels", "warning", (name,), seen, "They stay distinct values.", undo))
    return findings


def _first_alike(labels: Iterable[str]) -> list[str]:
    spellings: dict[str, list[str]] = {}
    for label in labels:
        plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if len(plain) > 1:  # single letters are codes, in which case often counts
            spellings.setdefault(plain, []).append(label)
    return next((alike for alike in spellings.values() if len(alike) > 1), [])
