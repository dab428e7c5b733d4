"""Recalibration from a few labels, shrunk toward no change; and for groups, toward what the other groups show."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reshift.core.arrays import Floats, Integers, rows_by_code, softmax
from reshift.core.calibrate.bending import fitted_bend
from reshift.core.calibrate.few_labels import FewLabels, rescaling_at
from reshift.core.calibrate.posterior import MAX_BELIEF_CLASSES, Belief, Labelled, Misfit, modes_in_turn
from reshift.core.calibrate.priors import CAUTIOUS, GUESSES, Units
from reshift.core.correct.bend import normalised
from reshift.core.correct.groups import Grouping
from reshift.core.correct.rescaling import Rescaling

MAX_CLASSES = 2_000
MAX_GROUPS = 5_000
LEAST_BEND_LABELS = 20
# Past this many labels times classes, a random part shapes the bend, and then all refit the scale and the biases.
MOST_BEND_CELLS = 500_000
# How far a group's biases may lie from the common ones.
GROUP_SIZES = np.array([0.05, 0.15, 0.3, 0.6, 1.2, 2.4])
# The chance that a group's distance is unlike the others'.
ODD_GROUP = 0.1


def recalibration(rows: FewLabels, *, bent: bool = True) -> Rescaling:
    """The scale and the biases are fitted first, and the bend holds what they miss."""
    floor = rows.fitted_floor()
    logits = rows.logits(floor)
    units, labelled = Units(logits, rows.weights), Labelled.among(logits, rows.labels, rows.weights)
    counts = np.bincount(labelled.labels, minlength=rows.classes)
    if rows.classes > MAX_BELIEF_CLASSES:
        priors = (units.prior([guess]) for guess in GUESSES)
        log_weights, modes = zip(*modes_in_turn(priors, labelled), strict=True)
        return rescaling_at(softmax(np.concatenate(log_weights)) @ np.concatenate(modes), floor, counts)
    prior = units.prior()
    belief = prior.given(labelled)
    step = rescaling_at(belief.mean, floor, counts)
    # Where the labels have flattened the scores, there is nothing to bend.
    if not bent or round(labelled.weights.sum()) < LEAST_BEND_LABELS or step.scale < 2 * belief.least_scale:
        return step
    if floor.least is None:
        labelled = replace(labelled, logits=normalised(labelled.logits))
    (favoured,) = replace(prior, log_weights=belief.log_weights).merged().covariances
    if labelled.logits.size <= MOST_BEND_CELLS:
        return replace(step, bend=fitted_bend(labelled, belief.mean, favoured))
    some = np.random.default_rng(0).choice(len(labelled), MOST_BEND_CELLS // rows.classes, replace=False)
    bend = fitted_bend(Labelled.among(labelled.logits, labelled.labels, labelled.weights, some), belief.mean, favoured)
    refitted = prior.given(replace(labelled, logits=bend.apply(labelled.logits))).mean
    return replace(rescaling_at(refitted, floor, counts), bend=bend)


def recalibration_by_group(rows: FewLabels, groups: Integers, grouping: Grouping) -> Rescaling:
    """A row in none of the groups gets the fit to all the labels. All groups share its bend."""
    common = recalibration(rows)
    logits = rows.logits(common.floor)
    if common.bend is not None:
        logits = common.bend.apply(normalised(logits) if common.floor.least is None else logits)
    members = rows_by_code(groups, len(grouping.groups))
    points = np.array([belief.mean for belief in group_beliefs(logits, rows.labels, rows.weights, members)])
    return replace(common, grouping=grouping, group_scales=points[:, 0], group_biases=points[:, 1:])


def group_beliefs(
    logits: Floats, labels: Integers, weights: Floats, members: Sequence[Integers], *, cautious: bool = False
) -> Iterator[Belief]:
    """Each group starts from what the other groups' labels say, and may lie some way off it.

    How far groups lie apart is learnt from how well each distance predicts their labels. Small distances are
    the likelier, unless it is `cautious`.
    """
    units = Units(logits, weights)
    prior = units.prior(CAUTIOUS if cautious else GUESSES)
    size_chances = softmax(np.zeros(len(GROUP_SIZES)) if cautious else -np.log(GROUP_SIZES))
    groups = [Labelled.among(logits, labels, weights, rows) for rows in members]
    if len(groups) == 1:
        yield prior.given(groups[0])
        return
    parts = zip(*((group.logits, group.labels, group.weights) for group in groups), strict=True)
    pooled = Labelled(*map(np.hstack, parts))
    point = prior.given(pooled).mean[None]
    everyone = pooled.near(point)
    moves = units.moves(GROUP_SIZES)

    def belief_of(group: Labelled) -> Belief:
        own = group.near(point)
        others = Misfit(point, *(whole - part for whole, part in zip(everyone[1:], own[1:], strict=True)))
        return prior.given_misfit(others).merged().widened(moves).given(group)

    # Worked out twice, since holding every group's belief would take too much memory.
    evidence = sum(belief_of(group).log_weights for group in groups if len(group))
    evidence += np.log(size_chances)
    for group in groups:
        belief = belief_of(group)
        chances = (1 - ODD_GROUP) * softmax(evidence - belief.log_weights) + ODD_GROUP * size_chances
        yield replace(belief, log_weights=belief.log_weights + np.log(chances))
