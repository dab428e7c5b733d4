import numpy as np
import pytest

from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.core.estimate.estimators import ESTIMATORS
from reshift.core.estimate.inference import Estimation, calibrate


def sample(rng, shares, rows, skill=2.0):
    labels = rng.choice(len(shares), rows, p=shares)
    return 0.7 * skill * (skill * np.eye(len(shares))[labels] + rng.normal(size=(rows, len(shares)))).T, labels


def estimation(rng, method, calibration, truth, rows, weighted=False, skill=2.0):
    (valid, labels), (target, _) = sample(rng, [0.4, 0.3, 0.3], rows, skill), sample(rng, truth, rows, skill)
    weights = rng.gamma(2, size=(2, rows)) if weighted else (None, None)
    scaling = calibrate(CALIBRATIONS[calibration], valid, labels, weights[0])
    return Estimation(method, calibration, scaling, valid, labels, target, *weights)


@pytest.mark.parametrize(
    ("method", "calibration"),
    [*(("em", name) for name in CALIBRATIONS), *((name, "none") for name in ESTIMATORS if name != "em")],
)
def test_its_width_is_that_of_the_bootstrap(method, calibration):
    rng = np.random.default_rng(0)
    fitted = estimation(rng, method, calibration, [0.15, 0.25, 0.6], 2000, skill=1.2)
    low, high = fitted.analytic_interval(0.95)
    spread = np.std(list(fitted.resampled_priors(rng, 200)), axis=0)
    np.testing.assert_allclose((high - low) / (2 * 1.96), spread, rtol=0.2)


@pytest.mark.parametrize("weighted", [False, True])
def test_it_covers_as_often_as_it_says(weighted):
    rng, truth = np.random.default_rng(1), np.array([0.1, 0.3, 0.6])
    ends = np.array([estimation(rng, "em", "bcts", truth, 600, weighted).analytic_interval(0.8) for _ in range(200)])
    assert 0.74 < ((ends[:, 0] <= truth) & (truth <= ends[:, 1])).mean() < 0.86


def test_an_absent_class_gets_a_short_interval_from_zero():
    fitted = estimation(np.random.default_rng(2), "em", "none", [0.5, 0.5, 0], 1000, skill=6)
    low, high = fitted.analytic_interval(0.95)
    assert fitted.estimate.prior[2] == low[2] == 0 and 3 / 1000 < high[2] < 8 / 1000
