import bz2
import gzip
import io
import lzma
import pickle
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from ddmo.config import ReadOptions, SearchConfig
from ddmo.data import AmbiguousError, find_table, keep_table, limits, load_table, read_cells, read_table
from ddmo.errors import DataError

CLEAN = """city,size,count,day,ok
Köln,1234.5,3,2025-03-04,true
São Paulo,-0.25,12,2025-03-25,false
NA,,7,2025-12-01,true
Köln,7.125,1,2024-02-29,false
"""
HEADER, BODY = CLEAN.split("\n", 1)
SEMICOLONS = CLEAN.replace(",", ";")


def zipped(**files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def sheet_rows():
    frame = read_table(CLEAN.encode())
    return [list(frame), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]


SAVED = {
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows code page": CLEAN.encode("cp1252"),
    "split accents": unicodedata.normalize("NFD", CLEAN),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "title": f"Sales by city\n\n{CLEAN}",
    "title with a comma": f"Sales, by city, 2025\n{CLEAN}",
    "padded title": f"Sales,,,,\n,,,,\n{CLEAN}",
    "comments": f"# made: today\n# by: a, b, c, d, e\n{CLEAN}",
    "separator line": f"sep=;\n{SEMICOLONS}",
    "group names": f"Where,What,,When,\n{CLEAN}",
    "units row": f"{HEADER}\n,m²,-,,\n{BODY}",
    "empty rows": CLEAN.replace("\nNA", "\n\n,,,,\n  \nNA") + ",,,,\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "separator after each row": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "padding": CLEAN.replace(",", " , "),
    "quotes": "\n".join('"' + line.replace(",", '", "') + '"' for line in CLEAN.splitlines()),
    "repeated header": CLEAN.replace("\nNA", f"\n{HEADER}\nNA"),
    "totals and a remark": f"{CLEAN}Total,1241.375,23,,\n\nSource: the sales office\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode(), 1),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(table=CLEAN),
}


def assert_same_as_clean(source):
    table, clean = load_table(source), load_table(CLEAN.encode())
    pd.testing.assert_frame_equal(table.frame, clean.frame, check_exact=True)
    assert (table.kinds, table.digest) == (clean.kinds, clean.digest)


def test_the_clean_file():
    table = load_table(CLEAN.encode(), name="sales.csv.gz")
    assert table.name == "sales"
    assert list(table.kinds.values()) == ["category", "number", "number", "date", "boolean"]
    assert table.frame.iloc[1].tolist() == ["São Paulo", -0.25, 12, pd.Timestamp("2025-03-25"), False]
    assert table.frame["city"][2] == "NA"
    assert load_table(table) is table


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_table(way):
    assert_same_as_clean(SAVED[way].encode() if isinstance(SAVED[way], str) else SAVED[way])


def test_every_format_gives_the_same_table(tmp_path):
    frame = read_table(CLEAN.encode())
    frame.to_parquet(tmp_path / "table.bin")
    assert_same_as_clean(tmp_path / "table.bin")
    assert_same_as_clean(frame.set_axis([5, 5, 1, 0]))
    assert_same_as_clean(workbook(notes=[["Read me"]], data=[["Title"], [], *([None, *row] for row in sheet_rows())]))


def test_the_notes_say_how_the_file_was_read():
    notes = load_table(f"Title\n{SAVED['decimal commas']}".encode("cp1252")).notes
    assert notes == [
        "Read as cp1252 text, which gives 'Köln', separated by semicolons.",
        "Skipped 1 line above the header.",
        "Read 'size' with a decimal comma.",
    ]


@pytest.mark.parametrize(
    ("encoding", "city"),
    [("cp1251", "Москва"), ("cp1253", "Αθήνα"), ("cp1250", "Wrocław"), ("cp936", "北京"), ("cp932", "名古屋、東京")],
)
def test_another_code_page_is_asked_for_and_never_garbled(encoding, city):
    text = f"city,size\n{city},1\nRome,2\n"
    with pytest.raises(AmbiguousError, match="set the option encoding") as raised:
        read_table(text.encode(encoding))
    assert encoding in raised.value.choices
    for data in (text.encode(encoding), text.encode(), text.encode("utf-16")):
        assert read_table(data, encoding=encoding).city.tolist() == [city, "Rome"]


def test_western_text_needs_no_question_and_is_shown(caplog):
    cells = ["Größe", "ação", "20 °C", "Nm³/h", "±5 µm", "££££", "¿Qué?", "Jyväskylä", "“½”"]
    assert read_table("".join(f"{cell},1\n" for cell in ["name", *cells]).encode("cp1252"))["name"].tolist() == cells
    assert "cp1252 text, which gives 'Größe'" in caplog.text


def test_an_opendocument_sheet_is_read():
    def cell(value):
        if isinstance(value, pd.Timestamp):
            return f'<table:table-cell office:value-type="date" office:date-value="{value.date()}"/>'
        if isinstance(value, bool):
            return f'<table:table-cell office:value-type="boolean" office:boolean-value="{str(value).lower()}"/>'
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        kind = "" if value is None else f'office:value-type="float" office:value="{value}"'
        return f"<table:table-cell {kind}/>"

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in sheet_rows())
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<office:spreadsheet><table:table table:name="sales">{rows}</table:table></office:spreadsheet>',
    }
    assert_same_as_clean(zipped(**parts))


