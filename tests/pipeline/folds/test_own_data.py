"""Users' raw tables and logits."""

import numpy as np
import pandas as pd
import pytest

from reshift.core.errors import InputError
from reshift.pipeline.folds.datasets import read_raw
from reshift.studies.label_shift.data.own_logits import read_own_logits
from reshift.studies.label_shift.settings import OwnLogits
from tests.support.data import settings

CLEAN = "age,town,buys\n1.5,A,yes\n?,B,no\n3,A,yes\n"
ARFF = "@relation r\n@attribute age real\n@attribute town {A,B}\n@attribute buys {yes,no}\n@data\n"


def raw(folder, text, name="shop.csv", **keys):
    (folder / name).write_text(text)
    return read_raw(folder / name, settings(datasets={"folder": str(folder), **keys}).datasets)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (CLEAN, {}),
        (ARFF + CLEAN.partition("\n")[2], {}),
        ("Shop data\n\n" + CLEAN.replace(",", ";").replace(".", ",") + ";;\n", {}),
        (CLEAN.replace("\n", ",\n"), {}),
        (",age,town,buys\n0,1.5,A,yes\n1,,B,no\n2,3,A,yes \n", {}),
        ("BUYS,age,town,id\nyes,1.5,A,1\nno,NA,B,2\nyes,3,A,3\n", {"label": "buys", "drop": ["ID"]}),
    ],
)
def test_every_form_gives_the_same_dataset(tmp_path, text, keys):
    name, features, labels = raw(tmp_path, text, **keys)
    assert (name, labels.tolist(), features["town"].tolist()) == ("shop", ["yes", "no", "yes"], ["A", "B", "A"])
    np.testing.assert_array_equal(features.select_dtypes("number"), [[1.5], [np.nan], [3]])
    assert list(features) == ["age", "town"]


def test_spellings_of_a_class_agree_and_missing_labels_are_told_of(tmp_path, caplog):
    labels = raw(tmp_path, "x,y\n1,Yes\n2,yes\n3,None\n4,\n").labels
    assert labels[:3].tolist() == ["Yes", "Yes", "None"] and pd.isna(labels[3]) and "1 rows have no" in caplog.text


def test_numbers_among_words_are_categories_and_told_of(tmp_path, caplog):
    assert raw(tmp_path, "children,y\n1,a\n2,b\nmore,a\n").features["children"].tolist() == ["1", "2", "more"]
    assert "row 4, column 'children'" in caplog.text and "taken for categories" in caplog.text


def test_faults_of_a_raw_table_are_named(tmp_path):
    with pytest.raises(InputError, match=r"no column 'buy' \(the key datasets.label\); did you mean 'buys'"):
        raw(tmp_path, CLEAN, label="buy")
    with pytest.raises(InputError, match=r"row 22, column 'x'.*datasets.drop"):
        raw(tmp_path, "x,y\n" + "1.5,a\n" * 20 + "1.5 kg,b\n")


def test_a_name_to_drop_must_be_in_some_table(tmp_path):
    with pytest.raises(InputError, match=r"datasets.drop: no table .* has a column 'towm'; did you mean 'town'"):
        raw(tmp_path, CLEAN, drop=["towm"])
    (tmp_path / "empty.csv").touch()
    (tmp_path / "other.csv").write_text("id,x,y\n1,2,a\n")
    assert list(raw(tmp_path, CLEAN, drop=["id", "town"]).features) == ["age"]
    with pytest.raises(InputError, match="'ids'; did you mean 'id'"):
        raw(tmp_path, CLEAN, drop=["id", "ids"])


def logits(folder, *texts):
    for number, text in enumerate(texts):
        (folder / f"{number}.csv").write_text(text)
    return read_own_logits(OwnLogits(validation=str(folder / "0.csv"), test=str(folder / "1.csv"), label="y"), 10)


VALID = "id,cat,dog,y\n1,2.5,-1,cat\n2,-3,4,dog\n"


def test_own_logits_are_matched_by_name(tmp_path):
    pools = logits(tmp_path, VALID, "y;logit_dog;logit_cat\ndog;7;-2\ncat;0,5;1\n")
    assert (pools.valid_logits.tolist(), pools.valid_labels.tolist()) == ([[[2.5, -1], [-3, 4]]], [0, 1])
    assert (pools.test_logits.tolist(), pools.test_labels.tolist()) == ([[[-2, 7], [1, 0.5]]], [1, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VALID.replace("dog", "eel"), "are not the first file's"),
        ("cat,dog,y\n0.9,0.1,cat\n0.2,0.8,dog\n", "holds probabilities"),
        (VALID.replace("-3", ""), "row 3"),
    ],
)
def test_faults_of_own_logits_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"1\.csv.*{message}"):
        logits(tmp_path, VALID, text)
