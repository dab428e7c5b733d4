import doctest
import json
import pickle
import warnings
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import reshift
from reshift.api import adjusting, deciding
from reshift.core.adjust.adjusters import METHODS
from reshift.core.bregman import generators

PROBS = np.array([[0.8, 0.2], [0.3, 0.7], [0.4, 0.6]])
FRAME = pd.DataFrame(PROBS, index=["x", "y", "z"], columns=["dog", "cat"])
MOVED = reshift.adjust(PROBS, [0.6, 0.4])


@pytest.mark.parametrize(
    ("probs", "prior", "options", "message"),
    [
        ([[0.5, 0.5], [np.nan, 1]], [0.5, 0.5], {}, "row 1, class 0: nan"),
        ([[0.5, 0.5], [1.2, -0.2]], [0.5, 0.5], {}, "row 1, class 1: -0.2"),
        ([[0.5, 0.5], [0, np.inf]], [0.5, 0.5], {}, "row 1, class 1: inf"),
        ([[0.5, 0.5], [0.5, 0.3]], [0.5, 0.5], {}, "row 1: the probabilities sum to 0.8"),
        ([0.5, 1.5], 0.5, {}, "row 1: 1.5 is not a probability"),
        (np.ma.masked_equal(PROBS, 0.3), [0.5, 0.5], {}, "row 1, class 0"),
        ([[0.5, 0.5], [1]], [0.5, 0.5], {}, "rows of one length"),
        (np.zeros((0, 2)), [0.5, 0.5], {}, r"shape is \(0, 2\)"),
        (np.ones((2, 2, 2)), [0.5, 0.5], {}, r"shape \(2, 2, 2\)"),
        (np.ones((1, 5001)), [1], {}, "the limit is 5,000"),
        (np.broadcast_to(0.5, (600_000_000, 2)), [0.5, 0.5], {}, "the limit is 1,000,000,000"),
        (PROBS, [0.5, 0.3], {}, "prior sums to 0.8"),
        (PROBS, [1.1, -0.1], {}, "prior: class 1 has -0.1"),
        (PROBS, [0.5, np.nan], {}, "prior: class 1 has nan"),
        (PROBS, [0.2, 0.3, 0.5], {}, "each of 2 classes"),
        (PROBS, {"dog": 0.5, "cat": 0.5}, {}, "columns have no names"),
        (FRAME, {"dog": 0.5, "cats": 0.5}, {}, "'cats' matches no column; did you mean 'cat'"),
        (FRAME, {"dog": 1}, {}, "leaves out 'cat'"),
        (FRAME.assign(id="a"), [0.5, 0.5], {}, "column 'id' must be real numbers"),
        (FRAME.assign(cat=[0.2, None, 0.6]), [0.5, 0.5], {}, "row 1, class 'cat'"),
        (PROBS, [0.5, 0.5], {"method": "bag"}, "unknown method 'bag'"),
        (PROBS, [0.5, 0.5], {"loss": "hinge"}, "unknown loss 'hinge'"),
        (PROBS, [0.5, 0.5], {"method": "ppa"}, "needs source_prior"),
        (FRAME, [0.5, 0.5], {"method": "ppa", "source_prior": [1, 0]}, "class 'cat' is 0"),
        (PROBS, [0.5, 0.5], {"sample_weight": [1, -1, 1]}, "sample_weight: row 1"),
        (PROBS, [0.5, 0.5], {"sample_weight": [0, 0, 0]}, "0 in every row"),
        (PROBS, [0.5, 0.5], {"tolerance": -0.1}, "tolerance: class 0"),
        (PROBS, [0.5, 0.5], {"tolerance": 4}, "between 0 and 1"),
        (PROBS, [0.5, 0.5], {"tolerance": 0.1, "method": "uga"}, "needs the method 'bga'"),
        (PROBS, [0.5, 0.5], {"method": "bga-brier", "loss": "log"}, "adjusts for 'brier', not 'log'"),
        ([[1, 0]], [0.5, 0.5], {"loss": "itakura-saito"}, "row 0, class 1"),
    ],
)
def test_bad_input_is_named(probs, prior, options, message):
    with pytest.raises(ValueError, match=message):
        reshift.adjust(probs, prior, **options)


@pytest.mark.parametrize("method", METHODS)
def test_rounding_is_renormalised_and_inputs_stay_as_they_were(method):
    probs, prior, weights = (np.array([[0.33, 0.33, 0.33], [0.5, 0.25, 0.26]]), np.full(3, 0.333), np.array([1.0, 2]))
    for array in (probs, prior, weights):
        array.flags.writeable = False
    source = prior if method == "ppa" else None
    adjusted = reshift.adjust(probs, prior, method=method, source_prior=source, sample_weight=weights)
    assert adjusted.sum(1) == pytest.approx(1, abs=1e-12) and adjusted.flags.writeable


