import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reshift
from reshift.cli import run
from reshift.cli.main import main
from tests.support.data import ROOT, classifier_output

PREDICTIONS = "id,region,obs,cat,NA\n007,n,cat,0.75,0.25\n008,s,NA,0.25,0.75\n009,n,NA,0.5,0.5\n010,s,NA,0.5,0.5\n"
QUARTER = "cat=0.25,NA=0.75"


@pytest.fixture(autouse=True)
def predictions(command):
    Path("p.csv").write_text(PREDICTIONS)


def column(text, name="cat"):
    return pytest.approx(pd.read_csv(io.StringIO(text))[name].tolist(), abs=1e-8)


@pytest.mark.parametrize(
    "prior",
    [
        QUARTER,
        "NA=75%, Cat=25%",
        "cat=25,NA=75",
        "cat=100,NA=300",
        "cat=0,25;NA=0,75",
        "cat=0,25,NA=0,75",
        "cat=.25 NA=.75",
    ],
)
def test_shares_may_be_typed_in_many_ways(command, prior):
    out = command("adjust p.csv --loss brier --prior", prior)
    assert out == "id,region,obs,cat,NA\n007,n,cat,0.5,0.5\n008,s,NA,0,1\n009,n,NA,0.25,0.75\n010,s,NA,0.25,0.75\n"


def test_the_summary_for_programs(command):
    summary = json.loads(command(f"adjust p.csv --prior {QUARTER} --loss brier --label obs --json"))
    assert summary["shares_before"] == {"cat": 0.5, "NA": 0.5} and summary["shares_after"] == {"cat": 0.25, "NA": 0.75}
    assert (summary["brier_before"], summary["brier"]) == pytest.approx((0.3125, 0.1875))
    assert summary["log_loss_before"] > summary["log_loss"]
    assert (summary["guaranteed_gain"], summary["breakdown_tolerance"]) == pytest.approx((0.125, 0.125))


def test_an_infinite_log_loss_is_printed_as_it_is(command, capsys):
    Path("p.csv").write_text(PREDICTIONS.replace("s,NA,0.25", "s,cat,0.25"))
    line = f"adjust p.csv --prior {QUARTER} --loss brier --label obs"
    assert json.loads(command(f"{line} --json"))["log_loss"] is None
    assert main(line.split()) == 0 and "0.7651 -> inf" in capsys.readouterr().err


def test_options_reach_the_library(command):
    probs = np.array([0.75, 0.25, 0.5, 0.5])
    for flags, options in {
        "": {"loss": "log"},
        "--method safe-bga-log --tolerance 0": {},
        "--loss log --tolerance 20%": {"loss": "log", "tolerance": 0.2},
        "--method ppa --source-prior cat=2,NA=3": {"method": "ppa", "source_prior": 0.4},
    }.items():
        assert reshift.adjust(probs, 0.25, **options) == column(command(f"adjust p.csv --prior {QUARTER} {flags}"))


def test_one_column_with_groups_is_saved_and_applied(command):
    Path("rates.csv").write_text("Region;rate\nN;0,5\nS;0,25\nE;0,1\n")
    out = command("adjust p.csv --column cat --by region --prior rates.csv --loss brier --label obs --save model.json")
    assert column(out) == [0.625, 0.125, 0.375, 0.375] and column(out, "NA") == [0.375, 0.875, 0.625, 0.625]
    assert command("apply model.json p.csv") == out
    Path("new.csv").write_text("region,cat\nw,0.5\n")
    assert "new.csv: row 2, column 'region': the adjuster has no group 'w'" in command(
        "apply model.json new.csv", fails=True
    )


def test_groups_with_a_column_for_each_class(command):
    Path("counts.csv").write_text("region,NA,cat,note\ns,30,10,south\nn,5,5,\n")
    summary = json.loads(command("adjust p.csv --by region --prior counts.csv --loss brier --json -o out.parquet"))
    assert {group: each["shares_after"]["cat"] for group, each in summary["groups"].items()} == {"n": 0.5, "s": 0.25}
    assert pd.read_parquet("out.parquet")["id"].tolist() == ["007", "008", "009", "010"]


