"""The options that say how to read shares and predictions, and the summary's account of it. Add; never change."""

import json
from pathlib import Path

import pytest

from reshift.cli.main import main

RETURNS = (
    "County returns\nfips,name,gop,dem,cast,Dem lead,blue\n"
    '01,Ash,"6,900","3,000","10,000",-39,30\n02,Elm,780,"1,200","2,000",21,60\n'
)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text("county,d,r,log\n1,0.2,0.8,-1.6\n1,0.5,0.5,-0.7\n2,0.4,0.6,-0.9\n")
    Path("returns.csv").write_text(RETURNS)


@pytest.mark.parametrize(
    ("flags", "own", "shares", "said"),
    [
        ("--column d --prior-columns blue --prior-unit percent", "d", [0.3, 0.6], "'blue' of returns.csv, as perc"),
        ("--column log --log-probs --prior-columns blue --prior-unit percent", "log", [0.3, 0.6], "log-probabilities"),
        ("--column d --prior-columns dem --prior-total cast --prior-unit count", "d", [0.3, 0.6], "out of 'cast'"),
        ("--prior-columns r=gop,d=dem --prior-unit count --prior-header-row 2", "d", [30 / 99, 60 / 99], "as counts"),
    ],
)
def test_a_share_table_as_published(flags, own, shares, said, capsys):
    line = f"adjust in.csv --json --loss log --by county --prior returns.csv --prior-key fips {flags}"
    assert main(line.split()) == 0
    out, err = capsys.readouterr()
    summary = json.loads(out)
    assert [group["shares_after"][own] for group in summary["groups"].values()] == pytest.approx(shares)
    assert said in " ".join(summary["reading"]) and all(line in err for line in summary["reading"])
