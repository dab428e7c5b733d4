"""Tables as other tools write them: read rightly, or refused with the cause."""

import bz2
import gzip
import io
import json
import lzma
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import reshift
from reshift.cli import tally

SCORES = np.array([0.9, 0.8, 0.6, 0.4, 0.3])
TRUTH = np.array([1, 0, 1, 0, 0])
# To a share of 0.5, every score falls by 0.1.
MOVED = SCORES - 0.1
BRIER = 2 * np.mean((MOVED - TRUTH) ** 2)


@pytest.fixture
def command(command):
    """Brier score moves every score alike, so that the results are plain to see."""

    def call(line, *more, **options):
        out = command(
            line.replace("adjust ", "adjust " if "--loss" in line else "adjust --loss brier "), *more, **options
        )
        call.said = command.said
        return out

    return call


def save(name="in.csv", **columns):
    pd.DataFrame(columns).to_csv(name, index=False)


def table(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


@pytest.mark.parametrize("pattern", ["p{}", "X{}", "y_pred_proba_{}", "churn_{}_PREDICTION", "P({})", "{}.score"])
def test_classes_under_any_shared_affixes(command, pattern):
    save(**{pattern.format(1): SCORES, pattern.format(0): 1 - SCORES, "se0": 0.01, "se1": 0.02, "y": TRUTH})
    summary = json.loads(command("adjust in.csv --prior 0=0.5,1=0.5 --label y --json -o out.csv"))
    assert pd.read_csv("out.csv")[pattern.format(1)].tolist() == pytest.approx(MOVED)
    assert summary["brier"] == pytest.approx(BRIER)


def test_two_families_that_sum_to_one_need_columns(command):
    save(a0=1 - SCORES, a1=SCORES, b0=0.5, b1=0.5)
    assert "--columns" in command("adjust in.csv --prior 0=1,1=1", fails=True)
    for flags in ("--prior 0=1,1=1 --columns a1,a0", "--prior no=1,yes=1 --columns yes=a1,no=a0"):
        assert table(command(f"adjust in.csv {flags}"))["a1"].tolist() == pytest.approx(MOVED)
        assert "warning" not in command.said
    assert "write it like x=a1,y=a0" in command("adjust in.csv --prior x=3,y=1 --columns a1,a0", fails=True)


def test_a_column_or_a_class_with_an_equals_sign(command):
    save(**{"P:Class=0": 1 - SCORES, "P:Class=1": SCORES})
    for flags in ("0=1,1=1 --columns P:Class=1,P:Class=0", ">=5=1,<5=1 --columns >=5=P:Class=1,<5=P:Class=0"):
        assert table(command(f"adjust in.csv --prior {flags}"))["P:Class=1"].tolist() == pytest.approx(MOVED)


def test_the_score_of_the_predicted_label_with_no_header(command):
    Path("in.csv").write_text("0,0.75\n1,0.6\n0,0.9\n" * 4)
    assert "predicted in '0'" in command("adjust in.csv --column 1 --prior 0.2", fails=True)


def test_a_long_file_that_is_sorted_by_its_score(command, monkeypatch):
    save(score=np.linspace(0.99, 0.01, 2000))
    monkeypatch.setattr("reshift.tables.text.PIECE_BYTES", 3001)
    assert table(command("adjust in.csv --prior 0.5"))["score"].mean() == pytest.approx(0.5)
    save(score=np.linspace(0.99, 0.51, 2000))
    assert "predicted label" in command("adjust in.csv --prior 0.5", fails=True)


def test_labels_of_only_the_other_class(command):
    save(s=SCORES, y=["ok", "ok", "", "ok", "ok"])
    line = "adjust in.csv --column s --prior 0.5 --label y --positive fraud"
    assert "--negative" in command(line, fails=True)
    command(f"{line} --negative ok")


@pytest.mark.parametrize(("own", "other"), [("p0", "p1"), ("X0", "q")])
def test_the_column_of_class_0_is_not_taken_for_positive(command, own, other):
    save(**{own: 1 - SCORES, other: SCORES, "y": TRUTH})
    summary = json.loads(command(f"adjust in.csv --column {own} --prior 0=0.7,1=0.3 --label y --json --save m"))
    assert summary["shares_after"][own] == pytest.approx(0.7)
    assert json.loads(command("apply m in.csv --label y --json"))["brier"] == summary["brier"]
    assert summary["brier_before"] == pytest.approx(2 * np.mean((SCORES - TRUTH) ** 2))


def test_a_name_that_only_hints_at_class_0_is_refused(command):
    save(fold0_score=SCORES, y=TRUTH)
    line = "adjust in.csv --column fold0_score --prior 0=0.7,1=0.3"
    assert "--positive" in command(line, fails=True)
    assert table(command(f"{line} --positive 0"))["fold0_score"].mean() == pytest.approx(0.7)


@pytest.mark.parametrize(("label", "score"), [("prediction_label", "prediction_score"), ("label", "score")])
def test_the_score_of_the_predicted_label_is_refused(command, label, score):
    save(**{label: np.where(SCORES > 0.5, "POS", "NEG"), score: np.maximum(SCORES, 1 - SCORES)})
    line = f"adjust in.csv --column {score} --prior 0.7"
    assert f"predicted in {label!r}" in command(line, fails=True)
    assert table(command(f"{line} --same-class"))[score].mean() == pytest.approx(0.7)


@pytest.mark.parametrize(
    ("shares", "said"),
    [
        ("g,sick,total\nn,30,100\n", "out of 'total'"),
        ("g,Population,sick\nn,1000,300\n", "out of 'Population'"),
        ("g,sick,year\nn,0.3,2024\n", ""),
        ("g,rate,n\nn,30%,55\n", ""),
        ("g,sick,well\nn,0.3,0.7\n", ""),
        ("g,sick,not sick\nn,3,7\n", ""),
    ],
)
def test_a_second_number_beside_a_share(command, shares, said):
    save(sick=SCORES, g="n")
    Path("s.csv").write_text(shares)
    assert table(command("adjust in.csv --column sick --by g --prior s.csv --loss log"))[
        "sick"
    ].mean() == pytest.approx(0.3)
    assert said in command.said and "warning" not in command.said


def test_a_count_beside_a_year_is_refused(command):
    save(sick=SCORES, g="n")
    Path("s.csv").write_text("g,sick,year\nn,30,2024\n")
    assert "30 is more than 1" in command("adjust in.csv --column sick --by g --prior s.csv", fails=True)


@pytest.mark.parametrize("gap", ["NA", "", "nan", "?"])
def test_missing_labels_and_rows_pass_through(command, gap):
    Path("in.csv").write_text(f"s,y\n0.9,sick\n0.5,{gap}\n{gap},well\n0.4,well\n")
    summary = json.loads(command("adjust in.csv --column s --positive sick --prior 0.5 --label y --json -o out.csv"))
    assert (summary["rows"], summary["rows_labelled"], summary["rows_missing"]) == (3, 2, 1)
    assert summary["brier_before"] == pytest.approx(0.01 + 0.16)
    assert Path("out.csv").read_text().splitlines()[3] == f"{gap},well"


def test_empty_rows_keep_their_place_where_nothing_else_lines_the_rows_up(command):
    Path("one.csv").write_text('s\n0.25\n""\n\n0.75\n')
    assert command("adjust one.csv --prior 0.75") == 's\n0.5\n""\n\n1\n'
    Path("two.csv").write_text("a,b\n0.25,0.75\n,\n\n0.75,0.25\n")
    assert command("adjust two.csv --prior a=3,b=1") == "a,b\n0.5,0.5\n,\n1,0\n"


def test_a_stale_class_is_noted_and_can_be_rewritten(command):
    save(pred=np.where(SCORES > 0.5, "yes", "no"), yes=SCORES, no=1 - SCORES)
    command("adjust in.csv --prior yes=0.4,no=0.6")
    assert "'pred' is left as it was" in command.said
    out = command("adjust in.csv --prior yes=0.4,no=0.6 --decision pred")
    assert table(out)["pred"].tolist() == ["yes", "yes", "no", "no", "no"] and "left as it was" not in command.said


def test_percentages_logits_rounding_and_weights(command):
    save(a=100 * SCORES, b=100 - 100 * SCORES)
    assert table(command("adjust in.csv --prior a=1,b=1"))["a"].tolist() == pytest.approx(100 * MOVED)
    save(a=np.log(SCORES) + 3, b=np.log(1 - SCORES) + 3, s=np.log(SCORES / (1 - SCORES)))
    assert table(command("adjust in.csv --prior a=1,b=1 --logits --save m.json"))["a"].tolist() == pytest.approx(MOVED)
    assert table(command("apply m.json in.csv"))["a"].tolist() == pytest.approx(MOVED)
    assert table(command("adjust in.csv --prior 0.5 --logits --column s"))["s"].tolist() == pytest.approx(MOVED)
    save(s=[1 + 1e-9, -1e-9], w=[1, 3])
    summary = json.loads(command("adjust in.csv --column s --weight w --prior 0.4 --json"))
    assert (summary["shares_before"]["s"], summary["shares_after"]["s"]) == pytest.approx((0.25, 0.4))
    save(s=[0.5, 0.5], w=[1, -3])
    assert "row 3, column 'w'" in command("adjust in.csv --column s --weight w --prior 0.4", fails=True)


def zipped(content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("in.csv", content)
    return stream.getvalue()


@pytest.mark.parametrize(
    "compress", [gzip.compress, bz2.compress, lzma.compress, zipped, lambda raw: pa.compress(raw, "zstd", asbytes=True)]
)
def test_compressed_text(command, compress):
    save(a=SCORES, b=1 - SCORES)
    packed = compress(Path("in.csv").read_bytes())
    Path("in.packed").write_bytes(packed)
    command("adjust in.packed --prior a=1,b=1 -o out.csv.gz")
    assert pd.read_csv("out.csv.gz")["a"].tolist() == pytest.approx(MOVED)
    Path("in.packed").write_bytes(packed[:-12])
    assert "in.packed is a damaged" in command("adjust in.packed --prior a=1,b=1", fails=True)


@pytest.mark.parametrize("options", [{}, {"delimiter": ","}, {"delimiter": "\t"}, {"header": "0 1"}])
def test_plain_matrices(command, options):
    np.savetxt("in.txt", np.column_stack([1 - SCORES, SCORES]), **options)
    command("adjust in.txt --prior 0=1,1=1 -o out.txt")
    assert np.loadtxt("out.txt", delimiter=options.get("delimiter"))[:, 1] == pytest.approx(MOVED)


@pytest.mark.parametrize("array", [SCORES, SCORES[:, None], np.array([1 - SCORES, SCORES], np.float32).T])
def test_npy(command, array):
    np.save("in.npy", array)
    command("adjust in.npy --prior 0=0.6,1=0.4 -o out.npy")
    assert np.load("out.npy").reshape(5, -1)[:, -1] == pytest.approx(SCORES - 0.2, abs=1e-6)


def test_one_column_of_a_matrix_is_the_class_of_its_number(command):
    np.savetxt("in.txt", np.column_stack([1 - SCORES, SCORES]))
    command("adjust in.txt --column 0 --prior 0=0.7,1=0.3 -o out.txt")
    assert np.loadtxt("out.txt")[:, 0].mean() == pytest.approx(0.7)


def test_json_lines_and_workbooks(command):
    frame = pd.DataFrame({"a": SCORES, "day": "2024-01-02", "b": 1 - SCORES, "more": [{"x": [1]}] * 5})
    frame.to_json("in.jsonl", orient="records", lines=True)
    rows = list(map(json.loads, command("adjust in.jsonl --prior a=1,b=1").splitlines()))
    assert [row["a"] for row in rows] == pytest.approx(MOVED)
    assert list(rows[0]) == list(frame) and (rows[0]["day"], rows[0]["more"]) == ("2024-01-02", {"x": [1]})
    frame.to_excel("in.xlsx", index=False, startrow=2)
    assert table(command("adjust in.xlsx --prior a=1,b=1"), header=2)["a"].tolist() == pytest.approx(MOVED)


def test_a_header_that_could_be_a_row(command):
    Path("in.csv").write_text("0.0,1.0\n0.5,0.5\n")
    line = "adjust in.csv --prior 0=1,1=3"
    assert "--header-row" in command(line, fails=True)
    assert command(f"{line} --header-row 1") == "0.0,1.0\n0.25,0.75\n"
    assert command(f"{line} --header-row 0") == "0,1\n0.5,0.5\n"
    Path("in.csv").write_text("0,1\n0.5,0.5\n")
    assert command(line) == "0,1\n0.25,0.75\n"
    Path("in.csv").write_text("a:b\n0.5:0.5\n")
    assert command("adjust in.csv --prior a=1,b=3 --separator :") == "a:b\n0.25:0.75\n"


def test_quotes_that_are_only_text(command):
    rows = ['"Great" film', '"so it begins', "plain", 'the end"']
    for kept in (rows[:2], rows):
        Path("in.tsv").write_text("t\ta\tb\n" + "".join(f"{text}\t0.5\t0.5\n" for text in kept))
        flag = "--quotes text" * (kept is rows)
        out = command(f"adjust in.tsv --prior a=1,b=3 {flag}")
        assert out == "t\ta\tb\n" + "".join(f"{text}\t0.25\t0.75\n" for text in kept)
    assert "a quote in row 3" in command("adjust in.tsv --prior a=1,b=3", fails=True)


def test_the_decimal_comma_of_other_columns_is_followed(command):
    Path("in.csv").write_text("a;b;w\n1;0;2,5\n")
    out = table(command("adjust in.csv --prior a=3,b=1"), sep=";", decimal=",")
    assert out.iloc[0].tolist() == pytest.approx([0.75, 0.25, 2.5])


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_pieces_give_what_the_whole_gives(command, monkeypatch, suffix):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"note": rng.choice(["x", 'a,"b"\r\nc', "\n"], 4000), "s": rng.random(4000)})
    frame["g"], frame["y"] = np.sort(rng.integers(0, 3, 4000)), np.sort(rng.choice(["ok", "sick"], 4000))
    frame.loc[5::97, "s"] = np.nan
    writers = {"csv": frame.to_csv, "parquet": frame.to_parquet}
    writers["jsonl"] = lambda path, index: frame.to_json(path, orient="records", lines=True)
    writers[suffix](f"in.{suffix}", index=False)
    Path("s.csv").write_text("g,rate\n0,0.2\n1,0.3\n2,0.4\n")
    line = f"adjust in.{suffix} --column s --positive sick --by g --prior s.csv --label y --json --save m.json -o"
    whole = json.loads(command(f"{line} whole.csv"))
    monkeypatch.setattr("reshift.tables.text.PIECE_BYTES", 3001)
    monkeypatch.setattr("reshift.tables.table.PIECE_CELLS", 1)
    pieces = json.loads(command(f"{line} pieces.csv"))
    assert [pieces[key] for key in ("rows", "brier", "auc")] == pytest.approx(
        [whole[key] for key in ("rows", "brier", "auc")]
    )
    command(f"apply m.json in.{suffix} -o again.csv")
    assert Path("pieces.csv").read_bytes() == Path("whole.csv").read_bytes() == Path("again.csv").read_bytes()
    frame.loc[3900, "s"] = 2
    writers[suffix](f"in.{suffix}", index=False)
    assert f"row {3901 + (suffix == 'csv')}, column 's': 2 is not" in command(f"{line} whole.csv", fails=True)


