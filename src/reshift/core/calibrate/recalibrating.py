"""Recalibration from a few labels, shrunk toward no change; and for groups, toward what the other groups show."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reshift.core.arrays import Floats, Integers, rows_by_code, softmax
from reshift.core.calibrate.calibrators import zero_floor
from reshift.core.calibrate.posterior import Belief, Labelled, Misfit
from reshift.core.calibrate.priors import CAUTIOUS, GUESSES, Units
from reshift.core.correct.groups import Grouping
from reshift.core.correct.rescaling import Rescaling

MAX_CLASSES = 2_000
# Groups, periods and counts keep whole beliefs, whose size is the square of the classes.
MAX_BELIEF_CLASSES = 100
MAX_GROUPS = 5_000
LARGEST_FLOOR = 0.005
# How far a group's biases may lie from the common ones. Its scale, in spreads of the logits, moves less.
GROUP_SIZES = np.array([0.05, 0.15, 0.3, 0.6, 1.2, 2.4])
SCALE_PER_BIAS = 0.5
# The chance that a group's distance is unlike the others'.
ODD_GROUP = 0.1


def floor_for(values: Floats, logits: bool = False) -> float | None:
    """A model that rounds to 0 means "less than I can say", so a 0 counts as half the least that it does say."""
    return None if logits else min(zero_floor(values), LARGEST_FLOOR)


def logits_of(values: Floats, floor: float | None) -> Floats:
    """Finite and class-major, from n×k probabilities, or from logits if there is no floor."""
    logits = np.array(values.T, float, order="C")
    if floor is not None:
        logits += floor
        return np.log(logits, out=logits)
    logits -= logits.max(0)
    if logits.min(initial=0) == -np.inf:
        least = logits.min(initial=np.log(2 * LARGEST_FLOOR), where=logits > -np.inf)
        np.maximum(logits, least - np.log(2), out=logits)
    return logits


def rescaling_at(point: Floats, floor: float | None, label_counts: Integers) -> Rescaling:
    return Rescaling(float(point[0]), point[1:], floor, label_counts=label_counts.tolist())


def recalibration(
    values: Floats, labels: Integers, weights: Floats | None = None, *, logits: bool = False
) -> Rescaling:
    """From n×k predictions, and labels that are −1 where they are not known. Classes may be missing from them."""
    floor, classes = floor_for(values, logits), values.shape[1]
    columns = logits_of(values, floor)
    units, labelled = Units.of(columns, weights), Labelled.among(columns, labels, weights)
    batches = [GUESSES] if classes <= MAX_BELIEF_CLASSES else [[guess] for guess in GUESSES]
    log_weights, modes = [], []
    for guesses in batches:
        belief = units.prior(guesses).given(labelled)
        log_weights.append(belief.log_weights)
        modes.append(belief.means)
    point = softmax(np.concatenate(log_weights)) @ np.concatenate(modes)
    return rescaling_at(point, floor, np.bincount(labelled.labels, minlength=classes))


def recalibration_by_group(
    values: Floats,
    labels: Integers,
    weights: Floats | None,
    codes: Integers,
    grouping: Grouping,
    *,
    logits: bool = False,
) -> Rescaling:
    """A row in none of the groups gets the fit to all the labels."""
    common = recalibration(values, labels, weights, logits=logits)
    columns = logits_of(values, common.floor)
    members = rows_by_code(codes, len(grouping.groups))
    points = np.array([belief.mean for belief in group_beliefs(columns, labels, weights, members)])
    return replace(common, grouping=grouping, group_scales=points[:, 0], group_biases=points[:, 1:])


def group_beliefs(
    logits: Floats,
    labels: Integers,
    weights: Floats | None,
    members: Sequence[Integers],
    *,
    cautious: bool = False,
) -> Iterator[Belief]:
    """Each group starts from what the other groups' labels say, and may lie some way off it.

    How far groups lie apart is learnt from how well each distance predicts their labels. Small distances are
    the likelier, unless it is `cautious`.
    """
    units = Units.of(logits, weights)
    prior = units.prior(CAUTIOUS if cautious else GUESSES)
    size_chances = softmax(np.zeros(len(GROUP_SIZES)) if cautious else -np.log(GROUP_SIZES))
    groups = [Labelled.among(logits, labels, weights, rows) for rows in members]
    if len(groups) == 1:
        yield prior.given(groups[0])
        return
    pooled = Labelled.joined(groups)
    point = prior.given(pooled).mean[None]
    everyone = pooled.near(point)
    moves = units.moves(SCALE_PER_BIAS * GROUP_SIZES, GROUP_SIZES)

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
