import numpy as np
import pytest
from scipy.special import softmax

from reshift.core.correct.groups import UNSEEN, Grouping
from reshift.core.correct.rescaling import Floor, Rescaling


def test_huge_logits_are_not_tied():
    logits = np.array([[0, 2000.0], [0, 3000.0], [-np.inf, 5.0]])
    for scale in (0.001, -0.001):
        rescaled = Rescaling(scale, np.zeros(2)).apply(logits, logits=True)
        assert rescaled[:2] == pytest.approx(softmax(scale * logits[:2], axis=1)) and rescaled[2].tolist() == [0, 1]


@pytest.mark.parametrize(("unknown", "expected"), [("overall", 0.9), ("keep", 0.75)])
def test_each_group_has_its_own_rescaling(unknown, expected):
    scales, biases = np.array([0.0, 1.0]), np.log([[1, 1], [3, 1]])
    step = Rescaling(2.0, np.zeros(2), Floor(0.0), Grouping("site", ["a", "b"]), scales, biases)
    rescaled = step.apply(np.tile([0.25, 0.75], (3, 1)), [np.array([0, 1, UNSEEN])], unknown=unknown)
    assert rescaled[:, 1] == pytest.approx([0.5, 0.5, expected])
