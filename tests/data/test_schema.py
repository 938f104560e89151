import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from ddmo.config import ReadOptions
from ddmo.data import AmbiguousError, Schema, load_table, read_cells
from ddmo.errors import DataError

FILE = b"""x;code;ok;day;note
1,5;01;true;25/03/2025 06:00;the pump is loud
2,5;1;false;01/04/2025 18:00;all is well here
4;NA;true;02/04/2025 06:00;the pump is quiet now
;01;;;
"""
TABLE = load_table(FILE)
SCHEMA = Schema.learn(TABLE, TABLE.kinds)


def learn(text, time=None):
    table = load_table(text.encode())
    return Schema.learn(table, table.kinds, time)


def assert_same(one, other):
    np.testing.assert_array_equal(one.values, other.values)
    assert (one.text != other.text).nnz == 0


def test_what_each_kind_becomes():
    features = SCHEMA.encode(TABLE.frame)
    assert SCHEMA.sources == ("x", "code", "ok", *["day"] * 5)
    assert SCHEMA.levels == (0, 3, 0, 0, 0, 0, 0, 0)
    assert features.values[0].tolist() == [1.5, 0, 1, 20172.25, 3, 25, 1, 6]
    assert features.values[:, 1].tolist() == [0, 1, 2, 0]
    assert np.isnan(np.delete(features.values[3], 1)).all()
    assert features.text.getnnz(axis=1).tolist() == [7, 7, 9, 0]
    assert (SCHEMA.columns[0].low, SCHEMA.columns[0].typical, SCHEMA.columns[0].high) == (1.5, 2.5, 4)


def test_the_schema_survives_json_and_its_typical_row_encodes():
    schema = Schema.from_dict(json.loads(json.dumps(SCHEMA.to_dict(), allow_nan=False)))
    assert schema == SCHEMA
    typical = pd.DataFrame({column.name: [column.typical] for column in schema.columns})
    assert np.isfinite(schema.encode(typical).values).all()


def test_one_row_as_typed_is_encoded_as_in_a_batch():
    cells, batch = read_cells(FILE), SCHEMA.encode(TABLE.frame)
    for row in range(len(cells)):
        assert_same(SCHEMA.encode(cells.iloc[[row]]), batch.take([row]))
    assert_same(SCHEMA.encode(cells.iloc[[2, 0] * 40]), batch.take([2, 0] * 40))
    assert_same(SCHEMA.encode(TABLE.frame.to_numpy()), batch)
    assert SCHEMA.encode(cells.iloc[:0]).values.shape == (0, 8)


def test_columns_are_matched_by_name():
    shuffled = TABLE.frame.iloc[:, ::-1].assign(extra=1).rename(columns={"code": " Code"})
    assert_same(SCHEMA.encode(shuffled), SCHEMA.encode(TABLE.frame))
    with pytest.raises(DataError, match="lack the column 'ok'"):
        SCHEMA.encode(shuffled.drop(columns="ok"))
    with pytest.raises(DataError, match="repeats the name 'x'"):
        SCHEMA.encode(TABLE.frame[["x", *TABLE.frame]])
    with pytest.raises(DataError, match="takes 5 columns"):
        SCHEMA.encode(np.zeros((2, 3)))


def test_the_same_text_means_the_same_value():
    rows = read_cells(b"x;day\n1,234;03/04/2025\n")
    european, american = learn("x;day\n1,5;25/03/2025\n"), learn("x;day\n1.5;03/25/2025\n")
    assert european.encode(rows).values[0].tolist() == [1.234, 20181]
    assert american.encode(rows).values[0].tolist() == [1234, 20151]


def test_rows_that_prove_another_spelling_are_read_by_it():
    rows = read_cells(b"x,y\n1.234,2.5\n")
    assert learn("x;y\n1,5;2,5\n").encode(rows).values.tolist() == [[1.234, 2.5]]


def test_a_spelling_that_training_never_showed_is_asked_for():
    schema, text = learn("day\n2025-03-25\n"), b"day\n03/04/2025\n"
    with pytest.raises(AmbiguousError):
        schema.encode(read_cells(text))
    assert schema.encode(read_cells(text, ReadOptions(date_order="dmy"))).values[0, 0] == 20181


def test_only_the_training_unit_is_read_away():
    schema = learn("w,c\n" + "".join(f"{weight} kg,p\n" for weight in range(20)))
    rows = pd.DataFrame({"w": ["2 kg", "3", "500 g"], "c": "p"})
    np.testing.assert_array_equal(schema.encode(rows).values[:, 0], [2, 3, np.nan])


@pytest.mark.parametrize(
    ("cells", "codes"),
    [([1, 2], [0, 1]), ([1.0, np.nan], [0, np.nan]), (["1", "2", "02"], [0, np.nan, 1]), ([None, pd.NA], [np.nan] * 2)],
)
def test_codes_that_arrive_in_another_dtype(cells, codes):
    schema = learn("c\n1\n1\n02\nA\n")
    np.testing.assert_array_equal(schema.encode(pd.DataFrame({"c": cells})).values[:, 0], codes)


def test_unseen_unreadable_and_infinite_cells_are_blank_and_noted():
    schema = learn("n,c\n1,p\n3,q\n")
    rows = pd.DataFrame({"n": ["1.7", "soon", "inf", "9"], "c": ["z", "z", None, "p"]})
    np.testing.assert_array_equal(schema.encode(rows).values.T, [[1.7, np.nan, np.nan, 9], [np.nan] * 3 + [0]])
    assert schema.notes(rows) == [
        "The column 'n' is not a number in 1 row ('soon'), read as blank.",
        "The column 'c' has a category unseen in training in 2 rows ('z'), read as blank.",
    ]
    assert schema.outside_range(rows).tolist() == [False, False, True, True]


def test_with_time_other_dates_give_ages():
    text = "now,built\n2025-03-11,2025-03-01\n"
    assert learn(text, "now").encode(read_cells(text.encode())).values[0, -1] == 10


def test_a_worker_opens_features_without_pandas():
    code = "import pickle, sys; print(len(pickle.load(sys.stdin.buffer)), {'pandas', 'pydantic'} & set(sys.modules))"
    printed = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(SCHEMA.encode(TABLE.frame)))
    assert printed.split() == [b"4", b"set()"]
