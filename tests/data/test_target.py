import json

import numpy as np
import pandas as pd
import pytest

from ddmo.data import Target, guess_task, load_table
from ddmo.errors import DataError


def learn(values, **options):
    return Target.learn(load_table(pd.DataFrame({"y": values})), "y", **options)


@pytest.mark.parametrize(
    ("values", "task", "reason"),
    [
        (range(80), "regression", "80 distinct whole numbers"),
        ([0.5, 1.5, 2.5] * 9, "regression", "fractions"),
        ([1, 2, 3, np.inf] * 9, "classification", "3 distinct whole numbers"),
        ([0.5, 1.5] * 9, "classification", "two distinct"),
        (["p", "q", "r"], "classification", "3 distinct labels"),
    ],
)
def test_the_task_is_guessed_with_a_reason(values, task, reason):
    guessed, why = guess_task(pd.Series(values))
    assert guessed == task
    assert reason in why


@pytest.mark.parametrize(("rare", "common"), [("fail", "ok"), (True, False), (1.0, 2.0), (-1, 1), ("1", "0")])
def test_the_rarer_class_is_positive_and_labels_keep_their_type(rare, common):
    values = [rare] * 20 + [common] * 80
    target = Target.from_dict(json.loads(json.dumps(learn(values).to_dict())))
    assert target == learn(values)
    assert target.classes == tuple(sorted([rare, common]))
    assert repr(target.classes[target.positive]) == repr(rare)
    for typed in (common, str(common)):
        assert target.classes[learn(values, positive=typed).positive] == common
    for column in (pd.Series(values), pd.Series(values).astype(str)):
        assert [target.classes[code] for code in target.encode(column)] == values


def test_blanks_do_not_turn_whole_labels_into_floats():
    assert repr(learn([0, 1, 0, 1, None]).classes) == "(0, 1)"


def test_only_known_labels_are_usable():
    target, column = learn(["p", "q"] * 2), pd.Series(["q", None, "r"])
    assert target.usable(column).tolist() == [True, False, False]
    with pytest.raises(DataError, match="not one of 'p' and 'q' in 2 rows"):
        target.encode(column)


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        (["p"] * 5, {}, "only one class, 'p'"),
        ([np.nan] * 5, {}, "blank in every row"),
        (["p"] * 5 + ["q"], {}, "single row of the class 'q'"),
        (list(range(1001)) * 2, {"task": "classification"}, "limit is 1,000"),
        (["p", "q"] * 3, {"task": "regression"}, "cannot be a regression"),
        (["pass", "fail"] * 3, {"positive": "fial"}, "did you mean 'fail'"),
        (["p", "q", "r"] * 3, {"positive": "p"}, "exactly two classes"),
        (pd.date_range("2025", periods=5), {}, "holds dates"),
    ],
)
def test_a_target_that_cannot_be_learned(values, options, cause):
    with pytest.raises(DataError, match=cause):
        learn(values, **options)
