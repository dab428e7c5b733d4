"""The columns beside the predictions: none is overwritten unasked, and none is left stale."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

SCORES = np.array([0.914, 0.702, 0.355, 0.128])
FIT = "adjust in.csv --column ill --prior 0.3"


def corrected(command, line=FIT, **columns):
    pd.DataFrame(columns).to_csv("in.csv", index=False)
    return pd.read_csv(io.StringIO(command(line)))


@pytest.mark.parametrize(
    ("ill", "well", "flag"),
    [
        (SCORES, 1 - SCORES, ""),
        (SCORES, (1 - SCORES).round(2), ""),
        (np.log(SCORES), np.log1p(-SCORES), "--log-probs"),
        (4 * SCORES - 2, 2 - 4 * SCORES, "--logits"),
    ],
)
def test_the_complement_is_corrected_too(command, ill, well, flag):
    out = corrected(command, f"{FIT} {flag}", well=well, ill=ill)
    assert out["ill"].mean() == pytest.approx(0.3) and "'well' holds the other class" in command.said
    assert (out["ill"] + out["well"]).tolist() == pytest.approx([1] * 4)


def test_a_column_that_is_only_near_the_complement_stays(command):
    out = corrected(command, ill=SCORES / 200, count=1, level=0.995, rival=1 - SCORES / 100)
    assert out["count"].tolist() == [1] * 4 and out["level"].tolist() == [0.995] * 4
    assert out["rival"].tolist() == pytest.approx(1 - SCORES / 100)


def test_a_blank_complement_stays_blank(command):
    assert corrected(command, ill=SCORES, well=[np.nan, *(1 - SCORES[1:])])["well"].isna().tolist() == [1, 0, 0, 0]


def test_a_complement_in_doubt_is_refused(command):
    Path("in.csv").write_text("ill,x\n" + "0.2,0.8\n" * 1000 + "0.2,0.5\n")
    assert "row 1002, columns 'ill', 'x'" in command(FIT, fails=True)
    Path("in.csv").write_text("ill,threshold\n0.5,0.5\n")
    assert "cannot tell whether 'threshold'" in command(FIT, fails=True)


def test_a_column_of_decisions_is_overwritten_only_by_name(command):
    Path("in.csv").write_text(before := "ok,ill,Decision\n0.9,0.1,on appeal\n")
    Path("costs.csv").write_text("truth,wait,treat\nok,0,1\nill,4,0\n")
    line = "adjust in.csv --prior ok=9,ill=1 --costs costs.csv"
    assert "has a column 'Decision' already" in command(f"{line} -o in.csv", fails=True)
    assert Path("in.csv").read_text() == before
    assert command(f"{line} --decision new").endswith(",on appeal,wait\n")
    assert "appeal" not in command(f"{line} --decision Decision")
    assert "has a column 'Decision' already" in command(f"{line} --decision", fails=True)


@pytest.mark.parametrize(
    "line", ["adjust --prior 0.3", "recalibrate --label y", "track --label y --period t --report r.html"]
)
def test_nothing_is_saved_if_the_table_is_refused(command, line):
    pd.DataFrame({"ill": SCORES, "y": [1, 1, 0, 0], "t": [1, 2, 1, 2]}).to_csv("in.csv", index=False)
    assert "would lose" in command(f"{line} in.csv --column ill --save m.json --plot p.png -o out.npy", fails=True)
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


def test_validation_weights_under_another_name_are_refused(command):
    draw = np.random.default_rng(0).random
    rows = pd.DataFrame({"id": range(200), "ill": draw(200), "w": 1 + draw(200)})
    rows.to_csv("target.csv", index=False)
    rows["y"] = (draw(200) < rows["ill"]).astype(int)
    line = "estimate target.csv --validation valid.csv --column ill --label y --weight w --no-interval"
    rows.rename(columns={"w": "wt"}).to_csv("valid.csv", index=False)
    assert "'wt' may hold its weights" in command(line, fails=True)
    rows.drop(columns="w").to_csv("valid.csv", index=False)
    unweighted = command(line)
    rows.assign(wt=rows["w"], w=1).to_csv("valid.csv", index=False)
    assert command(line) == unweighted


def test_vectors_as_numpy_prints_them(command):
    Path("in.csv").write_text("id,p\n1,[0.2 0.8]\n")
    assert "JSON" in command("adjust in.csv --prior 0=1,1=1", fails=True)
    assert "JSON" in command("adjust in.csv --prior 0=1,1=1 --column p", fails=True)


def test_a_row_with_no_prediction_may_hold_text_for_its_weight(command):
    Path("in.csv").write_text("id,ill,w\na,0.2,1\nb,0.6,3\nnote,,see above\n")
    assert command("adjust in.csv --column ill --weight w --prior 0.4").endswith("note,,see above\n")
    Path("in.csv").write_text("id,ill,w\nnote,,\na,0.2,1\nb,0.6,\n")
    assert "row 4, column 'w': the cell is blank" in command(
        "adjust in.csv --column ill --weight w --prior 0.4", fails=True
    )


def test_a_row_with_no_prediction_does_not_turn_a_column_of_numbers_into_text(command):
    rng = np.random.default_rng(0)
    for name, mean in (("valid.csv", 0), ("in.csv", 1)):
        scores = rng.random(200)
        frame = pd.DataFrame({"ill": scores, "y": 1 * (rng.random(200) < scores), "age": rng.normal(mean, 1, 200)})
        frame.to_csv(name, index=False, sep=";", decimal=",")
    line = "diagnose in.csv --validation valid.csv --column ill --label y --features age --json"
    expected = command(line)
    Path("in.csv").write_text(Path("in.csv").read_text() + ";;see above\n")
    assert command(line) == expected
