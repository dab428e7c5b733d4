"""Pickles name modules and private fields, so every move or renaming in the package must keep these open."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from tests.released.pickled import QUESTIONS

FOLDER = Path(__file__).parent / "v2" / "pickles"
ANSWERS = json.loads((FOLDER / "answers.json").read_text())

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def opened(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", ANSWERS)
def test_a_pickle_of_release_0_2_gives_the_same_answers(name):
    old = opened(name)
    for each in (old, pickle.loads(pickle.dumps(old))):
        for found, expected in zip(QUESTIONS[name](each), ANSWERS[name], strict=True):
            if np.asarray(expected).dtype.kind == "f":
                np.testing.assert_allclose(found, expected, atol=1e-6)
            else:
                assert np.asarray(found).tolist() == expected


@pytest.mark.parametrize("method", ["bootstrap", "analytic"])
@pytest.mark.parametrize("name", ["estimate", "estimate-bbse"])
def test_an_old_estimate_still_gives_an_interval(name, method):
    estimate = opened(name)
    low, high = estimate.interval(0.5, resamples=9, method=method)
    assert np.all(low <= estimate.prior) and np.all(estimate.prior <= high) and np.all(low < high)


def test_an_old_diagnosis_still_explains_itself():
    found = opened("diagnosis")
    assert "'age'" in str(found) and json.loads(json.dumps(found.as_dict()))["verdict"] == "other shift"
