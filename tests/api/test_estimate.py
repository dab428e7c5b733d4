import cvxpy
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

import reshift
from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.core.estimate.estimators import ESTIMATORS, regularised_inverse
from tests.support.data import classifier_output

TRUTH = [0.6, 0.3, 0.1]
RNG = np.random.default_rng(0)
VALID, LABELS = classifier_output(RNG, np.full(3, 1 / 3), 3000, 1.5)
TARGET = classifier_output(RNG, TRUTH, 3000, 1.5)[0]


def distorted(probs):
    return softmax(0.4 * np.log(probs) + [1, 0, -1], axis=1)


@pytest.mark.parametrize("calibration", CALIBRATIONS)
@pytest.mark.parametrize("method", ESTIMATORS)
def test_every_pair_finds_the_shares(method, calibration):
    estimate = reshift.estimate_prior(VALID, LABELS, TARGET, method=method, calibration=calibration)
    assert estimate.prior == pytest.approx(TRUTH, abs=0.035)
    assert estimate.weights * estimate.source_prior == pytest.approx(estimate.prior, abs=0.01)


def test_bias_terms_undo_a_distortion_that_misleads_plain_em():
    data = distorted(VALID), LABELS, distorted(TARGET)
    estimate = reshift.estimate_prior(*data)
    assert estimate.prior == pytest.approx(reshift.estimate_prior(VALID, LABELS, TARGET).prior, abs=1e-6)
    assert estimate.calibrator.scale == pytest.approx(2.5, abs=0.15)
    assert np.abs(reshift.estimate_prior(*data, calibration="none").prior - TRUTH).max() > 0.05


@pytest.mark.parametrize("calibration", ["ts", "nbvs", "bcts", "vs"])
def test_calibrators_reach_the_least_loss(calibration):
    logits, family = np.log(distorted(VALID)), CALIBRATIONS[calibration]
    fitted = reshift.estimate_prior(logits, LABELS, logits, calibration=calibration, logits=True).calibrator

    def loss(scale, bias):
        return -log_softmax(logits * scale + bias, axis=1)[np.arange(len(LABELS)), LABELS].mean()

    scales = 1 if family.scale == "shared" else 3
    best = minimize(lambda point: loss(point[:scales], point[scales:] * family.bias), np.ones(scales + 3), tol=1e-9)
    assert loss(fitted.scale, fitted.bias) == pytest.approx(best.fun, abs=1e-9)


def test_matrix_scaling_learns_a_mixing_that_vector_scaling_cannot():
    logits = np.log(VALID) @ [[1, 0.9, 0], [0, 1, 0], [0, 0.8, 1]]
    losses = {}
    for calibration in ("vs", "matrix"):
        calibrator = reshift.estimate_prior(logits, LABELS, logits, calibration=calibration, logits=True).calibrator
        losses[calibration] = -np.log(calibrator.transform(logits)[np.arange(len(LABELS)), LABELS]).mean()
    assert losses["matrix"] == pytest.approx(-np.log(VALID[np.arange(len(LABELS)), LABELS]).mean(), abs=0.01)
    assert losses["vs"] > losses["matrix"] + 0.02


@pytest.mark.parametrize("rows", [300, 120_000])
def test_em_meets_its_optimality_conditions_at_a_share_of_zero(rows):
    target = classifier_output(np.random.default_rng(3), [0.5, 0.5, 0], rows, 1.5, [1, 1, 0.5])[0]
    estimate = reshift.estimate_prior(VALID, LABELS, target)
    ratios = estimate.calibrator.transform(target) / estimate.source_prior
    likeliest = np.append(estimate._estimation.estimate.prior[:2], 0)
    slopes = (ratios / (ratios @ likeliest)[:, None]).mean(0)
    assert estimate.prior[2] == pytest.approx(0.5 / rows) and estimate.prior.sum() == pytest.approx(1) and slopes[2] < 1
    assert slopes[:2] == pytest.approx(1, abs=1e-8)


def test_with_the_maximum_likelihood_shares_bga_log_is_ppa():
    estimate = reshift.estimate_prior(VALID, LABELS, TARGET)
    calibrated = estimate.calibrator.transform(TARGET)
    ppa = reshift.adjust(calibrated, estimate.prior, method="ppa", source_prior=estimate.source_prior)
    np.testing.assert_allclose(reshift.adjust(calibrated, estimate.prior, loss="log"), ppa, atol=1e-7)


