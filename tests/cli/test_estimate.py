"""What `reshift estimate` says of its own assumption."""

import json

import numpy as np
import pandas as pd
import pytest

import reshift
from reshift.cli.main import main
from tests.support.worlds import World


@pytest.fixture
def estimate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(flags, shares, move=0.0, groups=1, valid_rows=900):
        world = World(0, classes=2)
        for name, drawn in (("valid", world.draw(valid_rows)), ("new", world.draw(1200, shares, move))):
            table = pd.DataFrame(drawn.features, columns=list("abcd")).assign(score=drawn.probs[:, 1], y=drawn.labels)
            table.assign(shop=np.arange(len(table)) % groups).to_csv(f"{name}.csv", index=False)
        line = f"estimate new.csv --validation valid.csv --column score --label y --interval analytic {flags}"
        assert not main(line.split())
        return capsys.readouterr()

    return run


@pytest.mark.parametrize("writing", ["-o out.csv", "--save out.json"])
@pytest.mark.parametrize(
    ("features", "shares", "move", "verdict"),
    [
        ("--features a,b,c,d", [1, 1], 0, "no shift"),
        ("--features a,b,c,d", [4, 1], 0, "prior shift"),
        ("--features a,b,c,d", [4, 1], 1, "other shift"),
        ("", [4, 1], 0, "cannot tell"),
    ],
)
def test_correcting_warns_unless_the_verdict_is_prior_shift(estimate, writing, features, shares, move, verdict):
    out, err = estimate(f"{writing} {features} --json", shares, move)
    assert json.loads(out)["diagnosis"]["verdict"] == verdict
    assert [verdict in line for line in err.splitlines() if "warning" in line] == [True] * (verdict != "prior shift")
    assert not any(advice in out + err for advice in ("Leave the", "Do not trust", "Test the features", "Correct for"))


def test_without_a_correction_the_advice_stands(estimate):
    err = estimate("--features a,b,c,d", [1, 1]).err
    assert "Leave the predictions as they are" in err and "warning" not in err


def test_groups_share_their_warnings(estimate):
    err = estimate("--by shop --features a,b,c,d -o out.csv", [1, 1], move=3, groups=12, valid_rows=150).err
    warnings = [line for line in err.splitlines() if "warning" in line]
    assert sum("12 of 12 groups" in line and "other shift" in line for line in warnings) == 1
    assert sum("the rarest class has 75 validation rows" in line for line in warnings) == 1 and len(warnings) <= 4


@pytest.mark.parametrize(
    ("rows", "calibration", "cause"), [(100, "bcts", "has 50 validation"), (900, "none", "biased")]
)
def test_an_interval_that_covers_too_little_says_so(rows, calibration, cause):
    world = World(0, classes=2)
    valid, target = world.draw(rows), world.draw(900, [9, 1])
    found = reshift.estimate_prior(valid.probs, valid.labels, target.probs, calibration=calibration)
    with pytest.warns(UserWarning, match=cause):
        found.interval(method="analytic")
