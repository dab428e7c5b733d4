import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reshift
from reshift.cli.main import main
from reshift.inputs.period_names import in_time_order
from tests.support.data import ROOT
from tests.support.worlds import World

CLASSES = ["cat", "dog", "eel"]
DIAGNOSE = "diagnose target.csv --validation valid.csv --label pet"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(drawn):
    columns = dict(zip(CLASSES, drawn.probs.T, strict=True)) | dict(zip("abcd", drawn.features.T, strict=True))
    return pd.DataFrame(columns).assign(pet=np.array(CLASSES)[drawn.labels], shop="north")


@pytest.fixture
def samples():
    world = World(3)
    valid = table(world.draw(1200))
    months = {10: world.draw(600, [6, 1, 1], 1.0), 2: world.draw(600, [6, 1, 1]), 1: world.draw(600), 11: world.draw(5)}
    target = pd.concat(table(rows).assign(month=month) for month, rows in months.items()).drop(columns="pet")
    valid.to_csv("valid.csv", index=False)
    target.to_csv("target.csv", index=False)
    return valid, target


def run(line, capsys):
    status = main(shlex.split(line))
    return status, *capsys.readouterr()


def test_the_command_agrees_with_python(samples, capsys):
    valid, target = samples
    features = {"valid_features": valid[list("abcd")], "target_features": target[list("abcd")]}
    expected = reshift.diagnose(valid[CLASSES], valid["pet"], target[CLASSES], **features)
    assert str(expected) in run(f"{DIAGNOSE} --features a,b,c,d", capsys)[1]
    found = json.loads(run(f"{DIAGNOSE} --features a,b,c,d --json", capsys)[1])
    assert (found["verdict"], found["evidence"][0]["feature"], found["rows"]) == ("other shift", "a", 1805)


@pytest.mark.filterwarnings("ignore:valid_", "ignore:target_", "ignore:other shift")
def test_gaps_and_another_order_of_classes_are_read_as_in_python(samples, capsys):
    valid, target = (rows.reset_index(drop=True) for rows in samples)
    valid.loc[::7, "pet"], valid.loc[::11, CLASSES], target.loc[::13, CLASSES] = None, np.nan, np.nan
    valid.to_csv("valid.csv", index=False)
    target[target.columns[::-1]].to_csv("target.csv", index=False)
    features = {"valid_features": valid[list("abcd")], "target_features": target[list("abcd")]}
    expected = reshift.estimate_prior(valid[CLASSES], valid["pet"], target[CLASSES], **features)
    _, output, said = run("estimate target.csv --validation valid.csv --label pet --features a,b,c,d --json", capsys)
    found = json.loads(output)
    assert found["prior"] == pytest.approx(expected.prior.to_dict()) and said.count("warning: valid.csv") == 2
    assert found["diagnosis"]["evidence"][0]["z"] == pytest.approx(expected.diagnosis.evidence[0].z)


def test_monitoring(samples, capsys):
    groups = json.loads(run(f"{DIAGNOSE} --features * --by month --json --plot months.svg", capsys)[1])["groups"]
    verdicts = [("1", "no shift"), ("2", "prior shift"), ("10", "other shift"), ("11", "cannot tell")]
    assert [(name, group["verdict"]) for name, group in groups.items()] == verdicts
    assert "Unexplained move" in Path("months.svg").read_text(encoding="utf-8")
    assert re.search(r"^2 +600  cannot tell$", run(f"{DIAGNOSE} --by month", capsys)[1], re.MULTILINE)


@pytest.mark.parametrize(
    "names",
    [["-1", "2", "10.5"], ["2023-12", "2024-2", "2024-10"], ["2023Q4", "2024Q1"], ["Jan", "february", "APR"]],
)
def test_periods_are_put_in_order(names):
    assert in_time_order(names[::-1]) == names


def test_other_groups_keep_their_order():
    assert in_time_order(["12/2023", "01/2024", "02/2024"]) == ["12/2023", "01/2024", "02/2024"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--features a,height", "no column 'height'"),
        ("--by a", "the limit is 1,000"),
        ("--weight a", "takes no --weight"),
        ("--plot nowhere/plot.png", "its folder does not exist"),
    ],
)
def test_faults_in_a_diagnosis(samples, capsys, flags, message):
    status, output, error = run(f"{DIAGNOSE} {flags}", capsys)
    assert (status, output) == (1, "") and message in error


@pytest.mark.parametrize("count", [1, 3, 40])
@pytest.mark.parametrize("logits", [False, True])
def test_recalibrate_and_then_apply(count, logits, capsys):
    rows = table(World(0).draw(60, [6, 1, 1]))[[*CLASSES, "pet"]]
    rows["pet"] = rows["pet"].where(rows.index < count)
    expected = reshift.recalibrate(rows[CLASSES], rows["pet"])
    rows.assign(**np.log(rows[CLASSES]) if logits else {}).to_csv("preds.csv", index=False)
    flags = "--logits --columns cat,dog,eel" if logits else ""
    status, output, _ = run(f"recalibrate preds.csv --label pet --save model.json -o fixed.csv --json {flags}", capsys)
    assert status == 0 and sum(json.loads(output)["label_counts"].values()) == count
    np.testing.assert_allclose(pd.read_csv("fixed.csv")[CLASSES], expected)
    assert run(f"apply model.json preds.csv -o again.csv {flags}", capsys)[0] == 0
    assert Path("again.csv").read_bytes() == Path("fixed.csv").read_bytes()


@pytest.mark.parametrize(
    ("label", "flags", "is_positive"),
    [
        ("1", "", True),
        ("no", "", False),
        ("fraud", "--positive fraud", True),
        ("ok", "--positive fraud --negative ok", False),
    ],
)
def test_one_column_and_one_label(label, flags, is_positive, capsys):
    Path("preds.csv").write_text(f"id,score,y\n1,0.3,\n2,0.6,{label}\n3,0.1,\n")
    assert run(f"recalibrate preds.csv --column score --label y --save model.json -o fixed.csv {flags}", capsys)[0] == 0
    expected = reshift.recalibrate([0.3, 0.6, 0.1], [None, int(is_positive), None])
    np.testing.assert_allclose(pd.read_csv("fixed.csv")["score"], expected)
    assert run("apply model.json preds.csv", capsys)[1] == Path("fixed.csv").read_text()


def test_a_table_without_labels_is_refused(capsys):
    Path("preds.csv").write_text("cat,dog,pet\n0.3,0.7,\n0.6,0.4,NA\n")
    status, _, error = run("recalibrate preds.csv --label pet -o fixed.csv", capsys)
    assert status == 1 and "holds no label" in error and not Path("fixed.csv").exists()


def test_the_manual(capsys):
    page = (ROOT / "docs/diagnosing.md").read_text(encoding="utf-8")
    python, printed, shell = (re.findall(rf"```{kind}\n(.*?)```", page, re.DOTALL) for kind in ("python", "text", "sh"))
    names = {}
    for code, expected in zip(python, printed, strict=True):
        exec(code, names)
        assert capsys.readouterr().out == expected
    assert [run(line.removeprefix("reshift"), capsys)[0] for line in "".join(shell).splitlines()] == [0, 0]
    assert pd.read_csv("estimated.csv")["yes"].tolist() == pytest.approx(names["corrected"].tolist())
