import numpy as np
import pytest

from ddmo.analysis.design.batch import first_plan
from ddmo.analysis.design.relations import parse_relations
from ddmo.analysis.design.setup import DesignSetup
from ddmo.errors import ConfigError

NAMES = ["a", "a b", "a-b", "b", "x1", "stress [MPa]", "温度", "2"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("stress [MPa] <= 2e2", [({"stress [MPa]": 1}, 200, False)]),
        ("a-b ≥ a - b + 1", [({"a": 1, "b": -1, "a-b": -1}, -1, False)]),
        ("2*(a b + x1/4) = -3 温度", [({"a b": 2, "x1": 0.5, "温度": 3}, 0, True)]),
        ("1 < `2` < 2", [({"2": -1}, -1, False), ({"2": 1}, 2, False)]),
    ],
)
def test_constraints_are_read_as_typed(text, expected):
    assert [(each.weights, each.limit, each.equal) for each in parse_relations([text], NAMES)] == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a*b <= 1", "not linear"),
        ("1/a <= 1", "not linear"),
        ("a^2 <= 1", "holds '\\^'"),
        ("a <= 1,5", "decimal point"),
        ("a <= 1 000", "sign is missing"),
        ("a + b", "has no <="),
        ("x12 <= 1", "did you mean 'x1'"),
        ("max(a, b) <= 1", "no column 'max'"),
        ("a - a <= 1", "no column"),
        ("(a <= 1", "bracket"),
    ],
)
def test_a_bad_constraint_names_its_cause(text, cause):
    with pytest.raises(ConfigError, match=cause):
        parse_relations([text], NAMES)


def test_a_setup_round_trips(tmp_path):
    setup = DesignSetup(
        minimize="温度",
        ties="a + b = 1",
        bounds={"a": (1e-9, 1e9)},
        levels={"c": ["no", "010", 2.5]},
        fixed={"d": True},
    )
    setup.save(tmp_path / "setup.yaml")
    assert DesignSetup.load(tmp_path / "setup.yaml") == DesignSetup.parse(setup.to_json()) == setup
    assert DesignSetup.parse("levels: {c: [no, 010]}\nties:\n").levels == {"c": ("no", "010")}


def test_an_update_replaces_the_objectives_and_one_inputs_range():
    old = DesignSetup(minimize="y", bounds={"a": (0, 1)}, fixed={"b": 1, "c": 2})
    expected = DesignSetup(maximize="z", bounds={"a": (0, 1), "b": (0, 5)}, fixed={"c": 2})
    assert old.updated(maximize="z", bounds={"b": (0, 5)}) == expected


def test_a_first_plan_is_a_latin_hypercube_of_valid_values():
    bounds, levels = {"a": (0, 1), "n": (1, 4)}, {"code": ["01", "1"], "gauge": [2, 3.5]}
    rows = first_plan(DesignSetup(bounds=bounds, levels=levels, integers="n", minimize="y"), 12).rows
    assert list(rows) == ["a", "n", "code", "gauge", "y"] and rows.y.isna().all()
    assert sorted((rows.a * 12).astype(int)) == list(range(12))
    assert rows.n.value_counts().to_dict() == dict.fromkeys([1, 2, 3, 4], 3)
    assert set(rows.code) == {"01", "1"} and set(rows.gauge) == {2, 3.5}


def test_a_plan_keeps_ties_among_fractions_and_whole_numbers():
    bounds = dict.fromkeys("abc", (0, 1)) | dict.fromkeys("mn", (0, 9))
    ties = ["a + b + c = 1", "a >= 2*b", "m + n = 7"]
    rows = first_plan(DesignSetup(bounds=bounds, ties=ties, integers=["m", "n"]), 30).rows
    assert len(rows.drop_duplicates()) == 30 and (rows >= 0).all(axis=None)
    assert np.allclose(rows.a + rows.b + rows.c, 1) and (rows.a >= 2 * rows.b - 1e-8).all()
    assert (rows.m + rows.n == 7).all() and rows.m.nunique() == 8


def test_impossible_ties_and_exhausted_spaces_say_so():
    with pytest.raises(ConfigError, match="No point within the bounds"):
        first_plan(DesignSetup(bounds={"n": (0, 9)}, integers="n", ties="2*n = 3"), 3)
    batch = first_plan(DesignSetup(levels={"a": ["x", "y"], "b": [1, 2]}), 10)
    assert len(batch.rows) == 4 and "only 4 new points" in batch.notes[-1]
