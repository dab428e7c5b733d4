from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import reshift
from reshift.core.adjust import cvxpy_solver
from reshift.core.adjust.adjusters import METHODS, Task
from reshift.core.adjust.certificate import certify
from reshift.core.adjust.totals import Totals
from reshift.core.bregman.generators import DIVERGENCES
from tests.support.data import problems

both_losses = pytest.mark.parametrize("loss", ["brier", "log"])
tolerances = st.lists(st.sampled_from([0, 0.01, 0.04, 0.1, 0.3]), min_size=5, max_size=5).map(np.array)


def box(prior, tolerance):
    return np.maximum(prior - tolerance, 0), np.minimum(prior + tolerance, 1)


def corners(lower, upper):
    found = set()
    for order in permutations(range(len(lower))):
        shares = lower.copy()
        for label in order:
            shares[label] += min(upper[label] - lower[label], 1 - shares.sum())
        found.add(tuple(shares.round(14)))
    return list(map(np.array, sorted(found)))


def least_gain(loss, probs, adjusted, weights, shares):
    """The most hostile labels with these shares, by a transport problem that knows nothing of multipliers."""
    rows, classes = probs.shape
    by_label = [
        DIVERGENCES[loss].loss(probs.T, labels) - DIVERGENCES[loss].loss(adjusted.T, labels)
        for labels in np.indices((classes, rows))[0]
    ]
    constraints = np.vstack([np.tile(np.eye(rows), classes), np.kron(np.eye(classes), np.ones(rows))])
    return linprog(np.ravel(by_label), A_eq=constraints, b_eq=np.append(weights, shares)).fun


@both_losses
@given(problem=problems(), tolerance=tolerances)
def test_no_labels_at_any_corner_can_cause_harm(loss, problem, tolerance):
    probs, weights, _, prior = problem
    tolerance = tolerance[: len(prior)]
    adjuster = reshift.Adjuster(prior, loss=loss, tolerance=tolerance).fit(probs, sample_weight=weights)
    adjusted = adjuster.transform(probs)
    worst = min(least_gain(loss, probs, adjusted, weights, shares) for shares in corners(*box(prior, tolerance)))
    assert adjuster.guaranteed_gain_ >= -1e-9
    assert worst >= adjuster.guaranteed_gain_ - 1e-6
    assert loss != "log" or worst == pytest.approx(adjuster.guaranteed_gain_, abs=1e-6)


@both_losses
def test_the_same_attack_harms_plain_bga(loss):
    probs, prior = np.array([[0.4, 0.6], [0.56, 0.44]]), np.array([0.5, 0.5])
    adjusted = reshift.adjust(probs, prior, loss=loss)
    assert min(least_gain(loss, probs, adjusted, [0.5, 0.5], shares) for shares in corners(*box(prior, 0.04))) < -1e-4


@both_losses
@given(problem=problems(), tolerance=tolerances)
def test_the_box_projection_agrees_with_cvxpy(loss, problem, tolerance):
    probs, weights, _, prior = problem
    divergence, tolerance = DIVERGENCES[loss], tolerance[: len(prior)]
    adjusted = METHODS[f"tolerant-bga-{loss}"].adjust(Task(probs, prior, None, weights, tolerance), divergence)
    expected = cvxpy_solver.adjust(Task(probs, [Totals(*box(prior, tolerance))], weights=weights), divergence)
    np.testing.assert_allclose(adjusted, expected, atol=1e-3)


@both_losses
@given(problem=problems())
def test_it_is_plain_bga_up_to_the_breakdown_tolerance(loss, problem):
    probs, _, _, prior = problem
    plain = reshift.Adjuster(prior, loss=loss).fit(probs)
    breakdown = plain.breakdown_tolerance_
    for tolerance in (0, np.zeros(len(prior)), 0.999 * breakdown):
        np.testing.assert_allclose(
            reshift.adjust(probs, prior, loss=loss, tolerance=tolerance), plain.transform(probs), atol=1e-12
        )
    rule = METHODS["bga"].rule(Task(probs, prior), DIVERGENCES[loss])
    assert (
        breakdown == 1 or certify(Task(probs, prior, tolerance=np.full(len(prior), 1.001 * breakdown)), rule).gain < 0
    )


def test_it_moves_as_far_as_is_safe():
    # Moving a mean of 0.4 by x is harmless at a truth of 0.43 until x = 0.06.
    assert np.mean(reshift.adjust([0.3, 0.5], 0.5, loss="brier", tolerance=0.07)) == pytest.approx(0.46, abs=2e-4)
    assert reshift.adjust([0.3, 0.5], 0.5, tolerance=0.11) == pytest.approx([0.3, 0.5])
    assert reshift.Adjuster(0.5, loss="brier").fit([0.3, 0.5]).breakdown_tolerance_ == pytest.approx(0.05)


def test_a_share_of_zero_still_has_a_brier_guarantee():
    assert reshift.Adjuster(0.0, loss="brier").fit([0.4, 0.4]).breakdown_tolerance_ == pytest.approx(0.2)
    assert reshift.Adjuster(0.0, loss="log").fit([0.4, 0.4]).breakdown_tolerance_ == pytest.approx(0, abs=1e-12)


def test_an_unreachable_prior_is_fine_if_its_box_can_be_reached():
    adjusted = reshift.adjust([-np.inf, -2], 0.55, logits=True, tolerance=0.1)
    assert adjusted[0] == 0 and 0.9 <= adjusted[1] < 1
    # A share of 0 leaves the first row nowhere to go, but a share of 0.1 does not.
    adjusted = reshift.adjust([[-np.inf, 0]] + [[0, 0]] * 9, [1, 0], logits=True, tolerance=0.15)
    assert adjusted[0] == [0, 1] and 0.1 <= np.mean(adjusted, 0)[1] <= 0.15
