"""What a release pickled opens with the same numbers. Add files to these; never change one."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import reshift
from tests.released.pickled import QUESTIONS, assert_same
from tests.released.pickled_v3 import PICKLED

HERE = Path(__file__).parent
# The folders of releases 0.2 and 0.3.
ASKED = {"v2": QUESTIONS, "v3": PICKLED}

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def opened(release, name):
    return pickle.loads((HERE / release / "pickles" / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize(("release", "name"), [(release, name) for release in ASKED for name in ASKED[release]])
def test_a_released_pickle_gives_the_same_answers(release, name):
    old = opened(release, name)
    answers = json.loads((HERE / release / "pickles/answers.json").read_text())
    for each in (old, pickle.loads(pickle.dumps(old))):
        assert_same(ASKED[release][name](each), answers[name])


@pytest.mark.parametrize("method", ["bootstrap", "analytic"])
@pytest.mark.parametrize("name", ["estimate", "estimate-bbse"])
@pytest.mark.parametrize("release", ASKED)
def test_an_old_estimate_still_gives_an_interval(release, name, method):
    estimate = opened(release, name)
    low, high = estimate.interval(0.9, resamples=19, method=method)
    assert np.all(low <= estimate.prior) and np.all(estimate.prior <= high) and np.all(low < high)


@pytest.mark.parametrize("release", ASKED)
def test_an_old_diagnosis_still_explains_itself(release):
    found = opened(release, "diagnosis")
    assert "'age'" in str(found) and json.loads(json.dumps(found.as_dict()))["verdict"] == "other shift"


@pytest.mark.parametrize("name", ["history", "history-days"])
def test_an_old_history_still_writes_its_review(name, tmp_path):
    history = opened("v3", name)
    history.report(tmp_path / "review.html")
    assert f"{abs(history.gain.estimate):.1%}" in (tmp_path / "review.html").read_text()


def test_an_old_history_keeps_its_doubt_of_the_labels():
    old = opened("v3", "history-doubted")
    assert all("do not look chosen at random" in repr(each) for each in (old, pickle.loads(pickle.dumps(old))))


def test_the_adjusters_of_the_first_release(tmp_path):
    named, closed, unfitted = pickle.loads((HERE / "v1/adjuster.pickle").read_bytes())
    assert (named.classes_, named.guaranteed_gain_) == (["cat", "dog"], pytest.approx(0.115))
    named.save(tmp_path / "model.json")
    for adjuster in (named, reshift.Adjuster.load(tmp_path / "model.json")):
        np.testing.assert_allclose(adjuster.transform([[0.5, 0.5]]), [[0.25, 0.75]])
    assert closed.transform([[0.1, 0.9]] * 2) == [[1, 0]] * 2
    np.testing.assert_allclose(unfitted.fit_transform([[0.2, 0.8]]), [[0.5, 0.5]])
    wrapped = pickle.loads((HERE / "v1/classifier.pickle").read_bytes())
    np.testing.assert_allclose(wrapped.predict_proba([[0]]), [[0.4, 0.6]])


def test_an_estimate_of_the_first_release():
    estimate = pickle.loads((HERE / "v1/estimate.pickle").read_bytes())
    assert estimate.prior == pytest.approx([0.19500299, 0.80499701])
    assert estimate.calibrator.transform([0.4]) == pytest.approx([0.33045415])
    assert estimate.interval(0.5, resamples=9)[0] == pytest.approx([0.16499456, 0.55974957])
