from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reshift.cli.knowledge import parse_shares
from reshift.core.errors import InputError
from reshift.inputs.classes import Classes
from reshift.inputs.finding import labelled_columns
from reshift.inputs.shares import read_shares
from reshift.storage.atomic import replacing
from reshift.tables.table import Table
from reshift.tables.user_files import parse_table, read_table
from tests.support.writing import write_table

CLEAN = "id,label,cat,dog\n007,cat,0.8,0.2\n008,dog,0.25,0.75\n009,dog,0.4,0.6\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
ARFF = (
    "% a note\n@RELATION r\n@attribute id string\n@attribute label {cat,dog}\n@attribute "
    "confidence.cat real\n@attribute confidence.dog real\n@data\n"
)
ARFF += CLEAN.partition("\n")[2]
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": SEMICOLONS,
    "mark and Windows line ends": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title": "Predictions, May\n\n" + CLEAN,
    "full-width title": "Model:,rf,May,\n" + CLEAN,
    "padded title": "Predictions;;;\n;;;\n" + SEMICOLONS,
    "separator line": "sep=;\n" + SEMICOLONS,
    "quotes": (
        '"id","label","cat","dog"\n"007","cat","0.8","0.2"\n"a ""b"",\nc","dog","0.25","0.75"\n9,dog,"0.4","0.6"\n'
    ),
    "stray quote": CLEAN.replace("007", '7" disk'),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "letter case": CLEAN.replace("cat,dog", "CAT,Dog"),
    **{
        prefix: CLEAN.replace("cat,dog", f"{prefix}cat,{prefix}dog")
        for prefix in ("confidence.", ".pred_", "prob_", "p_")
    },
}
LOSSY = {
    "empty rows": CLEAN.replace("008", "\n  \n,,,\n008") + ",,,\n",
    "spaces": CLEAN.replace(",", " , "),
    "arff": ARFF,
}


def read(text):
    table = parse_table(text if isinstance(text, bytes) else text.encode(), "f.csv")
    return labelled_columns(table, table.require("label", "the label"))


@pytest.mark.parametrize("name", FORMS | LOSSY)
def test_every_form_gives_the_same_values(name):
    found, labels = read((FORMS | LOSSY)[name])
    assert found.values.tolist() == [[0.8, 0.2], [0.25, 0.75], [0.4, 0.6]]
    assert labels.tolist() == [0, 1, 1]