def test_mlls_cm_is_bbse_hard_without_negative_weights():
    one, other = (reshift.estimate_prior(VALID, LABELS, TARGET, method=name) for name in ("mlls-cm", "bbse-hard"))
    assert one.weights == pytest.approx(other.weights, abs=1e-7)


@pytest.mark.parametrize("seed", range(20))
def test_rlls_agrees_with_cvxpy(seed):
    rng = np.random.default_rng(seed)
    confusion = rng.random((4, 4)) + np.diag(rng.choice([0, 1, 10], 4))
    confusion /= confusion.sum()
    predicted, rows = rng.dirichlet(np.full(4, rng.choice([0.3, 30]))), rng.choice([5, 100, 5000])
    level = np.log(2 * 4 / 0.05)
    strength = 0.01 * 3 * (2 * level / (3 * rows) + np.sqrt(2 * level / rows))
    weights = cvxpy.Variable(4, nonneg=True)
    objective = cvxpy.norm(confusion @ weights - predicted) + strength * cvxpy.norm(weights - 1)
    least = cvxpy.Problem(cvxpy.Minimize(objective)).solve(cvxpy.CLARABEL)
    weights.value = regularised_inverse(confusion, predicted, rows)
    assert objective.value == pytest.approx(least, abs=1e-7)


def test_text_labels_follow_the_column_names_in_any_order():
    names = ["zebra", "ant", "mole"]
    text, expected = np.array(names)[LABELS], reshift.estimate_prior(VALID, LABELS, TARGET).prior
    estimate = reshift.estimate_prior(
        pd.DataFrame(VALID, columns=names), text, pd.DataFrame(TARGET, columns=names)[sorted(names)]
    )
    assert estimate.prior.to_dict() == pytest.approx(dict(zip(names, expected, strict=True)))
    assert reshift.estimate_prior(VALID, text, TARGET, classes=names).prior == pytest.approx(expected)
    with pytest.raises(ValueError, match="columns have no names"):
        reshift.estimate_prior(VALID, text, TARGET)


def test_numeric_labels_follow_numeric_column_names():
    valid, target = (pd.DataFrame(each, columns=[2, 0, 1]) for each in (VALID, TARGET))
    assert reshift.estimate_prior(valid, np.array([2, 0, 1])[LABELS], target).prior[2] == pytest.approx(0.6, abs=0.03)
    with pytest.raises(ValueError, match="3 is not a class"):
        reshift.estimate_prior(VALID, LABELS + 1, TARGET)


def test_one_column_of_probabilities_or_logits():
    rng = np.random.default_rng(0)
    (valid, labels), (target, _) = (classifier_output(rng, shares, 3000) for shares in ([0.5, 0.5], [0.9, 0.1]))
    estimate = reshift.estimate_prior(valid[:, 1], labels == 1, target[:, 1])
    assert estimate.prior == pytest.approx([0.9, 0.1], abs=0.02)
    odds = [np.log(each[:, 1] / each[:, 0]) for each in (valid, target)]
    assert reshift.estimate_prior(odds[0], labels, odds[1], logits=True).prior == pytest.approx(estimate.prior)


@pytest.mark.parametrize("calibration", ["none", "bcts"])
def test_exact_zeros(calibration):
    valid, target = (np.round(each, 2) for each in (VALID, TARGET))
    assert (valid == 0).any()
    assert reshift.estimate_prior(valid, LABELS, target, calibration=calibration).prior == pytest.approx(
        TRUTH, abs=0.03
    )


def test_one_hot_rows():
    valid, target = (np.eye(3)[each.argmax(1)] for each in (VALID, TARGET))
    with pytest.raises(ValueError, match=r"one-hot.*mlls-cm"):
        reshift.estimate_prior(valid, LABELS, target)
    assert reshift.estimate_prior(valid, LABELS, target, method="mlls-cm").prior == pytest.approx(TRUTH, abs=0.03)


