import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn import metrics

import reshift
from tests.support.worlds import World


def measured(truth, decisions, weights=None, average="binary"):
    options = {"sample_weight": weights, "average": average, "zero_division": np.nan}
    rates = metrics.precision_recall_fscore_support(truth, decisions, **options)[:3]
    accuracy = metrics.accuracy_score(truth, decisions, sample_weight=weights)
    return dict(zip(["accuracy", "precision", "recall", "f1"], [accuracy, *rates], strict=True))


def shifted(rows, known, move=lambda odds: odds - 1):
    rng = np.random.default_rng(0)
    odds = rng.normal(0, 2, rows)
    truth = rng.random(rows) < expit(move(odds))
    return expit(odds), truth, np.where(np.arange(rows) < known, truth, np.nan)


def holds(found, truths):
    return all(found.low[name] <= truth <= found.high[name] for name, truth in truths.items())


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.3, 0.5, 1]), st.sampled_from([0.4, 0.7, 1]))
def test_with_every_label_the_answers_are_exact(seed, threshold, precision):
    rng = np.random.default_rng(seed)
    scores, weights = rng.integers(10, size=30) / 10, rng.integers(1, 4, 30)
    truth = 1 * (rng.random(30) < scores)
    options = {"sample_weight": weights, "trust_labels": True}
    found = reshift.assess(scores, truth, threshold=threshold, **options)
    assert found.low == found.high or threshold == 1
    assert found.estimate == pytest.approx(measured(truth, scores >= threshold, weights), nan_ok=True)
    reaching = [each for each in scores if np.average(truth, weights=weights * (scores >= each)) >= precision]
    assert reshift.assess(scores, truth, precision=precision, **options).threshold == min(reaching, default=None)


def test_more_classes_give_means_over_those_that_have_the_metric():
    rows = World(0).draw(1500, [5, 2, 1])
    probs = rows.probs * [1, 1, 1e-9] / (rows.probs @ [1, 1, 1e-9])[:, None]
    truths = measured(rows.labels, probs.argmax(1), average="macro")
    exact = reshift.assess(probs, rows.labels)
    assert exact.estimate == pytest.approx(truths) and exact.threshold is None
    assert holds(reshift.assess(probs, np.where(np.arange(1500) < 80, rows.labels, np.nan)), truths)


@pytest.mark.parametrize("known", [60, 4000])
def test_intervals_hold_where_no_scale_and_bias_fit(known):
    scores, truth, labels = shifted(40_000, known, lambda odds: np.where(odds > 2, -0.5, odds))
    found = reshift.assess(scores, labels, threshold=0.9, level=0.99)
    assert holds(found, measured(truth, scores >= 0.9))
    assert found.high["accuracy"] - found.low["accuracy"] < 3 / np.sqrt(known)


def test_a_threshold_is_found_that_reaches_the_precision():
    scores, truth, labels = shifted(5000, 300)
    found = reshift.assess(scores, labels, precision=0.7)
    assert 0.7 <= found.low["precision"] < 0.8
    assert 0.7 < truth[scores >= found.threshold].mean() < 0.9
    beyond = reshift.assess(scores, shifted(5000, 30, lambda odds: odds - 4)[2], precision=0.99)
    assert beyond.threshold is None and np.isnan(list(beyond.estimate.values())).all()


def test_logits_and_the_order_of_rows_change_nothing():
    scores, _, labels = shifted(1000, 50)
    found, other = reshift.assess(scores, labels), reshift.assess(logit(scores)[::-1], labels[::-1], logits=True)
    assert other.estimate == pytest.approx(found.estimate, abs=0.01) and other.low == pytest.approx(found.low, abs=0.02)


def test_each_group_has_its_threshold_and_its_panel():
    scores, _, labels = shifted(2000, 600, lambda odds: np.where(np.arange(2000) % 2, odds, -3))
    found = reshift.assess(pd.Series(scores), labels, by=pd.Series(["a", "b"] * 1000, name="site"), precision=0.8)
    assert np.isnan(found.threshold["a"]) and found.low["precision"]["b"] >= 0.8
    panel = found.plot().axes[1]
    precision, recall, *_ = (dict(each.get_xydata()) for each in panel.lines)
    assert [precision[found.threshold["b"]], recall[found.threshold["b"]]] == [
        found.estimate[name]["b"] for name in ("precision", "recall")
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"threshold": 50}, "threshold must lie between 0 and 1"),
        ({"precision": "high"}, "precision must lie between 0 and 1"),
        ({"precision": 0.8, "threshold": 0.5}, "not both"),
        ({"probs": np.full((3, 3), 1 / 3), "threshold": 0.5}, "threshold needs two classes"),
        ({"level": 95}, "between 0.5 and 0.999"),
        ({"labels": [None] * 3}, "every label is missing"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(reshift.InputError, match=message):
        reshift.assess(**{"probs": [0.2, 0.5, 0.7], "labels": [0, 1, None]} | change)


def capped(seed, rows, known):
    """However sure the model is, no more than 78% of its flagged rows are right."""
    rng = np.random.default_rng(seed)
    odds = rng.normal(0, 3, rows)
    truth = rng.random(rows) < 0.78 * np.where(odds > 0, 1, expit(odds + 2))
    return expit(odds), truth, np.where(np.arange(rows) < known, truth, np.nan)


def test_the_surest_rows_are_not_taken_at_their_word():
    held = 0
    for seed in range(20):
        scores, truth, labels = capped(seed, 4000, 30)
        held += reshift.assess(scores, labels, threshold=0.99).low["precision"] <= truth[scores >= 0.99].mean()
    assert held >= 19


@pytest.mark.parametrize(("level", "run", "enough"), [(0.95, 16, False), (0.95, 22, True), (0.99, 22, False)])
def test_a_lucky_run_of_labels_gives_no_threshold(level, run, enough):
    scores = np.repeat([0.01, 0.99], 5000)
    labels = np.where(np.arange(10_000) % 5000 < run, scores.round(), np.nan)
    assert reshift.assess(scores, labels, precision=0.8, level=level).threshold == (0.99 if enough else None)


def test_a_score_in_single_precision_reaches_its_own_value():
    assert reshift.assess(np.float32([0.7, 0.7, 0.1]), [1, 1, 0], threshold=0.7).estimate["recall"] == 1


def test_the_positive_class_is_flagged_wherever_its_column_stands():
    scores, truth, _ = shifted(200, 200)
    expected, words = measured(truth, scores >= 0.3), np.where(truth, "fraud", "ok")
    for probs, labels, classes, flagged in [
        (pd.DataFrame({1: scores, 0: 1 - scores}), 1 * truth, None, 1),
        (pd.Series(scores, name="fraud"), words, ["fraud", "ok"], "fraud"),
        (pd.DataFrame({"fraud": scores, "ok": 1 - scores}), words, ["ok", "fraud"], "fraud"),
        (pd.DataFrame({0: scores, 1: 1 - scores}), 1 - truth, [1, 0], 0),
    ]:
        found = reshift.assess(probs, labels, threshold=0.3, classes=classes)
        assert found.estimate == pytest.approx(expected) and found.classes[1] == flagged
