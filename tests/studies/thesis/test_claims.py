import numpy as np
import pandas as pd
import pytest

from reshift.pipeline.bootstrap import Bootstrap
from reshift.pipeline.verdicts import Claim
from reshift.studies.label_shift import claims as slides
from reshift.studies.label_shift.summary import summarise
from reshift.studies.thesis.breakdown import drivers
from reshift.studies.thesis.choices import MAIN_READING, nearest_verdicts
from reshift.studies.thesis.claims import ERRORS, PARTS
from reshift.studies.thesis.evidence import Evidence, Judging
from reshift.studies.thesis.reductions import reductions, select
from tests.support.data import settings
from tests.support.planted import judged_every_way, planted

ANALYSIS = settings().analysis


def judged(points, errors=ERRORS, **choices):
    evidence = Evidence(reductions(points), Judging(ANALYSIS, errors, 400, 0))
    return pd.DataFrame(evidence.judge(**choices)).set_index("claim")


def test_every_part_can_hold():
    claims = judged(planted([True] * 4))
    assert len(claims) == 19 and set(claims["verdict"]) == {"holds"}
    assert claims.loc[["C-brier", "D-log", "F1", "G", "H2"], "estimate"].tolist() == pytest.approx(
        [0.1, -0.15, 0.4, 0.5, -0.4]
    )


def test_the_thresholds_are_those_of_the_protocol():
    above = {
        "A": 0,
        "B1": 0,
        "B2": 0.2,
        "C": 0,
        "E1": 0.5,
        "E2": 0.2,
        "F1": 0,
        "F2": 0.05,
        "G": 0.35,
        "H1": 0.5,
        "I": 0.5,
    }
    below = {"B3": 0.5, "D": 0, "H2": -0.05}
    for full_name, part in PARTS.items():
        name = full_name.partition("-")[0]
        assert part.test[1:] == (">" if name in above else "<", (above | below)[name]), name


def test_each_part_looks_at_the_points_that_the_protocol_names():
    looked_at = {name: {(mean.selection, mean.error, mean.third) for mean in PARTS[name].means} for name in PARTS}
    expected = {name: {("all", None, None)} for name in ("A", "B1", "B2")} | {
        "B3": {("all", 0.08, None), ("all", 0, None)},
        "C": {("prior", 0, None)},
        "D": {("prior", 0.02, None)},
        "E1": {("prior", 0.08, None), ("prior", 0, None)},
        "E2": {("prior", 0.08, None)},
        "F1": {("non-prior", error, third) for error in (0, 0.01, 0.02, 0.04, 0.06, 0.08) for third in (0, 1, 2)},
        "F2": {("non-prior", None, None)},
        "G": {("non-prior", 0.08, 2)},
        "H1": {("non-prior", None, None)},
        "H2": {("non-prior", 0.08, 0)},
        "I": {("all", 0.04, None)},
    }
    assert looked_at == {name: expected[name.partition("-")[0]] for name in looked_at}


@pytest.mark.parametrize(
    ("threshold", "verdict"), [(24, "holds"), (26, "inconclusive"), (974, "inconclusive"), (976, "does not hold")]
)
def test_a_verdict_goes_by_the_95_percent_interval(threshold, verdict):
    row = Claim("X", "", "", True, threshold).judge(np.append(500.0, np.arange(1001.0)))
    assert (row["low"], row["high"], row["verdict"]) == (pytest.approx(25, abs=1), pytest.approx(975, abs=1), verdict)


def test_ppa_mean_takes_the_place_of_ppa_in_every_claim_about_it_and_no_other():
    points = planted([True] * 3)
    stronger = points[points["adjuster"] == "ppa"].assign(adjuster="ppa-mean")
    stronger[["brier", "log_loss"]] = np.where(stronger[["error"]] == 0.08, 0.3, 0.04).repeat(2, axis=1)
    both = pd.concat([points, stronger], ignore_index=True)
    moved = judged(both)["estimate"] != judged(both, ppa="ppa-mean")["estimate"]
    assert {name.partition("-")[0] for name in moved.index[moved]} == {"C", "D", "E1", "F1", "F2", "H1", "H2"}
    main = nearest_verdicts(judged_every_way(both)).query(f"reading == '{MAIN_READING}'").set_index("claim")
    assert main.loc["F2", ["verdict", "depends_on", "reversed_by"]].tolist() == ["holds", "ppa", "ppa"]


def test_every_part_can_fail():
    assert set(judged(planted([False] * 4))["verdict"]) == {"does not hold"}


def test_every_part_is_inconclusive_when_datasets_disagree_or_there_is_only_one():
    for points in (planted([True, False]), planted([True])):
        assert set(judged(points)["verdict"]) == {"inconclusive"}


def test_a_part_without_its_points_is_not_tested_and_says_why():
    points = planted([True] * 3)
    assert set(judged(points.iloc[:0], ppa="ppa-mean")["verdict"]) == {"not tested"}
    assert "too few sets of prior shift alone" in judged(points[points["shifts"] != "prior"]).loc["C-log", "test"]
    other_grid = points[points["error"] <= 0.02].replace({"error": {0.01: 0.05, 0.02: 0.1}})
    claims = judged(other_grid, [0, 0.05, 0.1])
    untested = claims[claims["verdict"] == "not tested"]
    assert len(untested) == 12 and untested["test"].str.contains("scores.errors lacks").all()
    assert claims.loc["F2", "verdict"] == "holds" and "over e = 0, 0.05, 0.1" in claims.loc["F2", "test"]


