"""Log loss can never move an input's 0, so zeros are raised to a floor, which a part of the guaranteed gain pays for.

Raising z zeros of a row to ε divides its other entries by 1 + zε. That costs log(1 + zε) whatever the label, but for
a label on a zero, whose loss was infinite. So the gain over the rows as given is that over the raised rows, less
the mean of this cost.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reshift.core.adjust.certificate import Certificate, certify, floor_costs
from reshift.core.adjust.rules import Rule, raised
from reshift.core.adjust.tasks import Task
from reshift.core.arrays import Floats

SPENT_PART = 0.1
# The most that a row's zeros may get in all.
MOST_RAISED = 0.05
# A floor that costs too much is lowered this many times, and not past the least. Then it is given up.
LOWERINGS, LEAST_LOWERED = 3, 1e-12


def floored(fit: Callable[[Task], Rule], task: Task) -> tuple[Rule, Certificate]:
    """The rule with the floors that it can afford. Separate groups each pay for their own."""
    groups = task.groupings[0]
    floors, lowerings = np.full(len(groups), _highest_floor(task.probs)), 0
    while True:
        rule = replace(fit(replace(task, probs=raised(task.probs, floors, groups.codes))), floors=floors)
        certificate, costs = certify(task, rule), floor_costs(task, floors)
        gains = certificate.gain if certificate.group_gains is None else certificate.group_gains
        budgets = SPENT_PART * (gains + costs)
        too_dear = (costs > budgets) & (costs > 0)
        if not too_dear.any():
            # Where the rows have no zeros the floor is free, and waits for later rows.
            floors = np.where(budgets > 0, floors, 0)
            return replace(rule, floors=floors if floors.any() else None), certificate
        # The gain moves with the floor, so this aims at half the budget.
        lowered = floors * budgets / np.where(too_dear, 2 * costs, 1)
        lowered[(lowered < LEAST_LOWERED) | (lowerings >= LOWERINGS)] = 0
        floors, lowerings = np.where(too_dear, lowered, floors), lowerings + 1


def _highest_floor(probs: Floats) -> float:
    """Below every positive probability, so that a 0 still ranks last."""
    least = float(probs.min()) or float(probs.min(initial=1, where=probs > 0))
    return float(np.clip(least / 2, 1e-300, MOST_RAISED / (probs.shape[1] - 1)))
