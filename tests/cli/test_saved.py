import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reshift

SCORES = np.linspace(0.1, 0.9, 40)
ROWS = pd.DataFrame({"score": SCORES, "y": np.arange(40) % 4 > 1 - (SCORES > 0.5), "g": np.resize(["n", "s"], 40)})
ROWS["site"] = np.arange(40) % 3


def fit_by_group(command, more=""):
    ROWS.to_csv("in.csv", index=False)
    Path("s.csv").write_text("g,share\nn,0.2\ns,0.55\n")
    return json.loads(
        command(f"adjust in.csv --column score --by g --prior s.csv --loss log --save m.json --json {more}")
    )


def test_a_calibrator_is_saved_in_the_one_file(command):
    calibrator = reshift.Recalibrator().fit(SCORES, ROWS["y"])
    calibrator.save("c.json", column="score")
    summary = fit_by_group(command, "--calibrator c.json")
    expected = reshift.Adjuster({"n": 0.2, "s": 0.55}, loss="log", calibrator=calibrator).fit(SCORES, by=ROWS["g"])
    assert summary["calibrated"] and summary["guaranteed_gain"] == pytest.approx(expected.guaranteed_gain_)
    command("apply m.json in.csv -o out.csv")
    assert pd.read_csv("out.csv")["score"].tolist() == pytest.approx(expected.transform(SCORES, by=ROWS["g"]))
    assert "over the calibrated predictions" in command.said


@pytest.mark.parametrize("columns", ["no,yes", "yes,no", "yes", "no"])
def test_a_calibrators_classes_are_found_in_any_layout(command, columns):
    both = pd.DataFrame({"no": 1 - SCORES, "yes": SCORES})
    calibrator = reshift.Recalibrator().fit(both, np.where(ROWS["y"], "yes", "no"))
    calibrator.save("c.json")
    both[columns.split(",")].to_csv("in.csv", index=False)
    command("adjust in.csv --prior no=0.7,yes=0.3 --loss log --calibrator c.json -o out.csv")
    expected = reshift.adjust(calibrator.transform(both), [0.7, 0.3], loss="log")
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), expected[columns.split(",")])


@pytest.mark.parametrize("column", ["g", "site"])
def test_a_calibrator_by_groups(command, column):
    calibrator = reshift.Recalibrator().fit(SCORES, ROWS["y"], by=ROWS[column])
    calibrator.save("c.json", column="score")
    fit_by_group(command, "--calibrator c.json")
    command("apply m.json in.csv -o out.csv")
    calibrated = calibrator.transform(SCORES, by=ROWS[column])
    expected = reshift.adjust(calibrated, {"n": 0.2, "s": 0.55}, by=ROWS["g"], loss="log")
    assert pd.read_csv("out.csv")["score"].tolist() == pytest.approx(expected)


def test_apply_repeats_the_guarantee_of_the_fit(command):
    fitted = fit_by_group(command)
    ROWS[ROWS["g"] == "n"].to_csv("later.csv", index=False)
    assert json.loads(command("apply m.json later.csv --json"))["guaranteed_gain"] == fitted["guaranteed_gain"]


@pytest.mark.parametrize("unknown", ["keep", "overall"])
@pytest.mark.parametrize("saved", [False, True])
def test_rows_of_unseen_groups_are_counted(command, unknown, saved):
    flag = f"--unknown {unknown}"
    fit_by_group(command, flag if saved else "")
    Path("later.csv").write_text("score,g\n0.5,n\n0.5,new\n0.4,\n")
    summary = json.loads(command(f"apply m.json later.csv -o out.csv --json {'' if saved else flag}"))
    expected = reshift.load("m.json").transform([0.5, 0.5, 0.4], by=["n", "new", None], unknown=unknown)
    assert pd.read_csv("out.csv")["score"].tolist() == pytest.approx(expected)
    assert (summary["rows_in_unknown_groups"], summary["rows"], list(summary["groups"])) == (2, 3, ["n"])


def test_an_unseen_group_is_refused_with_the_way_forward(command):
    fit_by_group(command)
    Path("later.csv").write_text("score,g\n0.5,new\n")
    assert "--unknown" in command("apply m.json later.csv", fails=True)


def test_a_tolerance_for_each_class_is_not_told_as_one(command):
    Path("in.csv").write_text("a,b,c\n0.2,0.2,0.6\n")
    command("adjust in.csv --prior a=0.5,b=0.3,c=0.2 --tolerance a=0.2,b=0.01,c=0.01 -o out.csv")
    assert "(0.2 for a, 0.01 for b, 0.01 for c)" in command.said


def test_rows_whose_true_class_is_ruled_out_are_counted(command):
    Path("in.csv").write_text("score,y\n0.05,1\n0.9,0\n0.9,0\n")
    command("adjust in.csv --column score --label y --prior 0.3 --method tolerant-bga-brier -o out.csv")
    assert "true class is now ruled out: 1." in command.said


@pytest.mark.parametrize("by", ["g", "g,site"])
def test_a_blank_group_is_refused_with_the_way_forward(command, by):
    groups = ROWS[by.split(",")]
    reshift.Recalibrator().fit(SCORES, ROWS["y"], by=groups).save("m.json", column="score")
    Path("later.csv").write_text("score,g,site\n0.5,n,1\n0.5, ,1\n")
    said = command("apply m.json later.csv", fails=True)
    assert "row 3, column" in said and "'g'" in said and "the group is missing" in said and "--unknown" in said


