"""Files that change, that are too large, or that are of a format which is not read."""

import gzip
import io
import os
import pickle
import re
import stat
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from reshift.core.errors import InputError
from reshift.storage.atomic import replacing
from reshift.tables.table import MAX_LINE, Layout
from reshift.tables.user_files import open_table, parse_table
from tests.support.writing import write_table

TABLE = "a,b\n0.2,0.8\n0.6,0.4\n"


def workbook(rows, **cells):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    for cell in (cell for cell in book.active._cells.values() if cell.data_type == "f"):
        cell.data_type = "s"
    book.save(stream)
    return stream.getvalue()


def append(path):
    with path.open("a") as stream:
        stream.write("0.9,0.1\n")


def swap(path):
    path.with_name("new").write_text(TABLE)
    path.with_name("new").replace(path)


def rewrite_in_place(path):
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text(TABLE.replace("0.2,0.8", "0.8,0.2"))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("change", [append, swap, rewrite_in_place, os.remove])
@pytest.mark.parametrize("between_readings", [True, False])
def test_a_file_that_changes_is_refused(tmp_path, change, between_readings):
    path = tmp_path / "in.csv"
    path.write_text(TABLE)
    with open_table(path, Layout()) as file:
        if between_readings:
            file.whole()
        pieces = file.pieces()
        if not between_readings:
            next(pieces)
        change(path)
        with pytest.raises(InputError, match=r"in\.csv changed while it was being read"):
            list(pieces)


@pytest.mark.parametrize("start", [b'{"a":"', b"a,b\n1,2\n1,"])
def test_an_endless_line_is_refused_at_the_limit(start):
    # The archive is damaged just past the limit, so reading on would give another message.
    packed = gzip.compress(start) + gzip.compress(b"x" * 2**20) * (MAX_LINE // 2**20 + 4) + b"damage"
    with pytest.raises(InputError, match=f"over the limit of {MAX_LINE:,} characters"):
        parse_table(packed, "in.gz")


def test_a_stray_cell_far_from_the_table_is_refused():
    with pytest.raises(InputError, match=r"at row 3,000, with 16,384 columns.*limit"):
        parse_table(workbook([["a", "b"], [0.5, 0.5]], XFD3000=1), "in.xlsx")


def test_a_workbook_is_read_past_a_wrong_range():
    wrong = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook([["a", "b"], *[[0.5, 0.5]] * 9]))) as old,
        zipfile.ZipFile(wrong, "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, re.sub(rb'<dimension ref="A1:B10"', b'<dimension ref="A1:A3"', old.read(name)))
    assert b"A1:A3" in wrong.getvalue()
    assert parse_table(wrong.getvalue(), "in.xlsx").cells.shape == (9, 2)


def test_a_workbooks_text_is_guarded(tmp_path):
    table = parse_table(workbook([["=title"], ["@n", "x", "a"], ["=1+1", -1e-7, 0.5], ["-b,c", 1, 0.5]]), "in.xlsx")
    write_table(tmp_path / "out.csv", table, {2: np.array([0.25, 0.75])})
    assert (tmp_path / "out.csv").read_bytes() == b"'=title,,\n'@n,x,a\n'=1+1,-1e-07,0.25\n\"'-b,c\",1,0.75\n"


def test_a_hidden_sheet_is_not_the_first():
    book, stream = openpyxl.load_workbook(io.BytesIO(workbook([["a"], [0.5]]))), io.BytesIO()
    hidden = book.create_sheet("old", 0)
    hidden.append(["b"])
    hidden.sheet_state, book.active = "hidden", 1
    book.save(stream)
    assert parse_table(stream.getvalue(), "in.xlsx").names == ["a"]


def test_another_sheet_with_the_same_headings_is_refused():
    def beside(row):
        book, stream = openpyxl.load_workbook(io.BytesIO(workbook([["March"], ["a", "b"], [0.5, 0.5]]))), io.BytesIO()
        book.create_sheet("April").append(row)
        book.save(stream)
        return parse_table(stream.getvalue(), "in.xlsx")

    with pytest.raises(InputError, match="'Sheet' and 'April'"):
        beside(["b", "a", "c"])
    with pytest.warns(UserWarning, match="only the first"):
        assert beside(["a", "means cat"]).names == ["a", "b"]


def test_arff_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "arff", None)
    with pytest.raises(InputError, match="needs the extra 'arff'"):
        parse_table(b"@relation r\n@attribute a real\n@data\n0.5\n", "in.arff")


def test_an_arff_integer_keeps_its_fraction():
    table = parse_table(b"@relation r\n@attribute a integer\n@data\n0.5\n", "in.arff")
    assert table.numbers(0).tolist() == [0.5]


def test_rows_are_counted_past_an_empty_one_that_ends_otherwise():
    table = parse_table(b"a,b\n0.2,0.8\n \r0.6,0.4\n", "in.csv")
    assert [table.row_number(row) for row in range(len(table))] == [2, 4]


def test_other_formats_and_encodings_are_refused():
    stata = io.BytesIO()
    pd.DataFrame({"a": [0.5]}).to_stata(stata)
    for content in (stata.getvalue(), pickle.dumps([1]), TABLE.encode("utf-16"), TABLE.encode("utf-16-le")):
        with pytest.raises(InputError, match=r"is not utf-8 text; save the file as Parquet.*or name its encoding"):
            parse_table(content, "in")
    with pytest.raises(InputError, match="row 2 is not utf-8 text"):
        parse_table(b'{"a":1}\n{"a":"\xe9"}', "in")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"a":1}\n{"a":1,"b":2,"a":3}\n', "row 2: the key 'a' is there twice"),
        (b'{"a":1,"a":"\\u003a"}\n', "row 1: the key 'a' is there twice"),
        (b'{"a":1}\n{"a":', "row 2: Expecting value"),
        (b'[{"a":0.5,"b":0.5}]', "this is a list"),
        (b'{"a":' + b"[" * 100_000, "row 1: maximum recursion"),
    ],
    ids=range(5),
)
def test_faults_in_json_name_their_row(content, message):
    with pytest.raises(InputError, match=message):
        parse_table(content, "in.jsonl")


def test_the_draft_of_a_private_file_is_private(tmp_path):
    path = tmp_path / "private.csv"
    path.touch()
    path.chmod(0o640)
    with replacing(path):
        (draft,) = tmp_path.glob(".*")
        assert stat.S_IMODE(draft.stat().st_mode) == 0o600
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
