import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from threadpoolctl import threadpool_limits

import reshift
from benchmarks.stress import HARD_SEEDS, as_raised, optimality_gap, outcome
from reshift.core import blocks
from reshift.core.adjust import constraints, cvxpy_solver, solver
from reshift.core.adjust.tasks import Task
from reshift.core.bregman.generators import DIVERGENCES
from tests.support.data import classifier_output, problems
from tests.support.oracles import in_cvxpy

both_losses = pytest.mark.parametrize("loss", ["brier", "log"])


def test_table_3():
    scores, weights = [0.1, 0.1, 0.2, 0.2, 0.5, 0.5, 0.5, 0.95], [0.1] * 6 + [0.2] * 2
    expected = [0.2125, 0.2125, 0.3125, 0.3125, 0.6125, 0.6125, 0.6125, 1]
    assert reshift.adjust(scores, 0.55, loss="brier", sample_weight=weights) == pytest.approx(expected, abs=1e-9)


def test_ppa_is_bayes_rule():
    adjusted = reshift.adjust([[0.5, 0.5], [0.2, 0.8]], [0.9, 0.1], method="ppa", source_prior=[0.5, 0.5])
    np.testing.assert_allclose(adjusted, [[0.9, 0.1], [18 / 26, 8 / 26]])


@pytest.mark.parametrize("loss", DIVERGENCES)
@given(problem=problems())
def test_agrees_with_cvxpy(loss, problem):
    probs, weights, _, prior = problem
    expected = cvxpy_solver.adjust(Task(probs, prior, weights=weights), in_cvxpy(loss))
    np.testing.assert_allclose(reshift.adjust(probs, prior, loss=loss, sample_weight=weights), expected, atol=1e-3)


def hard_cases():
    rng = np.random.default_rng(0)
    plain = rng.dirichlet(np.ones(3), 50)
    yield "a zero in the prior", plain, [0.3, 0, 0.7]
    yield "zeros in the predictions", np.array([[1, 0, 0], [0.5, 0.5, 0], [0, 0.2, 0.8]]), [0.5, 0.3, 0.2]
    yield "a prior on the edge of reach", np.array([[1, 0], [0.5, 0.5]]), [0.5, 0.5]
    yield "near 1e-300", np.array([[1, 1e-300, 1e-300]] * 4 + [[1e-300, 1, 1e-200]]), [0.1, 0.2, 0.7]
    yield "identical rows", plain[[0] * 20], [0.1, 0.1, 0.8]
    yield "one row", plain[:1], [0.9, 0.05, 0.05]
    yield "near a vertex", plain, [1 - 2e-8, 1e-8, 1e-8]
    yield "at a vertex", plain, [0, 1, 0]
    yield "1000 classes", rng.dirichlet(np.full(1000, 0.5), 60), rng.dirichlet(np.ones(1000))
    yield "float32", plain.astype(np.float32), [0.2, 0.3, 0.5]


@both_losses
@pytest.mark.parametrize(("probs", "prior"), [pytest.param(*case, id=name) for name, *case in hard_cases()])
def test_hard_cases_meet_the_optimality_conditions(loss, probs, prior):
    adjuster = reshift.Adjuster(prior, loss=loss).fit(probs)
    adjusted = adjuster.transform(probs)
    assert adjusted.min() >= 0
    np.testing.assert_allclose(adjusted.sum(1), 1, atol=1e-12)
    np.testing.assert_allclose(adjusted.mean(0), prior, rtol=0, atol=1e-9)
    assert not adjusted[:, np.equal(prior, 0)].any()
    projected = as_raised(probs / probs.sum(1, keepdims=True, dtype=float), adjuster)
    assert optimality_gap(projected, adjusted, adjuster.multipliers_, loss) < 1e-9


def test_the_optimality_check_rejects_a_feasible_but_wrong_answer():
    probs = np.array([[0.2, 0.8], [0.6, 0.4]])
    adjuster = reshift.Adjuster([0.5, 0.5], loss="brier").fit(probs)
    assert optimality_gap(probs, np.full((2, 2), 0.5), adjuster.multipliers_, "brier") > 0.1


def test_an_unreachable_prior_names_its_classes():
    # Each of classes 1 and 2 could be served alone, but not both.
    logits = [[0, -np.inf, -np.inf], [0, 1, 1]]
    with pytest.raises(ValueError, match=r"cannot be reached.*class 1, 2 a share of 0.8, but only 0.5"):
        reshift.adjust(logits, [0.2, 0.4, 0.4], logits=True)
    with pytest.raises(ValueError, match=r"row 0.*cannot be reached"):
        reshift.adjust(logits, [0, 0.5, 0.5], logits=True)


def test_an_unconverged_solve_is_an_error(monkeypatch):
    monkeypatch.setattr(solver, "ROUNDS", [0])
    monkeypatch.setattr(constraints.Constraints, "patience", 0)
    with pytest.raises(reshift.ConvergenceError, match="missed the class shares"):
        reshift.adjust([[0.9, 0.1], [0.2, 0.8]], [0.1, 0.9], loss="log")


@both_losses
def test_blocks_threads_and_subsamples_change_nothing(loss, monkeypatch):
    rng = np.random.default_rng(1)
    probs, prior, weights = (
        classifier_output(rng, [0.2] * 5, 120_000)[0],
        [0.4, 0.3, 0.2, 0.1, 0],
        rng.random(120_000),
    )
    with threadpool_limits(2):
        threaded = reshift.adjust(probs, prior, loss=loss, sample_weight=weights)
    np.testing.assert_allclose(
        threaded, reshift.adjust(probs, prior, loss=loss, sample_weight=weights), rtol=0, atol=1e-12
    )
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 10**9)
    monkeypatch.setattr(blocks, "SAMPLE_ROWS", 10**9)
    np.testing.assert_allclose(
        threaded, reshift.adjust(probs, prior, loss=loss, sample_weight=weights), rtol=0, atol=1e-8
    )


def test_a_slice_of_the_stress_run():
    outcomes = [outcome(seed) for seed in [*range(240), *range(-60, 0), *HARD_SEEDS]]
    assert [each for each in outcomes if not each.startswith(("verified", "refused"))] == []
    assert sum(each.startswith("verified") for each in outcomes) > 200


@pytest.mark.parametrize("threads", [1, 2])
def test_passes_use_the_threads_that_are_allowed_whatever_else_is_loaded(threads):
    count = "len(set(in_parts(lambda part: threading.get_ident(), range(8))))"
    code = f"import threading, cvxpy; from reshift.core.blocks import in_parts; print({count})"
    limits = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(threads))
    used = subprocess.check_output([sys.executable, "-c", code], env=os.environ | limits)
    assert int(used) == min(threads, os.cpu_count())


def test_threads_keep_the_callers_error_state():
    with threadpool_limits(2), np.errstate(divide="ignore"):
        assert blocks.each(lambda _: np.geterr()["divide"], range(8)) == ["ignore"] * 8
