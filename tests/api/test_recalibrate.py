import json
import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from reshift.api.recalibrating import Recalibrator, recalibrate
from reshift.api.tracking import track
from reshift.cli.main import main
from reshift.core.arrays import softmax
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.calibrate.recalibrating import recalibration
from reshift.core.errors import InputError
from tests.support.worlds import World
from tests.test_manual import blocks


def log_loss(probs, labels):
    return -np.log(probs[np.arange(len(labels)), labels]).mean()


def first(labels, count):
    return np.where(np.arange(len(labels)) < count, labels, np.nan)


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


@given(st.integers(0, 10**6), st.integers(2, 6), st.integers(1, 40), st.sampled_from([0.1, 3, 300]), st.booleans())
def test_any_labels_give_positive_rows_that_fit_them_no_worse(seed, classes, count, sharpness, separated):
    rng = np.random.default_rng(seed)
    probs = softmax(sharpness * rng.normal(size=(count, classes)))
    labels = probs.argmax(1) if separated else rng.integers(classes, size=count)
    fitted = recalibrate(probs, labels, trust_labels=True)
    np.testing.assert_allclose(fitted.sum(1), 1)
    # Rows that are implausibly sure may be softened, even if they were right.
    worst = max(log_loss(probs + 1e-300, labels) + 0.03, np.log(classes) * (sharpness == 300))
    assert fitted.min() > 0 and log_loss(fitted, labels) <= worst


def test_the_ranking_is_kept_down_to_zero():
    scores = [0, 0.001, 0.002, 0.3, 0.9, 1]
    assert np.all(np.diff(recalibrate(scores, [1, None, None, 1, None, 1])) > 0)


@given(st.integers(0, 10**6), st.sampled_from([1e-4, 1, 100, 1e4]), st.sampled_from([-1, 0, 1]), st.integers(1, 300))
def test_two_classes_keep_their_ranking_whatever_the_labels(seed, size, link, count):
    rng = np.random.default_rng(seed)
    odds = np.sort(rng.normal(size=300))
    labels = np.where(rng.permutation(300) < count, 3 * link * odds > rng.logistic(size=300), np.nan)
    fitted = Recalibrator(logits=True, trust_labels=True).fit(size * odds, labels)
    fixed = fitted.transform(size * odds)
    # Only at the very ends may floating-point numbers run out.
    assert fitted.scale_ > 0 and np.all((np.diff(fixed) > 0) | (np.abs(fixed[1:] - 0.5) > 0.5 - 1e-9))


@pytest.mark.parametrize("power", [0.002, 0.02, 0.2, 20, 300])
def test_the_scale_of_the_scores_costs_little(power):
    before, plain, distorted = 0, 0, 0
    for seed in range(6):
        rows = World(seed).draw(1000, [6, 1, 1])
        labels, logits = first(rows.labels, 100), np.log(rows.probs)
        before += log_loss(rows.probs, rows.labels)
        plain += log_loss(recalibrate(rows.probs, labels), rows.labels)
        given = power * logits if power > 20 else softmax(power * logits)
        distorted += log_loss(recalibrate(given, labels, logits=power > 20), rows.labels)
    assert distorted - plain < 0.02 * before


def test_a_lone_row_near_one_half_is_not_taken_for_a_flat_model():
    assert Recalibrator().fit([0.501], [1]).scale_ == pytest.approx(1, abs=0.02)


def test_similarities_far_from_zero():
    rows = World(0, classes=2, distance=3).draw(2000, [3, 1])
    similarities = 0.3 + 0.004 * np.log(rows.probs[:, 1] / rows.probs[:, 0])
    labels = first(rows.labels, 100)
    fixed = recalibrate(similarities, labels)
    best = log_loss(recalibrate(rows.probs, labels), rows.labels)
    assert log_loss(np.column_stack([1 - fixed, fixed]), rows.labels) < 1.05 * best


def test_labels_that_contradict_the_model_are_refused():
    rows = World(0, classes=2, distance=3).draw(300)
    with pytest.raises(InputError, match="labels contradict the predictions"):
        recalibrate(rows.probs, 1 - rows.labels)


@pytest.mark.parametrize("rate", [0, 0.1])
def test_labels_chosen_by_outcome_are_refused_unless_vouched_for(rate):
    rows = World(0, classes=2).draw(1000)
    chosen = (rows.labels == 1) | (np.random.default_rng(0).random(1000) < rate)
    with pytest.raises(InputError, match="do not look chosen at random"):
        recalibrate(rows.probs, np.where(chosen, rows.labels, np.nan))
    vouched = recalibrate(rows.probs, np.where(chosen, rows.labels, np.nan), trust_labels=True)
    assert vouched[:, 1].mean() > 0.8


