"""Predictions as models give them. Each form goes through Python and the command, and comes back as it went in."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import reshift
from reshift.cli.main import main
from tests.test_manual import blocks

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
SCORES = [0.25, 0.6875, 0.75, 0.3125]
# To a share of 0.375 under Brier score, every score falls by 0.125.
MOVED = [score - 0.125 for score in SCORES]
PRIOR = {0: 0.625, 1: 0.375}


def ranked(p):
    return sorted([(0, 1 - p), (1, p)], key=lambda pair: -pair[1])


FORMS = {
    "vector": lambda p, number: [number(1 - p), number(p)],
    "Spark's vector": lambda p, number: {"type": 1, "values": [number(1 - p), number(p)]},
    "mapping": lambda p, number: {"1": number(p), "0": number(1 - p)},
    "two lists": lambda p, number: {
        "classes": [str(label) for label, _ in ranked(p)],
        "odds": [number(score) for _, score in ranked(p)],
    },
    "entries": lambda p, number: [{"k": str(label), "v": number(score)} for label, score in ranked(p)],
    "under two keys": lambda p, number: {"id": 7, "out": {"raw": [3.5, -1.0], "p": [number(1 - p), number(p)]}},
}


def rounded(value):
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 6))


def cells(form, scores, number=float):
    return [FORMS[form](score, number) for score in scores]


def adjust(probs, prior=PRIOR, **options):
    return reshift.adjust(probs, prior, loss="brier", **options)


def run(*line):
    assert main(list(map(str, line))) == 0


@pytest.mark.parametrize("number", [float, str])
@pytest.mark.parametrize("form", FORMS)
def test_a_form_in_a_file(form, number, tmp_path):
    given = pa.table({"features": [[9.5, 2.0]] * 4, "p": cells(form, SCORES, number)})
    pq.write_table(given, tmp_path / "in.parquet")
    (tmp_path / "in.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in given.to_pylist()))
    pd.DataFrame({name: map(json.dumps, own) for name, own in given.to_pydict().items()}).to_csv(tmp_path / "in.csv")
    readers = {
        "parquet": lambda path: pq.read_table(path)["p"].to_pylist(),
        "jsonl": lambda path: [json.loads(line)["p"] for line in path.read_text().splitlines()],
        "csv": lambda path: list(map(json.loads, pd.read_csv(path)["p"])),
    }
    for suffix, read in readers.items():
        path, out = tmp_path / f"in.{suffix}", tmp_path / f"out.{suffix}"
        run("adjust", path, "--prior", "0=5,1=3", "--loss", "brier", "--save", tmp_path / "m.json", "-o", out)
        run("apply", tmp_path / "m.json", path, "-o", path)
        assert rounded(read(out)) == rounded(read(path)) == cells(form, MOVED)


@pytest.mark.parametrize("number", [float, str])
@pytest.mark.parametrize("form", FORMS)
def test_a_form_in_any_container(form, number):
    given, expected = cells(form, SCORES, number), cells(form, MOVED)
    assert rounded(adjust(given)) == expected
    for make in (pd.Series, pl.Series, pa.array, lambda own: pa.chunked_array([own])):
        own = adjust(make(given))
        assert type(own) is type(make(given))
        assert rounded(own.to_pylist() if hasattr(own, "to_pylist") else own.to_list()) == expected
    for make in (pd.DataFrame, pl.DataFrame, pa.table):
        own = pa.table(adjust(make({"id": [4, 5, 6, 7], "p": given})))
        assert rounded(own.to_pydict()) == {"id": [4, 5, 6, 7], "p": expected}


def test_a_map(tmp_path):
    kind = pa.map_(pa.int64(), pa.float32())
    given, expected = (pa.array([ranked(p) for p in each], kind) for each in (SCORES, MOVED))
    assert rounded(adjust(given).to_pylist()) == rounded(expected.to_pylist())
    pq.write_table(pa.table({"p": given}), path := tmp_path / "in.parquet")
    run("adjust", path, "--prior", "0=5,1=3", "--loss", "brier", "-o", path)
    assert pq.read_table(path)["p"].combine_chunks().equals(expected)


def test_the_places_of_a_vector_get_names(tmp_path, capsys):
    given = pd.Series([np.array([1 - p, p], np.float16) for p in SCORES] + [None])
    with pytest.warns(UserWarning, match="1 of 5 rows are missing"):
        own = adjust(given, {"dog": 3, "cat": 5}, classes=["cat", "dog"])
    assert np.stack(own[:4])[:, 1] == pytest.approx(MOVED) and own[0].dtype == float and own[4] is None
    pq.write_table(pa.table({"p": cells("vector", SCORES)}), path := tmp_path / "in.parquet")
    line = ["adjust", str(path), "--prior", "dog=3,cat=5", "--loss", "brier", "-o", str(path)]
    assert main(line) == 1 and "--columns cat=0,dog=1" in capsys.readouterr().err
    run(*line, "--columns", "dog=1,cat=0")
    assert rounded(pq.read_table(path)["p"].to_pylist()) == cells("vector", MOVED)


def test_two_columns_of_vectors_need_a_choice(tmp_path, capsys):
    pq.write_table(pa.table({"a": [[0.5, 0.5]] * 4, "b": cells("vector", SCORES)}), path := tmp_path / "in.parquet")
    line = ["adjust", str(path), "--prior", "0=5,1=3", "--loss", "brier", "-o", str(path)]
    assert main(line) == 1 and "'a', 'b' could each be" in capsys.readouterr().err
    run(*line, "--column", "b")
    assert rounded(pq.read_table(path).to_pydict()) == {"a": [[0.5, 0.5]] * 4, "b": cells("vector", MOVED)}


@pytest.mark.parametrize("gap", [None, np.nan, "n/a", np.inf])
def test_classes_are_not_taken_for_the_scores_of_a_faulty_row(gap):
    sound = {"classes": ["0", "1"], "odds": [0.75, 0.25]}
    with pytest.raises(reshift.InputError, match=r"row 0.*not a probability"):
        adjust([sound | {"odds": [gap, 0.25]}, sound])
    with pytest.warns(UserWarning, match="1 of 2 rows are missing"):
        assert adjust([sound | {"odds": None}, sound])[1]["odds"] == pytest.approx([0.625, 0.375])


def test_the_recipe_for_several_labels():
    names = {}
    exec(blocks("inputs.md", "python")[0], names)
    assert names["corrected"].mean().to_dict() == pytest.approx(names["shares"])


def test_labels_keep_an_order_that_is_not_that_of_their_scores():
    def answer(p):
        return {"ids": ["770", "771"], "names": ["stay", "go"], "p": [1 - p, p]}

    def without_ids(p):
        return {"names": ["stay", "go"], "p": [1 - p, p]}

    for make in (answer, without_ids):
        assert rounded(adjust([make(0.4375), make(0.3125)], {"stay": 3, "go": 5})) == [make(0.6875), make(0.5625)]


@pytest.mark.parametrize("make", [list, np.array, pd.Series, pl.Series, lambda own: pl.DataFrame({"s": own})])
def test_quotes_and_verdicts(make):
    assert np.ravel(adjust(make(list(map(str, SCORES))))) == pytest.approx(MOVED)
    labels = [True, False, None, None]
    expected = reshift.count([1, 0, 1, 1], labels).shares
    for verdicts in ([True, False, True, True], ["True", "false", "TRUE", "true"]):
        assert reshift.count(make(verdicts), labels).shares == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["bfloat16", "float16", "float32", "float64"])
def test_tensors(kind):
    torch = pytest.importorskip("torch")
    given = torch.tensor([[1 - p, p] for p in SCORES], dtype=getattr(torch, kind), requires_grad=True)
    labels = torch.tensor([0, 1, 1, 0], dtype=given.dtype)
    own = adjust(given, torch.tensor([5, 3]), sample_weight=torch.ones(4, requires_grad=True))
    assert own.dtype == (torch.float64 if kind == "float64" else torch.float32)
    assert own[:, 1].tolist() == adjust(given[:, 1]).tolist() == pytest.approx(MOVED)
    assert np.array(adjust(list(given)))[:, 1] == pytest.approx(MOVED)
    expected = reshift.recalibrate(SCORES, [0, 1, 1, 0])
    for each in (labels, labels.long(), labels.bool(), list(labels), labels[:, None]):
        assert reshift.recalibrate(given, each)[:, 1].tolist() == pytest.approx(expected, abs=1e-6)
    with pytest.raises(reshift.InputError, match="reshape"):
        adjust(given[None])


def test_later_rows_go_by_the_name_of_the_fitted_column():
    rows = pd.DataFrame({"fraud": SCORES, "ok": 1 - np.array(SCORES)})
    fitted = reshift.Adjuster(0.375, loss="brier").fit(rows["fraud"])
    for order in (["fraud", "ok"], ["ok", "fraud"]):
        assert fitted.transform(rows[order])["fraud"].tolist() == pytest.approx(MOVED)
    with pytest.raises(reshift.InputError, match="cannot tell"):
        fitted.transform(rows.set_axis(["a", "b"], axis=1))
    on_two = reshift.Adjuster([5, 3], loss="brier").fit(rows[["ok", "fraud"]].to_numpy())
    assert (1 - on_two.transform(rows["ok"].rename("p0"))).tolist() == pytest.approx(MOVED)


def test_a_few_later_rows_are_not_doubted():
    fitted = reshift.Adjuster(0.375, logits=True).fit([-1.0, 0.5, 2.0])
    rows = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    assert fitted.transform(rows) == fitted.transform([*rows, -3.0])[:-1]
    with pytest.raises(reshift.InputError, match="look like probabilities"):
        fitted.transform(np.linspace(0, 1, 300))
