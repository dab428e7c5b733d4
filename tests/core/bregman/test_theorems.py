"""The thesis's theorems about adjusters, for every divergence."""

import cvxpy
import numpy as np
import pytest
from hypothesis import assume, given, settings
from scipy.special import softmax

import reshift
from reshift.core.bregman.divergences import Separable
from reshift.core.bregman.generators import DIVERGENCES
from tests.support.data import problems

CUBIC = reshift.SeparableDivergence(lambda x: x**3, lambda x: 3 * x**2, lambda x: 6 * x, lambda y: (y / 3) ** 0.5)
COSH = reshift.SeparableDivergence(np.cosh, np.sinh, np.cosh, np.arcsinh, negative=True)
COUPLED = reshift.ConvexDivergence(
    lambda x: cvxpy.log_sum_exp(x, axis=1) + cvxpy.sum(x**2, axis=1), lambda x: softmax(x, axis=1) + 2 * x
)
MAKERS = {name: lambda classes, each=each: each for name, each in DIVERGENCES.items()} | {
    "cubic": lambda classes: CUBIC,
    "cosh": lambda classes: COSH,
    "coupled": lambda classes: COUPLED,
    "mahalanobis": lambda classes: reshift.Mahalanobis(np.diag(np.arange(1.0, classes + 1)) + 0.4),
}
every_divergence = pytest.mark.parametrize("name", MAKERS)
few = settings(max_examples=max(20, settings().max_examples // 2))


class Case:
    def __init__(self, name, problem):
        self.p, self.weights, self.q, self.prior = problem
        self.divergence = MAKERS[name](len(self.prior))
        exact = isinstance(self.divergence, Separable)
        self.slack = (1e-7 if exact else 2e-4) * (1 + np.abs(self.divergence.gradient(self.p.T)).max())

    def adjusted(self, method):
        try:
            return reshift.adjust(self.p, self.prior, method=method, loss=self.divergence, sample_weight=self.weights)
        except reshift.InputError:
            assert method == "uga" and self.divergence is CUBIC
            return None

    def d(self, one, other):
        return self.divergence.between(one.T, other.T) @ self.weights

    def uga(self):
        adjusted = self.adjusted("uga")
        assume(adjusted is not None)
        return adjusted


@every_divergence
@few
@given(problem=problems())
def test_proposition_9_three_points(name, problem):
    case = Case(name, problem)
    a, b, c = case.p, case.q, case.q[:, ::-1]
    slopes = case.divergence.gradient(b.T) - case.divergence.gradient(a.T)
    cross = ((c - b).T * slopes).sum(0) @ case.weights
    assert case.d(a, c) - case.d(b, c) == pytest.approx(cross + case.d(a, b), abs=1e-8)


@every_divergence
@few
@given(problem=problems())
def test_theorem_17_uga_gains_what_it_moves(name, problem):
    case = Case(name, problem)
    a = case.uga()
    assert case.weights @ a == pytest.approx(case.prior, abs=1e-6)
    assert case.d(case.p, case.q) - case.d(a, case.q) == pytest.approx(case.d(case.p, a), abs=case.slack)


@every_divergence
@few
@given(problem=problems())
def test_theorem_18_uga_is_coherent(name, problem):
    case = Case(name, problem)
    a, rows = case.uga(), len(case.p)
    change = np.array(
        [
            case.divergence.loss(a.T, labels) - case.divergence.loss(case.p.T, labels)
            for labels in np.indices((a.shape[1], rows))[0]
        ]
    )
    assert np.ptp(change - change[0], axis=1).max() < 10 * case.slack


@every_divergence
@few
@given(problem=problems())
def test_theorem_19_no_other_adjustment_decomposes(name, problem):
    case = Case(name, problem)
    a = case.uga()
    # Another adjustment with the right mean, tried against the truth that the proof picks.
    other = 0.99 * case.q + 0.01 * a
    assume(other.min() > 0 and case.d(other, a) > 100 * case.slack)
    assert case.d(case.p, a) - case.d(other, a) < case.d(case.p, other) - case.d(other, a) / 2


@every_divergence
@few
@given(problem=problems())
def test_lemma_21_and_theorem_22_bga_gains_at_least_as_much(name, problem):
    case = Case(name, problem)
    a, unbounded = case.adjusted("bga"), case.adjusted("uga")
    assert a.min() >= 0 and a.sum(1) == pytest.approx(1)
    assert case.weights @ a == pytest.approx(case.prior, abs=1e-6)
    slopes = case.divergence.gradient(a.T) - case.divergence.gradient(case.p.T)
    assert ((case.q - a).T * slopes).sum(0) @ case.weights >= -case.slack
    assert case.d(case.p, case.q) - case.d(a, case.q) >= case.d(case.p, a) - case.slack
    assert unbounded is None or case.d(case.p, a) >= case.d(case.p, unbounded) - case.slack


@every_divergence
@few
@given(problem=problems())
def test_theorem_15_the_loss_splits_along_the_chain(name, problem):
    case = Case(name, problem)
    group = np.arange(len(case.p)) // 2
    case.p = case.p[group]
    same = (group[:, None] == group) * case.weights
    chain = [case.p, case.uga(), same @ case.q / same.sum(1, keepdims=True), case.q]

    def expected_loss(probs):
        by_label = [case.divergence.loss(probs.T, np.full(len(probs), label)) for label in range(probs.shape[1])]
        return (np.array(by_label) * case.q.T).sum(0) @ case.weights

    for first in range(4):
        for second in range(first + 1, 4):
            step = case.d(chain[first], chain[second])
            assert expected_loss(chain[first]) - expected_loss(chain[second]) == pytest.approx(step, abs=case.slack)


@given(problem=problems())
def test_the_closed_forms(problem):
    p, weights, _, prior = problem

    def adjusted(**options):
        return reshift.adjust(p, prior, sample_weight=weights, **options)

    mahalanobis = MAKERS["mahalanobis"](len(prior))
    for options in (
        {"method": "additive", "loss": "log"},
        {"method": "uga", "loss": "brier"},
        {"method": "uga", "loss": mahalanobis},
    ):
        np.testing.assert_allclose(adjusted(**options), p + prior - weights @ p, atol=1e-12)
    multiplicative = adjusted(method="multiplicative")
    np.testing.assert_allclose(multiplicative, adjusted(loss="log"))
    np.testing.assert_allclose(multiplicative, adjusted(method="uga", loss="log"))
    ratios = multiplicative / p
    assert np.ptp(ratios / ratios[:, :1], axis=0).max() < 1e-9 * (ratios / ratios[:, :1]).max()


def test_uga_refuses_to_leave_the_domain():
    probs = [[0.02, 0.98], [0.9, 0.1]]
    with pytest.raises(ValueError, match=r"row 0.*use the method 'bga'"):
        reshift.adjust(probs, [0.1, 0.9], method="uga", loss=CUBIC)
    np.testing.assert_allclose(reshift.adjust(probs, [0.1, 0.9], loss=CUBIC), [[0, 1], [0.2, 0.8]], atol=1e-8)


def test_a_generator_that_allows_it_goes_below_zero():
    assert np.min(reshift.adjust([[0.02, 0.98], [0.9, 0.1]], [0.1, 0.9], method="uga", loss=COSH)) < -0.1


def test_bad_divergences_are_named():
    with pytest.raises(ValueError, match="derivative does not match"):
        reshift.SeparableDivergence(lambda x: x**3, lambda x: 2 * x**2, lambda x: 4 * x, lambda y: (y / 2) ** 0.5)
    with pytest.raises(ValueError, match="positive definite"):
        reshift.Mahalanobis([[1, 2], [2, 1]])
    with pytest.raises(ValueError, match="for 3 classes, not 2"):
        reshift.adjust([[0.5, 0.5]], [0.4, 0.6], loss=reshift.Mahalanobis(np.eye(3)))
    with pytest.raises(ValueError, match="not separable"):
        reshift.adjust([[0.5, 0.5]], [0.4, 0.6], loss=COUPLED, tolerance=0.01)
