import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from ddmo.config import SearchConfig
from ddmo.data import Finding, load_table, prepare
from ddmo.errors import DataError

ROWS = 200
RNG = np.random.default_rng(0)
A, B, NOISE = RNG.normal(size=(3, ROWS))
AMOUNT = A + B + NOISE
CLASSES = pd.DataFrame({"a": A, "b": B, "y": np.where(AMOUNT > 0.5, "fail", "ok")})
AMOUNTS = CLASSES.assign(y=AMOUNT)
FAILS = CLASSES["y"] == "fail"


def audit(frame, test=None, **options):
    return prepare(load_table(frame), SearchConfig(target="y", **options), None if test is None else load_table(test))


def found(dataset):
    return {finding.code: finding for finding in dataset.findings}


@pytest.mark.parametrize("frame", [CLASSES, AMOUNTS])
def test_a_clean_table_has_no_finding(frame):
    assert audit(frame).findings == []


@pytest.mark.parametrize(
    ("frame", "name", "values", "code"),
    [
        (CLASSES, "leak", FAILS.astype(int), "target-copy"),
        (CLASSES, "leak", np.where(FAILS, "scrapped", "shipped"), "target-copy"),
        (CLASSES, "leak", np.where(FAILS, NOISE, np.nan), "target-copy"),
        (CLASSES, "leak", CLASSES["y"].where(np.arange(ROWS) % 2 == 0), "target-copy"),
        (AMOUNTS, "leak", AMOUNT * 1.8 + 32, "target-copy"),
        (AMOUNTS, "exp_y", np.exp(AMOUNT), "target-copy"),
        (CLASSES.sort_values("y"), "n", np.arange(ROWS), "identifier"),
        (CLASSES, "n", RNG.permutation(ROWS), "identifier"),
        (CLASSES, "customerID", RNG.permutation(10**5)[:ROWS], "identifier"),
        (CLASSES, "tag", [f"T-{row}" for row in range(ROWS)], "identifier"),
        (CLASSES, "same", 7, "constant"),
        (CLASSES, "nothing", np.nan, "constant"),
    ],
)
def test_a_column_is_left_out_and_the_finding_undoes_it(frame, name, values, code):
    frame = frame.assign(**{name: values})
    dataset = audit(frame)
    finding = found(dataset)[code]
    assert (dataset.schema.names, finding.columns) == (("a", "b"), (name,))
    assert name in str(finding)
    assert Finding(**json.loads(json.dumps(asdict(finding)))) == finding
    kept = audit(frame, **finding.change)
    assert name in kept.schema.names
    assert kept.split_digest == dataset.split_digest


@pytest.mark.parametrize(
    ("frame", "values"),
    [
        (AMOUNTS, AMOUNT + A / 100),
        (AMOUNTS, AMOUNT**3),
        (AMOUNTS, np.where(AMOUNT > 0, "dear", "cheap")),
        (CLASSES, AMOUNT),
        (CLASSES, FAILS ^ (np.arange(ROWS) < 4)),
        (CLASSES, np.where(FAILS ^ (np.arange(ROWS) < 8), B, np.nan)),
    ],
)
def test_a_suspiciously_strong_column_stays_and_is_put_to_the_test(frame, values):
    dataset = audit(frame.assign(strong=values))
    (what_if,) = dataset.what_ifs
    assert "strong" in dataset.schema.names
    assert (what_if.without, what_if.finding) == (("strong",), found(dataset)["strong-column"])
    assert audit(frame.assign(strong=values), **what_if.finding.change).findings == []


@pytest.mark.parametrize(
    "inputs",
    [
        {"x": np.arange(ROWS)},
        {"cycle": np.arange(ROWS), "a": A},
        {"x": np.tile(np.arange(100), 2), "z": np.repeat([1, 2], 100)},
        {"p": RNG.permutation(ROWS), "q": RNG.permutation(ROWS)},
        {"income": RNG.permutation(10**6)[:ROWS], "refractive_index": np.sort(A)},
        {"remark": [f"the pump made a noise on day {day}" for day in range(ROWS)], "a": A},
        {"flag": np.where(A > 0, "x", None), "a": B},
        {"x": 2 * AMOUNT},
    ],
)
def test_no_real_input_is_left_out(inputs):
    assert audit(pd.DataFrame({**inputs, "y": AMOUNT})).schema.names == tuple(inputs)


def test_noise_columns_raise_no_alarm():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(ROWS, 500))).assign(c=[f"c{level}" for level in rng.integers(50, size=ROWS)])
    assert audit(frame.assign(y=rng.integers(2, size=ROWS))).findings == []


def test_blank_and_infinite_targets_are_listed_and_left_out():
    dataset = audit(AMOUNTS.assign(y=[np.nan, 1, np.inf, *AMOUNT[3:]]))
    assert "2 rows: 1 and 3" in found(dataset)["blank-target"].seen
    assert sorted([*dataset.train_rows, *dataset.test_rows]) == [1, *range(3, ROWS)]


@pytest.mark.parametrize("rare", [1, 2])
def test_a_rare_class_is_named_and_trained_on(rare):
    dataset = audit(CLASSES[: 60 + rare].assign(y=["p"] * 30 + ["q"] * 30 + ["r"] * rare))
    assert "'r'" in found(dataset)["rare-class"].seen
    assert (dataset.target.classes, np.bincount(dataset.y).tolist()) == (("p", "q", "r"), [24, 24, rare])


