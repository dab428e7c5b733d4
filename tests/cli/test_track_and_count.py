import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import reshift
from reshift.cli.main import main
from tests.support.worlds import World
from tests.test_manual import blocks

CLASSES = ["cat", "dog", "eel"]


@pytest.fixture
def rows(command):
    """Four months in no order, with some labels and some predictions missing. They are in history.csv too."""
    world, rng = World(0), np.random.default_rng(0)
    drawn = [world.draw(60, [1 + 3 * month, 2, 1]) for month in range(4)]
    rows = pd.DataFrame(np.vstack([each.probs for each in drawn]), columns=CLASSES)
    rows[[f"refit_{name}" for name in CLASSES[::-1]]] = 0.1 + 0.7 * rows[CLASSES[::-1]].to_numpy()
    rows["pet"] = np.array(CLASSES)[np.hstack([each.labels for each in drawn])]
    rows["month"] = np.repeat(["Nov 2023", "Dec 2023", "Jan 2024", "Apr 2024"], 60)
    rows["lag"], rows["w"] = rng.integers(3, size=240), rng.integers(1, 4, size=240)
    rows.loc[rng.random(240) < 0.3, ["pet", "lag"]] = None
    rows.loc[[5, 100], CLASSES] = np.nan
    rows = rows.sample(frac=1, random_state=0, ignore_index=True)
    rows.to_csv("history.csv", index=False)
    return rows


@pytest.mark.filterwarnings("ignore:probs")
def test_track_agrees_with_python(command, rows):
    refit = rows[[f"refit_{name}" for name in CLASSES]].set_axis(CLASSES, axis=1)
    history = reshift.track(
        rows[CLASSES], rows["pet"], period=rows["month"], delay=rows["lag"], sample_weight=rows["w"], compare=refit
    )
    line = "track history.csv --label pet --period month --delay lag --weight w --compare refit_eel,refit_cat,refit_dog"
    summary = json.loads(command(f"{line} -o fixed.csv --save now.json --json"))
    assert str(history) in command.said and "from Nov 2023 to Apr 2024" in command.said
    pd.testing.assert_frame_equal(pd.read_csv("fixed.csv"), rows.assign(**history.probs))
    pd.testing.assert_frame_equal(pd.DataFrame(summary["periods"]), pd.DataFrame(history.table))
    assert summary["compared_gain"] == pytest.approx(history.compared_gain._asdict())
    assert json.loads(command(f"{line} --json"))["gain"] == pytest.approx(history.gain._asdict())
    command("apply now.json history.csv -o next.csv")
    np.testing.assert_allclose(pd.read_csv("next.csv")[CLASSES], history.correction.transform(rows[CLASSES]))


@pytest.mark.filterwarnings("ignore:probs")
@pytest.mark.parametrize("order", [["Sep", "Nov", "Jan", "Apr"], ["trial", "pilot", "launch", "growth"]])
def test_periods_take_the_order_that_parquet_states(command, rows, order):
    place = rows["month"].map({"Nov 2023": 0, "Dec 2023": 1, "Jan 2024": 2, "Apr 2024": 3})
    rows["month"] = pd.Categorical.from_codes(place, order, ordered=True)
    rows.to_parquet("history.parquet", row_group_size=50)
    expected = reshift.track(rows[CLASSES], rows["pet"], period=place)
    summary = json.loads(command("track history.parquet --label pet --period month --json"))
    assert [each["period"] for each in summary["periods"]] == order
    assert summary["gain"] == pytest.approx(expected.gain._asdict())
    by_arrow = reshift.track(rows[CLASSES], rows["pet"], period=pq.read_table("history.parquet")["month"])
    assert by_arrow.table["period"] == order


@pytest.mark.filterwarnings("ignore:probs")
def test_files_that_each_know_some_periods_state_no_order(command, rows):
    Path("parts").mkdir()
    for month, part in rows.groupby("month"):
        part.assign(month=pd.Categorical(part["month"], ordered=True)).to_parquet(f"parts/{month}.parquet", index=False)
    summary = json.loads(command("track parts --label pet --period month --json"))
    assert [each["period"] for each in summary["periods"]] == ["Nov 2023", "Dec 2023", "Jan 2024", "Apr 2024"]


@pytest.mark.filterwarnings("ignore:probs")
def test_count_and_recalibrate_agree_with_python_by_group(command, rows):
    flags = "history.csv --label pet --by month --weight w --json"
    arguments = {"labels": rows["pet"], "by": rows["month"], "sample_weight": rows["w"]}
    found = reshift.count(rows[CLASSES], level=0.9, **arguments)
    groups = json.loads(command(f"count {flags} --level 0.9"))["groups"]
    for key in "shares", "low", "high":
        np.testing.assert_allclose([list(group[key].values()) for group in groups.values()], getattr(found, key))
    assert list(groups) == found.groups == ["Nov 2023", "Dec 2023", "Jan 2024", "Apr 2024"]

    fitted = reshift.Recalibrator().fit(rows[CLASSES], **arguments)
    groups = json.loads(command(f"recalibrate {flags} -o fixed.csv --save model.json"))["groups"]
    assert [group["scale"] for group in groups.values()] == pytest.approx(fitted.group_scales_)
    np.testing.assert_allclose(pd.read_csv("fixed.csv")[CLASSES], fitted.transform(rows[CLASSES], by=rows["month"]))
    assert command("apply model.json history.csv") == Path("fixed.csv").read_text()


