import numpy as np
import pytest
from sklearn.metrics import log_loss

from reshift.core.evaluate.losses import mean_loss


def test_losses_match_their_definitions():
    rng = np.random.default_rng(0)
    probs, labels, weights = rng.dirichlet(np.ones(3), 50), rng.integers(3, size=50), rng.random(50)
    assert mean_loss("log", probs.T, labels, weights) == pytest.approx(log_loss(labels, probs, sample_weight=weights))
    brier = ((probs - np.eye(3)[labels]) ** 2).sum(1).mean()
    assert mean_loss("brier", np.array([probs.T, probs.T]), labels) == pytest.approx([brier, brier])


def test_only_a_floor_keeps_log_loss_finite():
    wrong = np.array([[0.0], [1.0]]), np.array([0])
    assert mean_loss("log", *wrong) == np.inf
    assert mean_loss("log", *wrong, floor=0.5) == pytest.approx(np.log(2))
    assert mean_loss("brier", *wrong, floor=0.5) == 2
