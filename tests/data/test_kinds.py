import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from ddmo.config import ReadOptions
from ddmo.data import AmbiguousError, load_table
from ddmo.errors import DataError


def read(cells, separator="\t", **options):
    """The table of a file whose column x holds these cells."""
    text = pd.DataFrame({"x": cells, "other": "p"}).to_csv(index=False, sep=separator)
    return load_table(text.encode(), ReadOptions(**options))


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1 234,5", 1234.5),
        ("1\u202f234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("1,234,567", 1234567),
        ("1.234.567", 1234567),
        ("1,23,456", 123456),
        ("0,123", 0.123),
        ("1.234", 1.234),
        ("+.5", 0.5),
        ("1,5E-3", 0.0015),
        ("1.5D+02", 150),
        ("−2.5", -2.5),
        ("(2.5)", -2.5),
        ("2.5-", -2.5),
        ("-$1,200.50", -1200.5),
        ("12,50 €", 12.5),
        ("12.3%", 0.123),
        ("\uff11\uff12", 12),
        ("01:30:00", 5400),
        ("-inf", -np.inf),
    ],
)
def test_number_spellings(cell, value):
    assert read([cell, "7", "8"]).frame["x"].tolist() == [value, 7, 8]


@pytest.mark.parametrize("marker", ["n/a", "#DIV/0!", "-", "NA", "?", "NULL", "oops"])
def test_one_stray_cell_leaves_a_number_column(marker):
    table = read(["1.5", marker, "2", "3"])
    np.testing.assert_array_equal(table.frame["x"], [1.5, np.nan, 2, 3])
    assert ("not a number in 1 row ('oops')" in table.notes[-1]) == (marker == "oops")


def test_a_shared_unit_is_read_away():
    table = read([f"{weight / 2} kg" for weight in range(20)])
    assert (table.frame["x"][3], table.units) == (1.5, {"x": "kg"})


@pytest.mark.parametrize(
    "cell",
    [
        *("2025-03-25", "2025/3/25", "25/03/2025", "3/25/2025", "25.03.2025", "25.03.25", "25-03-25", "25 Mar 2025"),
        *("25-Mar-25", "March 25, 2025", "Tue, 25th March 2025", "25MAR2025", "2025年3月25日", "3/25/2025 12:00 AM"),
        *("2025-03-25T00:00:00Z", "2025-03-24 18:30:00-05:30", "2025-03-25 00:00:00.000"),
    ],
)
def test_date_spellings(cell):
    assert read([cell, "", "n/a"]).frame["x"].tolist() == [pd.Timestamp("2025-03-25"), pd.NaT, pd.NaT]


@pytest.mark.parametrize("cell", ["45741", "20250325", "1742860800"])
def test_a_count_is_a_date_when_the_kind_says_so(cell):
    assert read([cell]).kinds["x"] == "number"
    assert read([cell], kinds={"x": "date"}).frame["x"][0] == pd.Timestamp("2025-03-25")


@pytest.mark.parametrize(
    ("cells", "separator", "option", "values"),
    [
        (["1,234", "5"], ",", "decimal", {".": 1234, ",": 1.234}),
        (["1.234", "5"], ";", "decimal", {".": 1.234, ",": 1234}),
        (["1,234", "1,5", "2.5"], ";", "decimal", {".": 1234, ",": 1.234}),
        (["03/04/2025"], ",", "date_order", {"dmy": pd.Timestamp(2025, 4, 3), "mdy": pd.Timestamp(2025, 3, 4)}),
    ],
)
def test_an_ambiguous_column_is_named_and_can_be_settled(cells, separator, option, values):
    with pytest.raises(AmbiguousError, match=f"'x' holds '{cells[0]}'.*{option}") as raised:
        read(cells, separator)
    assert (raised.value.option, raised.value.choices) == (option, tuple(values))
    for choice, value in values.items():
        assert read(cells, separator, **{option: choice}).frame["x"][0] == value


def test_other_columns_settle_an_ambiguous_one():
    frame = load_table(b"a;b;c;d\n1,234;2,5;03/04/2025;25/04/2025\n").frame
    assert (frame["a"][0], frame["c"][0]) == (1.234, pd.Timestamp(2025, 4, 3))


@pytest.mark.parametrize(
    "cells",
    [
        ["01", "1", "2"],
        ["NA", "DE", "None"],
        ["NA", "None"],
        ["1", "2", "3", "4+"],
        ["1.2.10", "1.3.11"],
        ["12345678901234567", "12345678901234568"],
        ["yes", "no"],
        ["01234", *map(str, range(20_000, 20_030))],
        ["no known savings", "under one hundred"] * 10,
    ],
)
def test_categories_keep_their_text(cells):
    table = read(cells)
    assert (table.kinds["x"], table.frame["x"].tolist()) == ("category", cells)


@pytest.mark.parametrize("pattern", ["the pump made a noise on day {}", "ポンプから異音がして停止しました{}"])
def test_free_text_is_its_own_kind(pattern):
    assert read([pattern.format(day) for day in range(30)]).kinds["x"] == "text"


@pytest.mark.parametrize(
    ("values", "kind", "first"),
    [
        (pd.array([1, None], "Int64"), "number", 1),
        (pd.array([1.5, None], "float64[pyarrow]"), "number", 1.5),
        ([Decimal("1.234"), None], "number", 1.234),
        ([1.5, "#N/A"], "number", 1.5),
        (pd.to_timedelta([90, 30], "s"), "number", 90),
        ([True, None], "boolean", True),
        ([datetime.date(2025, 3, 4), None], "date", pd.Timestamp(2025, 3, 4)),
        (pd.to_datetime(["2025-03-04 01:00+01:00", None]), "date", pd.Timestamp(2025, 3, 4)),
        (pd.array([datetime.date(2025, 3, 4), None], "date32[pyarrow]"), "date", pd.Timestamp(2025, 3, 4)),
        (pd.Categorical([3, 4]), "category", 3),
        (["1", "2"], "category", "1"),
        (["a", 1, pd.NA], "category", "a"),
        ([[1, 2], [3]], "category", "[1, 2]"),
    ],
)
def test_dtypes_of_a_frame(values, kind, first):
    table = load_table(pd.DataFrame({"x": values}))
    assert (table.kinds["x"], table.frame["x"][0]) == (kind, first)


def test_a_kind_can_be_set():
    assert read(["1", "2"], kinds={"x": "category"}).frame["x"].tolist() == ["1", "2"]
    assert read(["01", "02"], kinds={"x": "number"}).frame["x"].tolist() == [1, 2]
    assert read(["Yes", "n"], kinds={"x": "boolean"}).frame["x"].tolist() == [True, False]
    with pytest.raises(DataError, match="'x' cannot be read as a date"):
        read(["red"], kinds={"x": "date"})
    with pytest.raises(DataError, match="no column 'xx'"):
        read(["red"], kinds={"xx": "text"})
