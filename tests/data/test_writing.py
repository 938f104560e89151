import openpyxl
import pandas as pd
import pytest

from ddmo.data import read_cells, to_csv_bytes, write_table
from ddmo.errors import DataError

FRAME = pd.DataFrame({"=a": ["=1+1", "@x", "-1+2"], "typed": ["-1.5", "2", None], "id": ["007", "8", "9"], "n": -2.5})


def test_csv_holds_no_formula():
    assert to_csv_bytes(FRAME.set_axis([0, 0, 0])).decode().splitlines() == [
        "'=a,typed,id,n",
        "'=1+1,-1.5,007,-2.5",
        "'@x,2,8,-2.5",
        "'-1+2,,9,-2.5",
    ]
    assert to_csv_bytes(pd.DataFrame({"c": pd.Categorical(["=1", None]), "o": ["-1,5", -3]})).split()[1:] == [
        b'\'=1,"-1,5"',
        b",-3",
    ]


@pytest.mark.parametrize("text", [" =1", "\u00a0+a", "\x0b@a", "\n-a", "\ta", "\r1", "-1\n=a"])
def test_padding_hides_no_formula(text):
    assert f"'{text}" in to_csv_bytes(pd.DataFrame({"a": [text]})).decode()


def test_a_workbook_holds_no_formula(tmp_path):
    write_table(FRAME, tmp_path / "out.xlsx")
    header, first, *_ = openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows
    cells = [(cell.value, cell.data_type) for cell in (header[0], *first)]
    assert cells == [("=a", "s"), ("=1+1", "s"), (-1.5, "n"), ("007", "s"), (-2.5, "n")]


@pytest.mark.parametrize("suffix", ["csv", "TSV", "xlsx", "parquet"])
def test_ids_come_back_as_typed(tmp_path, suffix):
    write_table(FRAME, tmp_path / f"out.{suffix}")
    assert read_cells(tmp_path / f"out.{suffix}")["id"].tolist() == ["007", "8", "9"]


@pytest.mark.parametrize(("name", "cause"), [("out.doc", "end the name in"), ("nowhere/out.csv", "cannot be written")])
def test_a_bad_path_is_named(tmp_path, name, cause):
    with pytest.raises(DataError, match=cause):
        write_table(FRAME, tmp_path / name)
