import numpy as np
import pandas as pd
import pytest

from ddmo.config import SearchConfig
from ddmo.data import load_table, outer_splits, prepare

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"a": RNG.normal(size=300), "b": RNG.normal(size=300), "y": RNG.permutation(300) < 60})


def split(frame, **options):
    return prepare(load_table(frame), SearchConfig(target="y", **options))


def every_split(frame, **options):
    """The test split, the folds and the outer folds, as positions in the frame."""
    dataset = split(frame, **options)
    folds = [(dataset.train_rows[fold.train], dataset.train_rows[fold.valid]) for fold in dataset.folds]
    outer = outer_splits(load_table(frame), SearchConfig(target="y", **options), 3)
    return [(dataset.train_rows, dataset.test_rows), *folds, *outer]


def test_classes_keep_their_shares_in_every_split_and_prefix():
    dataset = split(FRAME)
    assert (len(dataset.y_test), dataset.y_test.sum(), dataset.units) == (60, 12, None)
    for fold in dataset.folds:
        assert dataset.y[fold.valid].sum() in (9, 10)
        assert set(dataset.y[fold.train[:2]]) == {0, 1}
        assert abs(dataset.y[fold.train[:50]].sum() - 10) <= 3


def test_only_the_split_seed_moves_the_split():
    first = split(FRAME)
    for options in ({"seed": 1}, {"exclude": "b"}):
        assert split(FRAME, **options).split_digest == first.split_digest
    assert split(FRAME, split_seed=1).test_digest != first.test_digest
    refolded = split(FRAME, folds=3)
    assert (refolded.test_digest, refolded.split_digest == first.split_digest) == (first.test_digest, False)
    assert split(FRAME, test_ratio=None).test_digest is None
    one, other = (outer_splits(load_table(FRAME), SearchConfig(target="y"), 3, repeat)[0][1] for repeat in (0, 1))
    assert one.tolist() != other.tolist()


GRID = pd.DataFrame([(i % 5, i // 5 % 5, i // 25, RNG.normal()) for i in range(125)], columns=[*"abcy"])


@pytest.mark.parametrize(
    ("once", "extra", "options"),
    [
        (FRAME, {}, {}),
        (GRID, {}, {}),
        (FRAME.assign(id=range(300)), {}, {}),
        (FRAME, {"row": range(600)}, {}),
        (FRAME, {"file": ["p"] * 300 + ["q"] * 300}, {"exclude": "file"}),
    ],
)
def test_a_table_pasted_twice_keeps_each_pair_together(once, extra, options):
    twice = pd.concat([once, once]).assign(**extra)
    dataset = split(twice, **options)
    assert len(dataset.y) + len(dataset.y_test) == len(twice)
    assert len(dataset.y_test) == pytest.approx(len(twice) / 5, abs=4)
    assert len(set(dataset.test_units)) == len(dataset.y_test) / 2
    assert not {"id", "row"} & set(dataset.schema.names)
    for train, valid in every_split(twice, **options):
        assert not set(train % len(once)) & set(valid % len(once))


def test_copies_without_a_group_stay_together():
    once = FRAME.assign(site=np.where(np.arange(300) < 150, np.arange(300) // 5, np.nan))
    for train, valid in every_split(pd.concat([once, once]), group="site"):
        assert not set(train % 300) & set(valid % 300)


def test_natural_repeats_are_split_freely():
    answers = np.random.default_rng(0).choice(["yes", "no"], (2000, 3))
    dataset = split(pd.DataFrame(answers).assign(y=(answers == "yes").sum(axis=1) > 1))
    assert (dataset.units, dataset.findings) == (None, [])
    assert all(len(np.unique(dataset.X.values[fold.train], axis=0)) == 8 for fold in dataset.folds)


@pytest.mark.parametrize("groups", [np.arange(300) // 10, np.arange(300) % 12], ids=["in turn", "side by side"])
def test_group_and_time_hold_together(groups):
    times = np.arange(300) // 3
    for train, valid in every_split(FRAME.assign(g=groups, t=times), group="g", time="t"):
        assert not set(groups[train]) & set(groups[valid])
        assert times[train].max() < times[valid].min()


def test_rows_without_a_time_are_left_out_and_rows_without_a_group_stand_alone():
    frame = FRAME.assign(t=[np.nan, *range(299)], g=[np.nan] * 100 + list(range(50)) * 4)
    timed, grouped = split(frame, time="t"), split(frame, group="g", test_ratio=None)
    assert (timed.train_rows[0], timed.test_rows[-1], timed.findings[0].code) == (1, 299, "blank-time")
    assert len(set(grouped.units)) == 150


def test_the_schema_is_learned_from_training_rows_alone():
    dataset = split(FRAME.assign(t=range(300), c=["p", "q"] * 140 + ["late"] * 20), time="t")
    columns = {column.name: column for column in dataset.schema.columns}
    assert (columns["t"].high, columns["c"].levels) == (239, ("p", "q"))
