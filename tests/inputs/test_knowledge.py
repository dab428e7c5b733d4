"""Ranges, groups and decisions in Python."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reshift
from tests.support.data import classifier_output

RNG = np.random.default_rng(0)
PROBS = pd.DataFrame(classifier_output(RNG, [0.5, 0.5], 90, 1)[0], columns=["ok", "fraud"])
STATE, AGE = pd.Series(RNG.choice(["TX", "NY"], 90), name="state"), pd.Series(RNG.integers(1, 4, 90), name="age")
SHARES = pd.DataFrame({"fraud": [0.2, 0.4, 0.9], "ok": [0.8, 0.6, 0.1]}, index=["NY", "TX", "no rows"])


def test_a_range_is_only_ever_a_value_in_a_mapping():
    for prior in (
        {"fraud": (0.1, 0.2), "ok": None},
        {"fraud": [None, 0.2], "ok": (0.5, 1)},
        {"fraud": 0.2, "ok": None},
    ):
        assert reshift.adjust(PROBS, prior, loss="log")["fraud"].mean() == pytest.approx(0.2)
    assert reshift.adjust(PROBS["fraud"], {"fraud": (0.7, 0.9)}, loss="log").mean() == pytest.approx(0.7)
    assert reshift.adjust(PROBS["fraud"], (0.7, 0.3), loss="log").mean() == pytest.approx(0.3)
    pd.testing.assert_frame_equal(reshift.adjust(PROBS, {"fraud": (0.1, 0.9), "ok": None}), PROBS)


@pytest.mark.parametrize(
    ("prior", "by", "message"),
    [
        ({"fraud": (0.6, 0.7), "ok": (0.5, 1)}, None, "'ok', 'fraud' sum to 1.1"),
        ({"fraud": (0.3, 0.1), "ok": None}, None, "'fraud' ends below"),
        ({"fraud": (1, 5), "ok": None}, None, "class 'fraud' has"),
        ([(0.1, 0.2), (0.8, 0.9)], None, "one number for each"),
        ({"NY": {"ok": 1, "fraud": 1}}, None, "pass each row's group as `by`"),
        ([0.5, 0.5], STATE, "frame indexed by group"),
        (SHARES.drop("TX"), STATE, "prior has no group 'TX'"),
        (SHARES, STATE.where(STATE == "TX"), "the group is missing"),
        (SHARES, STATE[:5].tolist(), "each of 90 rows"),
        (SHARES, "state", "not a column"),
        (SHARES, [STATE, AGE], "overlapping groups take two lists"),
        (SHARES / 2, STATE, "group 'NY' sums to 0.5"),
        ([SHARES, SHARES], [STATE], "there are shares for 2"),
    ],
)
def test_what_cannot_be_met_is_named(prior, by, message):
    with pytest.raises(reshift.InputError, match=message):
        reshift.adjust(PROBS, prior, by=by)


@pytest.mark.parametrize(
    "by", [STATE, STATE.tolist(), STATE.to_numpy(str), pl.Series(STATE.tolist()), STATE.astype("category")]
)
@pytest.mark.parametrize(
    "shares",
    [
        SHARES,
        SHARES.to_dict("index"),
        {"NY": [80, 20], "TX": [0.6, 0.4]},
        pl.DataFrame({"name": SHARES.index.tolist(), **SHARES.to_dict("list")}),
    ],
)
def test_each_group_is_adjusted_as_if_alone(shares, by):
    adjusted = reshift.adjust(PROBS, shares, by=by, loss="log")
    for group, rows in PROBS.groupby(STATE):
        pd.testing.assert_frame_equal(adjusted.loc[rows.index], reshift.adjust(rows, SHARES.loc[group], loss="log"))


def test_one_column_by_group():
    for shares in (
        SHARES["fraud"],
        SHARES,
        SHARES[["ok"]].rename(columns={"ok": "no"}),
        SHARES[["fraud"]].set_axis(["rate"], axis=1),
    ):
        means = reshift.adjust(PROBS["fraud"], shares, by=STATE, loss="log").groupby(STATE).mean()
        assert means.to_dict() == pytest.approx({"NY": 0.2, "TX": 0.4})


def test_groups_are_saved_and_served(tmp_path):
    adjuster = reshift.Adjuster(SHARES, loss="log").fit(PROBS, by=STATE)
    adjuster.save(tmp_path / "m.json")
    for twin in (reshift.Adjuster.load(tmp_path / "m.json"), pickle.loads(pickle.dumps(adjuster))):
        assert (twin.groups_, twin.guaranteed_gain_) == ({"state": ["NY", "TX"]}, adjuster.guaranteed_gain_)
        pd.testing.assert_frame_equal(
            twin.transform(PROBS, by=STATE), reshift.adjust(PROBS, SHARES, by=STATE, loss="log")
        )
        with pytest.raises(reshift.InputError, match="row 0: the adjuster has no group 'no rows'"):
            twin.transform([[0.5, 0.5]], by=["no rows"])
        with pytest.raises(reshift.InputError, match="fitted by 'state'"):
            twin.transform([[0.5, 0.5]])


@given(st.integers(0, 2**32), st.sampled_from(["brier", "log"]), st.sampled_from([0, 0.05]))
def test_the_gain_holds_for_any_labels_that_have_the_totals(seed, loss, tolerance):
    rng = np.random.default_rng(seed)
    labels, weights = np.eye(2)[rng.integers(0, 2, 90)], rng.uniform(0.5, 2, 90)
    sums = [pd.DataFrame(labels * weights[:, None], columns=PROBS.columns).groupby(by).sum() for by in (STATE, AGE)]
    priors = [each.div(each.sum(axis=1), axis=0) for each in sums]
    adjuster = reshift.Adjuster(priors, loss=loss, tolerance=tolerance).fit(
        PROBS, by=[STATE, AGE], sample_weight=weights
    )
    adjusted = adjuster.transform(PROBS, by=pd.concat([AGE, STATE], axis=1))

    def mean_loss(probs):
        losses = ((probs - labels) ** 2).sum(1) if loss == "brier" else -np.log((probs * labels).sum(1))
        return np.average(losses, weights=weights)

    assert mean_loss(PROBS.to_numpy()) - mean_loss(adjusted.to_numpy()) >= adjuster.guaranteed_gain_ - 1e-7 >= -2e-7


def test_decisions():
    costs = pd.DataFrame({"pay": [9, 0], "check": [1, 1]}, index=["fraud", "ok"])
    assert ((reshift.decide(PROBS, costs) == "check") == (PROBS["fraud"] > 1 / 9)).all()
    assert reshift.decide(PROBS).tolist() == PROBS.idxmax(axis=1).tolist()
    assert reshift.decide([0.05, 0.2], [[0, 1], [9, 0]]) == [0, 1]
    with pytest.raises(reshift.InputError, match="leaves out 'ok'"):
        reshift.decide(PROBS, costs[:1])


def test_groups_that_are_intervals(tmp_path):
    bands = pd.cut(AGE, [0, 1, 3])
    shares = pd.Series([0.2, 0.6], bands.cat.categories)
    reshift.Adjuster(shares, loss="log").fit(PROBS["fraud"], by=bands).save(tmp_path / "m.json")
    adjusted = reshift.Adjuster.load(tmp_path / "m.json").transform(PROBS["fraud"], by=bands)
    assert adjusted.groupby(bands).mean().tolist() == pytest.approx([0.2, 0.6])


def test_classes_that_number_more_than_ten_columns_in_another_order():
    probs = pd.DataFrame(np.full((2, 11), 0.05) + 0.45 * np.eye(11)[[2, 10]])
    assert reshift.decide(probs, classes=range(10, -1, -1)).tolist() == [2, 10]
