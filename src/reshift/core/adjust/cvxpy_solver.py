"""UGA and BGA as the thesis solved them: all n·k unknowns handed to cvxpy."""

import warnings
from typing import Any

import numpy as np

from reshift.core.adjust.tasks import Task
from reshift.core.adjust.totals import Totals
from reshift.core.arrays import Floats
from reshift.core.blocks import class_major
from reshift.core.bregman.divergences import Divergence, Log
from reshift.core.errors import ConvergenceError, InputError, RowError

MAX_CELLS = 2_000_000
# An interior-point solver is less exact than the dual one. Past this its answer is refused.
ACCURACY = 1e-6


def adjust(task: Task, divergence: Divergence, *, bounded: bool = True) -> Floats:
    """The n×k rows that minimise mean d(p, a), with the mean of every group in its box."""
    probs, groupings, weights = task.probs, task.groupings, task.weights
    if weights is not None and not weights.all():
        problem = f"a weight of 0 leaves the row undetermined under the {divergence.name} divergence"
        raise RowError("sample_weight", problem, int(weights.argmin()))
    if probs.size > MAX_CELLS:
        raise InputError(f"cvxpy solves this divergence, for {MAX_CELLS:,} values at most; got {probs.size:,}")
    try:
        import cvxpy
    except ModuleNotFoundError:
        raise ModuleNotFoundError(f"the divergence {divergence.name!r} needs cvxpy: pip install cvxpy") from None

    p = class_major(probs)
    counts = np.ones(len(probs)) if weights is None else weights / weights.mean()
    a = cvxpy.Variable(p.shape)
    # Expanded, and without its constants, d(p, a) solves several times faster than as sum_squares or kl_div.
    objective = (divergence.expression(a) - cvxpy.multiply(a, divergence.gradient(p)).sum(axis=0)) @ counts
    constraints = [a.sum(axis=0) == 1]
    members = [_members(totals, counts) for totals in groupings]
    for totals, member in zip(groupings, members, strict=True):
        sums, sizes = a @ member, member.sum(0)
        if totals.box.is_point:
            constraints.append(sums == sizes * totals.box.lower.T)
        else:
            constraints += [sums >= sizes * totals.box.lower.T, sums <= sizes * totals.box.upper.T]
    if bounded and not isinstance(divergence, Log):
        constraints.append(a >= 0)

    problem = cvxpy.Problem(cvxpy.Minimize(objective), constraints)
    # Clarabel's default long steps stall on some exponential cones that shorter steps get through.
    for step_fraction in (0.99, 0.8, 0.5):
        try:
            with warnings.catch_warnings(action="ignore"):
                problem.solve(solver=cvxpy.CLARABEL, max_step_fraction=step_fraction, warm_start=False)
        except cvxpy.SolverError:
            continue
        except cvxpy.DCPError:
            raise InputError(f"cvxpy cannot prove the generator of {divergence.name!r} convex") from None
        if problem.status == cvxpy.OPTIMAL:
            adjusted = np.maximum(a.value, 0) if bounded else a.value
            adjusted /= adjusted.sum(0)
            shares = [(adjusted @ member / member.sum(0)).T for member in members]
            misses = [
                np.abs(met - totals.box.nearest(met)).max() for met, totals in zip(shares, groupings, strict=True)
            ]
            if max(misses) <= ACCURACY:
                return np.ascontiguousarray(adjusted.T)
    if len(groupings) > 1 and problem.status == cvxpy.INFEASIBLE:
        raise InputError(f"the totals contradict each other, and the {divergence.name} divergence takes no tolerance")
    raise ConvergenceError(f"cvxpy found no accurate {divergence.name} adjustment (status: {problem.status})")


def _members(totals: Totals, counts: Floats) -> Any:
    """n×G: each row's count, under its group."""
    from scipy.sparse import csr_array

    if totals.codes is None:
        return counts[:, None]
    return csr_array((counts, (np.arange(len(counts)), totals.codes)), (len(counts), len(totals)))
