"""What is compared, and which of it may be ranked together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ddmo.metrics import METRICS
from ddmo.search.record import Finalist, SearchRecord


@dataclass(frozen=True, eq=False)
class Entry:
    """One finalist of a search. A search that has no model, yet or at all, stands without one."""

    run_id: str
    #: Unique among the entries that are compared.
    name: str
    state: str
    record: SearchRecord
    finalist: Finalist | None
    note: str = ""


class Basis(NamedTuple):
    """What two scores must share to mean the same."""

    table: str
    target: tuple[str, str, int | None]
    split: str
    metric: str
    #: A search on a large table may score only some of its split's folds, and a sample of their rows.
    scored: tuple[int, int]

    @classmethod
    def of(cls, record: SearchRecord) -> "Basis":
        target = (record.target["name"], record.target["task"], record.target["positive"])
        return cls(record.table_digest, target, record.split_digest, record.metric, (record.folds, record.fold_rows))


def group_entries(entries: Iterable[Entry]) -> list[list[Entry]]:
    """The sets that may each be ranked, in the order of their first entries."""
    groups: dict[Basis, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(Basis.of(entry.record), []).append(entry)
    return list(groups.values())


def why_apart(groups: Sequence[Sequence[Entry]]) -> str:
    """The start of a sentence that names what keeps these groups from one ranking."""
    bases = [Basis.of(group[0].record) for group in groups]
    causes = []
    # Each of these changes the next ones too, so it counts only among searches that agree in the earlier ones.
    layers = {"table": "data", "target": "target", "split": "split", "scored": "folds or rows scored"}
    for depth, cause in enumerate(layers.values()):
        keys = [tuple(getattr(basis, field) for field in layers) for basis in bases]
        if len({key[: depth + 1] for key in keys}) > len({key[:depth] for key in keys}):
            causes.append(cause)
    if len({basis.metric for basis in bases}) > 1:
        causes.append("metric")
    return f"These searches differ in their {' and '.join(causes)}, so their scores cannot be ranked together"


def describe_basis(record: SearchRecord) -> str:
    folds = f"{record.folds} fold{'s' * (record.folds > 1)} that train on {record.fold_rows:,} rows"
    return (
        f"{record.table_name}: {record.target['name']} by {METRICS[record.metric].label}, {folds},"
        f" {f'{record.test_rows:,}' if record.test_rows else 'no'} test rows (split {record.split_digest[:6]})"
    )
