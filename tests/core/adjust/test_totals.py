"""Ranges, groups and overlapping groups. Each guarantee is tried against the worst labels that the facts allow."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.optimize import linprog
from threadpoolctl import threadpool_limits

import reshift
from reshift.core import blocks
from reshift.core.adjust import cells, cvxpy_solver, overlap
from reshift.core.adjust.adjusters import METHODS, Task
from reshift.core.adjust.certificate import certify
from reshift.core.adjust.rules import Rule
from reshift.core.adjust.totals import InconsistentTotalsError, Totals
from reshift.core.bregman.generators import BRIER, DIVERGENCES, LOG
from tests.support.oracles import in_cvxpy

both_losses = pytest.mark.parametrize("loss", [BRIER, LOG], ids=["brier", "log"])
seeds = st.integers(0, 10**6)
BGA = METHODS["bga"]


def membership(codes, weights):
    """G×n, with rows that average over a group."""
    member = (codes == np.arange(codes.max() + 1)[:, None]) * weights
    return member / member.sum(1, keepdims=True)


def world(seed, counts, rows=24, classes=None):
    """Predictions, weights, and for each grouping the exact totals of some other distributions."""
    rng = np.random.default_rng(seed)
    classes = classes or rng.integers(2, 5)
    probs, weights = rng.dirichlet(np.ones(classes), rows) * 0.99 + 0.01 / classes, rng.uniform(0.2, 2, rows)
    truth = rng.dirichlet(0.5 + 8 * rng.dirichlet(np.ones(classes)), rows)
    groupings = []
    for count in counts:
        codes = rng.permutation(np.append(np.arange(count), rng.integers(count, size=rows - count)))
        shares = membership(codes, weights) @ truth
        groupings.append(Totals(shares, shares, codes))
    return probs, weights, groupings


def blurred(seed, totals):
    """The same facts, with some shares turned to ranges and some forgotten."""
    below, above = np.random.default_rng(seed).choice([0, 0.02, 0.1, 1], (2, *totals.lower.shape))
    return Totals(np.maximum(totals.lower - below, 0), np.minimum(totals.upper + above, 1), totals.codes)


def worst_gain(loss, task, adjusted, tolerance):
    """A linear program over all soft labels that fit the facts. It knows nothing of multipliers."""
    rows, classes = adjusted.shape
    gains = [
        loss.loss(task.probs.T, labels) - loss.loss(adjusted.T, labels) for labels in np.indices((classes, rows))[0]
    ]
    means = np.kron(np.vstack([membership(each.codes, task.weights) for each in task.groupings]), np.eye(classes))
    lower, upper = (np.vstack([getattr(each, end) for each in task.groupings]) for end in ("lower", "upper"))
    return linprog(
        (gains * task.weights / task.weights.sum()).T.ravel(),
        A_ub=np.vstack([means, -means]),
        b_ub=np.append(upper + tolerance, tolerance - lower) + 1e-12,
        A_eq=np.kron(np.eye(rows), np.ones(classes)),
        b_eq=np.ones(rows),
    ).fun


def missed(task, adjusted):
    weights = np.ones(len(adjusted)) if task.weights is None else task.weights
    means = [membership(each.codes, weights) @ adjusted for each in task.groupings]
    return max(np.abs(met - each.box.nearest(met)).max() for met, each in zip(means, task.groupings, strict=True))


@both_losses
@pytest.mark.parametrize("counts", [(1,), (3,), (3, 2), (1, 2, 4)])
@given(seed=seeds, ranges=st.booleans(), tolerance=st.sampled_from([0, 0, 0.01, 0.05, 0.15]))
def test_no_labels_that_fit_the_facts_gain_less_than_is_guaranteed(loss, counts, seed, ranges, tolerance):
    probs, weights, groupings = world(seed, counts)
    groupings = [blurred(seed, each) for each in groupings] if ranges else groupings
    task = Task(probs, groupings, None, weights, np.full(probs.shape[1], tolerance) if tolerance else None)
    rule = BGA.rule(task, loss)
    adjusted, certificate = rule.apply(probs, task.codes), certify(task, rule)
    worst = worst_gain(loss, task, adjusted, tolerance)
    assert missed(task, adjusted) <= tolerance + 1e-9
    assert certificate.gain >= -1e-9 and worst >= certificate.gain - 1e-6
    assert worst_gain(loss, task, adjusted, certificate.breakdown) >= -1e-6
    if len(counts) == 1:
        assert certificate.group_gains.min() >= -1e-9
        assert loss is not LOG or worst == pytest.approx(certificate.gain, abs=1e-6)


@both_losses
def test_the_worst_labels_do_harm_beyond_the_facts(loss):
    probs, weights, groupings = world(0, (3, 2))
    task = Task(probs, groupings, None, weights)
    assert worst_gain(loss, task, BGA.adjust(task, loss), 0.3) < -0.01


@pytest.mark.parametrize("loss", DIVERGENCES.values(), ids=DIVERGENCES)
@pytest.mark.parametrize("counts", [(1,), (4,), (3, 2, 2)])
@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_cvxpy(loss, counts, seed):
    probs, weights, groupings = world(seed, counts)
    groupings = [blurred(seed, each) for each in groupings] if seed % 2 else groupings
    expected = cvxpy_solver.adjust(Task(probs, groupings, None, weights), in_cvxpy(loss.name))
    np.testing.assert_allclose(BGA.adjust(Task(probs, groupings, None, weights), loss), expected, atol=1e-3)


def test_a_range_moves_the_rows_only_to_its_nearer_end():
    probs = np.array([[0.5, 0.3, 0.2], [0.3, 0.3, 0.4]])
    task = Task(probs, [Totals(np.array([0.1, 0, 0]), np.array([0.2, 1, 1]))])
    np.testing.assert_allclose(BGA.adjust(task, BRIER), probs + np.array([-0.2, 0.1, 0.1]), atol=1e-9)
    task = Task(probs, [Totals(np.array([0.3, 0, 0]), np.array([0.5, 1, 1]))])
    assert not BGA.rule(task, LOG).multipliers.any()
    # Scores of 0 fit a range from 0, which must not close the class to later rows.
    task = Task(np.array([[1.0, 0]]), [Totals(np.array([0, 0]), np.array([1, 0.1]))])
    assert not BGA.rule(task, BRIER).multipliers.any()


@pytest.mark.parametrize(
    ("lower", "upper", "message"),
    [
        ([0.6, 0.5, 0], [0.7, 0.6, 1], "class 0, 1 sum to 1.1 at the least"),
        ([0, 0, 0], [0.2, 0.3, 0.1], "class 0, 1, 2 sum to 0.6 at the most"),
        ([0, 0.4, 0], [1, 0.3, 1], "range of class 1 ends below"),
    ],
)
def test_impossible_ranges_name_their_group_and_classes(lower, upper, message):
    totals = Totals(np.array([[0, 0, 0], lower]), np.array([[1, 1, 1], upper]), np.arange(2), ["NY", "TX"], "state")
    with pytest.raises(reshift.InputError, match=f"state 'TX': .*{message}"):
        BGA.adjust(Task(np.full((2, 3), 1 / 3), [totals]), BRIER)


@pytest.mark.parametrize("other", [[0.5, 0.5, 0], [0.4, 0.4, 0.2]])
def test_impossible_ranges_name_the_users_classes_whatever_the_other_groups_state(other):
    classes = ["cat", "dog", "eel"]
    prior = {"a": {"cat": (0.6, 0.7), "dog": (0.5, 0.6), "eel": None}, "b": dict(zip(classes, other, strict=True))}
    with pytest.raises(reshift.InputError, match=r"class 'cat', 'dog' sum to 1\.1"):
        reshift.adjust([[0.5, 0.3, 0.2], [0.2, 0.2, 0.6]], prior, by=["a", "b"], classes=classes)


@pytest.mark.parametrize("method", METHODS)
@both_losses
def test_groups_solved_together_match_groups_solved_alone(method, loss, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 120)
    probs, weights, (totals,) = world(1, (30,), rows=200, classes=3)
    shares, source = totals.lower.copy(), np.array([0.2, 0.3, 0.5])
    shares[::7] = [0.4, 0, 0.6]
    widths = np.outer(np.arange(30) % 3, [0.02, 0.03, 0.04]) if METHODS[method].takes_tolerance else None
    task = Task(probs, [Totals(shares, shares, totals.codes)], source, weights, widths)
    with threadpool_limits(2):
        rule = METHODS[method].rule(task, loss)
    together, certificate = rule.apply(probs, task.codes), certify(task, rule)
    for group in range(30):
        own = totals.codes == group
        alone = Task(probs[own], shares[group], source, weights[own], None if widths is None else widths[group])
        own_rule = METHODS[method].rule(alone, loss)
        np.testing.assert_allclose(together[own], own_rule.apply(probs[own]), rtol=0, atol=1e-9)
        assert certificate.group_gains[group] == pytest.approx(certify(alone, own_rule).gain, abs=1e-8)


def test_a_fault_in_one_group_names_it():
    probs, codes = np.array([[0.5, 0.5], [1, 0], [0.5, 0.5], [0.4, 0.6]]), np.array([0, 1, 1, 2])
    shares = np.array([[0.3, 0.7]] * 3)
    groupings = [Totals(shares, shares, codes, ["a", "b", "c"])]
    for tolerance in (None, np.full(2, 0.01)):
        with pytest.raises(reshift.InputError, match="group 'b': the prior cannot be reached"):
            BGA.adjust(Task(probs, groupings, tolerance=tolerance), LOG)
    with pytest.raises(reshift.InputError, match="'ppa' cannot use overlapping"):
        METHODS["ppa"].adjust(Task(probs, groupings * 2, shares[0]), LOG)


@both_losses
@given(seed=seeds, decimals=st.sampled_from([3, 4, 8]))
def test_rounded_totals_are_met_to_their_rounding(loss, seed, decimals):
    probs, weights, groupings = world(seed, (4, 3, 2), rows=60)
    rounded = [each.lower.round(decimals) for each in groupings]
    rounded = [shares / shares.sum(1, keepdims=True) for shares in rounded]
    task = Task(probs, [Totals(s, s, each.codes) for s, each in zip(rounded, groupings, strict=True)], None, weights)
    rule = BGA.rule(task, loss)
    assert missed(task, rule.apply(probs, task.codes)) <= rule.disagreement + 1e-9 < 2 * 10.0**-decimals


@both_losses
@given(seed=seeds, ranges=st.booleans())
def test_contradictory_totals_name_the_tolerance_that_admits_them(loss, seed, ranges):
    probs, weights, (first, second) = world(seed, (3, 2))
    shares = 0.7 * second.lower + 0.3 * np.eye(probs.shape[1])[second.lower[0].argmin()]
    assume(np.abs(shares - second.lower).max(1).min() > 0.1)
    groupings = [first, Totals(shares, shares + 0.001 * ranges, second.codes)]
    with pytest.raises(InconsistentTotalsError, match=r"a tolerance of 0\.\d+ would admit them") as refusal:
        BGA.adjust(Task(probs, groupings, None, weights), loss)
    named = np.full(probs.shape[1], refusal.value.tolerance)
    task = Task(probs, groupings, None, weights, named)
    assert worst_gain(loss, task, BGA.adjust(task, loss), named) >= -1e-6
    with pytest.raises(InconsistentTotalsError):
        BGA.adjust(Task(probs, groupings, None, weights, 0.95 * named), loss)


@both_losses
def test_totals_can_contradict_though_their_overall_shares_agree(loss):
    # The one row of group 0 would have to be class 0, in a group that has 20% of that class and two rows.
    one, other = np.array([[1, 0], [0.2, 0.8]]), np.array([[0.2, 0.8], [0.6, 0.4]])
    groupings = [Totals(one, one, np.array([0, 1, 1, 1])), Totals(other, other, np.array([0, 0, 1, 1]))]
    with pytest.raises(InconsistentTotalsError) as refusal:
        BGA.adjust(Task(np.full((4, 2), 0.5), groupings), loss)
    assert refusal.value.tolerance == pytest.approx(0.2, rel=0.03)


@both_losses
def test_a_large_contradiction_gets_a_tolerance_that_is_enough_without_a_linear_program(loss, monkeypatch):
    probs, weights, (first, second) = world(5, (6, 3), rows=200, classes=3)
    groupings = [first, Totals(np.roll(second.lower, 1, 1), np.roll(second.upper, 1, 1) + 0.01, second.codes)]

    def named():
        with pytest.raises(InconsistentTotalsError) as refusal:
            BGA.adjust(Task(probs, groupings, None, weights), loss)
        return refusal.value.tolerance

    least = named()
    monkeypatch.setattr(cells, "MAX_PROGRAMMED_SHARES", 0)
    assert least - 0.001 <= named() < 2 * least
    task = Task(probs, groupings, None, weights, np.full(3, named()))
    assert missed(task, BGA.adjust(task, loss)) <= named() + 1e-9


@both_losses
@pytest.mark.parametrize("ranges", [False, True])
def test_many_groups_are_solved_by_products_to_the_same_rows(loss, ranges, monkeypatch):
    probs, weights, groupings = world(3, (12, 5, 3), rows=300)
    groupings = [blurred(3, each) for each in groupings] if ranges else groupings
    task = Task(probs, groupings, None, weights)
    expected = BGA.adjust(task, loss)
    monkeypatch.setattr(overlap, "FEW_MULTIPLIERS", 0)
    monkeypatch.setattr(overlap, "MAX_WRITTEN_MULTIPLIERS", 0)
    np.testing.assert_allclose(BGA.adjust(task, loss), expected, rtol=0, atol=1e-7)


@pytest.mark.parametrize("method", ["bga", "uga"])
@pytest.mark.parametrize("loss", DIVERGENCES.values(), ids=DIVERGENCES)
@pytest.mark.parametrize("counts", [(1,), (3,), (3, 2)])
def test_a_rebuilt_rule_serves_later_rows_one_at_a_time(method, loss, counts):
    probs, weights, groupings = world(4, counts)
    task = Task(probs, groupings, None, weights)
    fitted = METHODS[method].rule(task, loss)
    rule = Rule(fitted.divergence, fitted.tables)
    singly = [
        rule.apply(row[None], [np.array([each]) for each in groups])[0]
        for row, *groups in zip(probs, *task.codes, strict=True)
    ]
    np.testing.assert_allclose(singly, fitted.apply(probs, task.codes), rtol=0, atol=1e-12)


@both_losses
def test_rounding_beside_a_share_of_zero_leaves_a_finite_guarantee(loss):
    one, other = np.array([[1, 0], [0.4, 0.6]]), np.array([[0.7, 0.3], [0.701, 0.299]])
    groupings = [Totals(one, one, np.array([0, 0, 1, 1])), Totals(other, other, np.array([0, 1, 0, 1]))]
    task = Task(np.full((4, 2), 0.5), groupings)
    rule = BGA.rule(task, loss)
    assert 0 < rule.disagreement < 0.001 and certify(task, rule).gain > 0.1
    assert not rule.apply(task.probs, task.codes)[:2, 1].any()


@both_losses
@given(seed=seeds)
def test_rows_that_stay_as_they_are_cannot_be_harmed(loss, seed):
    probs, weights, (totals,) = world(seed, (3,))
    task = Task(probs, [totals], None, weights, np.ones(probs.shape[1]))
    certificate = certify(task, BGA.rule(task, loss))
    assert (certificate.gain, certificate.breakdown) == (0, 1)
