import numpy as np
import pandas as pd
import pytest

from reshift.studies.label_shift import claims as slides
from reshift.studies.label_shift.summary import summarise
from reshift.studies.thesis.breakdown import drivers
from reshift.studies.thesis.claims import judge_claims
from reshift.studies.thesis.reductions import reductions, select
from tests.support.data import settings
from tests.support.planted import planted

ANALYSIS = settings().analysis


def judged(points):
    return judge_claims(points, ANALYSIS, 400, 0).set_index("claim")


def test_every_part_can_hold():
    claims = judged(planted([True] * 4))
    assert len(claims) == 17 and set(claims["verdict"]) == {"holds"}
    assert claims.loc[["C-brier", "D-log", "F1", "G", "H2"], "estimate"].tolist() == pytest.approx(
        [0.1, -0.15, 0.4, 0.5, -0.4]
    )


def test_every_part_can_fail():
    assert set(judged(planted([False] * 4))["verdict"]) == {"does not hold"}


def test_every_part_is_inconclusive_when_datasets_disagree_or_are_missing():
    for points in (planted([True, False]), planted([True]), planted([True]).iloc[:0]):
        assert set(judged(points)["verdict"]) == {"inconclusive"}


def test_more_sets_from_the_same_datasets_do_not_narrow_the_interval():
    points = planted([True, True, True, False, False])
    more = pd.concat([points.assign(fold=str(fold)) for fold in range(5)])
    pd.testing.assert_frame_equal(judged(points), judged(more.sample(frac=1, random_state=0)))


def test_both_meanings_of_non_prior():
    paired = reductions(planted([True] * 2), "brier")
    other = select(paired, "non-prior", ANALYSIS)
    assert set(other["shifts"]) == {"concept", "prior+concept"} and (other["third"] == 4 * other["rate"]).all()
    assert set(select(paired, "non-prior", settings(analysis={"non_prior": "no_prior_part"}).analysis)["shifts"]) == {
        "concept"
    }


def test_the_drivers_single_out_the_failing_shift():
    right, wrong = planted([True] * 3), planted([False] * 3)
    found = drivers(
        pd.concat([right[right["shifts"] != "concept"], wrong[wrong["shifts"] == "concept"]]), ANALYSIS, 100, 0
    )
    assert found.loc[found.groupby("claim")["estimate"].idxmin(), "shifts"].tolist() == ["concept"] * 3


def planted_trials(rights):
    rows = []
    for unit, right in enumerate(rights):
        errors = {("em", "none"): 3, ("em", "ts"): 4 if right else 2, ("bbse-soft", "none"): 2}
        errors |= {("em", name): 1 if right else 5 for name in ("bcts", "vs")}
        for trial in range(10 * unit, 10 * unit + 10):
            cell = {
                "dataset": "d",
                "shift": "dirichlet",
                "parameter": 0.1,
                "n": 50,
                "unit": unit,
                "trial": trial,
                "first_class_share": 0.1,
            }
            rows += [
                cell | {"estimator": a, "calibration": b, "mse": mse, "accuracy_change": -mse}
                for (a, b), mse in errors.items()
            ]
    return pd.DataFrame(rows)


@pytest.mark.parametrize(
    ("rights", "verdict"), [([True] * 3, "holds"), ([False] * 3, "does not hold"), ([True, False], "inconclusive")]
)
def test_the_slides_claims_can_come_out_each_way(rights, verdict):
    assert (
        slides.judge_claims(planted_trials(rights), ("d", "dirichlet", 0.1, 50), 400, 0)["verdict"].tolist()
        == [verdict] * 6
    )


def test_ranks_and_ties_put_a_failure_last():
    trials = planted_trials([True] * 3)
    trials.loc[trials["estimator"] == "bbse-soft", "mse"] = np.nan
    summary = summarise(trials, [])
    assert summary["mse_rank"].tolist() == [3, 4, 5, 1.5, 1.5]
    assert summary["mse_tied"].tolist() == [False, False, False, True, True] and summary["failed"].sum() == 30
