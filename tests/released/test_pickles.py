"""Pickles name modules and private fields, so every move or renaming in the package must keep these open."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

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
