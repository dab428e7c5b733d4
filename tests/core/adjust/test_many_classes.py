"""With many classes the Hessian is known by its products. That must change the time and nothing else."""

import numpy as np
import pytest

import reshift
from benchmarks.inputs import long_tailed
from benchmarks.stress import optimality_gap
from reshift.core.adjust import constraints
from reshift.core.adjust.adjusters import METHODS, Task
from reshift.core.bregman.generators import DIVERGENCES
from reshift.core.bregman.simplex import simplex_threshold
from reshift.core.optimise import likelihood
from reshift.core.optimise.curvature import MANY_CLASSES


@pytest.mark.parametrize("loss", DIVERGENCES)
@pytest.mark.parametrize("method", ["bga", "uga"])
def test_products_alone_meet_the_shares(loss, method, monkeypatch):
    monkeypatch.setattr(constraints.ClassShares, "moments", None)
    probs, _, prior = long_tailed(700, MANY_CLASSES)
    probs = 0.5 * probs + 0.5 / MANY_CLASSES
    rule = METHODS[method].rule(Task(probs, prior), DIVERGENCES[loss])
    adjusted = rule.apply(probs)
    np.testing.assert_allclose(adjusted.mean(0), prior, rtol=0, atol=1e-9)
    assert method == "uga" or optimality_gap(probs, adjusted, rule.multipliers[0], loss) < 1e-9


@pytest.mark.parametrize("loss", ["brier", "log"])
def test_a_box_with_a_closed_class_gives_the_rows_that_matrices_give(loss, monkeypatch):
    probs, _, prior = long_tailed(300, MANY_CLASSES)
    prior, tolerance = np.append(prior[:-1] / prior[:-1].sum(), 0), np.append(prior[:-1] / 5, 0)
    task, method = Task(probs, prior, tolerance=tolerance), METHODS[f"tolerant-bga-{loss}"]
    by_products = method.adjust(task, DIVERGENCES[loss])
    monkeypatch.setattr(constraints, "MANY_CLASSES", 10**6)
    np.testing.assert_allclose(by_products, method.adjust(task, DIVERGENCES[loss]), rtol=0, atol=1e-6)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("calibration", ["ts", "bcts", "vs"])
def test_the_estimate_is_the_one_that_matrices_give(calibration, monkeypatch):
    data = *long_tailed(4000, MANY_CLASSES, shifted=False)[:2], long_tailed(600, MANY_CLASSES).probs
    by_products = reshift.estimate_prior(*data, calibration=calibration, diagnose=False).prior
    monkeypatch.setattr(likelihood, "MANY_CLASSES", 10**6)
    expected = reshift.estimate_prior(*data, calibration=calibration, diagnose=False).prior
    assert expected.min() == pytest.approx(min(0.5 / 600, 0.1 / MANY_CLASSES))
    np.testing.assert_allclose(by_products, expected, rtol=0, atol=1e-7)


@pytest.mark.parametrize("classes", [*range(2, 26), 300])
def test_every_way_to_the_simplex_threshold_finds_it(classes):
    rng = np.random.default_rng(classes)
    x = rng.normal(size=(2, classes, 500)) * rng.choice([0.01, 0.3, 5], 500)
    x[0, 0] = -np.inf
    for columns, guess in ((x, None), (x[..., :3], None), (x[..., :3], rng.normal(size=(2, 3)))):
        threshold = simplex_threshold(columns, guess)
        np.testing.assert_allclose(np.maximum(columns - threshold[:, None], 0).sum(1), 1, atol=1e-12)


@pytest.mark.parametrize("loss", ["brier", "log"])
def test_small_groups_of_many_classes_get_what_each_gets_alone(loss):
    probs, _, prior = long_tailed(120, MANY_CLASSES)
    groups = np.arange(120) % 3
    together = reshift.adjust(probs, dict.fromkeys(range(3), prior), by=groups, loss=loss)
    for group in range(3):
        alone = reshift.adjust(probs[groups == group], prior, loss=loss)
        np.testing.assert_allclose(together[groups == group], alone, rtol=0, atol=1e-6)
