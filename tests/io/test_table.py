import gzip
from datetime import datetime, time, timedelta

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from ilpmine.core.errors import InputError
from ilpmine.io import limits
from ilpmine.io.tables.durations import parse_duration
from ilpmine.io.tables.table import Spelling, read_table
from tests.io.writers import write

NAN = float("nan")
CLEAN = "id,value\n007,1.5\nNA,-2.25\n"


@pytest.fixture
def column(tmp_path):
    """A table whose column `v` holds these cells."""

    def make(*cells, spelling=None):
        text = "id\tv\n" + "".join(f"{i}\t{cell}\n" for i, cell in enumerate(cells))
        return read_table(write(tmp_path / "t.tsv", text), spelling=spelling)

    return make


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN + "\0\0\0",
        "\ufeff" + CLEAN,
        CLEAN.replace(",", "\t"),
        "sep=;\nid;value\n007;1,5\nNA;-2,25\n",
        'id,value\n"007","1,5"\n"NA","−2,25"\n',
        " ID , Value (m) \n 007 , 1.5\n NA , -2.25\n",
        "Kitchen study, wave 2, by A. Rater\n\n" + CLEAN,
        "Title,\nrate,100\n,\nid,value\n\n007,1.5\n,\n# a remark\nNA,-2.25\n\n",
        "Title\nid,value\n007,1.5\n# so, then, on\nNA,-2.25,",
        "id,value\n007,1.5,\nNA,-2.25,,\n",
        "id,value\n007,1.5\nid,value\nNA,-2.25\n",
        ',value,note,id\n0,1.5,"a, b\nc",007\n1,-2.25,,NA\n',
    ],
)
def test_each_way_of_saving_text_gives_the_same_cells(tmp_path, text):
    table = read_table(write(tmp_path / "t.csv", text), ["id", "value"])
    assert list(table.text("id")) == ["007", "NA"]
    assert list(table.numbers("value")) == [1.5, -2.25]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("hésitation répétée", "utf-8"),
        ("パンを焼く", "utf-8-sig"),
        ("パンを焼く", "utf-16"),
        ("パンを焼いてからバターを塗る。次にコーヒーを入れる", "cp932"),
        ("バターを塗る", "euc_jp"),
        ("crème brûlée", "cp1252"),
        *((name, "cp1252") for name in ("Käse rühren", "Käse", "crème", "Gerät", "Straße")),
    ],
)
def test_encodings(tmp_path, name, encoding):
    path = write(tmp_path / "t.csv", f"subtask,start\n{name},1\n{name},2\n", encoding)
    assert list(read_table(path).text("subtask")) == [name, name]


def test_a_stated_encoding_is_used(tmp_path):
    path = write(tmp_path / "t.csv", "subtask,start\nчай,1\n", "cp1251")
    assert read_table(path, spelling=Spelling("cp1251")).text("subtask")[0] == "чай"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1 234,5", "1,5E-2"], [1234.5, 0.015]),
        (["１２.５", "'3"], [12.5, 3]),
        (["", "NaN", "null", "#N/A", "-Infinity", "2"], [NAN] * 5 + [2]),
    ],
)
def test_numbers(column, cells, expected):
    np.testing.assert_array_equal(column(*cells).numbers("v"), expected)


def test_stated_marks_and_markers(column):
    table = column("1,234", "-999", "lost", spelling=Spelling(None, ",", ("-999", "lost")))
    np.testing.assert_array_equal(table.numbers("v"), [1.234, NAN, NAN])


def test_flags(column):
    table = column("Yes", "no", "TRUE", "False", "1", "0.0", "WAHR", "", "NA")
    np.testing.assert_array_equal(table.flags("v"), [1, 0, 1, 0, 1, 0, 1, NAN, NAN])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1:02:03.5", "00:00:07,25", ""], [3723.5, 7.25, NAN]),
        (["02:03.5", "10:00"], [123.5, 600]),
        (["1:30 PM", "12:00:01 AM"], [48600, 1]),
        (["1970-01-02 00:00:01.5", "1970-01-03"], [86401.5, 172800]),
        (["1970-01-02T09:00:00+09:00", "1970-01-02T00:00:01Z"], [86400, 86401]),
        (["02.01.1970 00:01", "03.01.1970 00:01"], [86460, 172860]),
        (["02/01/1970", "13/01/1970"], [86400, 12 * 86400]),
        (["1/2/70 1:00 PM", "1/13/70 0:00"], [86400 + 13 * 3600, 12 * 86400]),
        (["1970/1/2 0:01", "1970年1月3日 0:01"], [86460, 172860]),
    ],
)
def test_times(column, cells, expected):
    np.testing.assert_array_equal(column(*cells).times("v").values, expected)