@pytest.mark.filterwarnings("ignore:probs")
def test_assess_agrees_with_python(command, rows):
    found = reshift.assess(rows[CLASSES], rows["pet"], by=rows["month"], sample_weight=rows["w"], level=0.9)
    groups = json.loads(command("assess history.csv --label pet --by month --weight w --level 0.9 --json"))["groups"]
    for key in "estimate", "low", "high":
        np.testing.assert_allclose(
            pd.DataFrame([group[key] for group in groups.values()]), pd.DataFrame(getattr(found, key))
        )
    assert "two classes" in command("assess history.csv --label pet --plot now.png", fails=True)


def test_assess_says_what_is_undefined_or_out_of_reach(command):
    Path("in.csv").write_text("score,y\n0.2,0\n0.3,1\n0.4,0\n")
    line = "assess in.csv --column score --label y"
    assert re.search(r"^precision +undefined$", command(f"{line} --plot now.png"), re.M) and Path("now.png").exists()
    assert json.loads(command(f"{line} --json"))["estimate"]["precision"] is None
    assert "from 0.3, the lowest" in command(f"{line} --precision 0.5")
    assert "No threshold is shown" in command(f"{line} --precision 0.6")


@pytest.mark.parametrize("job", ["count", "assess", "track --period week"])
def test_a_flag_vouches_for_labels(command, job):
    Path("in.csv").write_text("week,score,y\n" + "1,0.1,1\n1,0.9,0\n2,0.2,1\n2,0.8,0\n" * 10)
    assert "--trust-labels" in command(f"{job} in.csv --column score --label y", fails=True)
    command(f"{job} in.csv --column score --label y --trust-labels")


@pytest.mark.parametrize("compared", ["p0", "0=p0", "p1", "p1,p0"])
def test_a_compared_column_goes_by_its_class(command, compared):
    Path("in.csv").write_text("week,p0,p1,y\n1,0.25,0.75,1\n2,0.25,0.75,1\n2,0.875,0.125,0\n")
    summary = json.loads(command(f"track in.csv --column p1 --label y --period week --compare {compared} --json"))
    assert summary["compared_gain"]["estimate"] == 0


def test_one_column_goes_by_its_labels(command):
    Path("in.csv").write_text("year,month,score,refit,y\n2023,12,0.2,,yes\n2024,1,0.4,0.5,no\n2024,1,0.6,0.7,yes\n")
    assert re.search(r"^yes +0.6667 +0.6667 +0.6667", command("count in.csv --column score --label y"), re.M)
    summary = json.loads(command("track in.csv --column score --label y --period year,month --compare refit --json"))
    assert [each["true_yes"] for each in summary["periods"]] == [1, 0.5]
    assert [each["loss_compared"] for each in summary["periods"]] == [None, pytest.approx(0.34)]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--period season", "in.csv: period: cannot tell the order of 'wet', 'dry'"),
        ("--period gaps", "in.csv.* 3.*'gaps'.*the period is missing"),
        ("--period week --delay late", "in.csv.* 3.*'late'.*-1.* is not a whole number"),
        ("--period week --delay lag", "'lag'.*--delay|--delay.*'lag'"),
        ("--period week --compare season", "in.csv.*'season'"),
        ("--period week --compare week", "in.csv.* 3.*'week'.*2 is not a probability"),
        ("--period week --compare week,late", "compare takes probabilities"),
        ("--period week --compare 7=score", "there is no class '7'"),
    ],
)
def test_faults_name_their_place(command, flags, message):
    Path("in.csv").write_text("score,y,week,season,gaps,late\n0.2,1,1,wet,1,1\n0.4,0,2,dry,NA,-1\n")
    assert re.search(message, command(f"track in.csv --column score --label y {flags} -o out.csv", fails=True))
    assert not Path("out.csv").exists()


def test_the_manual(command, capsys):
    names = {}
    for code in blocks("labels.md", "python"):
        exec(code, names)
    assert capsys.readouterr().out == "".join(blocks("labels.md", "text"))
    for line in "".join(blocks("labels.md", "sh")).splitlines():
        assert main(shlex.split(line)[1:]) == 0
    assert pd.read_csv("corrected.csv")["yes"].tolist() == pytest.approx(names["history"].probs.tolist())


