"""Corrections that a release saved give the same numbers. Add files to these; never change one."""

import json
from pathlib import Path

import numpy as np
import pytest

import reshift
from reshift.cli.main import main
from tests.released.pickled import assert_same
from tests.released.pickled_v3 import SAVED

V1, V2, V3 = (Path(__file__).with_name(release) for release in ("v1", "v2", "v3"))
ANSWERS = json.loads((V3 / "corrections/answers.json").read_text())


def test_version_1_adjusters(tmp_path, capsys):
    adjuster = reshift.Adjuster.load(V1 / "adjuster.json")
    assert adjuster.prior == {"cat": 0.25, "dog": 0.75, "eel": 0}
    np.testing.assert_allclose(adjuster.transform([[0.4, 0.4, 0.2]]), [[0.25, 0.75, 0]], atol=1e-8)
    (tmp_path / "new.csv").write_text("region,score\ns,0.25\nn,0.25\n")
    assert main(["apply", str(V1 / "grouped.json"), str(tmp_path / "new.csv")]) == 0
    assert capsys.readouterr().out == "region,score\ns,0.5\nn,0\n"


def test_a_version_1_adjuster_by_groups():
    adjuster = reshift.load(V1 / "grouped.json")
    assert (adjuster.groups_, adjuster.guaranteed_gain_) == ({"region": ["n", "s"]}, 0.125)
    assert adjuster.transform([0.25, 0.25], by=["s", "n"]) == [0.5, 0]
    assert adjuster.transform([0.25], by=["new"], unknown="keep") == [0.25]
    with pytest.raises(reshift.InputError, match="older file"):
        adjuster.transform([0.25], by=["new"], unknown="overall")


def test_version_2_adjusters(tmp_path, capsys):
    adjuster = reshift.Adjuster.load(V2 / "overlapping.json")
    assert adjuster.prior[0]["n"] == {"no": (0, 1), "yes": (0.625, 0.7)}
    assert adjuster.transform([0.0, 0.0], by=[["n", "s"], [1, 2]]) == pytest.approx([0.6875, 0.4375])
    (tmp_path / "new.csv").write_text("score\n0.5\n")
    assert main(["apply", str(V2 / "estimated.json"), str(tmp_path / "new.csv"), "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["shares_after"]["score"] == pytest.approx(0.662079) and summary["guaranteed_gain"] is None


def test_a_version_1_recalibrator(tmp_path, capsys):
    loaded = reshift.Recalibrator.load(V2 / "recalibrator.json")
    assert (loaded.classes_, loaded.scale_, loaded.label_counts_.tolist()) == (["cat", "dog"], 2, [1, 4])
    assert (loaded.bias_[0], loaded.column_) == (0, None)
    np.testing.assert_allclose(loaded.transform([[0.75, 0.25], [0.5, 0.5]]), [[0.75, 0.25], [0.25, 0.75]])
    (tmp_path / "new.csv").write_text("dog,cat\n0.5,0.5\n")
    assert main(["apply", str(V2 / "recalibrator.json"), str(tmp_path / "new.csv")]) == 0
    assert list(map(float, capsys.readouterr().out.split()[1].split(","))) == pytest.approx([0.75, 0.25])


def test_a_version_1_correction_of_both_steps():
    loaded = reshift.load(V3 / "correction.json")
    assert (loaded.groups_, loaded.classes_, loaded.unknown) == ({"region": ["n", "s"]}, ["no", "yes"], "overall")
    assert loaded.transform([0.5] * 3, by=["n", "s", "new"]) == pytest.approx([0.24352947, 0.55025017, 0.40031029])
    assert loaded.guaranteed_gain_ == pytest.approx(0.04191798) and loaded.calibrator.label_counts_.tolist() == [1, 3]


def test_a_version_1_correction_that_recalibrates_by_group():
    loaded = reshift.load(V3 / "recalibrator-by-group.json")
    corrected = loaded.transform([0.5] * 3, by=["n", "s", "w"], unknown="overall")
    assert corrected == pytest.approx([0.53269257, 0.46730743, 0.5])
    assert (loaded.groups_, loaded.group_biases_.shape) == ({"shop": ["n", "s"]}, (2, 2))
    assert loaded.group_scales_ == pytest.approx([1.10505262] * 2)


@pytest.mark.parametrize("name", ANSWERS)
def test_a_saved_correction_gives_the_same_answers_and_again_once_resaved(name, tmp_path):
    old = reshift.load(V3 / "corrections" / f"{name}.json")
    old.save(tmp_path / "again.json", column=old.column_)
    for each in (old, reshift.load(tmp_path / "again.json")):
        assert_same(SAVED[name](each), ANSWERS[name])


@pytest.mark.parametrize("unknown", ["error", "keep", "overall"])
def test_a_crossed_group_with_a_blank_part_keeps_its_numbers(unknown, tmp_path):
    saved, expected = V3 / "crossed-blank.json", [0.074456265, 0.574596669, 0.825403331]
    by = {"state": ["a", "a", "a"], "month": ["x", "", " "]}
    assert reshift.load(saved).transform([0.1, 0.3, 0.6], by=by, unknown=unknown) == pytest.approx(expected)
    table, out = tmp_path / "new.csv", tmp_path / "out.csv"
    table.write_text("score,state,month\n0.1,a,x\n0.3,a,\n0.6,a, \n")
    assert main(["apply", str(saved), str(table), "--column", "score", "--unknown", unknown, "-o", str(out)]) == 0
    assert np.loadtxt(out, delimiter=",", skiprows=1, usecols=0) == pytest.approx(expected)


def test_another_group_with_a_blank_part_is_missing():
    with pytest.raises(reshift.InputError, match="row 0: the group is missing"):
        reshift.load(V3 / "crossed-blank.json").transform([0.1], by={"state": [""], "month": ["x"]})
