"""A doubt refuses what the numbers show to be misread, and spares small samples of sound input."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import reshift


def is_refused(probs, **how):
    try:
        reshift.adjust(probs, [1, 1], **how)
    except reshift.InputError:
        return True
    return False


@pytest.mark.parametrize("rows", [5, 30, 300])
def test_sound_input_is_accepted(rows):
    draw = np.random.default_rng(rows).normal
    for _ in range(10):
        common = expit(draw(1.9, 0.7, rows))
        assert not is_refused(pd.Series(common, name="score"))
        assert not is_refused(np.column_stack([common, 1 - common]))
        assert not is_refused(draw(0.5, 0.3, rows), logits=True)
        assert not is_refused(draw(-1.2, 0.6, rows), logits=True)


def test_misread_input_is_refused():
    probs = expit(np.random.default_rng(0).normal(-0.5, 1.5, 200))
    top = np.maximum(probs, 1 - probs)
    assert is_refused(pd.Series(top, name="score"))
    assert is_refused(np.column_stack([top, 1 - top]))
    assert is_refused(np.log(probs), logits=True)
    assert is_refused(probs[:70], logits=True)
    assert is_refused(0.4 + probs / 10, logits=True)


def test_labels_and_scores_in_pairs():
    rows = [[["cat", 0.75], ["dog", 0.25]], [["dog", 0.75], ["cat", 0.25]]]
    corrected = reshift.adjust(rows, {"cat": 0.625, "dog": 0.375}, loss="brier")
    assert corrected[1] == [["dog", pytest.approx(0.625)], ["cat", pytest.approx(0.375)]]


def test_a_refusal_says_how_to_reshape():
    with pytest.raises(reshift.InputError, match="DataFrame"):
        reshift.adjust({"cat": [0.2, 0.6], "dog": [0.8, 0.4]}, {"cat": 1, "dog": 1})
    with pytest.raises(reshift.InputError, match="argmax"):
        reshift.recalibrate([[0.2, 0.8], [0.6, 0.4]], np.eye(2))
