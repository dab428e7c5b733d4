"""For each format that is written: all that was not corrected comes back as it was."""

import csv
import datetime
import decimal
import gzip
import io
import json
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reshift import Adjuster, InputError
from reshift.cli.main import main
from reshift.tables.user_files import parse_table
from tests.support.writing import write_table

# The saved correction turns a row of 0.5 and 0.5 into this.
AFTER = [0.25, 0.75]
TEXT = st.text(st.sampled_from("a=+-@1,;\t|\"' \r\n\\é😀{}[]:"), max_size=6)
JSON_TEXT = st.recursive(
    st.sampled_from(["null", "true", "1.10", "-0.0", "1E+400", "0.12345678901234567890123", '"\\u00e9\\ud83d"'])
    | st.sampled_from(['"2024-01-05T10:00:00+02:00"', '"2024-01-05"'])
    | st.integers(-(2**70), 2**70).map(str)
    | TEXT.map(json.dumps),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{' , '.join(items)}]")
        | st.dictionaries(st.sampled_from("abx"), inner).map(
            lambda members: "{" + ",".join(f'"{key}":{value}' for key, value in members.items()) + "}"
        )
    ),
    max_leaves=5,
)
TYPED = {
    pa.int8(): st.integers(-128, 127),
    pa.uint64(): st.integers(0, 2**64 - 1),
    pa.float32(): st.floats(width=32, allow_nan=False),
    pa.bool_(): st.booleans(),
    pa.large_string(): TEXT,
    pa.binary(): st.binary(max_size=4),
    pa.timestamp("ns", "Europe/Tallinn"): st.integers(0, 2**62),
    pa.time64("ns"): st.integers(0, 10**13),
    pa.date32(): st.dates(),
    pa.decimal128(30, 4): st.decimals(-(10**20), 10**20, places=4),
    pa.dictionary(pa.int32(), pa.string()): TEXT,
    pa.list_(pa.int64()): st.lists(st.none() | st.integers(-(2**63), 2**63 - 1), max_size=3),
    pa.struct({"at": pa.timestamp("ns")}): st.fixed_dictionaries({"at": st.integers(0, 2**62)}),
    pa.map_(pa.string(), pa.int32()): st.lists(st.tuples(TEXT, st.integers(0, 9)), max_size=2),
}
COLUMNS = st.lists(
    st.sampled_from(list(TYPED)).flatmap(
        lambda kind: st.lists(st.none() | TYPED[kind], min_size=3, max_size=3).map(lambda cells: pa.array(cells, kind))
    ),
    max_size=4,
)


@pytest.fixture(scope="module")
def corrected(tmp_path_factory):
    """From a file's content to that of the output, with the given suffix, of `reshift apply`."""
    folder = tmp_path_factory.mktemp("corrected")
    for classes in ("ab", "01"):
        Adjuster(AFTER, loss="brier", classes=list(classes)).fit([[0.5, 0.5]]).save(folder / classes)

    def run(content, suffix, *more, classes="ab"):
        (folder / "in").write_bytes(content.encode() if isinstance(content, str) else content)
        output = folder / f"out{suffix}"
        assert main(["apply", str(folder / classes), str(folder / "in"), "-o", str(output), *more]) == 0
        return output.read_bytes()

    return run


def parquet(table, **how):
    stream = io.BytesIO()
    pq.write_table(table, stream, **how)
    return stream.getvalue()


def with_predictions(columns, rows=3):
    return pa.table({f"x{place}": each for place, each in enumerate(columns)} | {"a": [0.5] * rows, "b": [0.5] * rows})


def strict_json(content):
    return [json.loads(line, parse_constant=pytest.fail) for line in content.splitlines()]