def test_an_old_excel_sheet_is_read():
    assert_same_as_clean(Path(__file__).with_name("clean.xls"))


def test_several_sheets_are_settled_by_option_or_target():
    data = workbook(costs=[["a", "b"], [1, 2]], sales=sheet_rows())
    with pytest.raises(AmbiguousError, match="'costs' and 'sales'") as raised:
        load_table(data)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.option, error.choices) == ("sheet", ("costs", "sales"))
    assert list(read_table(data, sheet="costs")) == ["a", "b"]
    assert "city" in load_table(data, SearchConfig(target="ok")).kinds
    with pytest.raises(DataError, match="did you mean 'sales'"):
        read_table(data, sheet="sale")


def test_a_number_in_a_workbook_is_never_taken_for_thousands():
    frame = read_table(workbook(data=[["a", "b", "c"], [1.234, "1,5", 1.234], [2.345, "2,5", "n/a"]]))
    assert frame.iloc[0].tolist() == [1.234, 1.5, 1.234]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("x\nNew York\nSan Jose\n", {"x": ["New York", "San Jose"]}),
        ("  x     y\n1.5   2\n 10   3\n", {"x": [1.5, 10], "y": [2, 3]}),
        (",a\n0,p\n1,q\n", {"column 1": [0, 1], "a": ["p", "q"]}),
        ("Name,Bo\nCity,Ulm\n\na,b,c\nx,y,z\n", {"a": ["x"], "b": ["y"], "c": ["z"]}),
        ("# a,b\n1,2\n3,4\n", {"# a": [1, 3], "b": [2, 4]}),
        ("a,b\n1,5 €\n2,−6\n", {"a": [1, 2], "b": [5, -6]}),
        ("0,1\n5,6\n7,8\n", {"0": [5, 7], "1": [6, 8]}),
        ('a,b\n1,"p\nq"\n2,5" pipe\n', {"a": [1, 2], "b": ["p\nq", '5" pipe']}),
        ("a,b\n1,p;q\n2,r;s\n", {"a": [1, 2], "b": ["p;q", "r;s"]}),
        ("a,b\n1,p\0\0\n2,q\n", {"a": [1, 2], "b": ["p", "q"]}),
        ("Made by,Ann\n\na,b\n1,2\n3,4\n", {"a": [1, 3], "b": [2, 4]}),
        ("a,b\nx,1\ny,2\nz,3\nsum,4\n", {"a": ["x", "y", "z", "sum"], "b": [1, 2, 3, 4]}),
    ],
)
def test_unusual_layouts(text, expected):
    assert read_table(text.encode()).to_dict("list") == expected


