from functools import partial

import numpy as np
import pandas as pd
import pytest

import reshift
from benchmarks.intervals import WORLDS, judge_world
from tests.support.worlds import World


def first(labels, count):
    return np.where(np.arange(len(labels)) < count, labels, np.nan)


def test_intervals_hold_after_any_shift_and_beat_counting_the_labels():
    held, widths, errors, counted_errors = [], [], [], []
    for seed in range(40):
        world = World(seed, distance=2.5)
        rows = world.draw(400, world.rng.dirichlet([2, 2, 2]), move=2 * world.rng.normal())
        found, truth = reshift.count(rows.probs, first(rows.labels, 30)), np.bincount(rows.labels, minlength=3) / 400
        held.append((found.low <= truth) & (truth <= found.high))
        widths.append((found.high - found.low) / (2 * 1.96 * np.sqrt(truth * (1 - truth) / 30)))
        errors.append(np.abs(found.shares - truth))
        counted_errors.append(np.abs(np.bincount(rows.labels[:30], minlength=3) / 30 - truth))
        assert found.shares.sum() == pytest.approx(1)
    assert np.mean(held) > 0.9 and np.median(widths) < 0.85 and np.mean(errors) < 0.8 * np.mean(counted_errors)


def test_scores_that_say_nothing_give_the_interval_of_the_labels_alone():
    labels = first(np.arange(100_000) % 4 == 0, 400)
    for level, quantile in (0.95, 1.96), (0.8, 1.28):
        found = reshift.count(np.full(100_000, 0.6), labels, level=level)
        margin = quantile * np.sqrt(0.25 * 0.75 / 400)
        assert [found.low[1], found.high[1]] == pytest.approx([0.25 - margin, 0.25 + margin], abs=0.006)


def test_known_labels_count_as_they_are():
    found = reshift.count([0.9, 0.9, 0.1, 0.5], [0, 1, 1, None], sample_weight=[1, 1, 2, 0])
    np.testing.assert_allclose([found.low, found.shares, found.high], [[0.25, 0.75]] * 3)
    found = reshift.count([0.9, 0.9, 0.1, 0.5], [0, 1, 1, None])
    assert (found.low[1], found.high[1]) == (0.5, 0.75)


def test_a_class_that_no_label_shows_keeps_an_open_interval():
    scores = np.random.default_rng(0).beta(1, 60, 3000)
    found = reshift.count(scores, first(np.zeros(3000), 50))
    assert found.low[1] < 0.005 and 0.03 < found.high[1] < 0.15


def test_the_order_of_the_rows_does_not_matter():
    rows = World(0).draw(1000, [5, 1, 1])
    labels, order = first(rows.labels, 40), np.random.default_rng(0).permutation(1000)
    one, other = reshift.count(rows.probs, labels), reshift.count(rows.probs[order], labels[order])
    np.testing.assert_allclose([one.low, one.shares, one.high], [other.low, other.shares, other.high], atol=1e-3)


def test_groups_have_their_own_shares_and_one_without_labels_a_wide_interval():
    world = World(0)
    drawn = {"west": world.draw(500, [8, 1, 1]), "east": world.draw(500, [1, 1, 8]), "north": world.draw(500)}
    probs = pd.DataFrame(np.vstack([rows.probs for rows in drawn.values()]), columns=["cat", "dog", "eel"])
    labels = np.hstack([first(rows.labels, 60 * (name != "north")) for name, rows in drawn.items()])
    with pytest.warns(UserWarning, match="region 'north': no row has a label"):
        found = reshift.count(probs, labels, by=pd.Series(np.repeat(list(drawn), 500), name="region"))
    assert found.groups == list(found.shares.index) == ["east", "north", "west"]
    for name, rows in drawn.items():
        assert found.low.loc[name, "cat"] < np.mean(rows.labels == 0) < found.high.loc[name, "cat"]
    widths = (found.high - found.low)["cat"]
    assert widths["north"] > 2 * widths["west"]


@pytest.mark.parametrize(
    "name",
    [
        "a vanished class",
        "weights that go with the class",
        "strata labelled at different rates",
        "one odd group of five",
    ],
)
def test_intervals_hold_where_a_scale_and_a_bias_do_not_tell_all(name):
    rng = np.random.default_rng(0)
    found = pd.DataFrame([judge_world(rng, WORLDS[name](rng), 50) for _ in range(12)])
    assert found["count"].sum() >= 10 and found["accuracy"].sum() >= 10


def test_strata_with_their_own_scores_and_rates_are_allowed_for():
    rng, heavy = np.random.default_rng(0), np.arange(6000) < 3000
    scores, truth = rng.beta(2, np.where(heavy, 6, 2)), rng.random(6000) < np.where(heavy, 0.1, 0.7)
    labels = np.where(rng.random(6000) < np.where(heavy, 0.05, 0.5), truth, np.nan)
    found = reshift.count(scores, labels, sample_weight=1 + 7 * heavy)
    assert 0.1 < found.low[1] < np.average(truth, weights=1 + 7 * heavy) < found.high[1] < 0.25


@pytest.mark.parametrize("job", [reshift.count, reshift.assess, partial(reshift.track, period=np.arange(3000) % 3)])
def test_labels_that_would_mislead_are_refused_unless_vouched_for(job):
    rng = np.random.default_rng(0)
    scores = rng.beta(0.5, 4, 3000)
    truth, chance = rng.random(3000) < scores, rng.random(3000)
    for known in truth & (chance < 0.5), chance < np.where(truth, 0.5, 0.02):
        with pytest.raises(reshift.InputError, match=r"not look chosen at random.*trust_labels=True"):
            job(scores, np.where(known, truth, np.nan))
    with pytest.raises(reshift.InputError, match=r"contradict the predictions.*trust_labels=True"):
        job(scores, first(~truth, 300))
    job(scores, np.where(scores > 0.3, truth, np.nan), trust_labels=True)


def test_a_common_class_may_take_over():
    assert (
        reshift.count(np.linspace(0.2, 0.8, 1000)[np.arange(1000) * 37 % 1000], first(np.zeros(1000), 60)).low[1] == 0
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"level": 95}, "between 0.5 and 0.999"),
        ({"labels": [None] * 3}, "every label is missing"),
        ({"by": ["a", None, "b"]}, "row 1: the group is missing"),
        ({"by": ["a", "a", "b"], "sample_weight": [1, 1, 0]}, "'b': no row has any weight"),
        ({"probs": np.full((3, 101), 1 / 101)}, "100 at most"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(reshift.InputError, match=message):
        reshift.count(**{"probs": [0.2, 0.5, 0.7], "labels": [0, 1, None]} | change)