@given(
    st.lists(st.tuples(TEXT, TEXT, st.booleans()), min_size=1, max_size=4),
    st.sampled_from([(",", ".csv"), (";", ".txt"), ("\t", ".tsv"), ("|", ".csv.gz")]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_delimited_text_comes_back_byte_for_byte(corrected, rows, form, newline, encoding):
    separator, suffix = form

    def file(a, b):
        def cell(text, quoted):
            return '"' + text.replace('"', '""') + '"' if quoted or set(text) & set(f'{separator}"\r\n') else text

        lines = [
            ["x", "a", "y", "b"],
            *([cell(x, quoted), a, cell(y, False), cell(b, quoted)] for x, y, quoted in rows),
        ]
        return "".join(separator.join(line) + newline for line in lines).encode(encoding)

    flags = ["--encoding", encoding, "--separator", separator, "--header-row", "1", "--quotes", "standard"]
    written = corrected(file("0.5", "0.5"), suffix, *flags)
    assert (gzip.decompress(written) if suffix.endswith(".gz") else written) == file("0.25", "0.75")


@given(
    st.lists(st.tuples(st.dictionaries(st.sampled_from("xyz"), JSON_TEXT), st.booleans()), max_size=4),
    st.sampled_from(["", " "]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_json_lines_come_back_byte_for_byte(corrected, rows, space, newline):
    def file(a, b):
        records = [{"b": b} | others | {"a": a} if predicted else others for others, predicted in [({}, True), *rows]]
        members = [f",{space}".join(f'"{key}":{space}{value}' for key, value in each.items()) for each in records]
        return "".join(f"{{{each}{space}}}{newline}" for each in members)

    assert corrected(file("0.5", "5e-1"), ".jsonl").decode() == file("0.25", "0.75")


@given(COLUMNS, st.sampled_from(["NONE", "SNAPPY", "ZSTD", "LZ4"]))
def test_parquet_keeps_values_types_and_metadata(corrected, columns, codec):
    content = parquet(with_predictions(columns).replace_schema_metadata({"owner": "me"}), compression=codec)
    before, after = (pq.ParquetFile(io.BytesIO(each)) for each in (content, corrected(content, ".parquet")))
    assert after.schema_arrow.equals(before.schema_arrow, check_metadata=True)
    assert after.read().drop_columns(["a", "b"]).equals(before.read().drop_columns(["a", "b"]))
    assert after.read()["a"].to_pylist() == [0.25] * 3
    assert len({each.metadata.row_group(0).column(0).compression for each in (before, after)}) == 1


@given(st.lists(st.booleans(), max_size=5), st.sampled_from(["<f4", ">f8"]), st.sampled_from("CF"))
def test_npy_keeps_the_place_of_each_row(corrected, gaps, kind, order):
    def matrix(row):
        return np.array([row, *([np.nan] * 2 if gap else row for gap in gaps)], kind, order=order)

    stream = io.BytesIO()
    np.save(stream, matrix([0.375, 0.625]))
    written = corrected(stream.getvalue(), ".npy", classes="01")
    np.testing.assert_array_equal(np.load(io.BytesIO(written)), matrix([0.125, 0.875]))


@given(COLUMNS)
def test_any_parquet_column_becomes_valid_json_and_csv(corrected, columns):
    content = parquet(with_predictions(columns))
    records = strict_json(corrected(content, ".jsonl"))
    rows = list(csv.DictReader(io.StringIO(corrected(content, ".csv").decode(), newline="")))
    for place, column in enumerate(columns):
        assert [record[f"x{place}"] is None for record in records] == column.is_null().to_pylist()
        assert not any(row[f"x{place}"].startswith(("=", "+", "@")) for row in rows)
        if pa.types.is_integer(column.type):
            assert [record[f"x{place}"] for record in records] == column.to_pylist()
            assert [int(row[f"x{place}"]) if row[f"x{place}"] else None for row in rows] == column.to_pylist()


def test_values_that_json_lacks(corrected):
    columns = [[float("nan"), -float("inf")], pa.array([1, 2], pa.timestamp("ns")), [b"\xff", b""]]
    records = strict_json(corrected(parquet(with_predictions([*columns, [decimal.Decimal("1.10")] * 2], 2)), ".jsonl"))
    assert list(records[0].values()) == [None, "1970-01-01 00:00:00.000000001", "/w==", "1.10", *AFTER]
    assert records[1]["x0"] == "-Infinity"


def test_keys_that_come_late_or_change_their_type(corrected, monkeypatch):
    monkeypatch.setattr("reshift.tables.text.PIECE_BYTES", 50)
    early = '{"id":1,"n":1,"a":0.5,"b":0.5}\n' * 5
    content = early + '\n {"id":"x","n":2.5, "a":0.5,"b":0.5, "big":12345678901234567891,"y":"b"}\n\n'
    assert corrected(content, ".jsonl", "--label", "y").decode() == content.replace('0.5,"b":0.5', '0.25,"b":0.75')
    assert corrected(content, ".csv").decode().splitlines()[::6] == [
        "id,n,a,b,big,y",
        "x,2.5,0.25,0.75,12345678901234567891,b",
    ]
    assert pq.read_table(io.BytesIO(corrected(content, ".parquet")))["big"][5].as_py() == 12345678901234567891


@pytest.mark.parametrize("end", ["\r", "\r\n", "\n\n"])
def test_json_keeps_its_line_ends(corrected, end):
    assert corrected(('{"a":0.5,"b":0.5}' + end) * 3, ".jsonl").decode() == ('{"a":0.25,"b":0.75}' + end) * 3


def test_a_record_that_spans_lines_is_refused():
    with pytest.raises(InputError, match=r"one JSON object a line, as `jq -c`.*row 2"):
        parse_table(b'{"a":0.5,"b":0.5}\n{\n "a":0.5,"b":0.5\n}', "in.jsonl")


def test_each_unnamed_column_is_kept(corrected):
    assert strict_json(corrected(",a,b,\nx,0.5,0.5,y\n", ".jsonl")) == [
        {"": "x", "a": 0.25, "b": 0.75, "Unnamed: 3": "y"}
    ]


@pytest.mark.parametrize("moment", [datetime.datetime(9999, 12, 31), pd.Timestamp("2024-01-05 10:00:00.000000001")])
def test_the_old_times_of_warehouses(corrected, moment):
    unit = "ns" if isinstance(moment, pd.Timestamp) else "us"
    table = with_predictions([pa.array([moment], pa.timestamp(unit))], 1)
    written = corrected(parquet(table, use_deprecated_int96_timestamps=True, store_schema=False), ".parquet")
    assert pq.read_table(io.BytesIO(written), coerce_int96_timestamp_unit=unit)["x0"][0].as_py() == moment


@pytest.mark.parametrize("kind", ["int8", "Int64", "category", "str", "float64"])
def test_a_decision_keeps_the_type_of_its_column(corrected, kind):
    frame = pd.DataFrame(
        {"0": [0.5, None], "1": [0.5, None], "pred": pd.Series([0, 0]).astype(kind).array}, index=[7, 9]
    )
    if kind == "category":
        frame["pred"] = pd.Categorical(["0", "0"], ["1", "0"], ordered=True)
    after = pd.read_parquet(io.BytesIO(corrected(frame.to_parquet(), ".parquet", "--decision", "pred", classes="01")))
    assert after["pred"].dtype == frame["pred"].dtype and list(after.index) == [7, 9]
    assert after["pred"].astype(float).tolist() == [1, 0]


def test_a_decision_that_its_column_cannot_hold_leaves_no_stale_metadata(corrected):
    table = pa.Table.from_pandas(pd.DataFrame({"a": [0.5], "b": [0.5], "pred": pd.array([0], "Int64")}))
    spark = {b"org.apache.spark.sql.parquet.row.metadata": b"{}"}
    written = corrected(
        parquet(table.replace_schema_metadata(table.schema.metadata | spark)), ".parquet", "--decision", "pred"
    )
    assert pd.read_parquet(io.BytesIO(written))["pred"].tolist() == ["b"]
    assert list(pq.read_schema(io.BytesIO(written)).metadata) == [b"pandas"]


def test_a_decision_in_json(corrected):
    content = '{"0":0.5,"1":0.5,"pred":0}\n{"0":0.5,"1":0.5}\n'
    assert corrected(content, ".jsonl", "--decision", "pred", classes="01") == b'{"0":0.25,"1":0.75,"pred":1}\n' * 2


def test_text_from_other_formats_is_guarded_and_csv_is_not(corrected):
    assert corrected("=x,a,b\n=1+1,0.5,0.5\n", ".csv") == b"=x,a,b\n=1+1,0.25,0.75\n"
    content = '{"=x":"=1+1","n":-1e-7,"t":"-5","u":"-a","a":0.5,"b":0.5}'
    assert corrected(content, ".csv") == b"'=x,n,t,u,a,b\n'=1+1,-1e-7,-5,'-a,0.25,0.75\n"
    assert corrected("a,b\n0.5,0.5\n", ".csv", "--decision", "@d") == b"a,b,'@d\n0.25,0.75,b\n"


def test_the_decimal_mark_follows_the_file(corrected):
    assert corrected("a;b\n1;0\n0,5;0,5\n", ".csv") == b"a;b\n0,75;0,25\n0,25;0,75\n"
    assert corrected("a;b\n1;0\n", ".csv") == b"a;b\n0.75;0.25\n"


@given(st.lists(st.floats(0, 100), min_size=1))
def test_numbers_are_written_exactly(tmp_path_factory, numbers):
    path = Path(tmp_path_factory.getbasetemp(), "numbers.csv")
    write_table(path, parse_table(b"p\n" + b"0.5\n" * len(numbers), "in.csv"), {0: np.array(numbers)})
    assert list(map(float, path.read_text().split()[1:])) == numbers


@pytest.mark.parametrize(
    "line", ['[{"label": "a", "score": 0.5}]\n', '{"n":1.0,"scores":[{"label":"a","score":0.5}]}\n']
)
def test_numbers_inside_lists_are_written_back(tmp_path, line):
    table = parse_table((line * 2).encode(), "in.jsonl")
    changes = {table.require("scores", ""): [[{"label": "a", "score": 0.25}], None]}
    for suffix in ("jsonl", "parquet", "csv"):
        write_table(tmp_path / f"out.{suffix}", table, changes)
    assert (tmp_path / "out.jsonl").read_text() == line.replace("0.5", "0.25") + line
    assert [cell[0]["score"] for cell in pq.read_table(tmp_path / "out.parquet")["scores"].to_pylist()] == [0.25, 0.5]
    assert [json.loads(cell)[0]["score"] for cell in pd.read_csv(tmp_path / "out.csv")["scores"]] == [0.25, 0.5]


def test_scores_that_were_whole_numbers_keep_their_fractions(tmp_path):
    write_table(tmp_path / "out.parquet", parse_table(b'{"scores":[1,0]}', "in.jsonl"), {0: [[0.75, 0.25]]})
    assert pq.read_table(tmp_path / "out.parquet")["scores"].to_pylist() == [[0.75, 0.25]]


def test_a_list_may_grow(tmp_path):
    table = parse_table(b'[{"label":"a","score":1}]\n', "in.jsonl")
    grown = [{"label": "a", "score": 0.75}, {"label": "b", "score": 0.25}]
    write_table(tmp_path / "out.jsonl", table, {0: [grown]})
    assert strict_json((tmp_path / "out.jsonl").read_text()) == [grown]


@given(COLUMNS)
def test_wide_parquet_comes_back_the_same_by_way_of_disk(corrected, columns):
    content = parquet(with_predictions([*columns, [1, 2, 3]]), row_group_size=2)
    at_once = pq.read_table(io.BytesIO(corrected(content, ".parquet")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("reshift.tables.parquet.COLUMNS_AT_ONCE", 1)
        patch.setattr("reshift.tables.parquet.LARGE_GROUP_BYTES", 0)
        aside = pq.read_table(io.BytesIO(corrected(content, ".parquet")))
    assert aside.schema == at_once.schema and aside.to_pylist() == at_once.to_pylist()


UUIDS = pa.array([bytes(16)] * 3, pa.uuid())
RARE = {
    "list of uuids": pa.ListArray.from_arrays([0, 1, 2, 3], UUIDS),
    "record of json": pa.StructArray.from_arrays([pa.array(["{}"] * 3, pa.json_())], ["j"]),
    "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((3, 2, 1))),
    "view": pa.array(["a", None, "c"], pa.string_view()),
}


@pytest.mark.parametrize("name", RARE)
def test_a_rare_type_passes_a_fit_with_a_gap_and_an_empty_file(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pa.table({"x": RARE[name], "a": [0.2, None, 0.6], "b": [0.8, None, 0.4]})
    Path("in").mkdir()
    pq.write_table(table, "in/full")
    pq.write_table(table.slice(0, 0), "in/empty")
    for output in ("out", "out.csv", "out.jsonl"):
        assert main(["adjust", "in", "--prior", "a=0.5,b=0.5", "-o", output]) == 0
    assert pq.read_table("out/full")["x"].equals(pq.read_table("in/full")["x"])


def from_duckdb(path, *values):
    columns = "".join(f'{value} AS "x ({place})", ' for place, value in enumerate(values))
    duckdb.sql(f"SELECT {columns} 0.25::DOUBLE AS a, 0.75::DOUBLE AS b").write_parquet(str(path))
    return path.read_bytes()


@pytest.mark.parametrize("value", ["TIMETZ '10:00:00+02'", "TIME '10:00:00'", "uuid()", "'[1]'::JSON"])
def test_a_rare_type_comes_back(corrected, tmp_path, value):
    (tmp_path / "out").write_bytes(corrected(from_duckdb(tmp_path / "in", value), ".parquet"))
    before, after = (
        duckdb.read_parquet(str(tmp_path / name)).select('typeof("x (0)"), "x (0)"::TEXT').fetchall()
        for name in ("in", "out")
    )
    assert before == after


@pytest.mark.parametrize("output", ["in.parquet", "out.csv"])
@pytest.mark.parametrize("values", [["INTERVAL 3 MONTH"], ["TIME '10:00:00'", "TIMETZ '10:00:00+02'"]])
def test_a_type_that_cannot_be_written_back_is_refused(tmp_path, capsys, values, output):
    path = tmp_path / "in.parquet"
    before = from_duckdb(path, *values)
    line = ["adjust", str(path), "--prior", "a=1,b=1"]
    assert main([*line, "-o", str(tmp_path / output)]) == 1
    assert "the type of 'x (0)'" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before
    assert main([*line, "--json"]) == 0


def test_a_nested_key_of_the_same_name_stays(corrected):
    line = '{"raw":{"a":0.5,"b":0.5},"a":"0.5","b":"0.5"}\n'
    assert corrected(line, ".jsonl") == b'{"raw":{"a":0.5,"b":0.5},"a":0.25,"b":0.75}\n'


def test_records_that_change_places_take_their_own_keys_along(tmp_path):
    table = parse_table(b'{"s":[{"label":"a","score":0.6,"why":"x"},{"label":"b","score":0.4}]}', "in.jsonl")
    swapped = [{"label": "b", "score": 0.7, "why": None}, {"label": "a", "score": 0.3, "why": "x"}]
    write_table(tmp_path / "out.jsonl", table, {0: [swapped]})
    assert strict_json((tmp_path / "out.jsonl").read_text()) == [{"s": [{"label": "b", "score": 0.7}, swapped[1]]}]


@pytest.mark.parametrize(
    ("old", "kind", "new", "new_kind"),
    [
        ([1, 0], pa.list_(pa.float32(), 2), [0.25, 0.75], pa.list_(pa.float32(), 2)),
        ([1, 0], pa.large_list(pa.float16()), [0.25, 0.75], pa.large_list(pa.float64())),
        ([True, False], pa.list_(pa.bool_()), [0.25, 0.75], pa.list_(pa.float64())),
        ([(7, 1)], pa.map_(pa.int8(), pa.int8()), [(7, 0.25)], pa.map_(pa.int8(), pa.float64())),
        (
            {"n": 2, "p": ["1", "0"]},
            pa.struct({"n": pa.int8(), "p": pa.list_(pa.string())}),
            {"n": 2, "p": [0.25, 0.75]},
            pa.struct({"n": pa.int8(), "p": pa.list_(pa.float64())}),
        ),
    ],
)
def test_nested_scores_keep_their_layout_as_floats(tmp_path, old, kind, new, new_kind):
    table = parse_table(parquet(pa.table({"p": pa.array([old, None], kind)})), "in")
    write_table(tmp_path / "out.parquet", table, {0: [new, None]})
    written = pq.read_table(tmp_path / "out.parquet")["p"]
    assert (written.to_pylist(), written.type) == ([new, None], new_kind)


def test_a_list_in_a_cell_of_text_comes_back_as_json(tmp_path):
    table = parse_table(b'id,p\nx,"[1, 0]"\ny,NA\n', "in.csv")
    for suffix in ("csv", "parquet"):
        write_table(tmp_path / f"out.{suffix}", table, {1: [[0.25, 0.75], None]})
    assert (tmp_path / "out.csv").read_text() == 'id,p\nx,"[0.25, 0.75]"\ny,NA\n'
    assert pq.read_table(tmp_path / "out.parquet")["p"].to_pylist() == ["[0.25, 0.75]", "NA"]


def test_a_key_does_not_stay_behind_when_records_of_no_one_type_change_places(corrected):
    line = '{"s":[{"label":"a","score":0.6,"why":[1,"x"]},{"label":"b","score":0.4}]}\n'
    ((first, second),) = (each["s"] for each in strict_json(corrected(line, ".jsonl")))
    assert first == {"label": "b", "score": pytest.approx(0.65)} and second["why"] == [1, "x"]


def test_a_row_with_no_scores_stays_beside_records_of_no_one_type(corrected):
    gaps = '{"s":null}\n{"id":3}\n'
    assert corrected('{"s":{"a":0.5,"b":0.5}}\n{"s":{"a":"0.5","b":0.5}}\n' + gaps, ".jsonl").endswith(gaps.encode())


@pytest.mark.parametrize("whole", [2**64 - 1, 2**64, -(2**63), -(2**63) - 1])
def test_a_long_integer_in_json_is_not_rounded(corrected, whole):
    assert corrected(f'{{"n": {whole},"a":0.5,"b":0.5}}', ".csv").decode() == f"n,a,b\n{whole},0.25,0.75\n"


def test_a_byte_order_mark_that_leads_a_piece_stays_in_its_cell(corrected, monkeypatch):
    monkeypatch.setattr("reshift.tables.text.PIECE_BYTES", 1000)
    assert corrected("x,a,b\n" + "\ufeffy,0.5,0.5\n" * 4000, ".csv").decode().count("\ufeff") == 4000


@pytest.mark.parametrize("other", ["1E+400", "0.12345678901234567890123", "1.10", "7", '[1.10, {"x": "\\u00e9"}]'])
@pytest.mark.parametrize("around", ['{"s":%s}\n', '{"s": {"top": %s, "n": 1E+400}}\n'])
def test_records_that_change_places_keep_their_text(corrected, other, around):
    first, second = '{"score":%s,"label":"a","x":%s}', '{"label": "b", "x": 2.50, "score": %s, "y": -0.0}'
    old, new = f"[{first % (0.625, other)} , {second % 0.375}]", f"[{second % 0.625} , {first % (0.375, other)}]"
    assert corrected(around % old, ".jsonl").decode() == around % new


def test_a_record_that_is_added_takes_its_rank(tmp_path):
    table = parse_table(b'{"s":[{"label":"a","score":1,"x":1.10}]}', "in.jsonl")
    new = [{"label": "b", "score": 0.75}, {"label": "a", "score": 0.25, "x": 1.1}]
    write_table(tmp_path / "out.jsonl", table, {0: [new]})
    expected = '{"s":[{"label": "b", "score": 0.75},{"label":"a","score":0.25,"x":1.10}]}'
    assert (tmp_path / "out.jsonl").read_text() == expected


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".jsonl"])
def test_json_within_a_text_keeps_its_other_values(corrected, suffix):
    old = '[{"label":"a","score":0.5,"x":1E+400},{"label":"b","score":0.5,"x":0.12345678901234567890123}]'
    new = '[{"label":"b","score":0.75,"x":0.12345678901234567890123},{"label":"a","score":0.25,"x":1E+400}]'
    frame = pd.DataFrame({"id": ["r"], "s": [old]})
    if suffix == ".csv":
        cells = pd.read_csv(io.BytesIO(corrected(frame.to_csv(index=False), suffix)))
    elif suffix == ".parquet":
        cells = pd.read_parquet(io.BytesIO(corrected(frame.to_parquet(), suffix)))
    else:
        cells = pd.DataFrame(strict_json(corrected(json.dumps({"s": old}), suffix)))
    assert cells["s"].tolist() == [new]


def test_a_key_that_a_cell_holds_twice_gets_its_new_score(corrected):
    written = pd.read_csv(io.BytesIO(corrected('id,s\nr,"{""a"":0.1,""b"":0.5,""a"":0.5}"\n', ".csv")))
    assert json.loads(written["s"][0]) == {"a": 0.25, "b": 0.75}