def test_no_row_of_data_is_taken_for_a_header_or_for_units():
    assert len(read_table(b"a,,c\np,q,r\n1,2,3\ns,t,u\nv,w,x\n")) == 4
    assert len(read_table(b"a,b\nerror,p\n1.5,q\n2.5,p\n3.5,q\n")) == 4
    assert len(read_table(b"a,b\n1,2\n\nerror,error\n3,4\n")) == 3
    assert len(read_table(b"a,b\nn/a,n/a\n1,2\n2,3\n3,4\n")) == 4


def test_headers_stay_as_typed():
    names = ["stress [MPa]", "a:b", "a,b", "a.b", "**x**", "温度"]
    assert list(read_table(pd.DataFrame([range(6)], columns=names).to_csv(index=False).encode())) == names


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (b"a,b\n", "no rows"),
        (pd.DataFrame(), "no rows"),
        (b"x,x,y\n1,2,3\n", "repeats the name 'x'"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "repeats the name '1'"),
        (b"a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 cells"),
        (b"a,b\n1,2\n3,4,5,6\n", "Line 3 has 4 cells"),
        (b'a,b\n1,"p\n2,q\n3,r\n', "quote on line 2"),
        (b"1.5,2.5\n3.5,4.5\n", "add a header"),
        (b"1,2,p\n3,4,q\n5,6,p\n", "add a header"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01", "not a table"),
        (b'[{"a": 1, "b": 2},\n{"a": 3, "b": 4}]', "not a table"),
        (gzip.compress(CLEAN.encode())[:40], "cut short"),
        (b"PAR1\x15 and no more", "damaged"),
        (b"\xd0\xcf\x11\xe0 and no more", "workbook cannot be opened"),
        (zipped(a=CLEAN, b=CLEAN), "2 files"),
        (",".join(f"c{i}" for i in range(20_001)).encode(), "limit is 20,000"),
        ("no such file.csv", "check the path"),
        ([1, 2], "from a list"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(source, cause):
    with pytest.raises(DataError, match=cause):
        load_table(source)


def test_the_size_limit_holds_for_what_a_file_unpacks_to(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 5_000)
    text = "a,b\n" + "1,2\n" * 2_000
    for data in (
        text.encode(),
        gzip.compress(text.encode()),
        zipped(a=text),
        pd.read_csv(io.StringIO(text)).to_parquet(),
    ):
        with pytest.raises(DataError, match="limit of 1 GB"):
            load_table(data)


def test_a_long_file_is_read_as_a_short_one():
    frame = read_table((f"{HEADER}\n" + BODY * 6_000).encode())
    assert len(frame) == 24_000
    pd.testing.assert_frame_equal(frame.tail(4).reset_index(drop=True), read_table(CLEAN.encode()))


def test_cells_stay_as_typed():
    assert read_cells(b"id;x\n007;1,50\n8;n/a\n").to_dict("list") == {"id": ["007", "8"], "x": ["1,50", "n/a"]}


def test_a_test_table_is_read_like_the_training_table():
    train = load_table(b"code;x;day\n01;1,5;25/03/2025\nA;2;01/02/2025\n")
    test = load_table(b"code;x;day\n1;1,234;03/04/2025\n", like=train)
    assert test.frame.iloc[0].tolist() == ["1", 1.234, pd.Timestamp("2025-04-03")]


def test_a_kept_table_is_found_exactly(tmp_path):
    table = load_table(SAVED["decimal commas"].encode(), ReadOptions(kinds={"count": "category"}), "sales")
    keep_table(table, tmp_path / "tables")
    found = find_table(table.digest, tmp_path / "tables")
    pd.testing.assert_frame_equal(found.frame, table.frame)
    assert {**vars(found), "frame": None, "digest": found.digest} == {**vars(table), "frame": None}
    assert find_table("0" * 32, tmp_path / "tables") is None
    assert find_table(f"../tables/{table.digest}", tmp_path / "tables") is None


def test_the_digest_follows_the_content():
    frames = [pd.DataFrame({name: values}) for name in "ab" for values in ([1, 2], [2, 1], [1, np.nan], ["p", "q"])]
    assert len({load_table(frame).digest for frame in frames}) == len(frames)