def test_each_container_comes_back_as_it_went_in():
    pd.testing.assert_frame_equal(reshift.adjust(FRAME, {"cat": 0.4, "dog": 0.6}), FRAME - FRAME + MOVED)
    pd.testing.assert_frame_equal(reshift.adjust(FRAME, pd.Series({"Cat": 0.4, "Dog": 0.6})), FRAME - FRAME + MOVED)
    pd.testing.assert_series_equal(reshift.adjust(FRAME["cat"], 0.4), FRAME["cat"] * 0 + MOVED[:, 1])
    assert reshift.adjust(PROBS[:, 1], [0.6, 0.4]) == pytest.approx(MOVED[:, 1])
    as_list = reshift.adjust(PROBS.tolist(), {1: 0.4, 0: 0.6})
    assert isinstance(as_list, list) and np.allclose(as_list, MOVED)


@pytest.mark.parametrize(
    ("method", "loss"), [*product(METHODS, [None]), *product(["bga", "uga", "ppa"], generators.DIVERGENCES)]
)
def test_an_adjuster_survives_cloning_pickling_and_saving(method, loss, tmp_path):
    options = {"method": method, "loss": loss, "tolerance": 0.07 * (method == "bga")}
    options["source_prior"] = [0.5, 0.5] if method == "ppa" else None
    adjuster = reshift.Adjuster({"cat": 0.4, "dog": 0.6}, **options)
    expected = reshift.adjust(FRAME, [0.6, 0.4], **options)
    pd.testing.assert_frame_equal(adjuster.fit_transform(FRAME), expected)
    adjuster.save(tmp_path / "model.json")
    for twin in (
        clone(adjuster).fit(FRAME),
        pickle.loads(pickle.dumps(adjuster)),
        reshift.Adjuster.load(tmp_path / "model.json"),
    ):
        assert twin.classes_ == ["dog", "cat"] and twin.guaranteed_gain_ == adjuster.guaranteed_gain_
        one_row = FRAME.loc[["y"], ["cat", "dog"]]
        pd.testing.assert_frame_equal(twin.transform(one_row), expected.loc[["y"], ["cat", "dog"]])


def test_a_share_of_zero_is_saved_as_valid_json(tmp_path):
    reshift.Adjuster([1, 0], loss="log").fit(PROBS).save(tmp_path / "model.json")
    assert json.loads((tmp_path / "model.json").read_text())["steps"][0]["groupings"][0]["multipliers"][0][1] is None
    assert reshift.Adjuster.load(tmp_path / "model.json").transform([[0.1, 0.9]]) == [[1, 0]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": ', '"version": 9', "upgrade reshift"),
        ('"bga"', '"x"', "damaged"),
        ('"shares"', '"p"', "'shares' is missing"),
        ("}", "", "not valid JSON"),
    ],
)
def test_a_damaged_adjuster_is_named(old, new, message, tmp_path):
    path = tmp_path / "model.json"
    reshift.Adjuster([0.6, 0.4]).fit(PROBS).save(path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ValueError, match=f"model.json.*{message}"):
        reshift.Adjuster.load(path)


def test_an_adjuster_refuses_other_classes_and_use_before_fitting():
    with pytest.raises(ValueError, match="not fitted"):
        reshift.Adjuster([0.6, 0.4]).transform(PROBS)
    with pytest.raises(ValueError, match="'dog' matches no column"):
        reshift.Adjuster([0.6, 0.4]).fit(FRAME).transform(FRAME.rename(columns={"dog": "eel"}))
    assert make_pipeline(reshift.Adjuster([0.6, 0.4])).fit(PROBS).transform(PROBS) == pytest.approx(MOVED)


def sample(share, seed):
    rng = np.random.default_rng(seed)
    sick = rng.random(4000) < share
    return rng.normal(size=(4000, 2)) + sick[:, None], np.where(sick, "sick", "well")


def test_the_wrapper_adjusts_a_fitted_classifier_without_refitting_it():
    model, (deployed, _) = LogisticRegression().fit(*sample(0.5, 0)), sample(0.1, 1)
    wrapped = clone(reshift.AdjustedClassifier(model, {"well": 0.9, "sick": 0.1})).fit(deployed)
    assert wrapped.predict_proba(deployed).mean(0) == pytest.approx([0.1, 0.9])
    assert (wrapped.estimator_.coef_ == model.coef_).all()
    assert np.mean(wrapped.predict(deployed) == "sick") < 0.1 < np.mean(model.predict(deployed) == "sick")


def test_the_wrapper_in_a_pipeline_reweights_its_training_rows():
    wrapped = reshift.AdjustedClassifier(LogisticRegression(), {"well": 0.9, "sick": 0.1}, loss="log")
    pipeline = clone(make_pipeline(StandardScaler(), wrapped)).fit(*sample(0.5, 0))
    assert pipeline.predict_proba(sample(0.1, 1)[0]).mean(0) == pytest.approx([0.1, 0.9], abs=0.01)


