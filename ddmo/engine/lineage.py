"""The split of a refit. Rows that chose the recipe stay out of the test set, or else the findings say so."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ddmo.config import SearchConfig
from ddmo.data import Dataset, Finding, Schema, Table, Target, find_table, prepare
from ddmo.data.dataset import _TEST, _stream, _train_on, _with_test
from ddmo.data.structure import Structure, examine
from ddmo.data.wording import counted
from ddmo.engine.kinship import rows_within
from ddmo.engine.schema_changes import schema_changes
from ddmo.search.predictions import TEST_FOLD
from ddmo.tracking.location import Location
from ddmo.tracking.queries import LoggedSearch, find_search, get_search
from ddmo.tracking.store import open_store

#: With fewer unseen rows than this share of the usual test set, a score on them alone would be mostly noise.
_SMALLEST_SHARE = 0.25
#: What a refit notes, beside its warnings.
REFIT_FINDINGS = ("columns-added", "new-categories", "unseen-test")


def prepare_search(
    table: Table, config: SearchConfig, test: Table | None, origin: str | None, location: Location
) -> Dataset:
    """`prepare`, for a search that may reuse the recipe of the search `origin`."""
    if origin is None:
        return prepare(table, config, test)
    old = get_search(open_store(location), origin)
    seen = _chose_the_recipe(test or table, old)
    dataset = None
    if seen is not None and test is None and config.test_ratio is not None:
        dataset = _tested_on_unseen(table, config, seen)
    dataset = dataset or prepare(table, config, test)
    before = Schema.from_dict(old.record.table_schema), Target.from_dict(old.record.target)
    findings = [*schema_changes(*before, dataset, table), *_honesty(dataset, seen)]
    return replace(dataset, findings=dataset.findings + findings)


def _chose_the_recipe(table: Table, search: LoggedSearch | None) -> np.ndarray | None:
    """Which rows the search, or one that it was refitted from, trained on. None if that cannot be told."""
    seen = np.zeros(len(table.frame), bool)
    while search is not None:
        record, scored = search.record, search.predictions
        if (old := find_table(record.table_digest, search.store.location.tables)) is None:
            # A colleague's table may still be here, as the start of this one.
            old = table.take(np.arange(min(len(table.frame), scored["row"].max() + 1)))
            if old.digest != record.table_digest:
                return None
        places = rows_within(table, old)
        held_out = [] if record.test_table_digest else scored["row"][scored["fold"] == TEST_FOLD]
        seen |= (places >= 0) & ~np.isin(places, held_out)
        if record.origin is None:
            return seen
        search = find_search(search.store, record.origin)
    return None


def _tested_on_unseen(table: Table, config: SearchConfig, seen: np.ndarray) -> Dataset | None:
    structure = examine(table, config)
    usual = (config.test_ratio or 0) * len(structure.rows)
    train, held = _split(structure, seen[structure.rows], usual, _stream(config, _TEST))
    everywhere, trained, tested = (len(np.unique(structure.layout.strata[rows])) for rows in (slice(None), train, held))
    if len(held) < _SMALLEST_SHARE * usual or trained < everywhere or tested < min(2, everywhere):
        return None
    dataset = _with_test(_train_on(table, config, structure, train), table, structure.rows[held])
    return replace(dataset, test_units=structure.layout.take(held).units)


def _split(
    structure: Structure, seen: np.ndarray, wanted: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `wanted` unseen rows to test on, and the rest to train on."""
    layout, rows = structure.layout, np.arange(len(seen))
    if layout.times is not None:
        later = (layout.times > layout.times[seen].max(initial=-np.inf)).sum()
        return layout.hold_out(min(wanted, later) / len(rows), rng) if later else (rows, rows[:0])
    held = rows[~seen if layout.units is None else ~np.isin(layout.units, layout.units[seen])]
    if len(held) > 1.05 * wanted + 1:
        held = held[layout.take(held).hold_out(wanted / len(held), rng)[1]]
    return np.setdiff1d(rows, held), held


def _honesty(dataset: Dataset, seen: np.ndarray | None) -> Iterator[Finding]:
    if dataset.test_rows is None:
        text = "There is no test set, and rows that chose the recipe may be in the folds, which flatters the score."
        yield Finding("recipe-rows", "warning", (), text, "", "Keep a test set.", {"test_ratio": 0.2})
    elif seen is None:
        text = "The table that chose the recipe is not on this machine, so test rows may have been among its rows."
        undo = "Refit where that search ran, or give a test table of rows that it never had."
        yield Finding("recipe-rows", "warning", (), text, "The test score may be optimistic.", undo)
    elif count := int(seen[dataset.test_rows].sum()):
        text = f"Of the {len(dataset.test_rows):,} test rows, {count:,} helped to choose the recipe."
        undo = "Add more new rows, or give a test table of rows that the first search never had."
        yield Finding("recipe-rows", "warning", (), text, "The test score is optimistic.", undo)
    else:
        text = f"None of the {counted(len(dataset.test_rows), 'test row')} helped to choose the recipe."
        kept = not dataset.test_supplied and seen.any()
        yield Finding("unseen-test", "info", (), text, f"The {seen.sum():,} that did are only trained on." * bool(kept))
