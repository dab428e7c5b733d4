import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reshift
from reshift.core.arrays import softmax


def drifting(moves, rows=200, seed=0):
    """Scores, labels and periods. In each period the true log-odds lie that period's move above the model's."""
    rng = np.random.default_rng(seed)
    period = np.repeat(np.arange(len(moves)), rows)
    odds = 1.5 * rng.normal(size=len(period))
    return 1 / (1 + np.exp(-odds)), 1.0 * (odds + np.array(moves)[period] > rng.logistic(size=len(period))), period


def shift_of(history):
    return history.table["bias_1"] - history.table["bias_0"]


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.integers(0, 5), st.sampled_from([3, 60]))
def test_no_row_moves_with_a_label_that_came_later(seed, now, rows):
    scores, labels, period = drifting([0, 1, 2, 1, 0, -1], rows, seed)
    rng = np.random.default_rng(seed)
    delay, weights = rng.integers(4, size=len(period)), rng.uniform(1, 3, len(period))
    later = period + delay > now
    changed = np.where(later, rng.choice([0, 1, np.nan], len(period)), labels)
    first, second = (
        reshift.track(scores, each, period=period, delay=delay, sample_weight=weights, trust_labels=True)
        for each in (labels, changed)
    )
    np.testing.assert_array_equal(first.probs[period <= now], second.probs[period <= now])


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_late_labels_do_not_decide_how_earlier_extreme_scores_are_read():
    scores, labels, period = drifting([0, 0, 0])
    extreme = np.arange(len(scores)) % 10 == 0
    scores[extreme] = 1e-200
    delay = np.where(extreme, 3, 1)
    surprises = np.arange(len(scores)) % 50 == 0
    right, wrong = (
        reshift.track(scores, np.where(extreme, late, labels), period=period, delay=delay) for late in (0, surprises)
    )
    np.testing.assert_array_equal(right.probs, wrong.probs)


def true_gain(history, scores, truth, rows):
    return 1 - np.sum((history.probs - truth)[rows] ** 2) / np.sum((scores - truth)[rows] ** 2)


def test_the_gain_is_that_of_all_the_corrected_rows():
    scores, truth, period = drifting([0, 1, 2, 2, -1], rows=400)
    widths = []
    for every in 20, 3, 1:
        history = reshift.track(scores, np.where(np.arange(2000) % every, np.nan, truth), period=period)
        assert history.gain.low - 1e-12 < true_gain(history, scores, truth, period > 0) < history.gain.high + 1e-12
        assert "all 1,600 corrected rows" in str(history) and "no claim about later periods" in str(history)
        widths.append(history.gain.high - history.gain.low)
    assert widths[0] > 2 * widths[1] > widths[2] == 0


def test_labels_that_miss_a_rare_class_do_not_show_a_gain():
    scores, period = np.random.default_rng(0).beta(1, 99, 3000), np.arange(3000) // 500
    history = reshift.track(scores, np.where(np.arange(3000) % 500 < 30, 0, np.nan), period=period)
    assert history.table["gain"][-1] > 0.5 and history.gain.low < 0 and "did not clearly help" in str(history)


def test_periods_that_have_no_labels_may_have_gone_either_way():
    scores, truth, period = drifting([2, 2, 2, -1, -1, -1], rows=500)
    history = reshift.track(scores, np.where(period < 3, truth, np.nan), period=period)
    assert history.gain.low < true_gain(history, scores, truth, period > 0) < 0


@pytest.mark.parametrize("delay", [1, 2])
def test_the_correction_is_what_the_next_period_would_get(delay, tmp_path):
    scores, labels, period = drifting([0, 0.5, 1, 1.5, 2])
    past = period < 4
    reshift.track(scores[past], labels[past], period=period[past], delay=delay).correction.save(tmp_path / "now.json")
    whole = reshift.track(scores, labels, period=period, delay=delay)
    np.testing.assert_allclose(reshift.load(tmp_path / "now.json").transform(scores[~past]), whole.probs[~past])
    np.testing.assert_array_equal(whole.probs[period < delay], scores[period < delay])
    assert whole.table["labels_known"].tolist() == [200 * max(now - delay + 1, 0) for now in range(5)]


def test_once_all_labels_have_come_their_order_no_longer_matters():
    scores, labels, period = drifting([0, 1, 2, 2, 1, 1])
    delay = np.minimum(np.random.default_rng(0).integers(5, size=len(period)), 6 - period)
    late, prompt = (reshift.track(scores, labels, period=period, delay=each).correction for each in (delay, 1))
    np.testing.assert_allclose([late.scale_, *late.bias_], [prompt.scale_, *prompt.bias_])


