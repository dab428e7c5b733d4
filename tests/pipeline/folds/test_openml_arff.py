"""ARFF as Weka and OpenML's uploaders write it."""

import tracemalloc

import numpy as np
import pytest

from reshift.core.errors import InputError
from reshift.pipeline.folds.openml import datasets
from reshift.pipeline.folds.openml.datasets import parse_dataset
from reshift.tables.arff import ArffFile

CLEAN = "@relation r\n@attribute x numeric\n@attribute day string\n@attribute class {a,'b % c',5%}\n@data\n"
ROWS = "1.5,'2020-01-01',5%\n?,?,'b % c'\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("string", "date"),
        ("string", "DATE \"yyyy-MM-dd'T'HH:mm:ss\""),
        ("numeric", "numeric % it's in metres"),
        ("numeric", "real%metres"),
        ("numeric", "real [0, 9]"),
        ("5%}", "5%} % the {target}"),
        ("class {a,", "'class'{ 'a' , "),
        ("@attribute x ", "\t@ATTRIBUTE\tx\t"),
        ("@relation r", "\ufeff% a title\n\n@relation two words"),
        ("@data", "@DATA % rows\n% none here\n"),
        (",5%\n", ",5% % odd\n"),
        ("\n", "\r\n"),
        ("\n", "\r"),
    ],
)
def test_every_spelling_gives_the_same_table(old, new):
    table = ArffFile((CLEAN + ROWS).replace(old, new).encode(), "the file").table()
    assert table.cells.to_pydict() == {"x": [1.5, None], "day": ["2020-01-01", None], "class": ["5%", "b % c"]}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (CLEAN + ROWS + "% fine\n1,2\n", "line 9"),
        (CLEAN + "1,café,a\n", "line 6 holds bytes that are not UTF-8"),
        (CLEAN.replace("string", "relational") + ROWS, "line 3 declares no type"),
        (CLEAN.replace("{a,", "{" + "a," * 200 + "a b,") + ROWS, "line 4 declares no type"),
        (CLEAN.replace("@data", ""), "no @data line"),
        (CLEAN.replace("class", "Klass") + ROWS, "no single column 'class'"),
    ],
)
def test_a_bad_file_is_refused_with_the_place(text, reason):
    with pytest.raises(InputError, match=reason):
        parse_dataset(text.encode("latin-1"), "", "class")


def test_sparse_and_dense_rows_mean_the_same():
    dense = parse_dataset((CLEAN + "0,?,a\n2,?,5%\n?,?,?\n").encode(), "", "class")
    assert dense.labels.tolist() == [0, 2, -1]
    for rows in ("{}\n{0 2,2 5%}\n{0 ?,2 ?}\n", "{}\n2,?,5%\n{0 ?,2 ?}\n"):
        sparse = parse_dataset((CLEAN + rows).encode(), "", "class")
        assert sparse.labels.tolist() == dense.labels.tolist()
        np.testing.assert_array_equal(sparse.features, dense.features)


def test_a_wide_sparse_file_stays_small_and_keeps_its_measurements():
    rows, words = 8000, 5000
    header = "".join(f"@attribute w{word} numeric\n" for word in range(words))
    text = f"@relation r\n{header}@attribute size real\n@attribute class {{a,b}}\n@data\n"
    text += "".join(f"{{{row % words} 1,{words} {row}}}\n" for row in range(rows))
    tracemalloc.start()
    dataset = parse_dataset(text.encode(), "", "class")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows * words * 8 / 20 and dataset.features.T.tolist() == [list(range(rows))]


def test_too_many_features_are_refused_before_they_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets, "MAX_FEATURE_CELLS", 2)
    (tmp_path / "data").write_text(CLEAN + ROWS + "not even a row\n")
    with pytest.raises(InputError, match="too large: 3 rows of 1 numeric"):
        parse_dataset(tmp_path / "data", "", "class", labels_only=True)
