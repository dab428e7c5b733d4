import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from reshift.studies.thesis.columns import IDENTITY
from reshift.studies.thesis.robustness import experiments
from reshift.studies.thesis.robustness.experiments import auc, estimated_shares, labelled_rows, ranking, wrong_estimates
from reshift.studies.thesis.robustness.summary import summary_of
from reshift.studies.thesis.scores import adjusters_of
from reshift.studies.thesis.sets import make_sets
from tests.support.data import classifier_output, dataset, settings, stressing

CHOSEN = stressing(
    settings(
        shifts={"covariate_end": "rich", "correlation": "absolute"},
        filters={"shift_measure": "sum"},
        robustness={"sets_per_dataset": 4, "tolerances": [0.08]},
    )
)
TOY = dataset(rows=6000)
SETS = make_sets(TOY, CHOSEN)


# Only a small shift lets an error of 0.08 do harm.
MILD = SETS[SETS["shift_size"] < 0.04]


def test_inside_the_tolerance_only_the_unsafe_adjusters_harm():
    summary = summary_of("wrong_estimates", wrong_estimates(TOY, MILD, CHOSEN), 100, 0).set_index(
        ["loss", "direction", "adjuster"]
    )
    harmed = summary["harmed"].sort_index()["brier"]
    assert (
        harmed["inside", "safe-bga-brier"].item()
        == harmed["inside", "tolerant-bga-brier"].item()
        == 0
        < harmed["inside", "bga-brier"].item()
    )
    assert harmed["beyond", "safe-bga-brier"].item() > 0


def test_the_run_fails_if_safe_bga_harms(monkeypatch):
    def never_safe(keys):
        return {key: adjusters_of(["bga-brier"])["bga-brier"] for key in keys}

    monkeypatch.setattr(experiments, "adjusters_of", never_safe)
    with pytest.raises(AssertionError, match="harmed a set inside its tolerance"):
        wrong_estimates(TOY, MILD, CHOSEN)


def test_estimators_see_prior_shift_and_are_blind_to_concept_shift():
    chosen = settings(shifts={"combinations": ["prior", "concept"]}, filters={"brier": [0.02, 1]})
    skewed = dataset(shares=(0.6, 0.4), rows=6000)
    rows = estimated_shares(skewed, make_sets(skewed, chosen), stressing(chosen)).query("estimator != 'true shares'")
    assert (
        rows.query("shifts == 'prior'")["largest_error"].max()
        < 0.07
        < rows.query("shifts == 'concept'")["largest_error"].min()
    )


def test_every_count_of_labels_is_scored_on_the_same_sets():
    rows = labelled_rows(TOY, SETS, CHOSEN)
    assert (rows.groupby(IDENTITY)["labelled"].nunique() == 5).all() and np.isfinite(rows["reduction"]).all()
    means = rows.query("adjuster == 'recalibration'").groupby("labelled")["reduction"].mean()
    assert means[1000] > means[10]


def test_auc():
    probs, labels = classifier_output(np.random.default_rng(0), [0.5, 0.3, 0.2], 300, 1)
    coarse = probs.round(1)
    assert auc(coarse.T[None], labels)[0] == pytest.approx(
        np.mean([roc_auc_score(labels == k, coarse[:, k]) for k in range(3)])
    )
    # With two classes, reweighting keeps the order of the rows.
    assert ranking(TOY, SETS, CHOSEN).query("metric == 'AUC' and adjuster != 'bga-brier'")["change"].abs().max() < 1e-6