def test_the_shared_cases_of_recalibration(shared, capsys):
    def run(name, flags):
        assert main(["recalibrate", str(shared / "inputs" / name / "in.csv"), *flags.split(), "--json"]) == 0
        printed, said = capsys.readouterr()
        return json.loads(printed), said

    summary, _ = run("recalibrate-big-logits", "--column margin --logits --label y")
    assert [summary["auc"], summary["log_loss"]] == pytest.approx([0.8774, 0.3992], abs=1e-3)
    summary, _ = run("recalibrate-flat-adaboost", "--label y")
    assert summary["log_loss"] < 0.19 and summary["accuracy"] >= summary["accuracy_before"]
    positives = ["recalibrate", str(shared / "inputs/recalibrate-only-positives/in.csv"), "--label", "fraud"]
    assert main([*positives, "--column", "score"]) == 1 and "--trust-labels" in capsys.readouterr().err


def test_days_are_shown_without_their_midnight(rows, capsys):
    rows.assign(month=pd.to_datetime(rows["month"], format="%b %Y")).to_parquet("history.parquet")
    assert main(shlex.split("track history.parquet --columns cat,dog,eel --label pet --period month")) == 0
    printed = capsys.readouterr().err
    assert "from 2023-11-01 to 2024-04-01." in printed and "00:00" not in printed


def test_no_backtest_prints_no_empty_table(rows, capsys):
    assert main(shlex.split("track history.csv --columns cat,dog,eel --label pet --period month --delay 0")) == 0
    printed = capsys.readouterr().err
    assert "no backtest" in printed and "Dec 2023" not in printed


@pytest.mark.parametrize("name", ["score", "risk"])
def test_a_lone_column_is_refused_with_the_flag_that_settles_it(command, capsys, name):
    Path("scores.csv").write_text(f"week,{name},y\n1,0.2,no\n1,0.7,yes\n2,0.4,no\n")
    assert main(shlex.split("track scores.csv --period week --label y")) == 1
    assert "pass --column" in capsys.readouterr().err


@pytest.mark.parametrize(("options", "flagged"), [("", "yes"), ("--column no", "no"), ("--column yes", "yes")])
def test_assess_flags_the_positive_class_or_the_lone_column(command, options, flagged):
    Path("in.csv").write_text("yes,no,y\n0.2,0.8,no\n0.7,0.3,yes\n0.4,0.6,yes\n")
    printed = command(f"assess in.csv --label y {options}")
    assert f"flagged as {flagged!r}" in printed
    assert re.search(rf"^recall +{0.5 if flagged == 'yes' else 1.0}", printed, re.M)


@pytest.mark.parametrize("job", ["count --by", "recalibrate --by", "track --period"])
def test_a_blank_in_crossed_columns_is_refused(command, job):
    Path("in.csv").write_text("year,month,score,y\n2024,1,0.2,0\n,,,\n2024,,0.7,1\n")
    said = command(f"{job} year,month in.csv --column score --label y", fails=True)
    assert re.search("row 4, columns 'year', 'month': the (group|period) is missing", said)


STAGES = ["P3", "P1", "P2"]


def staged(order, present):
    stage = pd.Categorical(np.repeat(np.array(present, object), 20), order, ordered=True)
    return pd.DataFrame({"yes": 0.2, "obs": np.arange(len(stage)) % 2, "stage": stage})


@pytest.mark.parametrize(
    ("files", "is_refused"),
    [
        ([(STAGES, []), (STAGES, STAGES)], False),
        ([(STAGES[: place + 1], [stage]) for place, stage in enumerate(STAGES)], False),
        ([(STAGES, STAGES), (STAGES[::-1], STAGES)], True),
        ([(STAGES[:2], STAGES[:2]), (STAGES[1:], STAGES[1:])], True),
    ],
)
def test_no_file_of_a_folder_has_its_order_overruled(command, files, is_refused):
    Path("parts").mkdir()
    for number, file in enumerate(files):
        staged(*file).sample(frac=1, random_state=0).to_parquet(f"parts/{number}.parquet", index=False)
    said = command("track parts --column yes --label obs --period stage --json", fails=is_refused)
    if is_refused:
        assert "against an ordered category" in said
    else:
        assert [each["period"] for each in json.loads(said)["periods"]] == STAGES


def test_two_columns_of_periods_do_not_overrule_an_ordered_category():
    def periods(order):
        table = pd.concat([staged(order, order).assign(year=year) for year in (2020, 2021)], ignore_index=True)
        table = table.sample(frac=1, random_state=0)
        return reshift.track(table["yes"], table["obs"], period=table[["year", "stage"]]).table["period"]

    assert periods(["Jan", "Feb", "Dec"])[2:4] == ["2020 × Dec", "2021 × Jan"]
    with pytest.raises(reshift.InputError, match="against an ordered category"):
        periods(["Dec", "Jan", "Feb"])