@pytest.mark.filterwarnings("error")
def test_random_labels_raise_no_doubt_though_groups_are_labelled_at_their_own_rates():
    for seed in range(10):
        world = World(seed)
        common, rare = world.draw(300, [30, 1, 1]), world.draw(300, [1, 1, 9])
        labels = np.append(first(common.labels, 200), first(rare.labels, 20))
        recalibrate(np.vstack([common.probs, rare.probs]), labels, by=np.arange(600) // 300)


def test_weights_shift_the_fit_and_only_their_ratios_matter():
    rows = World(0).draw(3000)
    weights = np.array([4.0, 1, 0])[rows.labels]
    fixed = recalibrate(rows.probs, rows.labels, sample_weight=weights)
    np.testing.assert_allclose(np.average(fixed, axis=0, weights=weights), [0.8, 0.2, 0], atol=0.005)
    few = first(rows.labels, 5)
    np.testing.assert_allclose(recalibrate(rows.probs, few, sample_weight=[1e6] * 3000), recalibrate(rows.probs, few))


@pytest.mark.parametrize("alike", [False, True])
def test_groups_borrow_from_each_other_as_far_as_they_are_alike(alike):
    world = World(0)
    drawn = [world.draw(300, [6, 1, 1] if alike else np.roll([6, 1, 1], group)) for group in range(12)]
    probs, truth = np.vstack([rows.probs for rows in drawn]), np.hstack([rows.labels for rows in drawn])
    labels = np.hstack([first(rows.labels, 20) for rows in drawn])
    shrunk = log_loss(recalibrate(probs, labels, by=np.arange(3600) // 300), truth)
    common = log_loss(recalibrate(probs, labels), truth)
    own = log_loss(np.vstack([recalibrate(rows.probs, first(rows.labels, 20)) for rows in drawn]), truth)
    better, worse = (common, own) if alike else (own, common)
    assert shrunk < 1.02 * better and shrunk < 0.98 * worse


def test_groups_are_saved_and_a_new_one_may_get_the_common_fit(tmp_path):
    rows = World(0).draw(90, [4, 1, 1])
    shop = pd.Series(["north", "south", "north"] * 30, name="shop")
    fitted = Recalibrator()
    fixed = fitted.fit_transform(rows.probs, rows.labels, by=shop)
    fitted.save(tmp_path / "model.json")
    loaded = Recalibrator.load(tmp_path / "model.json")
    assert loaded.group_biases_.shape == (2, 3)
    np.testing.assert_allclose(loaded.transform(rows.probs, by=shop), fixed)
    with pytest.raises(InputError, match="no group 'west'"):
        loaded.transform(rows.probs, by=["west"] * 90)
    common = recalibrate(rows.probs, rows.labels)
    np.testing.assert_allclose(loaded.transform(rows.probs, by=["west"] * 90, unknown="overall"), common)


@pytest.mark.parametrize("gap", [None, np.nan, "", " ", pd.NA])
@pytest.mark.parametrize("column", [list, pd.Series])
def test_every_way_to_leave_a_label_out(gap, column):
    probs = pd.DataFrame(World(0).draw(4).probs, columns=["cat", "dog", "eel"])
    found = recalibrate(probs, column([gap, "dog", gap, "dog"]))
    expected = recalibrate(probs.to_numpy(), np.array([np.nan, 1, np.nan, 1]))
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


def wild_tailed(classes):
    """Sound scores, but one row in ten gives some class about 1e-200 for no reason, as naive Bayes can."""
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=1500)
    logits = 2 * (rng.normal(size=(1500, classes)) + 2 * np.eye(classes)[labels])
    logits[np.arange(150) * 10, rng.integers(classes, size=150)] -= rng.uniform(400, 500, 150)
    return logits, labels


@pytest.mark.parametrize(("classes", "logits"), [(2, False), (4, False), (4, True)])
@pytest.mark.parametrize("job", ["plain", "by", "track"])
def test_a_wild_tail_does_not_flatten_the_other_rows(classes, logits, job, tmp_path):
    scores, labels = wild_tailed(classes)
    given, by = scores if logits else softmax(scores), np.arange(1500) % 3 if job == "by" else None
    if job == "track":
        fitted = track(given, labels, period=np.arange(1500) // 500, logits=logits).correction
    else:
        fitted = Recalibrator(logits=logits).fit(given, first(labels, 300), by=by)
    fitted.save(tmp_path / "saved.json")
    after = Recalibrator.load(tmp_path / "saved.json").transform(given, by=by)
    assert after == pytest.approx(fitted.transform(given, by=by), rel=1e-12)
    clipped = recalibration(FewLabels.of(kept := softmax(scores).clip(1e-15), labels), bent=False).apply(kept)
    assert log_loss(after, labels) < 1.03 * log_loss(clipped, labels)
    if classes == 2 and by is None:
        assert (np.diff(after[np.argsort(scores[:, 1] - scores[:, 0]), 1]) > 0).all()


def distorted(kind, rows, seed=0):
    """Calibrated predictions' labels, with scores that no one scale can mend."""
    drawn = World(seed, classes=4 if kind == "confused" else 2, distance=2.5).draw(rows)
    logits = np.log(drawn.probs)
    if kind == "votes":
        share = (0.5 + (logits[:, 1] - logits[:, 0]) / 10).clip(0, 1).round(2)
        return np.column_stack([1 - share, share]), drawn
    return softmax(logits * [4, 0.4] if kind == "lopsided" else logits + 0.7 * np.roll(logits, 1, axis=1)), drawn


@pytest.mark.parametrize("kind", ["votes", "lopsided", "confused"])
def test_many_labels_mend_most_of_what_one_scale_cannot(kind):
    scores, drawn = distorted(kind, 20_000)
    fitted = Recalibrator().fit(scores[:3000], drawn.labels[:3000])
    one_scale = recalibration(FewLabels.of(scores[:3000], drawn.labels[:3000]), bent=False)
    bent, simple, best = (
        log_loss(probs[3000:], drawn.labels[3000:])
        for probs in (fitted.transform(scores), one_scale.apply(scores), drawn.probs)
    )
    assert bent - best < 0.4 * (simple - best)
    assert [fitted.scale_, *fitted.bias_] == pytest.approx([one_scale.scale, *one_scale.bias])


@pytest.mark.parametrize(("classes", "count"), [(2, 30), (2, 1000), (8, 30), (8, 1000)])
def test_a_bend_costs_little_where_one_scale_is_right(classes, count):
    bent = simple = 0
    for seed in range(10):
        rows = World(seed, classes=classes).draw(count + 2000, 1 + np.arange(classes))
        known, later = (rows.probs[:count], rows.labels[:count]), rows.probs[count:]
        bent += log_loss(Recalibrator().fit(*known).transform(later), rows.labels[count:])
        simple += log_loss(recalibration(FewLabels.of(*known), bent=False).apply(later), rows.labels[count:])
    assert bent < 1.01 * simple


def test_a_real_forests_votes(shared):
    votes = pd.read_csv(shared / "inputs/forms/forest-curve/in.csv")
    fixed = Recalibrator().fit(votes.p[:750], votes.y[:750]).transform(votes.p[750:])
    assert metrics.log_loss(votes.y[750:], fixed) <= 0.16


def test_groups_share_a_bend():
    scores, drawn = distorted("lopsided", 6000)
    # The first group has most of the second class.
    by = np.random.default_rng(0).random(6000) < np.where(drawn.labels, 0.2, 0.8)
    best = softmax(np.log(drawn.probs) + np.log(np.where(by[:, None], [4, 1], [1, 4])))
    fixed = recalibrate(scores, first(drawn.labels, 1500), by=by)
    assert log_loss(fixed, drawn.labels) < 1.02 * log_loss(best, drawn.labels)


def test_a_matrix_takes_extreme_and_ruled_out_logits():
    scores, drawn = distorted("confused", 1000)
    fitted = Recalibrator(logits=True).fit(np.log(scores), drawn.labels)
    fixed = fitted.transform(np.array([[0, 1, 0.5, tail] for tail in (-200, -1e9, -np.inf)]))
    np.testing.assert_allclose(fixed, fixed[[0, 0, 0]], atol=1e-9)
    assert fixed[:, 3].max() < 1e-30


def test_the_order_of_the_classes_does_not_matter():
    scores, drawn = distorted("confused", 400)
    order = np.array([2, 0, 3, 1])
    moved = recalibrate(scores[:, order], order.argsort()[drawn.labels])
    np.testing.assert_allclose(moved, recalibrate(scores, drawn.labels)[:, order], atol=1e-8)
    step = recalibration(FewLabels.of(scores, drawn.labels)).reordered(order.tolist())
    np.testing.assert_allclose(step.apply(scores[:, order]), moved, atol=1e-8)


def test_a_part_of_very_many_labels_shapes_the_bend(monkeypatch):
    scores, drawn = distorted("lopsided", 6000)
    by_class = drawn.labels.argsort()
    whole = log_loss(recalibrate(scores[by_class], drawn.labels[by_class]), drawn.labels[by_class])
    monkeypatch.setattr("reshift.core.calibrate.recalibrating.MOST_BEND_CELLS", 3000)
    part = log_loss(recalibrate(scores[by_class], drawn.labels[by_class]), drawn.labels[by_class])
    assert whole < part < 1.02 * whole


def test_the_page_on_recalibrating(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks("calibrating.md", "python")[0], {})
    assert [capsys.readouterr().out] == blocks("calibrating.md", "text")
    for line in blocks("calibrating.md", "sh")[0].splitlines():
        assert main(shlex.split(line)[1:]) == 0
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv("fixed.csv"))
