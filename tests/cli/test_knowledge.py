"""Ranges, groups, decisions and estimates on the command line."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import reshift
from tests.support.data import classifier_output

CLASSES = ["ok", "odd", "fraud"]


@pytest.fixture
def rows(command):
    rng = np.random.default_rng(0)
    probs, labels = classifier_output(rng, [0.6, 0.3, 0.1], 600, 1)
    frame = pd.DataFrame(probs, columns=CLASSES)
    frame["y"], frame["w"] = np.array(CLASSES)[labels], rng.integers(1, 4, 600)
    frame["state"], frame["age"] = rng.choice(["TX", "NY", "CA"], 600), rng.choice(["young", "old"], 600)
    frame.to_csv("in.csv", index=False)
    for by in ("state", "age"):
        pd.crosstab(frame[by], frame["y"], frame["w"], aggfunc="sum").to_csv(f"{by}.csv")
    return frame


def table(text):
    return pd.read_csv(io.StringIO(text))


def test_ranges_and_unknowns(command, rows):
    out = command("adjust in.csv --prior fraud=5%..12%,odd=?,ok=? --loss log --save m.json")
    assert table(out)["fraud"].mean() == pytest.approx(0.12) and "in the stated ranges" in command.said
    assert command("apply m.json in.csv") == out and "in the stated ranges" in command.said
    assert reshift.Adjuster.load("m.json").prior["fraud"] == (0.05, 0.12)
    assert table(command("adjust in.csv --column fraud --prior 0.4..0.5"))["fraud"].mean() == pytest.approx(0.4)
    Path("s.csv").write_text("age,fraud,odd,ok\nyoung,0..0.1,?,?\nold,0.5,0.2,?\n")
    means = table(command("adjust in.csv --by age --prior s.csv")).groupby("age")["fraud"].mean()
    assert means.to_dict() == pytest.approx({"young": 0.1, "old": 0.5})


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--prior fraud=0.6..0.7,odd=0.5..1,ok=?", "'odd', 'fraud' sum to 1.1"),
        ("--prior fraud=0.1..0.5%,odd=?,ok=?", "both ends"),
        ("--prior fraud=0.3..0.1,odd=?,ok=?", "ends below its start"),
        ("--prior ok=1,odd=1,fraud=1 --prior ok=1,odd=1,fraud=2", "given twice"),
        ("--by state --by age --prior state.csv", "one for each --by"),
        ("--prior ok=1,odd=1,fraud=1 --method bga-log --loss brier", "adjusts for 'log', not 'brier'"),
        ("--prior ok=1,odd=1,fraud=1 --decision fraud", "which is in use"),
    ],
)
def test_what_cannot_be_meant_is_refused(command, rows, flags, message):
    assert message in command(f"adjust in.csv {flags}", fails=True)


def test_a_method_with_its_own_loss_and_tolerance(command, rows):
    summary = json.loads(command("adjust in.csv --prior ok=6,odd=3,fraud=1 --method safe-bga-log --json"))
    assert (summary["loss"], summary["tolerance"]) == ("log", 0.04) and summary["guaranteed_gain"] >= 0


@pytest.mark.parametrize("loss", ["brier", "log"])
def test_overlapping_groups_meet_all_their_totals(command, rows, loss):
    line = f"adjust in.csv --by state --prior state.csv --by age --prior age.csv --weight w --loss {loss}"
    summary = json.loads(command(f"{line} --label y --json -o out.csv --save m.json"))
    for by in ("state", "age"):
        for group, counts in pd.read_csv(f"{by}.csv", index_col=0).iterrows():
            assert summary["groupings"][by][group]["shares_after"] == pytest.approx(
                dict(counts / counts.sum()), abs=1e-9
            )
    key = "brier" if loss == "brier" else "log_loss"
    assert summary[f"{key}_before"] - summary[key] >= summary["guaranteed_gain"] - 1e-8 > 0.01
    assert command("apply m.json in.csv") == Path("out.csv").read_text()
    served = reshift.Adjuster.load("m.json").transform(rows[CLASSES], by=[rows["age"], rows["state"]])
    np.testing.assert_allclose(served, pd.read_csv("out.csv")[CLASSES], atol=1e-12)


def test_totals_that_disagree_name_the_tolerance_that_admits_them(command, rows):
    line = "adjust in.csv --by state --prior state.csv --prior ok=0.5,odd=0.4,fraud=0.1"
    tolerance = command(line, fails=True).split("a tolerance of ")[1].split()[0]
    assert json.loads(command(f"{line} --json --save m.json --tolerance {tolerance}"))["guaranteed_gain"] >= 0
    assert len(table(command("apply m.json in.csv"))) == 600


def test_decisions_accuracy_and_auc(command, rows):
    Path("costs.csv").write_text("true,pay,check\nfraud,9,1\nok,0,1\nodd,0,1\n")
    line = "adjust in.csv --prior ok=6,odd=3,fraud=1 --loss log --label y --json -o out.csv"
    summary = json.loads(command(f"{line} --decision --plot p.svg"))
    out = pd.read_csv("out.csv")
    assert out["decision"].tolist() == out[CLASSES].idxmax(axis=1).tolist()
    assert summary["accuracy"] == pytest.approx((out["decision"] == out["y"]).mean())
    assert summary["auc"] == pytest.approx(roc_auc_score(out["y"], out[sorted(CLASSES)], multi_class="ovr"))
    assert "Reliability" in Path("p.svg").read_text()
    summary = json.loads(command(f"{line} --costs costs.csv"))
    out = pd.read_csv("out.csv")
    assert ((out["decision"] == "check") == (out["fraud"] > 1 / 9)).all()
    assert summary["cost"] == pytest.approx(np.where(out["decision"] == "check", 1, 9 * (out["y"] == "fraud")).mean())


def test_one_column_decides_in_the_users_words(command):
    Path("in.csv").write_text("s,y\n0.9,yes\n0.1,no\n")
    line = "adjust in.csv --column s --prior 0.5 --decision"
    assert table(command(line))["decision"].tolist() == [1, 0]
    assert table(command(f"{line} --label y"))["decision"].tolist() == ["yes", "no"]


def write_samples(shares_by_month, drift=0.0):
    rng = np.random.default_rng(1)

    def sample(share, drift):
        sick = rng.random(1500) < share
        x = rng.normal(2.0 * sick)
        other = rng.normal(drift, size=1500)
        return pd.DataFrame({"s": 1 / (1 + np.exp(2 - 2 * x)), "x": x, "x_other": other, "y": sick.astype(int)})

    sample(0.5, 0).to_csv("valid.csv", index=False)
    months = [sample(share, drift).assign(month=month) for month, share in shares_by_month.items()]
    pd.concat(months).to_csv("new.csv", index=False)
    return "estimate new.csv --validation valid.csv --label y --column s"


def test_an_estimate_promises_nothing_and_is_diagnosed(command):
    line = write_samples({"may": 0.2})
    assert "cannot tell" in command(f"{line} -o out.csv", fails=True) and "--features" in command.said
    summary = json.loads(command(f"{line} --assume-prior-shift --json --no-interval --save m.json -o out.csv"))
    assert summary["guaranteed_gain"] is summary["breakdown_tolerance"] is summary["interval"] is None
    assert "uarantee" not in command.said and "cannot tell" in command.said
    assert command("apply m.json new.csv") == Path("out.csv").read_text() and "uarantee" not in command.said
    summary = json.loads(command(f"{line} --json --interval analytic --features x*"))
    assert summary["diagnosis"]["verdict"] == "prior shift" and summary["diagnosis"]["features_tested"] == 2
    assert summary["interval"]["s"][0] < 0.2 < summary["interval"]["s"][1]
    command(f"{write_samples({'may': 0.2}, drift=1)} --no-interval --features x,x_other")
    assert "warning: other shift" in command.said and "'x_other' moved" in command.said


def test_an_estimate_for_each_group(command):
    truth = {"may": 0.1, "june": 0.3, "july": 0.5, "august": 0.7}
    line = f"{write_samples(truth)} --assume-prior-shift"
    summary = json.loads(command(f"{line} --by month --json --save m.json -o out.csv --plot p.png"))
    assert {month: own["prior"]["s"] for month, own in summary["groups"].items()} == pytest.approx(truth, abs=0.04)
    assert (
        summary["groups"]["may"]["interval_method"] == "analytic"
        and summary["groups"]["may"]["guaranteed_gain"] is None
    )
    assert summary["prior"]["s"] == pytest.approx(summary["shares_after"]["s"], abs=0.01)
    assert command("apply m.json new.csv") == Path("out.csv").read_text()


def test_an_estimate_takes_gaps_logits_and_weights(command):
    line = write_samples({"may": 0.2}) + " --json --no-interval"
    plain = json.loads(command(line))["prior"]["s"]
    for name in ("valid.csv", "new.csv"):
        frame = pd.read_csv(name).assign(w=1.0)
        frame["s"] = np.log(frame["s"] / (1 - frame["s"]))
        extra = pd.DataFrame({"s": [np.nan, 3, 3], "y": [1, np.nan, 0], "w": [1, 0, 0]})
        pd.concat([extra, frame]).to_csv(name, index=False)
    assert json.loads(command(f"{line} --logits --weight w"))["prior"]["s"] == pytest.approx(plain, abs=1e-6)
    assert "valid.csv: rows left out for a missing prediction: 1" in command.said
    assert "valid.csv: labels: 1 of 1,5" in command.said


def test_a_table_that_lacks_its_weights(command):
    line = write_samples({"may": 0.2})
    pd.read_csv("valid.csv").assign(w=1).to_csv("valid.csv", index=False)
    assert "new.csv: there is no column 'w'" in command(f"{line} --weight w", fails=True)


def test_a_count_and_total_that_overflow_are_refused_by_their_row(command):
    Path("in.csv").write_text("score,g\n0.2,a\n0.6,a\n")
    Path("s.csv").write_text("g,yes,n\na,1e999,1e999\n")
    said = command("adjust in.csv --column score --by g --prior s.csv --prior-total n", fails=True)
    assert "row 2, group 'a': 'yes' is inf out of inf" in said
