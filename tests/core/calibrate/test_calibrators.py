import numpy as np
import pytest

import reshift
from reshift.core.calibrate.calibrators import log_probs, zero_floor

LABELS = [0, 0, 1, 0, 1, 1]


@pytest.mark.parametrize("calibration", ["none", "ts", "nbvs", "bcts", "vs"])
@pytest.mark.parametrize("valid", [[0.1, 0.3, 0.4, 0.6, 0.7, 0.9], [0, 0.3, 0.4, 0.6, 0.7, 1]])
def test_calibration_keeps_the_order_of_later_scores(valid, calibration):
    calibrator = reshift.estimate_prior(valid, LABELS, [0.2, 0.5, 0.8], calibration=calibration).calibrator
    later = np.array([0, 1e-9, 0.01, 0.02, 0.2, 0.5, 0.98, 0.99, 1])
    assert (np.diff(calibrator.transform(later)) > 0).all()


def test_positive_probabilities_keep_their_logarithms_if_the_fit_saw_no_zero():
    later = np.array([[1e-9, 1 - 1e-9]])
    np.testing.assert_array_equal(log_probs(later, zero_floor(np.array([[0.1, 0.9]]))), np.log(later.T))