def test_what_cannot_be_estimated_names_its_cause():
    with pytest.raises(ValueError, match="class 2 is missing"):
        reshift.estimate_prior(VALID[LABELS < 2], LABELS[LABELS < 2], TARGET)
    for calibration in ("ts", "bcts", "vs", "matrix"):
        with pytest.raises(ValueError, match="perfectly separated"):
            reshift.estimate_prior(VALID, VALID.argmax(1), TARGET, calibration=calibration)
    timid = softmax(np.log(VALID) - [0, 0, 50], axis=1)
    with pytest.raises(ValueError, match=r"singular.*class 2 is never predicted"):
        reshift.estimate_prior(timid, LABELS, TARGET, method="bbse-hard", calibration="none")
    for method in ESTIMATORS:
        with pytest.raises(ValueError, match="singular"):
            reshift.estimate_prior(np.full((3000, 3), 1 / 3), LABELS, TARGET, method=method)


def test_the_interval_reflects_both_samples():
    def width(valid_rows, target_rows):
        estimate = reshift.estimate_prior(VALID[:valid_rows], LABELS[:valid_rows], TARGET[:target_rows])
        low, high = estimate.interval(resamples=99)
        assert (low < estimate.prior).all() and (estimate.prior < high).all()
        return (high - low)[0]

    assert min(width(150, 3000), width(3000, 150)) > 2 * width(3000, 3000)


def test_the_interval_covers():
    rng, covered = np.random.default_rng(5), []
    for _ in range(40):
        (valid, labels), (target, _) = (classifier_output(rng, shares, 200, 1) for shares in ([0.5, 0.5], [0.7, 0.3]))
        low, high = reshift.estimate_prior(valid, labels, target, diagnose=False).interval(0.8, resamples=49)
        covered.append(low[0] <= 0.7 <= high[0])
    assert 0.62 < np.mean(covered) < 0.97


@pytest.mark.parametrize("loss", ["brier", "log", "itakura-saito"])
def test_the_decomposition_finds_each_source_of_loss(loss):
    probs, labels = classifier_output(np.random.default_rng(0), [0.85, 0.15], 6000, 0.8)
    parts = reshift.decompose(probs, labels, loss=loss)
    assert parts.adjustment + parts.calibration + parts.remainder == pytest.approx(parts.total)
    assert parts.adjustment > 0.05


def test_the_decomposition_tells_miscalibration_from_shift():
    perfect = reshift.decompose(VALID, LABELS)
    assert abs(perfect.adjustment) < 1e-3 and abs(perfect.calibration) < 1e-3
    timid = reshift.decompose(softmax(np.log(VALID) / 5, axis=1), LABELS)
    assert timid.adjustment < 1e-3 and timid.calibration > 0.1
    assert timid.remainder == pytest.approx(perfect.remainder)


def test_labels_follow_their_index_and_a_hard_target_is_refused():
    index = 2 * np.arange(len(LABELS))
    shuffled = pd.Series(LABELS, index).sample(frac=1, random_state=0)
    assert reshift.estimate_prior(pd.DataFrame(VALID, index), shuffled, TARGET).prior.tolist() == pytest.approx(
        TRUTH, abs=0.03
    )
    with pytest.raises(ValueError, match="target predictions are one-hot"):
        reshift.estimate_prior(VALID, LABELS, np.eye(3)[TARGET.argmax(1)])


def test_with_few_validation_rows_the_interval_covers_and_is_not_needlessly_wide():
    rng, truth, estimates, ends = np.random.default_rng(6), np.array([0.3, 0.3, 0.2, 0.2]), [], []
    for _ in range(60):
        valid, labels = classifier_output(rng, [0.6, 0.2, 0.15, 0.05], 200, 1)
        estimate = reshift.estimate_prior(valid, labels, classifier_output(rng, truth, 200, 1)[0], diagnose=False)
        estimates.append(estimate.prior)
        ends.append(estimate.interval(method="analytic"))
    low, high = np.swapaxes(ends, 0, 1)
    assert np.mean((low <= truth) & (truth <= high)) > 0.92
    # 3.92 standard deviations would just do.
    assert np.mean(high - low) < 1.25 * 3.92 * np.std(estimates, axis=0).mean()


def test_the_interval_covers_where_no_calibration_fits_the_scores():
    rng = np.random.default_rng(7)
    labels, later = rng.random(20_000) < 0.5, rng.random(20_000) < 0.15
    valid, target = (np.column_stack([np.exp(rng.normal(1.0 - y)), rng.normal(1.0 * y)]) for y in (labels, later))
    estimate = reshift.estimate_prior(valid, labels.astype(int), target, logits=True, diagnose=False)
    low, high = estimate.interval(method="analytic")
    assert abs(estimate.prior[1] - 0.15) > 0.04 and low[1] < 0.15 < high[1]
