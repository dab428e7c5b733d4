"""Log loss can never move an input's 0, so zeros are raised to a floor, which a part of the guaranteed gain pays for.

Raising z zeros of a row to ε divides its other entries by 1 + zε. That costs log(1 + zε) whatever the label, but for
a label on a zero, whose loss was infinite. So the gain over the rows as given is that over the raised rows, less
the mean of this cost.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reshift.core.adjust.certificate import Certificate, certify
from reshift.core.adjust.rules import Rule
from reshift.core.adjust.tasks import Task
from reshift.core.arrays import Floats
from reshift.core.blocks import each, short_spans
from reshift.core.bregman.generators import LOG

SPENT_PART = 0.1
# The most that a row's zeros may get in all.
MOST_RAISED = 0.05
# A floor that costs too much is lowered this many times, and not past the least. Then it is given up.
LOWERINGS, LEAST_LOWERED = 3, 1e-12


def floored(fit: Callable[[Task], Rule], task: Task, *, breakdowns: bool) -> tuple[Rule, Certificate]:
    """The rule with the floors that it can afford. Separate groups each pay for their own."""
    groups = task.groupings[0]
    highest, zero_counts = _survey(task.probs)
    floors = np.full(len(groups), highest)
    if zero_counts is not None and not task.overlaps and groups.codes is None:
        floors = floors.clip(max=_likely_floor(task, zero_counts))
    if not task.overlaps:
        floors[groups.idle(task.weights)] = 0
    changes = 0
    while True:
        spent = _costs(task, zero_counts, floors)
        lifted = replace(task, floors=None if zero_counts is None else floors)
        rule = fit(lifted)
        certificate = certify(lifted, rule, spent, breakdowns=breakdowns)
        gains = certificate.gain if certificate.group_gains is None else certificate.group_gains
        budgets = SPENT_PART * (gains + spent)
        too_dear = spent > np.maximum(budgets, 0)
        too_mean = (changes == 0) & (floors > 0) & (floors < highest) & (spent < budgets / 8)
        amiss = too_dear | too_mean
        if not amiss.any():
            # Where the rows have no zeros the floor is free, and waits for later rows.
            floors = np.where(budgets > 0, floors, 0)
            return replace(rule, floors=floors if floors.any() else None), certificate
        # The gain moves with the floor, so this aims at half the budget.
        changed = np.minimum(floors * budgets / np.where(amiss, 2 * spent, 1), highest)
        changed[(changed < LEAST_LOWERED) | (changes >= LOWERINGS)] = 0
        floors = np.where(amiss, changed, floors)
        changes += 1


def _survey(probs: Floats) -> tuple[float, Floats | None]:
    """The highest floor, under which a 0 still ranks last; and each row's zeros over its sum, if there are any."""

    def survey(span: slice) -> tuple[Floats, float]:
        zeros, ones = (probs[span] <= 0).astype(float), np.ones(probs.shape[1])
        return (zeros @ ones) / (probs[span] @ ones), np.add(zeros, probs[span], out=zeros).min()

    least, zero_counts = float(probs.min()), None
    if least <= 0:
        counts, leasts = zip(*each(survey, short_spans(*probs.shape)), strict=True)
        least, zero_counts = float(min(leasts)), np.concatenate(counts)
    return min(max(least / 2, 1e-300), MOST_RAISED / (probs.shape[1] - 1)), zero_counts


@np.errstate(all="ignore")
def _likely_floor(task: Task, zero_counts: Floats) -> float:
    """A guess that mostly saves a second solve. Rows gain more than their mean would, the more so if they are sure."""
    probs, weights = task.probs, np.ones(len(task.probs)) if task.weights is None else task.weights
    mean = weights @ probs / weights.sum()
    weighted = probs if task.weights is None else probs * weights[:, None]
    mean_square = np.einsum("nk,nk->", weighted, probs, dtype=float) / weights.sum()
    target = task.groupings[0].box.nearest(mean)[0]
    gain_of_mean = LOG.between(mean[:, None], target[:, None])[0] + mean.sum() - target.sum()
    gain = gain_of_mean * (1 - mean @ mean) / max(1 - mean_square, 1e-9)
    return float(np.fmax(SPENT_PART * gain * weights.sum() / (2 * (weights @ zero_counts)), LEAST_LOWERED))


def _costs(task: Task, zero_counts: Floats | None, floors: Floats) -> Floats:
    """How far the floors can raise the mean log loss: in each separate group, or else over all the rows."""
    if zero_counts is None:
        return np.zeros(1 if task.overlaps else len(floors))
    codes = task.codes[0]
    if codes is None or task.overlaps:
        return np.atleast_1d(np.average(np.log1p(floors[0] * zero_counts), weights=task.weights))
    weights = np.ones(len(codes)) if task.weights is None else task.weights
    sums = np.bincount(codes, weights * np.log1p(floors[codes] * zero_counts), len(floors))
    return sums / np.maximum(np.bincount(codes, weights, len(floors)), 1e-300)
