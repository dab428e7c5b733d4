import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp

from reshift.core.calibrate import posterior
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.calibrate.posterior import Labelled
from reshift.core.calibrate.priors import Guess, Units
from reshift.core.calibrate.recalibrating import recalibration
from tests.support.worlds import World


def labelled_and_prior(rows, *guesses):
    logits, weights = np.log(rows.probs.T), np.ones(len(rows.labels))
    units = Units(logits, weights)
    return Labelled.among(logits, rows.labels, weights), units.prior(guesses) if guesses else units.prior()


def log_likelihood(rows, points):
    fitted = log_softmax(points[..., :1, None] * np.log(rows.probs) + points[..., None, 1:], axis=-1)
    return fitted[..., np.arange(len(rows.labels)), rows.labels].sum(-1)


@pytest.mark.parametrize("reversed_labels", [False, True])
def test_a_component_moves_to_its_mode_among_positive_scales(reversed_labels):
    rows = World(0, classes=2, distance=3).draw(200, [5, 1])
    rows = rows._replace(labels=rows.labels ^ reversed_labels)
    labelled, prior = labelled_and_prior(rows, Guess("values", 1, 0.3, 0.5))

    def objective(point):
        return (((point - [1, 0, 0]) / [0.3, 0.5, 0.5]) ** 2).sum() / 2 - log_likelihood(rows, point)

    best = minimize(objective, [1, 0, 0], bounds=[(prior.least_scale, None), (None, None), (None, None)], tol=1e-12).x
    np.testing.assert_allclose(prior.given(labelled).mean, best, atol=1e-4)
    assert (best[0] == prior.least_scale) == reversed_labels


def test_a_weight_grows_by_the_probability_of_the_labels():
    rows = World(0).draw(30, [4, 1, 1])
    for guess in Guess("values", 1, 0.2, 0.3), Guess("values", 1, 0.2, 1.2):
        labelled, prior = labelled_and_prior(rows, guess)
        points = np.random.default_rng(0).multivariate_normal(prior.means[0], prior.covariances[0], 20_000)
        sampled = logsumexp(log_likelihood(rows, points)) - np.log(len(points))
        assert prior.given(labelled).log_weights[0] == pytest.approx(sampled, abs=0.1)


def test_one_quadratic_serves_for_many_labels(monkeypatch):
    labelled, prior = labelled_and_prior(World(0).draw(posterior.MANY_LABELS, [9, 1, 3], move=1))
    shared = prior.given(labelled)
    monkeypatch.setattr(posterior, "MANY_LABELS", np.inf)
    exact = prior.given(labelled)
    np.testing.assert_allclose(shared.mean, exact.mean, atol=2e-3)
    np.testing.assert_allclose(shared.weights, exact.weights, atol=0.01)


@pytest.mark.parametrize("sharpness", [0.05, 1, 50])
def test_many_classes_take_the_components_one_at_a_time(monkeypatch, sharpness):
    rows = World(0).draw(200, [3, 1, 1])
    logits = sharpness * np.log(rows.probs)
    together = recalibration(FewLabels.of(logits, rows.labels, logits=True), bent=False)
    monkeypatch.setattr("reshift.core.calibrate.recalibrating.MAX_BELIEF_CLASSES", 2)
    apart = recalibration(FewLabels.of(logits, rows.labels, logits=True))
    np.testing.assert_allclose(apart.apply(logits, logits=True), together.apply(logits, logits=True), atol=1e-5)