def test_with_two_classes_every_fold_has_both():
    dataset = audit(CLASSES.assign(y=np.arange(ROWS) < 4))
    assert [set(dataset.y[fold.valid]) for fold in dataset.folds] == [{0, 1}] * 3
    assert "98.1%" in found(dataset)["imbalance"].seen


def test_a_class_is_as_rare_as_its_groups():
    frame = CLASSES.assign(g=np.arange(ROWS) // 10, y=np.arange(ROWS) < 30)
    dataset = audit(frame, group="g", test_ratio=None)
    assert [set(dataset.y[fold.valid]) for fold in dataset.folds] == [{0, 1}] * 3
    with pytest.raises(DataError, match="all one group"):
        audit(frame[20:], group="g")


def test_labels_typed_in_two_ways_are_named():
    assert "'OK' and 'ok'" in found(audit(CLASSES.assign(y=["OK", *CLASSES["y"][1:]])))["similar-labels"].seen


def test_a_constant_response_is_accepted_with_a_warning():
    assert list(found(audit(AMOUNTS.assign(y=2.5)))) == ["constant-target"]


@pytest.mark.parametrize(("name", "labels"), [("patient", np.arange(40)), ("k", [f"k{i}" for i in range(40)])])
def test_a_group_is_offered_with_its_folds(name, labels):
    frame = AMOUNTS.assign(y=np.repeat(NOISE[:40], 5) + A / 2, **{name: np.repeat(labels, 5)})
    dataset = audit(frame)
    (what_if,) = dataset.what_ifs
    groups = frame[name].to_numpy()[dataset.train_rows]
    assert what_if.finding.change == {"group": name}
    assert not any(set(groups[fold.train]) & set(groups[fold.valid]) for fold in what_if.folds)
    assert (audit(frame, group=name).findings, audit(frame, group=name).schema.names) == ([], ("a", "b"))


def test_a_time_order_is_offered_with_its_folds():
    frame = AMOUNTS.assign(sold=pd.date_range("2025", periods=ROWS))
    (what_if,) = audit(frame).what_ifs
    assert what_if.finding.change == {"time": "sold"}
    assert all(fold.train.max() < fold.valid.min() for fold in what_if.folds)
    assert audit(frame, time="sold").findings == []


def test_a_supplied_test_table_is_compared_with_the_training_table():
    train, test = CLASSES[:120], CLASSES[120:]
    assert audit(train, test).findings == []
    assert "20 of the 100" in found(audit(train, CLASSES[100:]))["test-overlap"].seen
    assert found(audit(train, test.assign(b=test["b"] + 3)))["test-shift"].columns == ("b",)
    assert audit(train, test.assign(y=["new", *test["y"][1:]])).test_rows.tolist() == list(range(1, 80))
    with pytest.raises(DataError, match="test table lacks the column 'b'"):
        audit(train, test.drop(columns="b"))


def test_a_supplied_test_table_is_checked_against_group_and_time():
    frame = AMOUNTS.assign(g=np.arange(ROWS) // 7, t=np.arange(ROWS))
    assert "1 group" in found(audit(frame[:120], frame[120:], group="g"))["test-groups"].seen
    assert "test-past" in found(audit(frame[80:], frame[:80], time="t"))


def test_the_targets_of_a_supplied_test_table_change_nothing_that_the_search_sees():
    train, test = CLASSES[:120], CLASSES[120:]
    one, other = audit(train, test), audit(train, test.assign(y=np.where(test["a"] > 0, "ok", "new")))
    assert (one.schema, one.target, one.test_supplied) == (other.schema, other.target, True)
    np.testing.assert_equal([vars(fold) for fold in one.folds], [vars(fold) for fold in other.folds])
    np.testing.assert_equal((one.X.values, one.y), (other.X.values, other.y))
    assert one.test_digest != other.test_digest


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (CLASSES.rename(columns={"y": "yy"}), {}, "no column 'y'; did you mean 'yy'"),
        (CLASSES, {"exclude": "c"}, "no column 'c'"),
        (CLASSES, {"exclude": "a", "keep": "a"}, "is in keep"),
        (AMOUNTS[:6], {"folds": 10}, "6 usable rows, too few for 10 folds"),
        (AMOUNTS[:5], {}, "4 rows .* too few for 5 folds"),
        (CLASSES.assign(a=1, b="p"), {}, "constant: 'a' and 'b'"),
        (CLASSES[["y"]], {}, "No input column"),
        (CLASSES.assign(g=A > 0), {"group": "g"}, "2 groups, too few for 5 folds"),
        (CLASSES.assign(t="soon"), {"time": "t"}, "has no order"),
        (CLASSES.assign(t=2025), {"time": "t"}, "1 distinct value"),
        (CLASSES.assign(y=np.arange(ROWS) > 190, t=range(ROWS)), {"time": "t"}, "fewer than two of the class True"),
    ],
)
def test_early_refusals(frame, options, cause):
    with pytest.raises(DataError, match=cause):
        audit(frame, **options)
