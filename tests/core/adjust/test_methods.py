import numpy as np
import pytest

import reshift
from reshift.core.adjust.adjusters import METHODS, Task
from reshift.core.adjust.certificate import certify
from reshift.core.adjust.totals import Totals
from reshift.core.bregman.generators import LOG


def test_ppa_mean_is_ppa_from_each_groups_weighted_mean_prediction():
    rng = np.random.default_rng(0)
    probs, weights, groups = rng.dirichlet(np.ones(3), 40), rng.random(40), np.arange(40) % 2
    priors = {0: [0.2, 0.3, 0.5], 1: [0.6, 0.3, 0.1]}
    adjusted = reshift.adjust(probs, priors, method="ppa-mean", sample_weight=weights, by=groups)
    for group, prior in priors.items():
        own = groups == group
        expected = probs[own] * prior / np.average(probs[own], 0, weights[own])
        assert adjusted[own] == pytest.approx(expected / expected.sum(1, keepdims=True))


@pytest.mark.parametrize(
    ("prior", "message"), [([0.2, 0.3, 0.5], "any probability on class 2"), ({0: 0.2, 1: None, 2: None}, "ranges")]
)
def test_ppa_mean_refuses_what_it_cannot_use(prior, message):
    with pytest.raises(reshift.InputError, match=message):
        reshift.adjust([[0.5, 0.5, 0], [0.1, 0.9, 0]], prior, method="ppa-mean")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("overlapping", [False, True])
def test_a_group_with_no_weight_gets_no_multipliers(method, overlapping):
    probs, weights = np.array([[0.5, 0.5], [0.2, 0.8], [0.4, 0.6]]), np.array([1, 0, 1.0])
    lower, upper = np.array([[0.3, 0.7], [0, 0], [0.5, 0.5]]), np.array([[0.3, 0.7], [1, 1], [0.5, 0.5]])
    groupings = [Totals(lower, upper, np.arange(3))]
    if overlapping and METHODS[method].projects:
        groupings.append(Totals(np.array([0.4, 0.6]), np.array([0.4, 0.6])))
    task = Task(probs, groupings, np.array([0.5, 0.5]), weights)
    rule = METHODS[method].rule(task, LOG)
    assert not rule.multipliers[1].any() and np.isfinite(certify(task, rule).gain)
    assert rule.apply(probs, task.codes)[0, 0] < 0.45
