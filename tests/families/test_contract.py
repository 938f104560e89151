"""What every registered family must do."""

import numpy as np
import pytest

from ddmo.data import Features
from ddmo.errors import ConfigError
from ddmo.families import FAMILIES, Problem
from ddmo.families.base import complete
from ddmo.families.knob import choice, real, whole
from ddmo.predictor import Member
from ddmo.search.work import Fit, Workload, fit

LEVELS = (0, 0, 3, 40, 0)
TRAIN, VALID = np.arange(90), np.arange(90, 150)
CASES = [
    (name, classes)
    for name, family in FAMILIES.items()
    for classes in (0, 2, 3)
    if family.refusal(Problem(90, LEVELS, classes)) is None
]


def workload(classes, x_unit=1.0, y_unit=1.0):
    rng = np.random.default_rng(0)
    X = np.column_stack(
        [*rng.normal(size=(2, 150)), rng.integers(3, size=150), rng.integers(40, size=150), np.ones(150)]
    )
    y = 3 * X[:, 0] + (X[:, 2] == 1) + rng.normal(0, 0.1, 150)
    X[::11, 1] = X[::13, 2] = np.nan
    X[:, 0] *= x_unit
    y = np.argsort(np.argsort(y)) * classes // 150 if classes else y * y_unit
    return Workload(Features(X), y, Problem(90, LEVELS, classes))


def fitted(name, work, params=None, valid=VALID):
    family = FAMILIES[name]
    return fit(work, Fit(family, params or family.defaults(work.problem), TRAIN, valid))


@pytest.mark.parametrize(("name", "classes"), CASES)
def test_learns_and_comes_back_from_its_bytes(name, classes):
    work = workload(classes)
    done, actual = fitted(name, work), work.y[VALID]
    if classes:
        assert done.predicted.sum(axis=1) == pytest.approx(1)
        assert (done.predicted.argmax(axis=1) == actual).mean() > 1.3 / classes
    else:
        assert np.std(done.predicted - actual) < 0.7 * actual.std()
    member = Member(1, name, {}, [done.model])
    again = Member.unpack(member.describe(), member.packed)
    assert again.predict(work.X.take(VALID), [], classes) == pytest.approx(done.predicted, abs=1e-12)
    assert again.predict(work.X.take(VALID[:1]), [], classes) == pytest.approx(done.predicted[:1], abs=1e-5)


@pytest.mark.parametrize("name", [name for name, classes in CASES if not classes and name != "ensemble"])
def test_units_do_not_matter(name):
    plain, scaled = (fitted(name, workload(0, *units)).predicted for units in ((1, 1), (2.0**-30, 2.0**30)))
    assert scaled / 2.0**30 == pytest.approx(plain, abs=0.02)


@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "ensemble"])
def test_starts_lie_in_the_space_and_refit_without_held_out_rows(name):
    work, family = workload(0), FAMILIES[name]
    knobs = family.space(work.problem)
    for start in family.starts(work.problem):
        assert all(knobs[knob].allows(value) for knob, value in complete(start.params, knobs).items())
    params = complete({knob: knobs[knob].from_unit(0.4) for knob in knobs}, knobs)
    assert family.cost(params, work.problem) > 0
    settled = family.settled(params, [fitted(name, work, params).model.estimator])
    refitted = fitted(name, work, settled, VALID[:0]).model
    assert np.isfinite(refitted.predict(work.X.values, 0)).all()


def test_knobs_map_to_the_unit_interval_and_back():
    assert real(1, 0.01, 100, log=True).from_unit(0.5) == pytest.approx(1)
    knob = whole(3, 1, 9, log=True)
    assert [knob.from_unit(knob.to_unit(value)) for value in range(1, 10)] == list(range(1, 10))


def test_knobs_take_users_edits():
    assert real(1, 0.1, 10).edited("k", {"low": "1e-3", "log": True}) == real(1, 0.001, 10, log=True)
    assert whole(5, 1, 9).edited("k", np.array([2, 3])).choices == (2, 3)
    assert choice(60).edited("k", {"low": 10, "high": 20}) == whole(20, 10, 20)


@pytest.mark.parametrize("edit", [[], "many", 2.5, {"low": 9, "high": 2}, {"low": 0, "log": True}, {"min": 1}])
def test_bad_edits_name_the_knob(edit):
    with pytest.raises(ConfigError, match=r"knn\.k"):
        whole(5, 1, 9).edited("knn.k", edit)