def test_the_history_decides_how_fast_to_forget():
    def last_shift(moves):
        scores, labels, period = drifting([*moves, 0], rows=600)
        return shift_of(reshift.track(scores, labels, period=period))[-1]

    assert last_shift([0, 1, 2, 3, 2, 1, 0, -1, -2]) < -1.5
    assert abs(last_shift([0, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1])) < 0.4


def test_one_period_labelled_at_once_is_a_recalibration_without_a_backtest():
    scores, labels, period = drifting([1])
    labels[30:] = np.nan
    history = reshift.track(scores, labels, period=period, delay=0)
    np.testing.assert_allclose(history.probs, reshift.recalibrate(scores, labels), atol=0.03)
    assert history.gain is None and history.harmed == [] and "no backtest" in str(history)
    assert history.correction.bias_[1] > history.correction.bias_[0]


@pytest.mark.parametrize("loss", ["brier", "log"])
def test_the_table_is_that_of_the_scored_rows(loss):
    scores, labels, period = drifting([0, 2, 2, 2, -2])
    rng = np.random.default_rng(1)
    labels[rng.random(len(labels)) < 0.2] = np.nan
    delay, weights = (period == 0) | (rng.random(len(labels)) < 0.98), rng.uniform(1, 3, len(labels))
    history = reshift.track(
        scores, labels, period=period, delay=1 * delay, sample_weight=weights, compare=scores**0.3, loss=loss
    )

    def mean_loss(probs, rows):
        rows = rows & delay & ~np.isnan(labels)
        miss = np.abs(labels - probs)[rows]
        return np.average(2 * miss**2 if loss == "brier" else -np.log1p(-miss), weights=weights[rows])

    table = pd.DataFrame(history.table)
    for name, probs in {"before": scores, "after": history.probs, "compared": scores**0.3}.items():
        assert table[f"loss_{name}"].tolist() == pytest.approx([mean_loss(probs, period == now) for now in range(5)])
    for gain, probs in (history.gain, history.probs), (history.compared_gain, scores**0.3):
        assert gain.low < 1 - mean_loss(probs, period > 0) / mean_loss(scores, period > 0) < gain.high
    last, known = period == 4, (period == 4) & ~np.isnan(labels)
    assert table["predicted_1"][4] == pytest.approx(np.average(scores[last], weights=weights[last]))
    assert table["true_1"][4] == pytest.approx(np.average(labels[known], weights=weights[known]))
    assert 4 in history.harmed and 3 not in history.harmed


@pytest.mark.parametrize(
    ("moves", "verdict"), [([2] * 8, "Correcting helped"), ([0] * 8, "not clearly help"), ([2, -2] * 12, "did harm")]
)
def test_it_says_whether_correcting_helped(moves, verdict):
    scores, labels, period = drifting(moves)
    labels[::2] = np.nan
    history = reshift.track(scores, labels, period=period)
    assert verdict in str(history) and str(pickle.loads(pickle.dumps(history))) == str(history)


def test_the_order_of_rows_the_form_of_periods_and_the_scale_of_scores_do_not_matter():
    scores, labels, period = drifting([0, 1, 2, 2])
    expected = reshift.track(scores, labels, period=period).probs
    months = pd.to_datetime(["2023-11-01", "2024-01-01", "2024-02-01", "2024-09-01"])
    rows = pd.DataFrame({"score": scores, "y": labels, "month": months[period]}).sample(frac=1, random_state=0)
    seasons = pd.Categorical.from_codes(period[rows.index], ["spring", "summer", "autumn", "winter"], ordered=True)
    for form in rows["month"], rows["month"].to_numpy(), rows["month"].dt.strftime("%b %Y"), seasons:
        np.testing.assert_allclose(reshift.track(rows["score"], rows["y"], period=form).probs.sort_index(), expected)
    for power in 0.02, 200:
        found = reshift.track(power * np.log(scores / (1 - scores)), labels, period=period, logits=True).probs
        np.testing.assert_allclose(found[period > 1], expected[period > 1], atol=0.03)


def test_rows_without_weight_teach_nothing():
    scores, labels, period = drifting([0, 1, 2])
    kept = np.arange(len(labels)) % 3 > 0
    weighted = reshift.track(scores, np.where(kept, labels, 1), period=period, sample_weight=50 * kept)
    alone = reshift.track(scores[kept], labels[kept], period=period[kept])
    np.testing.assert_allclose(weighted.probs[kept], alone.probs)
    assert weighted.gain == pytest.approx(alone.gain)


