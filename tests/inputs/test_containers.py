"""Predictions and labels in the shapes that users have them."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

import reshift
from tests.support.data import classifier_output

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
adjust = partial(reshift.adjust, loss="brier")
SCORES = np.array([0.9, 0.8, 0.6, 0.4, 0.3, 0.6])
TRUTH = np.array([1, 0, 1, 0, 0, 1])
BOTH = np.column_stack([1 - SCORES, SCORES])
BRIER = 2 * np.mean((SCORES - TRUTH) ** 2)


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_any_frame_is_matched_by_name(make):
    frame = make({"b": SCORES, "a": 1 - SCORES})
    adjusted = adjust(frame, {"a": 0.6, "b": 0.4})
    assert isinstance(adjusted, np.ndarray) and adjusted[:, 0] == pytest.approx(SCORES - 0.2)
    adjuster = reshift.Adjuster([0.6, 0.4], loss="brier").fit(pd.DataFrame(BOTH, columns=["a", "b"]))
    own = adjuster.transform(frame, as_frame=True)
    assert type(own) is type(frame) and np.asarray(own["b"]) == pytest.approx(SCORES - 0.2)
    assert reshift.decompose(frame, pl.Series(np.array(["a", "b"])[TRUTH]), folds=2).total == pytest.approx(BRIER)
    with pytest.raises(reshift.InputError, match="rename the columns"):
        adjuster.transform(make({"x": 1 - SCORES, "y": SCORES}))
    with pytest.raises(reshift.InputError, match="rename the columns"):
        adjust(make({"p_fraud": SCORES, "p_ok": 1 - SCORES}), {0: 0.7, 1: 0.3})


def test_one_column_in_any_shape():
    with pytest.raises(reshift.InputError, match="score of each row's predicted label"):
        adjust(pd.Series(BOTH.max(1), name="prediction_score"), 0.5)
    assert adjust(SCORES[:, None], 0.5) == pytest.approx(SCORES[:, None] - 0.1)
    assert adjust(pd.DataFrame({"s": SCORES}), 0.5)["s"].tolist() == pytest.approx(SCORES - 0.1)
    assert adjust(pl.Series("s", SCORES), 0.5, as_frame=True).to_list() == pytest.approx(SCORES - 0.1)
    assert adjust(pd.Series(SCORES, name="p0"), {0: 0.5, 1: 0.5}).mean() == pytest.approx(0.5)
    assert adjust(pd.Series(SCORES, name="X0"), {0: 0.7, 1: 0.3}, loss="log").mean() == pytest.approx(0.7)
    with pytest.raises(ValueError, match="negative class"):
        reshift.estimate_prior(pd.Series(1 - SCORES, name="p0"), TRUTH, pd.Series(1 - SCORES, name="p0"))
    assert reshift.decompose(pd.Series(1 - SCORES, name="p0"), TRUTH).total == pytest.approx(BRIER)
    assert reshift.decompose(pd.Series(1 - SCORES, name="p0"), TRUTH, classes=[0, 1]).total == pytest.approx(BRIER)


def test_scores_that_thin_out_before_a_half_are_not_taken_for_sorted_rows():
    scores = np.concatenate([np.linspace(0.3, 0.44, 90), np.linspace(0.45, 0.49, 6)])
    assert adjust(np.column_stack([1 - scores, scores]), [1, 1])[:, 1].mean() == pytest.approx(0.5)
    scores = np.linspace(0, 0.5, 96)
    with pytest.raises(reshift.InputError, match="sorted downward"):
        adjust(np.column_stack([1 - scores, scores]), [1, 1])


def test_counts_percentages_rounding_and_logits():
    for prior in ([20, 20], [50.0, 50.0], pd.Series(TRUTH).value_counts()):
        assert adjust(BOTH, prior)[:, 1] == pytest.approx(SCORES - 0.1)
    assert adjust(100 * BOTH, [1, 1])[:, 1] == pytest.approx(100 * SCORES - 10)
    assert adjust([1 + 1e-7, -1e-7], 0.5) == [1, 0]
    assert adjust(np.log(BOTH) + 7, [1, 1], logits=True)[:, 1] == pytest.approx(SCORES - 0.1)
    assert reshift.decompose(np.log(BOTH), TRUTH, logits=True).total == pytest.approx(BRIER)
    with pytest.raises(reshift.InputError, match="look like probabilities"):
        adjust(BOTH, [1, 1], logits=True)


def test_missing_rows_and_labels_pass_through_with_a_count():
    gappy = np.vstack([[np.nan] * 2, BOTH])
    with pytest.warns(UserWarning, match="1 of 7 rows are missing"):
        adjusted = adjust(gappy, [1, 1], sample_weight=[np.nan] + [1] * 6)
    np.testing.assert_allclose(adjusted[:, 1], [np.nan, *(SCORES - 0.1)])
    with pytest.raises(ValueError, match="row 7"):
        adjust(np.vstack([gappy, [0.1, 0.1]]), [1, 1])
    for labels in (
        [None, *TRUTH],
        np.append(np.nan, TRUTH),
        pd.array([pd.NA, *TRUTH]),
        ["", *np.where(TRUTH, "yes", "no")],
    ):
        with pytest.warns(UserWarning, match="1 of 7 are missing"):
            assert reshift.decompose([0.5, *SCORES], labels).total == pytest.approx(BRIER)


def test_true_is_yes_wherever_its_column_stands():
    frame = pd.DataFrame({".pred_yes": SCORES, ".pred_no": 1 - SCORES})
    assert reshift.decompose(frame, TRUTH == 1).total == pytest.approx(BRIER)
    assert reshift.decompose(frame.iloc[:, ::-1], TRUTH).total == pytest.approx(BRIER)
    assert reshift.decompose(frame.set_axis(["p1", "p0"], axis=1), TRUTH).total == pytest.approx(BRIER)
    with pytest.raises(ValueError, match="True and False"):
        reshift.decompose(frame, TRUTH)
    assert reshift.decompose(frame.set_axis(["Y", "N"], axis=1), TRUTH == 1).total == pytest.approx(BRIER)
    with pytest.raises(reshift.InputError, match="True may mean any of 'fraud', 'ok'"):
        reshift.decompose(frame.set_axis(["fraud", "ok"], axis=1), TRUTH == 1)


def test_an_index_that_may_mean_nothing_is_refused():
    shuffled = pd.Series(TRUTH).iloc[::-1]
    with pytest.raises(reshift.InputError, match="only counts the rows"):
        reshift.decompose(pd.DataFrame(BOTH), shuffled)
    assert reshift.decompose(pd.DataFrame(BOTH), shuffled.reindex(range(6))).total == pytest.approx(BRIER)
    named = pd.DataFrame(BOTH, index=list("abcdef"))
    assert reshift.decompose(named, shuffled.set_axis(list("fedcba"))).total == pytest.approx(BRIER)


@pytest.mark.parametrize("loss", ["brier", "log"])
def test_one_row_gets_what_it_gets_among_others(loss):
    adjuster = reshift.Adjuster([0.9, 0.1], loss=loss).fit(BOTH)
    expected = adjuster.transform(BOTH)
    for row in range(len(BOTH)):
        assert adjuster.transform(BOTH[[row]]) == pytest.approx(expected[[row]])
        assert adjuster.transform([float(SCORES[row])]) == pytest.approx([expected[row, 1]])
    for faulty in ([[0.5, 0.6]], [[np.nan, 1.0]], [[1.0, np.nan]], [1.5], [[0.2, 0.3, 0.5]]):
        with pytest.raises(ValueError, match="probs"):
            adjuster.transform(faulty)
    with pytest.raises(reshift.InputError, match="flat pair"):
        adjuster.transform([0.63, 0.37])
    reshift.Adjuster(0.5).fit(SCORES).transform([0.63, 0.37])


def test_a_decomposition_gives_the_gain_of_adjusting():
    probs, labels = classifier_output(np.random.default_rng(0), [0.97, 0.03], 4000, 1)
    parts = reshift.decompose(probs, labels)
    assert parts.bga == pytest.approx(parts.total - reshift.decompose(adjust(probs, np.bincount(labels)), labels).total)
    assert parts.bga > parts.adjustment + 0.02


def test_a_method_with_its_own_loss_refuses_another():
    assert reshift.adjust(BOTH, [1, 1], method="bga-log") == pytest.approx(reshift.adjust(BOTH, [1, 1], loss="log"))
    with pytest.raises(reshift.InputError, match="brier"):
        adjust(BOTH, [1, 1], method="bga-log")


def test_a_weight_counts_as_a_repeated_row():
    rng = np.random.default_rng(0)
    (valid, labels), (target, _) = (classifier_output(rng, shares, 300, 1) for shares in ([0.5, 0.5], [0.7, 0.3]))
    weights = rng.integers(1, 4, 300)
    repeated = [each.repeat(weights, axis=0) for each in (valid, labels, target)]
    weighted = reshift.estimate_prior(valid, labels, target, valid_weight=weights, target_weight=weights)
    assert weighted.prior == pytest.approx(reshift.estimate_prior(*repeated, diagnose=False).prior)
    assert reshift.decompose(valid, labels, sample_weight=weights).bga == pytest.approx(
        reshift.decompose(*repeated[:2]).bga
    )


def test_an_estimate_warns_of_other_shift():
    rng = np.random.default_rng(0)
    (valid, labels), (target, _) = (classifier_output(rng, shares, 900, 1) for shares in ([0.5, 0.5], [0.7, 0.3]))
    features = {"valid_features": {"age": rng.normal(size=900)}, "target_features": {"age": rng.normal(1, size=900)}}
    with pytest.warns(UserWarning, match="other shift.*'age' moved"):
        warned = reshift.estimate_prior(valid, labels, target, **features)
    quiet = reshift.estimate_prior(valid, labels, target)
    assert quiet.diagnosis.verdict == "cannot tell" and (warned.prior == quiet.prior).all()
    assert np.array(quiet.interval(method="analytic")) == pytest.approx(
        np.array(quiet.interval(resamples=199)), abs=0.03
    )


def test_the_wrapper_keeps_its_own_copy_of_a_fitted_model():
    features, labels = np.random.default_rng(0).normal(size=(200, 1)), np.arange(200) % 2
    model = LogisticRegression().fit(features + labels[:, None], labels)
    wrapped = reshift.AdjustedClassifier(model, 0.4, loss="log").fit(features)
    before = wrapped.predict_proba(features)
    model.fit(features - labels[:, None], labels)
    assert (wrapped.predict_proba(features) == before).all()


EXCUSED = {
    "check_sample_weight_equivalence_on_dense_data": "repeating rows changes the folds of the cross-validation",
    "check_sample_weight_equivalence_on_sparse_data": "repeating rows changes the folds of the cross-validation",
}


@parametrize_with_checks(
    [reshift.AdjustedClassifier(LogisticRegression(), [0.5, 0.5], loss="log")], expected_failed_checks=lambda _: EXCUSED
)
def test_the_wrapper_is_a_scikit_learn_estimator(estimator, check):
    with warnings.catch_warnings():
        warnings.resetwarnings()
        check(estimator)