def test_auc_falls_back_on_a_sample(command, monkeypatch):
    rng = np.random.default_rng(0)
    scores = rng.random(20_000)
    save(s=scores, y=rng.random(20_000) < scores)
    monkeypatch.setattr(tally, "AUC_CELLS", 20_000)
    assert json.loads(command("adjust in.csv --column s --prior 0.5 --label y --json --save m"))["auc_rows"] == 20_000
    summary = json.loads(command("apply m in.csv --label y --json"))
    assert summary["auc_rows"] < 10_000 and summary["auc"] == pytest.approx(5 / 6, abs=0.02)


def test_a_closed_pipe_loses_neither_the_adjuster_nor_the_plot(command):
    save(s=np.linspace(0, 1, 50_000))
    line = f"{shlex.quote(sys.executable)} -m reshift adjust in.csv --prior 0.4 --save m.json --plot p.png | head -1"
    assert subprocess.run(line, shell=True, capture_output=True, text=True).stdout == "s\n"
    assert reshift.Adjuster.load("m.json").column_ == "s" and Path("p.png").exists()


def test_a_failed_save_spares_the_input(command):
    save(s=SCORES)
    before = Path("in.csv").read_bytes()
    command("adjust in.csv --prior 0.4 -o in.csv --save", "x" * 300, fails=True)
    assert Path("in.csv").read_bytes() == before


def test_a_column_of_logits_is_not_left_out_in_silence(command):
    save(logit_a=SCORES, logit_b=0, logit_c=-SCORES)
    assert "leaves out 'c'" in command("adjust in.csv --prior a=1,b=1 --logits", fails=True)


def test_a_point_that_may_mark_thousands_is_refused(command):
    for weight in ("1,5", "2"):
        Path("in.csv").write_text(f"a;b;w\n0,5;0,5;{weight}\n0,2;0,8;1.200\n")
        assert "row 3, column 'w': the point" in command("adjust in.csv --prior a=1,b=1 --weight w", fails=True)
    assert "the point in '2.000'" in command("adjust in.csv --prior a=2.000,b=500", fails=True)