@pytest.mark.parametrize("module", [adjusting, deciding, generators])
def test_docstring_examples(module):
    failed, tried = doctest.testmod(module)
    assert tried and not failed


def test_the_wrapper_is_not_misled_by_a_model_that_remembers_its_training_rows():
    forest = RandomForestClassifier(30, random_state=0)
    wrapped = reshift.AdjustedClassifier(forest, {"well": 0.9, "sick": 0.1}).fit(*sample(0.5, 0))
    assert wrapped.predict_proba(sample(0.1, 1)[0]).mean(0) == pytest.approx([0.1, 0.9], abs=0.015)


def test_pandas_names_and_indexes_are_followed():
    adjuster = reshift.Adjuster([0.6, 0.4]).fit(FRAME)
    for column, name in enumerate(FRAME):
        assert adjuster.transform(FRAME[name]).tolist() == pytest.approx(MOVED[:, column])
    with pytest.raises(ValueError, match="may be one row or two"):
        adjuster.transform(FRAME.iloc[0])
    assert reshift.Adjuster([0.6, 0.4]).fit(PROBS).transform(pd.DataFrame(PROBS)[[1, 0]])[0].tolist() == pytest.approx(
        MOVED[:, 0]
    )
    weights = pd.Series({"z": 0, "y": 0, "x": 1})
    assert reshift.adjust(FRAME, [0.6, 0.4], sample_weight=weights).loc["x"].tolist() == pytest.approx([0.6, 0.4])


def test_a_series_takes_the_share_of_the_class_that_it_is_named_after():
    assert reshift.adjust(FRAME["dog"].rename("p_0"), {0: 0.6, 1: 0.4}).mean() == pytest.approx(0.6)
    assert reshift.adjust(FRAME["cat"], {"cat": 0.4, "dog": 0.6}).mean() == pytest.approx(0.4)


def test_an_unused_source_prior_is_refused():
    with pytest.raises(reshift.InputError, match="does not use source_prior"):
        reshift.adjust(PROBS, [0.6, 0.4], source_prior=[0.5, 0.5])


def test_a_bare_pair_beside_one_column_is_not_silently_taken_for_two_shares():
    scores = [0.4, 0.5, 0.6]
    for prior, by in (((0.3, 0.7), None), ({"north": (0.3, 0.7)}, ["north"] * 3)):
        with pytest.raises(reshift.InputError, match=r"a range or two shares.*\{1: \(0.3, 0.7\), 0: None\}"):
            reshift.adjust(scores, prior, by=by)
    with pytest.raises(reshift.InputError, match=r"\{1: \(0.02, 0.05\), 0: None\}"):
        reshift.adjust(scores, (0.02, 0.05), loss="log")
    with warnings.catch_warnings(action="error"):
        reshift.adjust(scores, [0.3, 0.7], loss="log", tolerance=(0.01, 0.02))
        reshift.adjust(scores, (0.7, 0.3), method="ppa", source_prior=(0.4, 0.6))


def test_the_wrapper_gives_sorted_rows_the_result_of_shuffled_ones():
    (features, labels), deployed = sample(0.5, 0), sample(0.1, 1)[0]
    wrapped = reshift.AdjustedClassifier(DecisionTreeClassifier(max_depth=4), {"well": 0.9, "sick": 0.1})
    for order in (np.arange(len(labels)), features[:, 0].argsort()):
        risks = wrapped.fit(features[order], labels[order]).predict_proba(deployed)[:, 0]
        assert risks.mean() == pytest.approx(0.1, abs=0.01)


def test_the_wrapper_passes_weights_on_or_refuses():
    (features, labels), weights = sample(0.5, 0), np.arange(4000) % 2
    labels = np.where(weights, labels, "well")

    def risks(model):
        return reshift.AdjustedClassifier(model, 0.5).fit(features, labels, weights).predict_proba(features)

    assert risks(make_pipeline(make_pipeline(LogisticRegression()))) == pytest.approx(risks(LogisticRegression()))
    with pytest.raises(reshift.InputError, match="KNeighborsClassifier takes no sample_weight"):
        risks(make_pipeline(KNeighborsClassifier()))
    assert risks(KNeighborsClassifier().fit(features, labels)).min() > 0


def test_the_wrapper_refuses_what_it_could_only_pretend_to_do():
    with pytest.raises(reshift.InputError, match="too few to cross-validate"):
        reshift.AdjustedClassifier(LogisticRegression(), 0.5).fit([[0], [1], [2]], [0, 0, 1])
    with pytest.raises(reshift.InputError, match="never refitted"):
        reshift.AdjustedClassifier(LogisticRegression().fit(*sample(0.5, 0)), 0.5).set_params(estimator__C=2)