def test_apply_matches_columns_by_name(command):
    command(f"adjust p.csv --prior {QUARTER} --loss brier --save model.json")
    Path("new.csv").write_text("p_NA,p_cat\n0.5,0.5\n")
    assert command("apply model.json new.csv") == "p_NA,p_cat\n0.75,0.25\n"
    Path("new.csv").write_text("p_NA,p_cat\n0.9,0.5\n")
    assert command("apply model.json new.csv --column p_cat") == "p_NA,p_cat\n0.9,0.25\n"
    assert reshift.Adjuster.load("model.json").transform([[0.5, 0.5]]) == [[0.25, 0.75]]


@pytest.mark.parametrize(
    ("edit", "flags", "message"),
    [
        (("", ""), "--prior cta=0.25,NA=0.75", "p.csv: no probability column for the class 'cta'; did you mean 'cat'?"),
        (("", ""), "--prior cat=0.25,NA=0.5", "prior sums to 0.75"),
        (("", ""), "--prior cat=1", "leaves out 'NA'"),
        (("", ""), "--prior 0.3", "needs --column"),
        (("", ""), "--prior 2 --column cat", "2 is more than 1"),
        (("", ""), f"--prior {QUARTER} --method ppa", "--source-prior"),
        (("", ""), f"--prior {QUARTER} --label truth", "there is no column 'truth'"),
        (("", ""), f"--prior {QUARTER} --save p.csv", "already an input"),
        (("", ""), f"--prior {QUARTER} --save none/model.json", "its folder does not exist"),
        (("", ""), f"--prior {QUARTER} --plot plot.gif", "must end in .png"),
        (("0.25,0.75", ",0.75"), f"--prior {QUARTER}", "p.csv: row 3, column 'cat': the cell is blank"),
        (("0.25,0.75", "0.25,x"), f"--prior {QUARTER}", "p.csv: row 3, column 'NA': 'x' is not a number"),
        (("0.25,0.75", "2.5,-1"), f"--prior {QUARTER}", "p.csv: row 3, column 'NA': -1 is not a probability"),
        (
            ("0.25,0.75", "0.25,0.5"),
            f"--prior {QUARTER}",
            "p.csv: row 3, columns 'cat', 'NA': the probabilities sum to 0.75",
        ),
        (("", ""), f"--prior {QUARTER} --method bga-brier --loss log", "adjusts for 'brier', not 'log'"),
        (("obs", "cat"), f"--prior {QUARTER}", "columns 3 and 4 are both named 'cat'"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(command, edit, flags, message):
    Path("p.csv").write_text(PREDICTIONS.replace(*edit))
    error = command(f"adjust p.csv -o out.csv {flags}", fails=True)
    assert message in error and error.count("\n") == 1
    assert [path.name for path in Path().iterdir()] == ["p.csv"]


def test_a_failed_write_spares_the_input_that_it_would_replace(command):
    limited = "import resource, runpy; resource.setrlimit(resource.RLIMIT_FSIZE, (30, 30)); runpy.run_module('reshift')"
    line = [sys.executable, "-B", "-c", limited, "adjust", "p.csv", "--prior", QUARTER, "--loss=log", "-o", "p.csv"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "reshift: p.csv: File too large\n")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"p.csv": PREDICTIONS}


def test_pipes_and_the_summary_for_people():
    line = [sys.executable, "-m", "reshift", "adjust", "-", "--prior", QUARTER, "--loss=brier", "--label", "obs"]
    done = subprocess.run(line, input=PREDICTIONS, capture_output=True, text=True, check=True)
    assert column(done.stdout) == [0.5, 0, 0.25, 0.25]
    assert "Guaranteed gain in Brier score: 0.125" in done.stderr and "0.3125 -> 0.1875" in done.stderr
    assert "now rule out a class: 1." in done.stderr


def test_a_plot_keeps_odd_names_as_text(command):
    Path("odd.csv").write_text("$\\frac{$,<b>\n0.5,0.5\n")
    command("adjust odd.csv --plot plot.svg --prior $\\frac{$=1,<b>=3")
    assert "&lt;b&gt;" in Path("plot.svg").read_text()


def test_estimate(command):
    rng = np.random.default_rng(0)
    for name, shares, order in (("valid", [0.5, 0.5], ["no", "yes"]), ("target", [0.8, 0.2], ["yes", "no"])):
        probs, labels = classifier_output(rng, shares, 1500, 1.5)
        frame = pd.DataFrame(probs, columns=["no", "yes"])[order]
        frame.assign(obs=np.array(["no", "yes"])[labels]).to_csv(f"{name}.csv", index=False)
    line = "estimate target.csv --validation valid.csv --label obs"
    summary = json.loads(command(f"{line} --json --assume-prior-shift -o out.csv --plot plot.png"))
    low, high = summary["interval"]["yes"]
    assert low < 0.2 < high < low + 0.1 and summary["assumption"] == "prior shift"
    assert summary["brier"] < summary["brier_before"]
    assert pd.read_csv("out.csv")["yes"].mean() == pytest.approx(summary["prior"]["yes"])
    assert f"{summary['prior']['yes']:.4f}" in command(f"{line} --column yes").splitlines()[2]


def test_init_writes_the_config_once(command):
    command("init")
    assert Path("config.yaml").read_bytes() == (ROOT / "config.yaml").read_bytes()
    assert "exists already" in command("init", fails=True)


def test_run_without_the_extra_says_what_to_install(command, monkeypatch):
    monkeypatch.setattr(run, "find_spec", lambda name: None)
    assert 'pip install ".[pipeline]"' in command("run", fails=True)


def test_the_class_of_one_column_is_never_guessed(command):
    Path("s.csv").write_text("score,dog,y\n0.5,0.6,0\n")
    Path("rates.csv").write_text("y,stay\n0,0.9\n")
    for prior in ("no=0.9,yes=0.1", "0=9,1=1", "score=0.1", "no=0.9", "sick=0.1,well=0.9 --positive sick"):
        assert column(command(f"adjust s.csv --column score --prior {prior}"), "score") == [0.1]
    command("adjust s.csv --column score --prior 0.1 --loss brier --save model.json")
    assert column(command("apply model.json s.csv --column dog --positive score"), "dog") == [0.2]
    for line in (
        "adjust s.csv --column score --prior sick=0.1,well=0.9",
        "adjust s.csv --column score --prior rates.csv --by y",
        "apply model.json s.csv --column dog",
    ):
        assert "--positive" in command(line, fails=True)
    for flags in ("no=0.9,yes=0.1 --positive 0", "0.1 --label y --positive no"):
        assert "--negative" in command(f"adjust s.csv --column score --prior {flags}", fails=True)


def test_other_small_numbers_are_not_taken_for_a_class(command):
    Path("s.csv").write_text("a,b,c,se\n0.33,0.33,0.33,0.01\n0.3,0.6,0.1,0.002\n")
    assert column(command("adjust s.csv --prior a=1,b=1,c=1"), "se") == [0.01, 0.002]
    Path("s.csv").write_text("a,b,c,se\n0.49,0.5,0.01,0.02\n")
    assert "leaves out 'c'" in command("adjust s.csv --prior a=1,b=1", fails=True)


def test_the_summary_tells_what_was_left_alone(command, capsys):
    assert main(["adjust", "p.csv", "--column", "cat", "--prior", "0.45", "--tolerance", "0.1"]) == 0
    out, said = capsys.readouterr()
    assert out == PREDICTIONS and "nothing is changed" in said
