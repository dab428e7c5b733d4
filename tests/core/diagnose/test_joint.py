"""The joint statistic, by itself and from the public door."""

import numpy as np
from scipy.stats import kstest

from reshift import diagnose
from reshift.core.diagnose.mixture import Samples, joint_p_value
from tests.support.worlds import World


def twins(rng, rows, apart=0.0):
    """Two features of correlation 0.99."""
    return rng.normal(size=(rows, 1)) + 0.1 * rng.normal(size=(rows, 2)) + [apart, -apart]


def p_value(rng, apart):
    samples = Samples(np.zeros((2, 600)), np.array([150, 150]), np.array([0.5, 0.5]))
    table = np.vstack([twins(rng, 300), twins(rng, 300, apart)]).T
    misfit = samples.target_mean(table) - samples.class_means(table) @ samples.shares
    return joint_p_value(samples, misfit, samples.centred(table))


def test_it_is_uniform_when_nothing_moved_and_small_when_twins_part():
    rng = np.random.default_rng(0)
    assert kstest([p_value(rng, 0) for _ in range(400)], "uniform").statistic < 0.08
    assert max(p_value(rng, 0.05) for _ in range(20)) < 1e-3


def test_features_that_drift_apart_are_other_shift_though_neither_moves_much():
    for seed in range(5):
        world = World(seed)
        valid, target = world.draw(900), world.draw(900, [6, 1, 1])
        features = {"valid_features": twins(world.rng, 900), "target_features": twins(world.rng, 900, 0.03)}
        found = diagnose(valid.probs, valid.labels, target.probs, **features)
        assert (found.verdict, found.evidence) == ("other shift", ())
