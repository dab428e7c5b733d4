import numpy as np
import pandas as pd
import pytest
from scipy.stats import wilcoxon

from reshift.studies.label_shift.data.published import read_published
from reshift.studies.label_shift.data.stored import Pools
from reshift.studies.label_shift.figures import trial_boxes
from reshift.studies.label_shift.report import sentences
from reshift.studies.label_shift.sampling import SHIFTS, target_shares
from reshift.studies.label_shift.summary import summarise
from reshift.studies.label_shift.trials import run_trials
from tests.support.data import classifier_output, settings

STUDY = settings(label_shift={"calibrations": ["none", "ts", "nbvs", "bcts", "vs"]}).label_shift


def retinopathy(shared, size, shifts):
    pools = read_published("retinopathy", shared / "label-shift" / "data", 1, None)
    return pd.concat(
        [run_trials(pools, STUDY, "retinopathy", model, [size], shifts) for model in range(10)], ignore_index=True
    )


@pytest.mark.parametrize("size", [1500, 1000, 500])
def test_retinopathy_matches_the_authors_trial_by_trial(shared, size):
    published = pd.read_csv(shared / "label-shift/data/published_trials.csv.gz").query("dataset == 'kaggledr'")
    published = published.assign(calibration=published["calibration"].str.lower()).rename(
        columns={"param": "parameter"}
    )
    ours = retinopathy(shared, size, {"healthy-as-coded": [0.5, 0.9]})
    both = ours.merge(
        published, on=["parameter", "n", "estimator", "calibration", "trial"], suffixes=("", "_published")
    )
    assert len(both) == 2 * 17 * 100
    allowed = np.where(both["estimator"].str.startswith("rlls"), 1e-2, 1e-4)
    assert both[~((both["mse"] / both["mse_published"] - 1).abs() <= allowed)].empty
    assert (both["accuracy_change"] - both["delta_acc"]).abs().max() <= 2.01 / size


def test_at_a_true_half_healthy_the_winner_changes(shared):
    trials = retinopathy(shared, 1500, {"healthy-as-coded": [0.5], "healthy": [0.5]})
    assert trials.groupby("shift")["first_class_share"].mean().to_dict() == pytest.approx(
        {"healthy": 0.5, "healthy-as-coded": 0.68}, abs=0.005
    )
    errors = trials.query("estimator == 'em'").pivot(index="trial", columns=["shift", "calibration"], values="mse")
    assert errors["healthy-as-coded"].median().idxmin() == "bcts" and errors["healthy"].median().idxmin() == "none"
    assert wilcoxon(errors["healthy", "bcts"], errors["healthy", "none"], alternative="greater").pvalue < 1e-4
    said = " ".join(
        sentences(summarise(trials, [("retinopathy", kind, 0.5, 1500) for kind in trials["shift"].unique()]))
    )
    assert "in fact 68% healthy" in said and "The winner changes" in said


@pytest.mark.parametrize("kind", SHIFTS)
def test_only_the_shifts_as_coded_are_not_distributions_over_all_classes(kind):
    shares = target_shares(kind, 0.5, np.full(20, 0.05), np.random.RandomState(0))
    assert (len(shares) == 20 and np.isclose(shares.sum(), 1)) != kind.endswith("as-coded")


def test_both_kinds_of_fit_agree_and_failures_have_reasons():
    probs, labels = classifier_output(np.random.default_rng(0), [0.25] * 4, 800, 1.5)
    pools = Pools(np.log(probs)[None], labels, np.log(probs)[None], labels)
    authors, converged = (
        run_trials(
            pools,
            settings(label_shift={"fits": fits, "repeats": 2}).label_shift,
            "d",
            0,
            [400, 3],
            {"tweak-one": [0.5]},
        )
        for fits in ("authors", "converged")
    )
    np.testing.assert_allclose(authors["mse"], converged["mse"], rtol=0.05, atol=1e-4)
    assert (authors["mse"].isna() == (authors["failure"] != "")).all() and (
        authors["mse"].isna() == (authors["n"] == 3)
    ).all()


def test_the_legend_lists_only_calibrations_that_have_boxes():
    cell = {"dataset": "d", "shift": "dirichlet", "parameter": 1.0, "n": 10, "estimator": "em", "trial": 0}
    trials = pd.DataFrame([cell | {"calibration": name, "mse": mse} for name, mse in (("ts", 0.1), ("matrix", np.nan))])
    (legend,) = trial_boxes(trials, trials.assign(headline=True), "mse").figure.legends
    assert [text.get_text() for text in legend.get_texts()] == ["TS"]