def test_a_delay_past_the_history_changes_nothing():
    probs = softmax(np.random.default_rng(0).normal(size=(4, 3)))
    with pytest.warns(UserWarning, match="no label is known yet"):
        history = reshift.track(probs, [0, 1, 2, 0], period=[1, 1, 2, 2], delay=3)
    np.testing.assert_allclose([history.probs, history.correction.transform(probs)], [probs, probs])


@pytest.mark.filterwarnings("ignore:compare")
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"period": [1, None, 2]}, "period: row 1: the period is missing"),
        ({"period": ["jan", "feb", " "]}, "period: row 2: the period is missing"),
        ({"period": [1, 2]}, "each of 3 rows"),
        ({"period": "week"}, "not a column"),
        ({"delay": -1}, "-1 is not a whole number"),
        ({"delay": 1.5}, "1.5 is not a whole number"),
        ({"delay": [1, 0.5, 1]}, "delay: row 1: 0.5 is not a whole number"),
        ({"delay": [None, 1, None]}, "delay: row 0: a label needs its delay"),
        ({"labels": [None] * 3}, "every label is missing"),
        ({"sample_weight": [0, 0, 1]}, "every labelled row has a weight of 0"),
        ({"compare": [0.1, 0.2]}, "compare has 2 rows"),
        ({"compare": [0.1, np.nan, 0.2]}, "compare: row 1"),
        ({"loss": "logloss"}, "choose from brier, log"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(reshift.InputError, match=message):
        reshift.track(**{"probs": [0.2, 0.5, 0.7], "labels": [0, 1, None], "period": [1, 2, 3]} | change)


def test_too_much_work_is_refused_at_once():
    count = 20_000
    with pytest.raises(reshift.InputError, match="the limit is 10,000"):
        reshift.track(np.full(count, 0.5), np.arange(count) % 2, period=np.arange(count))
    period = np.arange(count) // 10
    with pytest.raises(reshift.InputError, match="out of order"):
        reshift.track(np.full(count, 0.5), np.arange(count) // 10 % 2, period=period, delay=np.arange(count) % 10 * 100)


@pytest.mark.parametrize("form", ["two pandas columns", "two polars columns", "enum", "durations"])
def test_periods_as_frames_hold_them(form):
    scores, labels, period = drifting([0, 1, 2], 30)
    columns = {"year": np.array([2023, 2024, 2024])[period], "week": np.array([52, 2, 10])[period]}
    stages = ["validation", "pilot", "live"]
    given = {
        "two pandas columns": pd.DataFrame(columns),
        "two polars columns": pl.DataFrame(columns),
        "enum": pl.Series(np.array(stages)[period], dtype=pl.Enum(stages)),
        "durations": pd.Series(pd.to_timedelta(5 * period, "D")),
    }[form]
    found, expected = (reshift.track(scores, labels, period=each) for each in (given, period))
    np.testing.assert_array_equal(found.probs, expected.probs)


def test_all_labels_wait_for_the_slower_class_but_not_for_a_straggler():
    scores, labels, period = drifting([0] * 8)
    delay, straggler = 1 + 2 * labels, labels.argmax()
    delay[straggler] = 500
    history = reshift.track(scores, labels, period=period, delay=delay)
    labels[straggler] = np.nan
    np.testing.assert_array_equal(history.probs, reshift.track(scores, labels, period=period, delay=3).probs)
    assert "Labels of 1 come later than others, so all were given a delay of 3" in str(history)


def test_the_newest_periods_are_not_judged_by_the_faster_class_alone():
    scores, truth, period = drifting([1] * 8)
    delay = 1 + 2 * truth
    history = reshift.track(scores, np.where(period + delay < 8, truth, np.nan), period=period, delay=delay)
    assert history.table["scored"].tolist() == [200] * 5 + [0] * 3
    assert history.correction.transform(scores).mean() == pytest.approx(truth.mean(), abs=0.04)


def test_delays_that_fall_at_random_hold_no_label_back():
    scores, labels, period = drifting([0, 1, 2, 3], 100)
    delay = np.random.default_rng(0).integers(1, 4, size=400)
    assert reshift.track(scores, labels, period=period, delay=delay).table["labels_known"][1] == sum(delay[:100] == 1)


def test_a_faultless_model_is_not_told_that_it_lacks_labels():
    _, labels, period = drifting([0, 0], 30)
    assert "no loss to remove" in str(reshift.track(labels, labels, period=period))
