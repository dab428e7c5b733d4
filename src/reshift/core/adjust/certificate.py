"""What a fitted rule is sure to gain on the rows that it was fitted on."""

from dataclasses import dataclass, replace

import numpy as np

from reshift.core.adjust.guarantee import Bound
from reshift.core.adjust.problem import Problem
from reshift.core.adjust.rules import Rule, raised
from reshift.core.adjust.tasks import Task
from reshift.core.arrays import Floats
from reshift.core.bregman.divergences import Separable


@dataclass(frozen=True)
class Certificate:
    # The least fall in mean loss, for any labels that fit what was stated to within the tolerance.
    gain: float
    # The largest tolerance at which that is not negative; with one grouping, in any group.
    breakdown: float
    # The same for each group by itself. Overlapping groups have no figures of their own.
    group_gains: Floats | None = None
    group_breakdowns: Floats | None = None


def certify(task: Task, rule: Rule) -> Certificate:
    """The figures compare with the rows as they were given, so they count what raising their zeros has cost."""
    costs = floor_costs(task, rule.floors)
    if rule.floors is not None:
        task = replace(task, probs=raised(task.probs, rule.floors, task.codes[0]))

    def figures(problem: Problem, divergence: Separable) -> Floats:
        multipliers = np.atleast_2d(rule.multipliers)[problem.members].reshape(len(problem.stated), -1)
        bound = Bound.of(problem.constraints, divergence, multipliers)
        bound = replace(bound, moved=bound.moved - (costs if task.overlaps else costs[problem.members]))
        # Reconciling never moves a share of 0.
        rounding = rule.disagreement * (problem.stated.upper > 0)
        allowed = problem.stated.widened(np.maximum(problem.tolerance, rounding))
        return np.column_stack([bound.gain(allowed), bound.breakdown(problem.stated)])

    if task.overlaps:
        gain, breakdown = figures(task.overlapping(), rule.divergence)[0]
        return Certificate(float(gain), float(breakdown))
    groups = task.separate()
    gains, breakdowns = groups.solve(figures, rule.divergence, 2).T
    gains[groups.idle] -= costs[groups.idle]
    breakdowns[groups.idle] = 1
    masses = task.groupings[0].masses(task.weights)
    return Certificate(float(masses @ gains), float(breakdowns.min()), gains, breakdowns)


def floor_costs(task: Task, floors: Floats | None) -> Floats:
    """How far the floors can raise the mean log loss: in each separate group, or over all rows if groups overlap."""
    groups = task.groupings[0]
    count = 1 if task.overlaps else len(groups)
    if floors is None or task.probs.min() > 0:
        return np.zeros(count)
    codes = np.zeros(len(task.probs), int) if groups.codes is None else groups.codes
    ones = np.ones(task.probs.shape[1])
    by_row = np.log1p(floors[codes] * ((task.probs <= 0) @ ones) / (task.probs @ ones))
    weights = np.ones(len(codes)) if task.weights is None else task.weights
    payers = 0 * codes if task.overlaps else codes
    return np.bincount(payers, weights * by_row, count) / np.maximum(np.bincount(payers, weights, count), 1e-300)
