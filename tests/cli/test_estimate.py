"""What `reshift estimate` says of its own assumption."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reshift
from reshift.cli.main import main
from reshift.inputs.rows import read_features
from tests.support.worlds import World


@pytest.fixture
def estimate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(flags, shares, move=0.0, groups=1, valid_rows=900, status=0):
        world = World(0, classes=2)
        for name, drawn in (("valid", world.draw(valid_rows)), ("new", world.draw(1200, shares, move))):
            table = pd.DataFrame(drawn.features, columns=list("abcd")).assign(score=drawn.probs[:, 1], y=drawn.labels)
            table.assign(shop=np.arange(len(table)) % groups, w=1 + np.arange(len(table)) % 2).to_csv(
                f"{name}.csv", index=False
            )
        line = f"estimate new.csv --validation valid.csv --column score --label y --interval analytic {flags}"
        assert (main(line.split()) or 0) == status
        return capsys.readouterr()

    return run


FEATURES = "--features a,b,c,d"


@pytest.mark.parametrize("writing", ["-o out.csv", "--save out.json"])
@pytest.mark.parametrize(
    ("flags", "move", "verdict"),
    [(FEATURES, 1, "other shift"), ("", 0, "cannot tell"), (f"{FEATURES} --weight w", 0, "cannot tell")],
)
def test_correcting_is_refused_unless_the_user_assumes_prior_shift(estimate, writing, flags, move, verdict):
    (line,) = estimate(f"{writing} {flags}", [4, 1], move, status=1).err.splitlines()
    assert verdict in line and "--assume-prior-shift" in line and not list(Path().glob("out.*"))
    summary = json.loads(estimate(f"{writing} {flags} --json --assume-prior-shift", [4, 1], move).out)
    assert summary["diagnosis"]["verdict"] == verdict and list(Path().glob("out.*"))
    assert (summary["interval"] is None) == (verdict == "other shift")


@pytest.mark.parametrize(("shares", "stays"), [([1, 1], True), ([4, 1], False)])
def test_python_and_the_command_correct_on_prior_shift_and_not_on_no_shift(estimate, shares, stays):
    assert "warning" not in estimate(f"{FEATURES} -o out.csv --save out.json", shares).err
    valid, new, out = (pd.read_csv(f"{name}.csv") for name in ("valid", "new", "out"))
    features = {"valid_features": valid[list("abcd")], "target_features": new[list("abcd")]}
    found = reshift.estimate_prior(valid["score"], valid["y"], new["score"], **features)
    assert np.allclose(out["score"], new["score"], rtol=1e-12, atol=0) == stays
    assert np.allclose(found.adjuster().fit_transform(new["score"]), out["score"])
    assert np.allclose(reshift.load("out.json").transform(new["score"]), out["score"])


def test_python_refuses_as_the_command_does():
    world = World(0, classes=2)
    valid, target = world.draw(900), world.draw(1200, [4, 1], 1)
    features = {"valid_features": valid.features, "target_features": target.features}
    with pytest.warns(UserWarning, match="other shift"):
        found = reshift.estimate_prior(valid.probs, valid.labels, target.probs, **features)
    with pytest.raises(reshift.InputError, match="assume_prior_shift=True"):
        found.adjuster()
    with pytest.raises(reshift.InputError, match="no interval"):
        found.interval()
    assert found.adjuster(assume_prior_shift=True).fit_transform(target.probs).mean(0) == pytest.approx(found.prior)


def test_only_the_groups_that_shifted_are_corrected(estimate):
    estimate("", [1, 1])
    same = pd.read_csv("new.csv")
    estimate("", [4, 1])
    both = pd.concat([same.assign(shop="same"), pd.read_csv("new.csv").assign(shop="shifted")], ignore_index=True)
    both.to_csv("both.csv", index=False)
    line = f"estimate both.csv --validation valid.csv --column score --label y --by shop {FEATURES} --no-interval"
    assert not main(f"{line} -o out.csv --save out.json".split())
    assert not main(["apply", "out.json", "both.csv", "-o", "again.csv"])
    out = pd.read_csv("out.csv")["score"]
    assert (
        np.allclose(out[:1200], same["score"], rtol=1e-12, atol=0)
        and out[1200:].mean() < 0.3 < both["score"][1200:].mean()
    )
    assert np.allclose(pd.read_csv("again.csv")["score"], out)


def test_without_a_correction_the_advice_stands(estimate):
    err = estimate("--features a,b,c,d", [1, 1]).err
    assert "Leave the predictions as they are" in err and "warning" not in err


def test_groups_share_their_warning(estimate):
    err = estimate(f"--by shop {FEATURES}", [1, 1], move=3, groups=12, valid_rows=150).err
    (warning,) = [line for line in err.splitlines() if "warning" in line]
    assert "12 of 12 groups" in warning and "other shift" in warning


def scores(rng, labels, gap):
    return 1 / (1 + np.exp(-gap * rng.normal(gap * (labels - 0.5))))


@pytest.mark.parametrize(("rare_rows", "calibration"), [(4, "bcts"), (30, "none")])
def test_an_interval_covers_with_few_rows_of_a_class_or_uncalibrated_scores(rare_rows, calibration):
    rng, labels, covered = np.random.default_rng(0), np.repeat([0, 1], [100, rare_rows]), []
    for _ in range(60):
        valid, target = scores(rng, labels, 1.5), scores(rng, rng.random(1000) < 0.5, 1.5)
        found = reshift.estimate_prior(valid, labels, target, calibration=calibration, diagnose=False)
        low, high = found.interval(method="analytic")
        covered.append(low[1] <= 0.5 <= high[1])
    assert np.mean(covered) >= 0.88


def test_the_interval_of_a_share_at_its_floor_has_width():
    rng, labels = np.random.default_rng(0), np.arange(1000) % 2
    found = reshift.estimate_prior(scores(rng, labels, 2), labels, np.full(100, 0.01), diagnose=False)
    assert found.prior[1] == pytest.approx(0.005) and found.interval(resamples=49)[1][1] > 0.02


def test_without_groups_the_features_are_not_copied(estimate, monkeypatch):
    kept = []

    def watched(predictions, given, what):
        read = read_features(predictions, given, what)
        kept.append(np.shares_memory(read["a"], given["a"]))
        return read

    monkeypatch.setattr("reshift.api.diagnosing.read_features", watched)
    estimate(FEATURES, [4, 1])
    assert kept == [True, True]