@pytest.mark.parametrize(
    ("kind", "cells", "message"),
    [
        ("numbers", ["1,234", "2,500"], "row 2.*decimal comma or a thousands separator"),
        ("numbers", ["1.5", "2.5", "3,5"], "row 4.*another decimal mark"),
        ("numbers", ["1", "about 2"], "t.tsv, row 3, column 'v': 'about 2' is not a number"),
        ("numbers", ["1", "1e200"], "row 3.*too large"),
        ("flags", ["1", "2"], "row 3.*not 1/0"),
        ("times", ["01/02/2024", "03/02/2024"], "day or the month first"),
        ("times", ["10:30", "11:45"], "minutes:seconds or hours:minutes"),
        ("times", ["0:00:01", "0:00:02", "0:00:03:12"], "row 4.*not a time"),
        ("times", ["2024-01-01 10:00Z", "2024-01-01 11:00"], "row 3.*no time zone"),
        ("times", ["2024-01-01", "2024-02-30"], "row 3.*not a time"),
    ],
)
def test_unclear_cells_are_refused_with_their_row(column, kind, cells, message):
    with pytest.raises(InputError, match=message):
        getattr(column(*cells), kind)("v")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("id,value\nA,1,5\n", "row 2: 3 cells under a header of 2. Decimal commas"),
        ('id,value\n"A,1\nB,2\nC,3\n', "row 2: a quotation mark"),
        ('id,value\nA,"1\nB,2\nC,3\n', "row 2: a quotation mark"),
        ("id,value,VALUE \nA,1,2\n", "could each be"),
        ("id,valeu\nA,1\n", "no column 'Value'.*Did you mean 'valeu'"),
    ],
)
def test_unclear_tables_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_table(write(tmp_path / "t.csv", text), ["id"]).numbers("Value")


def test_rows_are_numbered_as_in_the_file(tmp_path):
    table = read_table(write(tmp_path / "t.csv", "Title\n\nid,v\nA,1\n\nB\nC,3\n"), ["id"])
    assert list(table.rows) == [4, 6, 7]


def test_excel_keeps_text_and_reads_its_times(tmp_path):
    book = Workbook()
    book.active.append(["These notes are on the first sheet"])
    book.create_sheet("empty")
    sheet = book.create_sheet("data")
    sheet.append([])
    sheet.append(["id", "clock", "span", "when", "flag"])
    sheet.append(["007", time(0, 1, 2, 500_000), timedelta(hours=25), datetime(1970, 1, 2), True])
    sheet.append([7, time(1, 0), timedelta(seconds=1.25), datetime(1970, 1, 2, 0, 1), False])
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", ["id"])
    assert list(table.text("id")) == ["007", "7"]
    assert list(table.times("clock").values) == [62.5, 3600]
    assert list(table.times("span").values) == [90_000, 1.25]
    assert list(table.times("when").values) == [86_400, 86_460]
    assert list(table.flags("flag")) == [1, 0]
    assert list(table.rows) == [3, 4]

    book.copy_worksheet(sheet)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="sheets 'data', 'data Copy'"):
        read_table(tmp_path / "t.xlsx", ["id"])


def test_frames_with_mixed_and_nullable_columns():
    frame = pd.DataFrame(
        {
            "id": ["007", 7, None],
            "group": pd.Categorical(["a", "b", "a"]),
            "flag": pd.array([True, None, False]),
            "span": pd.to_timedelta([1.5, 2, None], unit="s"),
        }
    )
    table = read_table(frame)
    assert list(table.text("id")) == ["007", "7", ""]
    assert list(table.text("group")) == ["a", "b", "a"]
    np.testing.assert_array_equal(table.flags("flag"), [1, NAN, 0])
    np.testing.assert_array_equal(table.times("span").values, [1.5, 2, NAN])


def test_the_size_limit_holds_after_unpacking(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode() * 100))
    for path in (tmp_path / "t.csv.gz", write(tmp_path / "t.csv", CLEAN * 100)):
        with pytest.raises(InputError, match="more than the limit"):
            read_table(path)


def test_durations():
    assert [parse_duration(text) for text in ("0.5s", "2min", "4 h", "250ms", 3)] == [
        0.5, 120, 14_400, 0.25, 3,
    ]  # fmt: skip
    assert parse_duration("2s", unit_s=0.001) == parse_duration("2000", unit_s=0.001) == 2000
    assert parse_duration(pd.Timedelta("4s"), unit_s=0.001) == 4000
    for text in ("0", "-1s", "5m", "nan", "1e999", ""):
        with pytest.raises(InputError, match=r"--window: .* not a positive duration"):
            parse_duration(text, "--window")