@pytest.mark.parametrize("name", FORMS)
def test_writing_back_the_same_numbers_gives_the_same_bytes(name, tmp_path):
    found, _ = read(FORMS[name])
    write_table(tmp_path / "out.csv", found.table, found.replaced_by(found.table, found.values))
    assert (tmp_path / "out.csv").read_bytes() == FORMS[name].encode()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "f.csv is empty"),
        ("id,label,cat,dog\n", "no data rows"),
        (CLEAN.partition("\n")[2], "row 1 holds numbers"),
        (
            "Title\n\n" + CLEAN.replace("008", "\n008").replace("0.25", "high"),
            "row 6, column 'cat': 'high' is not a number",
        ),
        (CLEAN.replace("0.25", ""), "row 3, column 'cat': the cell is blank"),
        (CLEAN.replace("0.25", "NaN"), "row 3, column 'cat': 'NaN' is not a number"),
        (CLEAN.replace("008,dog", "008,dgo"), "row 3, column 'label': no probability column for the class 'dgo'"),
        (CLEAN.replace("0.25", "0,25"), "row 3 has 5 cells"),
        (CLEAN.replace("id,", "cat,"), "columns 1 and 3 are both named 'cat'"),
        (CLEAN.replace("0.2\n", '"0.2\n'), "row 2, column 'dog': '\"0.2' is not a number"),
        ("label,cat,dog,p_cat,p_dog\ncat,1,0,1,0\ndog,0,1,0,1\n", "'cat', 'p_cat' could each hold"),
        (CLEAN.replace("007", "é").encode("cp1252"), "row 2 is not utf-8 text"),
        (b"PK\x03\x04", "workbook"),
        (b"PAR1 cut", "damaged Parquet"),
        (ARFF.replace("008,dog", "008,10%"), "not valid ARFF"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_class_that_no_label_names_is_still_found():
    found, _ = read("label,.pred_class,.pred_a,.pred_b,.pred_c\na,a,0.7,0.2,0.1\nb,b,0.1,0.6,0.3\n")
    assert found.classes == ["a", "b", "c"]


@pytest.mark.parametrize(
    "text", ["score\n0.5\n0.25\n", "score\n0,5\n0,25\n", "Title\nscore\n0.5\n0.25", ",score\n0,0.5\n1,0.25\n"]
)
def test_one_column(text):
    table = parse_table(text.encode(), "f.csv")
    assert table.numbers(table.require("score", "")).tolist() == [0.5, 0.25]


def test_a_table_of_words_keeps_its_header_and_its_verdicts_are_numbers():
    table = parse_table(b"case,judge,human\nx,False,\ny,True,\nz,TRUE,True\n", "f.csv")
    assert table.names == ["case", "judge", "human"] and table.numbers(1).tolist() == [0, 1, 1]


@pytest.mark.parametrize("text", ["1,0\n0.9,0.1\n", "0,1\n0.9,0.1\n1,0\n", "1\n0.9\n"])
def test_a_first_row_of_digits_may_be_votes(text):
    with pytest.raises(InputError, match="may be a header or a row"):
        parse_table(text.encode(), "f.csv")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("array", [[[1.0, 0.0], [0.9, 0.1]], [1.0, 0.9]])
def test_the_header_that_pandas_gives_an_array(array):
    table = parse_table(pd.DataFrame(array).to_csv(index=False).encode(), "f.csv")
    assert table.has_header and table.numbers(0).tolist() == [1, 0.9]


def test_a_decimal_zero_is_0():
    assert Table("f", pa.table({"tier": pa.array([0], pa.decimal128(38, 9))})).categories(0)[0] == ["0"]


def test_a_comma_that_may_mark_thousands_is_refused():
    with pytest.raises(InputError, match="decimals or thousands"):
        parse_table(b"a;b\n1,234;1\n567;2\n", "f.csv").numbers(0)


def test_formats_convert_without_touching_other_columns(tmp_path):
    found, _ = read(CLEAN.replace("008", '"N,A"'))
    table = found.table
    for name in ("a.parquet", "b.tsv", "c.csv"):
        write_table(tmp_path / name, table, found.replaced_by(found.table, found.values))
        table = read_table(tmp_path / name)
    assert pd.read_parquet(tmp_path / "a.parquet")["id"].tolist() == ["007", "N,A", "009"]
    assert (tmp_path / "b.tsv").read_text().splitlines()[2] == "N,A\tdog\t0.25\t0.75"
    assert (tmp_path / "c.csv").read_text() == CLEAN.replace("008", '"N,A"')


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "kept.csv"
    path.write_text("old")
    with pytest.raises(OSError, match=r"kept\.csv"), replacing(path) as stream:
        stream.write(b"half")
        raise OSError(28, "No space left on device")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


many = settings(max_examples=10 * settings().max_examples)
PIECES = st.sampled_from([*",;\t|\"\n\r .%?{}'\\\0=-e09é\ufeff", "", "0.5", "cat", "label", "@data", "1e999", "٣"])


@many
@given(
    st.sampled_from([*FORMS.values(), *LOSSY.values()]),
    st.lists(st.tuples(st.integers(0, 300), st.integers(0, 6), PIECES), max_size=4),
)
def test_fuzz_a_damaged_table_is_read_or_refused_in_one_line(text, edits):
    for place, length, piece in edits:
        place %= len(text) + 1
        text = text[:place] + piece + text[place + length :]
    try:
        found, labels = read(text)
    except InputError as error:
        assert str(error).startswith("f.csv") and "\n" not in str(error)
    else:
        assert np.isfinite(found.values).all() and len(labels) == len(found.values)


@many
@given(st.lists(st.text(st.sampled_from('a,;\t|" \n0.é'), max_size=6), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_fuzz_any_text_cell_comes_back_untouched(tmp_path_factory, cells, separator):
    frame = pd.DataFrame({"note": cells, "label": "cat", "cat": 0.25, "dog": 0.75})
    text = frame.to_csv(sep=separator, index=False)
    found, _ = read(text)
    path = Path(tmp_path_factory.getbasetemp(), "fuzzed.csv")
    write_table(path, found.table, found.replaced_by(found.table, found.values))
    assert path.read_bytes() == text.encode()


@many
@given(st.lists(PIECES | st.sampled_from(["a=", "b=", "1", "50%", "0,5"]), max_size=10).map("".join))
def test_fuzz_typed_shares_are_a_distribution_or_refused(text):
    try:
        typed = parse_shares(text, "--prior")
        named = isinstance(typed, dict) and len(typed) > 1
        shares, _ = read_shares(typed, Classes.of(typed) if named else Classes.of("ab", one_column=True), "--prior")
    except InputError as error:
        assert str(error).startswith("--prior") and "\n" not in str(error)
    else:
        assert shares.lower.min() >= 0 and shares.upper.max() <= 1
        assert "?" in text or ".." in text or shares.lower.sum() == pytest.approx(1)
