"""What a fitted rule is sure to gain on the rows that it was fitted on."""

from dataclasses import dataclass, replace

import numpy as np

from reshift.core.adjust.guarantee import Bound
from reshift.core.adjust.problem import Problem, gathered
from reshift.core.adjust.rules import Rule
from reshift.core.adjust.tasks import Task
from reshift.core.arrays import Floats
from reshift.core.blocks import each


@dataclass(frozen=True)
class Certificate:
    # The least fall in mean loss, for any labels that fit what was stated to within the tolerance.
    gain: float
    # The largest tolerance at which that is not negative; with one grouping, in any group.
    breakdown: float
    # The same for each group by itself. Overlapping groups have no figures of their own.
    group_gains: Floats | None = None
    group_breakdowns: Floats | None = None


def certify(task: Task, rule: Rule, costs: Floats | None = None) -> Certificate:
    """`costs` come off the gains: one for each separate group, or one in all if the groups overlap."""

    def figures(problem: Problem) -> Floats:
        multipliers = np.atleast_2d(rule.multipliers)[problem.members].reshape(len(problem.stated), -1)
        bound = Bound.of(problem.constraints(), rule.divergence, multipliers)
        if costs is not None:
            bound = replace(bound, moved=bound.moved - (costs if task.overlaps else costs[problem.members]))
        # Reconciling never moves a share of 0.
        rounding = rule.disagreement * (problem.stated.upper > 0)
        allowed = problem.stated.widened(np.maximum(problem.tolerance, rounding))
        return np.column_stack([bound.gain(allowed), bound.breakdown(problem.stated)])

    found, groups = each(figures, task.problems), task.groupings[0]
    if task.overlaps:
        return Certificate(*found[0][0].tolist())
    gains, breakdowns = gathered(task.problems, found, (len(groups), 2)).T
    breakdowns[groups.idle(task.weights)] = 1
    masses = groups.masses(task.weights)
    return Certificate(float(masses @ gains), float(breakdowns.min()), gains, breakdowns)