def test_a_calibrators_blank_group_passes_a_fit_as_in_python(command):
    calibrator = reshift.Recalibrator().fit(SCORES, ROWS["y"], by=ROWS["site"])
    calibrator.save("c.json", column="score")
    rows = ROWS.assign(site=ROWS["site"].where(SCORES > 0.2))
    rows.to_csv("in.csv", index=False)
    command("adjust in.csv --prior 0.3 --loss log --calibrator c.json --unknown overall -o out.csv")
    fitted = reshift.Adjuster(0.3, loss="log", calibrator=calibrator, unknown="overall")
    assert pd.read_csv("out.csv")["score"].tolist() == pytest.approx(fitted.fit_transform(SCORES, by=rows["site"]))


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Kolkata", "America/Lima"])
@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
def test_times_fitted_in_python_are_found_in_a_file(command, zone, suffix):
    rows = pd.DataFrame({"score": [0.5, 0.5], "at": pd.date_range("2024-01-01", periods=2, freq="h", tz=zone)})
    fitted = reshift.Adjuster(pd.Series([0.2, 0.7], rows["at"]), loss="log").fit(rows["score"], by=rows["at"])
    fitted.save("m.json", column="score")
    rows.to_parquet("in.parquet")
    rows.assign(at=[each.isoformat() for each in rows["at"]]).to_json("in.jsonl", orient="records", lines=True)
    command(f"apply m.json in.{suffix} -o out.csv")
    assert pd.read_csv("out.csv")["score"].tolist() == pytest.approx([0.2, 0.7])


def test_a_saved_column_is_no_guess(command):
    reshift.Recalibrator().fit(ROWS["score"], ROWS["y"]).save("m.json", column="score")
    ROWS.to_csv("in.csv", index=False)
    said = command("apply m.json in.csv -o out.csv") + command.said
    assert "the class that the correction was fitted on" in said and "guessed" not in said


def test_one_column_cannot_be_saved_for_three_classes(command):
    fitted = reshift.Adjuster([0.2, 0.3, 0.5]).fit([[0.3, 0.3, 0.4]])
    with pytest.raises(reshift.InputError, match="is for two classes"):
        fitted.save("m.json", column="score")
    assert not Path("m.json").exists()


@pytest.mark.parametrize("name", ["risk", "p1"])
def test_a_fit_in_python_finds_its_column_in_a_table(command, name):
    fitted = reshift.Recalibrator().fit(ROWS["score"].rename("risk"), ROWS["y"])
    fitted.save("m.json")
    pd.DataFrame({"p0": 1 - SCORES, "p1": SCORES} | ({"risk": SCORES**2} if name == "risk" else {})).to_csv("in.csv")
    command("apply m.json in.csv -o out.csv")
    assert pd.read_csv("out.csv")[name].tolist() == pytest.approx(fitted.transform(pd.read_csv("in.csv")[name].values))


@pytest.mark.parametrize(
    ("saved", "by", "place"), [("g", "area", "column 'area'"), ("g,site", "site,area", "columns 'area', 'site'")]
)
def test_an_unseen_group_is_found_in_a_renamed_column(command, saved, by, place):
    reshift.Recalibrator().fit(SCORES, ROWS["y"], by=ROWS[saved.split(",")]).save("m.json", column="score")
    Path("later.csv").write_text("score,area,site\n0.5,n,1\n,,\n0.5,new,1\n")
    assert f"row 4, {place}: the adjuster has no group 'new" in command(f"apply m.json later.csv --by {by}", fails=True)


@pytest.mark.parametrize("line", ["apply m.json in.csv", "export m.json --sql sqlite --table t"])
def test_apply_and_export_take_the_same_columns_of_groups(command, line):
    ROWS.to_csv("in.csv", index=False)
    reshift.Recalibrator().fit(SCORES, ROWS["y"], by=ROWS[["g", "site"]]).save("m.json", column="score")
    assert command(f"{line} --by site --by g") == command(f"{line} --by g,site") == command(line)
    assert "was fitted on 'g', 'site', which" in command(f"{line} --by g,site,y", fails=True)
    reshift.Recalibrator().fit(SCORES, ROWS["y"]).save("m.json", column="score")
    assert "has none" in command(f"{line} --by g", fails=True)


def test_crossed_columns_are_put_in_order_beside_another_grouping(command):
    rows = ROWS.assign(half=SCORES > 0.5)
    crossed = {(g, site): 0.3 for g in "ns" for site in range(3)}
    fitted = reshift.Adjuster([crossed, {True: 0.5, False: 0.1}])
    expected = fitted.fit_transform(SCORES, by=[rows[["g", "site"]], rows["half"]])
    fitted.save("m.json", column="score")
    rows.rename(columns={"g": "area"}).to_csv("in.csv", index=False)
    command("apply m.json in.csv --by site,area --by half --unknown keep -o out.csv")
    assert pd.read_csv("out.csv")["score"].tolist() == pytest.approx(expected)
    rows.to_csv("in.csv", index=False)
    for line in ("apply m.json in.csv", "export m.json --sql sqlite --table t"):
        assert command(f"{line} --by half --by site,g") == command(line)


def test_a_column_cannot_be_crossed_with_itself(command):
    ROWS.to_csv("in.csv", index=False)
    refusal = command("recalibrate in.csv --column score --label y --by g,site,g -o out.csv", fails=True)
    assert "--by 'g,site,g' names a column twice" in refusal and not Path("out.csv").exists()


def test_more_columns_than_were_fitted_on_are_blamed_as_groups(command):
    fit_by_group(command)
    assert "row 2, columns 'g', 'site': the adjuster has no group" in command(
        "apply m.json in.csv --by g,site", fails=True
    )
    assert "was fitted on 'g', which 'g', 'site' cannot stand for" in command(
        "apply m.json in.csv --by g --by site", fails=True
    )
