import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import log_softmax

from reshift.api.recalibrating import Recalibrator, recalibrate
from reshift.core.arrays import softmax
from reshift.core.calibrate.recalibration import Belief, recalibration
from reshift.core.errors import InputError
from tests.support.worlds import World


def log_loss(probs, labels):
    return -np.log(probs[np.arange(len(labels)), labels]).mean()


def first(labels, count):
    return np.where(np.arange(len(labels)) < count, labels, np.nan)


def test_one_belief_gives_the_posterior_mode():
    rows = World(0).draw(25, [5, 1, 0])

    def objective(change):
        fitted = log_softmax((1 + change[0]) * np.log(rows.probs) + change[1:], axis=1)
        return -fitted[np.arange(25), rows.labels].sum() + ((change / [0.3, 0.5, 0.5, 0.5]) ** 2).sum() / 2

    fitted = recalibration(rows.probs, rows.labels, 1e-15, [Belief(1, 0.3, 0.5)])
    np.testing.assert_allclose([fitted.scale - 1, *fitted.bias], minimize(objective, np.zeros(4)).x, atol=1e-4)


def test_many_labels_undo_a_large_distortion():
    rows = World(0).draw(30_000)
    fitted = Recalibrator().fit(softmax(2 * np.log(rows.probs) + [6, 0, -6]), rows.labels)
    assert [fitted.scale_, *fitted.bias_] == pytest.approx([0.5, -3, 0, 3], rel=0.05, abs=0.05)


def test_more_labels_gain_more_and_a_few_do_little_harm():
    def mean_gain(shares, count):
        drawn = [World(seed).draw(1000, shares) for seed in range(20)]
        after = [log_loss(recalibrate(rows.probs, first(rows.labels, count)), rows.labels) for rows in drawn]
        return 1 - np.mean(after) / np.mean([log_loss(rows.probs, rows.labels) for rows in drawn])

    gains = [mean_gain([8, 1, 1], count) for count in (1, 10, 100)]
    assert 0 < gains[0] < gains[1] < gains[2]
    assert min(mean_gain([1, 1, 1], count) for count in (1, 10, 100)) > -0.02


@pytest.mark.filterwarnings("ignore:the labels contradict")
@given(st.integers(0, 10**6), st.integers(2, 6), st.integers(1, 40), st.sampled_from([0.1, 3, 300]), st.booleans())
def test_any_labels_give_positive_rows_that_fit_them_no_worse(seed, classes, count, sharpness, separated):
    rng = np.random.default_rng(seed)
    probs = softmax(sharpness * rng.normal(size=(count, classes)))
    labels = probs.argmax(1) if separated else rng.integers(classes, size=count)
    fitted = recalibrate(probs, labels)
    np.testing.assert_allclose(fitted.sum(1), 1)
    assert fitted.min() > 0 and log_loss(fitted, labels) <= log_loss(probs + 1e-300, labels) + 0.03


def test_the_ranking_is_kept_down_to_zero():
    scores = [0, 0.001, 0.002, 0.3, 0.9, 1]
    assert np.all(np.diff(recalibrate(scores, [1, None, None, 1, None, 1])) > 0)


def test_labels_that_contradict_the_model_are_warned_of():
    rows = World(0, classes=2, distance=3).draw(300)
    with pytest.warns(UserWarning, match="reverses their ranking"):
        recalibrate(rows.probs, 1 - rows.labels)


@pytest.mark.parametrize("gap", [None, np.nan, "", " ", pd.NA])
@pytest.mark.parametrize("column", [list, pd.Series])
def test_every_way_to_leave_a_label_out(gap, column):
    probs = pd.DataFrame(World(0).draw(4).probs, columns=["cat", "dog", "eel"])
    found = recalibrate(probs, column([gap, "dog", gap, "dog"]))
    expected = Recalibrator().fit(probs.to_numpy()[[1, 3]], [1, 1]).transform(probs.to_numpy())
    pd.testing.assert_frame_equal(found, pd.DataFrame(expected, columns=probs.columns))
    assert (found["dog"] > probs["dog"]).all()


@pytest.mark.parametrize(
    ("labels", "message"),
    [([None, None], "every label is missing"), ([0], "2 rows"), ([None, 7], "row 1: 7 is not a class")],
)
def test_bad_labels(labels, message):
    with pytest.raises(InputError, match=message):
        recalibrate([[0.2, 0.8], [0.6, 0.4]], labels)


@pytest.fixture
def saved(tmp_path):
    rows = World(0).draw(50, [4, 1, 1])
    logits = pd.DataFrame(np.log(rows.probs) + 2, columns=["cat", "dog", "eel"])
    fitted = Recalibrator(logits=True).fit(logits, logits.columns[rows.labels])
    fitted.save(tmp_path / "model.json")
    return tmp_path / "model.json", logits, recalibrate(rows.probs, rows.labels)


def test_a_saved_recalibrator_matches_classes_by_name(saved):
    path, logits, expected = saved
    loaded = Recalibrator.load(path)
    np.testing.assert_allclose(loaded.transform(logits.iloc[:1, ::-1]), expected[:1, ::-1])
    assert loaded.label_counts_.sum() == 50


@pytest.mark.parametrize(
    "damage",
    [
        {"bias": [0, None, 1]},
        {"bias": [0, 1]},
        {"scale": "x"},
        {"floor": -1},
        {"classes": ["a", "a", "b"]},
        {"logits": 3},
    ],
)
def test_a_damaged_file_is_refused(saved, damage):
    path = saved[0]
    content = json.loads(path.read_text())
    (content if damage.keys() <= content.keys() else content["steps"][0]).update(damage)
    path.write_text(json.dumps(content))
    with pytest.raises(InputError, match=r"model\.json is damaged"):
        Recalibrator.load(path)


def test_an_unfitted_recalibrator_says_so():
    with pytest.raises(InputError, match="not fitted yet"):
        Recalibrator().transform([0.2])
