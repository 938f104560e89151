"""How a refit's table differs from the one on which its recipe was chosen."""

from collections.abc import Iterator

from ddmo.data import Column, Dataset, Finding, Schema, Table, Target
from ddmo.data.wording import listed

#: A range that is this many times wider or narrower suggests other units.
_RESCALED = 10


def schema_changes(schema: Schema, target: Target, dataset: Dataset, table: Table) -> Iterator[Finding]:
    before = {column.name: column for column in schema.columns}
    after = {column.name: column for column in dataset.schema.columns}
    if gone := tuple(name for name in before if name not in after):
        cause = "no longer used" if all(name in table.kinds for name in gone) else "missing"
        seen = f"Of the old model's inputs, {listed(gone)} {'is' if len(gone) == 1 else 'are'} {cause}."
        yield Finding("columns-lost", "warning", gone, seen, "The new model does without.")
    if added := tuple(name for name in after if name not in before):
        seen = f"The old model did not use {listed(added)}."
        undo = "To keep to the old inputs, use the option exclude."
        yield Finding("columns-added", "info", added, seen, "The new model does.", undo)
    for name in (name for name in before if name in after):
        yield from _column_changes(before[name], after[name])
    if set(target.classes) != set(dataset.target.classes):
        seen = (
            f"The classes of {target.name!r} were {listed(target.classes)}, and are {listed(dataset.target.classes)}."
        )
        yield Finding("classes-changed", "warning", (target.name,), seen, "Scores do not compare with the old ones.")


def _column_changes(old: Column, new: Column) -> Iterator[Finding]:
    names = (new.name,)
    if old.kind != new.kind:
        seen = f"The column {new.name!r} was a {old.kind} and is now a {new.kind}."
        yield Finding("kind-changed", "warning", names, seen, "", "If that is a mistake, set it in the option kinds.")
    elif fresh := sorted(set(new.levels) - set(old.levels)):
        yield Finding("new-categories", "info", names, f"The column {new.name!r} now also holds {listed(fresh)}.")
    elif old.unit != new.unit:
        seen = f"The column {new.name!r} was in {old.unit or 'no unit'} and is now in {new.unit or 'no unit'}."
        yield Finding("range-changed", "warning", names, seen, "", "Give the new model rows in the new unit.")
    elif new.kind == "number" and _rescaled(old, new):
        seen = (
            f"The column {new.name!r} ran from {old.low:g} to {old.high:g}, and now from {new.low:g} to {new.high:g}."
        )
        yield Finding("range-changed", "warning", names, seen, "", "Check that its unit is the same in every row.")


def _rescaled(old: Column, new: Column) -> bool:
    narrow, wide = sorted((each.high or 0) - (each.low or 0) for each in (old, new))
    return 0 < _RESCALED * narrow < wide