def test_errors_beyond_the_thesis_do_not_move_a_verdict():
    points, beyond = planted([True] * 3), planted([False] * 3).query("error == 0.08").assign(error=0.3)
    pd.testing.assert_frame_equal(judged(pd.concat([points, beyond]), [*ERRORS, 0.3]), judged(points))


@pytest.mark.parametrize(("brier_at_0", "verdict"), [([0.39] * 4, "does not hold"), ([0.3, 0.42] * 2, "inconclusive")])
def test_a_lead_cannot_be_gone_where_there_was_none(brier_at_0, verdict):
    points = planted([True] * 4)
    exact = (points["shifts"] == "prior") & (points["error"] == 0) & (points["adjuster"] == "bga-brier")
    points.loc[exact, "brier"] = np.repeat(brier_at_0, 3)
    claims = judged(points)
    assert claims.loc["D-brier", "high"] < 0 and claims.loc[["C-brier", "D-brier"], "verdict"].tolist() == [verdict] * 2


def test_weighting_and_leaving_out_the_most_influential_dataset():
    points = planted([True, True, True, False])
    heavy = pd.concat([points, *(points.query("dataset == 'd3'").assign(fold=name) for name in "12")])
    right, wrong = (judged(planted([each] * 2)).loc["F2", "estimate"] for each in (True, False))
    assert judged(heavy).loc["F2", "estimate"] == pytest.approx((right + wrong) / 2)
    assert judged(heavy, pooled=False).loc["F2", "estimate"] == pytest.approx((3 * right + wrong) / 4)
    without = judged(heavy, leave_out=True).loc["F2"]
    assert (without["left_out"], without["verdict"], without["estimate"]) == ("d3", "holds", pytest.approx(right))


def test_of_two_equally_influential_datasets_the_first_is_left_out_whatever_the_rounding():
    points, rng = planted([True, False]), np.random.default_rng(0)
    for _ in range(5):
        noisy = points.assign(brier=points["brier"] * (1 + 1e-15 * rng.normal(size=len(points))))
        assert set(judged(noisy, leave_out=True).loc[["A", "C-brier", "F2", "G"], "left_out"]) == {"d0"}


def test_a_verdict_names_the_choices_that_change_it():
    def depends_on(*arguments, **options):
        every = judged_every_way(*arguments, **options)
        main = nearest_verdicts(every).query(f"reading == '{MAIN_READING}'").set_index("claim")
        return len(every) / 19, main.loc["F2", "depends_on"]

    right = planted([True] * 4)
    assert depends_on(right) == (128, "")
    assert depends_on(right, planted([False] * 4)) == (128, "covariate_end")
    corpora = {"rdatasets": ["d0", "d1", "d2"], "uci": ["d3", "d4", "d5"]}
    combinations, choices = depends_on(planted([True] * 3 + [False] * 3), corpora=corpora)
    assert combinations == 384 and choices.startswith("corpus") and "covariate_end" not in choices


@pytest.mark.parametrize("leave_out", [False, True])
def test_datasets_without_a_parts_points_do_not_move_its_interval(leave_out):
    points = planted([True, True, False, True, False])
    more = pd.concat([points, planted([True] * 3, list("abc")).query("shifts != 'prior'")])
    of_prior_shift = ["C-brier", "D-log", "E1-brier", "E2-log"]
    pd.testing.assert_frame_equal(*(judged(each, leave_out=leave_out).loc[of_prior_shift] for each in (points, more)))


def test_more_sets_from_the_same_datasets_do_not_narrow_the_interval():
    points = planted([True, True, True, False, False])
    more = pd.concat([points.assign(fold=str(fold)) for fold in range(5)])
    pd.testing.assert_frame_equal(judged(points), judged(more.sample(frac=1, random_state=0)))


def test_both_meanings_of_non_prior():
    paired = reductions(planted([True] * 2))
    other = select(paired, "brier", "non-prior", ANALYSIS)
    assert set(other["shifts"]) == {"concept", "prior+concept"} and (other["third"] == 4 * other["rate"]).all()
    assert set(
        select(paired, "brier", "non-prior", settings(analysis={"non_prior": "no_prior_part"}).analysis)["shifts"]
    ) == {"concept"}


def test_the_drivers_single_out_the_failing_shift():
    right, wrong = planted([True] * 3), planted([False] * 3)
    points = pd.concat([right[right["shifts"] != "concept"], wrong[wrong["shifts"] == "concept"]])
    found = drivers(reductions(points), ANALYSIS, Bootstrap(points["dataset"], 100, 0))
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


def test_best_means_best_of_all_methods():
    trials = planted_trials([True] * 3)
    better = trials.query("calibration == 'vs'").assign(calibration="nbvs", mse=0.5, accuracy_change=0)
    claims = slides.judge_claims(pd.concat([trials, better]), ("d", "dirichlet", 0.1, 50), 100, 0)
    assert claims["verdict"].tolist() == ["holds"] * 3 + ["does not hold", "holds", "does not hold"]
    assert claims["depends_on"].tolist() == ["", "", "", "rivals", "", "rivals"] and claims["estimate"][5] == 0
    without_ts = slides.judge_claims(trials.query("calibration != 'ts'"), ("d", "dirichlet", 0.1, 50), 100, 0)
    assert without_ts["verdict"][2] == "not tested" and "calibration ts" in without_ts["test"][2]


def test_ranks_and_ties_put_a_failure_last():
    trials = planted_trials([True] * 3)
    trials.loc[trials["estimator"] == "bbse-soft", "mse"] = np.nan
    summary = summarise(trials, [])
    assert summary["mse_rank"].tolist() == [3, 4, 5, 1.5, 1.5]
    assert summary["mse_tied"].tolist() == [False, False, False, True, True] and summary["failed"].sum() == 30
