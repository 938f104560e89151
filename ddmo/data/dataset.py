"""From a table and a config to what a search needs: features, folds, a test set and the audit's findings."""

from dataclasses import dataclass, replace

import numpy as np

from ddmo.config import SearchConfig
from ddmo.data import supplied
from ddmo.data.balance import check_balance
from ddmo.data.dependence import find_dependence
from ddmo.data.features import Features
from ddmo.data.finding import Finding, WhatIf
from ddmo.data.leaks import find_leaks
from ddmo.data.lookalikes import find_lookalikes
from ddmo.data.schema import Schema
from ddmo.data.splits import Fold, Layout
from ddmo.data.structure import Structure, examine, keeping
from ddmo.data.table import Table, digest_of
from ddmo.data.target import Target
from ddmo.data.wording import counted, listed
from ddmo.errors import DataError

_AUDIT_ROWS = 4_000
_TEST, _FOLDS, _SAMPLE, _OUTER = range(4)  # each draws from its own stream of the split seed


@dataclass(frozen=True, eq=False)
class Dataset:
    schema: Schema
    target: Target
    X: Features
    y: np.ndarray
    folds: list[Fold]
    layout: Layout  # of the training rows, for any further split of them
    train_rows: np.ndarray
    split_digest: str
    findings: list[Finding]
    what_ifs: list[WhatIf]
    X_test: Features | None = None
    y_test: np.ndarray | None = None
    test_rows: np.ndarray | None = None
    test_units: np.ndarray | None = None
    test_digest: str | None = None
    test_supplied: bool = False

    @property
    def units(self) -> np.ndarray | None:
        return self.layout.units


def prepare(table: Table, config: SearchConfig, test: Table | None = None) -> Dataset:
    """Check, split and audit a table. Everything that the search sees is settled before `test` is looked at."""
    structure = examine(table, config)
    if test is not None or config.test_ratio is None:
        dataset = _train_on(table, config, structure, np.arange(len(structure.rows)))
        return dataset if test is None else _with_supplied(dataset, table, test, config)
    train, held = structure.layout.hold_out(config.test_ratio, _stream(config, _TEST))
    if not len(held) or not len(train):
        raise DataError(f"The table is too small to hold out a share of {config.test_ratio:g}; change test_ratio.")
    dataset = _train_on(table, config, structure, train)
    if unused := len(structure.rows) - len(train) - len(held):
        dataset.findings.append(_torn_groups(unused, config))
    units = structure.layout.take(held).units
    return replace(_with_test(dataset, table, structure.rows[held]), test_units=units)


def outer_splits(
    table: Table, config: SearchConfig, folds: int, repeat: int = 0
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The training and test rows of each outer fold of nested cross-validation, as positions in the table."""
    structure = examine(table, config)
    splits = structure.layout.splits(folds, _stream(config, _OUTER + repeat))
    return [(structure.rows[train], structure.rows[test]) for train, test in splits]


def _stream(config: SearchConfig, purpose: int) -> np.random.Generator:
    return np.random.default_rng([config.split_seed, purpose])


def _train_on(table: Table, config: SearchConfig, structure: Structure, train: np.ndarray) -> Dataset:
    target, rows, y, layout = structure.target, structure.rows[train], structure.y[train], structure.layout.take(train)
    count, balance = check_balance(target, y, layout, config.folds)
    folds = layout.folds(count, _stream(config, _FOLDS))

    inputs = {name: values[train] for name, values in structure.inputs.items()}
    varying = {name: values for name, values in inputs.items() if not _is_constant(values)}
    constant = [name for name in inputs if name not in varying]
    if not varying:
        raise DataError(_nothing_to_learn_from(constant, structure.findings))
    ignored = [name for name in constant if name not in config.keep]
    sample = _audit_sample(layout.strata, _stream(config, _SAMPLE))
    copies, leaks, what_ifs = find_leaks(varying, table.kinds, y, sample, config)
    offers = find_dependence(table, {n: values for n, values in varying.items() if n not in copies}, y, layout, config)

    findings = [*structure.findings, *leaks, *(offer.finding for offer in offers), *balance]
    if ignored:
        seen = f"Every training row has the same value in {listed(ignored)}."
        action = "Constant columns are ignored."
        findings.append(Finding("constant", "info", tuple(ignored), seen, action, *keeping(config, *ignored)))
    training, left_out = table.take(rows), {*ignored, *copies}
    schema = Schema.learn(training, [name for name in inputs if name not in left_out], config.time)
    findings += find_lookalikes(schema, target)
    sides = [part for fold in folds for part in (fold.valid, len(fold.train))]
    digest = digest_of(table.digest, target.name, target.task, rows, *sides)
    return Dataset(
        schema, target, schema.encode(training.frame), y, folds, layout, rows, digest, findings, what_ifs + offers
    )


def _with_test(dataset: Dataset, table: Table, rows: np.ndarray) -> Dataset:
    frame, target = table.frame.iloc[rows], dataset.target
    y = target.encode(frame[target.name])
    digest = digest_of(table.digest, target.name, rows)
    return replace(
        dataset,
        X_test=dataset.schema.encode(frame),
        y_test=y,
        test_rows=rows,
        test_digest=digest,
        split_digest=digest_of(dataset.split_digest, digest),
    )


def _with_supplied(dataset: Dataset, table: Table, test: Table, config: SearchConfig) -> Dataset:
    rows, findings = supplied.usable_rows(test, dataset.target, dataset.schema)
    dataset, test = _with_test(dataset, test, rows), test.take(rows)
    assert dataset.X_test is not None and dataset.y_test is not None
    findings += supplied.find_overlap(dataset.X, dataset.X_test, dataset.y, dataset.y_test)
    findings += supplied.find_crossings(table.take(dataset.train_rows), test, config)
    sides = (dataset.X, dataset.y), (dataset.X_test, dataset.y_test)
    findings += supplied.find_shift(dataset.schema, dataset.target, *sides, config.time)
    units = supplied.supplied_units(test, dataset.X_test, config)
    return replace(dataset, findings=dataset.findings + findings, test_units=units, test_supplied=True)


def _is_constant(values: np.ndarray) -> bool:
    known = np.isfinite(values)
    return not known.any() or bool(known.all() and values.min() == values.max())


def _audit_sample(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Random rows, with enough of each rare class to judge it."""
    chances = np.maximum(_AUDIT_ROWS / len(strata), 20 / np.maximum(np.bincount(strata), 1))
    return np.flatnonzero(rng.random(len(strata)) < chances[strata])


def _nothing_to_learn_from(constant: list[str], findings: list[Finding]) -> str:
    identifiers = [finding.columns[0] for finding in findings if finding.code == "identifier"]
    causes = [
        f"{what}: {listed(names)}" for what, names in (("constant", constant), ("identifiers", identifiers)) if names
    ]
    fix = "add a column that varies" + (", or name one in the option keep" if identifiers else "")
    return f"No input column is left to learn from ({'; '.join(causes) or 'none besides the target is in use'}); {fix}."


def _torn_groups(count: int, config: SearchConfig) -> Finding:
    seen = f"Some groups of {config.group!r} have rows both before and after the start of the test period."
    action = f"Each keeps its rows on one side only, which leaves {counted(count, 'row')} out of training and testing."
    columns = (str(config.group), str(config.time))
    return Finding("group-and-time", "info", columns, seen, action, "To use every row, set only group or only time.")
