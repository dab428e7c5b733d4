"""Folders of Parquet files with Hive partitions."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import reshift
from reshift.core.errors import InputError
from reshift.tables.table import Layout
from reshift.tables.user_files import open_table

SHARES = {"007": {"a": 0.3, "b": 0.7}, "x/y z": {"a": 0.6, "b": 0.4}}
FILES = {
    "zip=007/day=1/a.parquet": {"id": [3, 1], "a": [0.2, 0.6], "b": [0.8, 0.4]},
    "zip=007/day=1/b.parquet": {"b": [0.5], "id": [2], "a": [0.5], "added": ["later"]},
    "zip=007/day=0/empty.parquet": {"id": pa.array([], "int32"), "a": pa.array([], "f4"), "b": pa.array([], "f4")},
    "zip=x%2Fy%20z/day=__HIVE_DEFAULT_PARTITION__/part-0": {"id": [5, 4], "a": [0.9, 0.1], "b": [0.1, 0.9]},
}
FIT = "adjust in --by zip --prior shares.csv --loss log --save m.json"


def save(place, columns):
    Path("in", place).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), Path("in", place))


def layout(folder):
    return sorted(path.relative_to(folder) for path in Path(folder).rglob("*"))


@pytest.fixture(autouse=True)
def folder(command):
    for place, columns in FILES.items():
        save(place, columns)
    Path("in/_SUCCESS").touch()
    Path("shares.csv").write_text("zip,a,b\n007,0.3,0.7\nx/y z,0.6,0.4\n")


def test_a_folder_comes_back_file_for_file(command):
    command(f"{FIT} -o out")
    command("apply m.json in -o again.parquet --decision")
    assert layout("in") == layout("out") == layout("again.parquet")
    written = []
    for place, columns in FILES.items():
        ours, again = (pq.ParquetFile(Path(each, place)).read() for each in ("out", "again.parquet"))
        assert again.column_names == [*columns, "decision"] and again.drop_columns("decision").equals(ours)
        assert ours.drop_columns(["a", "b"]).equals(pa.table(columns).drop_columns(["a", "b"]))
        written += ours["a"].to_pylist()
    before = np.array([0.2, 0.6, 0.5, 0.9, 0.1])
    frame = pd.DataFrame({"a": before, "b": 1 - before})
    expected = reshift.adjust(frame, SHARES, by=["007"] * 3 + ["x/y z"] * 2, loss="log")
    assert written == pytest.approx(expected["a"].tolist())


def test_as_one_table_it_has_its_partitions_as_columns(command):
    command(f"{FIT} -o out.jsonl")
    rows = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
    assert [(row["id"], row["zip"], row["day"], row["added"]) for row in rows[1:4]] == [
        (1, "007", "1", None),
        (2, "007", "1", "later"),
        (5, "x/y z", None, None),
    ]


def test_a_partition_that_the_files_also_hold_stays_in_them(command):
    pl.DataFrame({"g": [1, 2], "a": [0.2, 0.6], "b": [0.8, 0.4]}).write_parquet("polars", partition_by="g")
    command("adjust polars --prior a=1,b=1 -o out")
    assert pl.read_parquet("out").to_dict(as_series=False)["g"] == [1, 2]
    assert "names a partition" in command("adjust polars --prior a=1,b=1 --decision g -o other", fails=True)


@pytest.mark.parametrize(
    ("place", "a", "message"),
    [
        ("zip=x%2Fy%20z/day=9/z.parquet", [0.5, 7], "in: row 2 of zip=x%2Fy%20z/day=9/z.parquet, column 'a'"),
        ("zip=zz/day=9/z.parquet", [0.5, 0.5], "in: row 1 of zip=zz/day=9/z.parquet, column 'zip'"),
        ("zip=zz/day=9/z.parquet", ["0.5", "0.5"], "disagree on a column's type"),
    ],
)
def test_a_failure_names_its_file_and_leaves_nothing(command, place, a, message):
    command(f"{FIT} --json")
    save(place, {"a": a, "b": [0.5, 0.5]})
    before = layout(".")
    assert message in command("apply m.json in -o out", fails=True)
    assert message in command(f"{FIT} -o out", fails=True)
    assert layout(".") == before


def test_a_folder_replaces_nothing(command):
    Path("out").mkdir()
    command(f"{FIT} -o out")
    assert "replaces nothing" in command(f"{FIT} -o out", fails=True)
    assert "already an input" in command(f"{FIT} -o in", fails=True)
    assert "inside a folder" in command(f"{FIT} -o in/out", fails=True)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("_delta_log/0.json", "Delta Lake"),
        ("zip=007/_delta_log/0.json", "Delta Lake"),
        ("_spark_metadata/0", "Spark"),
        ("../metadata/v1.metadata.json", "Iceberg"),
        ("notes.txt", "not Parquet"),
    ],
)
def test_other_folders_are_refused(command, extra, message):
    Path("in", extra).parent.mkdir(exist_ok=True)
    Path("in", extra).write_text("{}")
    assert message in command(FIT, fails=True)


def test_a_broken_link_is_refused(command):
    Path("in/zip=007/late.parquet").symlink_to("absent")
    assert "late.parquet is a broken link" in command(f"{FIT} -o out", fails=True)
    assert not Path("out").exists()


def test_a_partition_that_does_not_fit_its_column_is_refused(command):
    save("zip=007/id=x/c.parquet", {"a": [0.5], "b": [0.5]})
    assert "id=x/c.parquet: its partition does not fit" in command(FIT, fails=True)


def test_a_folder_that_grows_is_refused():
    with open_table(Path("in"), Layout()) as file:
        save("zip=007/day=2/a.parquet", {"a": [0.5], "b": [0.5]})
        with pytest.raises(InputError, match="in changed while it was being read"):
            list(file.pieces())


def test_a_partition_may_start_with_an_underscore(command):
    Path("in").rename("other")
    for place in ("_day=1/part-0", "_day=1/_temporary/part-0", "_day=2/part-0"):
        save(place, {"a": [0.2, 0.6], "b": [0.8, 0.4]})
    Path("days.csv").write_text("_day,a,b\n1,0.3,0.7\n2,0.6,0.4\n")
    command("adjust in --by _day --prior days.csv -o out")
    assert list(map(str, layout("out"))) == ["_day=1", "_day=1/part-0", "_day=2", "_day=2/part-0"]
    assert np.mean(pq.ParquetFile("out/_day=2/part-0").read()["a"]) == pytest.approx(0.6)


def test_a_partition_that_was_set_aside_and_a_buckets_markers_are_skipped(command):
    before = layout("in")
    save("_zip=old/part-0", {"a": [0.2], "b": [0.8]})
    Path("in/zip=007_$folder$").touch()
    command(f"{FIT} -o out")
    assert layout("out") == before
