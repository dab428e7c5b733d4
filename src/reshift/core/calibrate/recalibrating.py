"""Recalibration from a few labels, shrunk toward no change; and for groups, toward what the other groups show."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reshift.core.arrays import Floats, Integers, rows_by_code, softmax
from reshift.core.calibrate.bending import fitted_bend
from reshift.core.calibrate.calibrators import zero_floor
from reshift.core.calibrate.posterior import Belief, Labelled, Misfit, modes_in_turn, worth_of
from reshift.core.calibrate.priors import CAUTIOUS, GUESSES, Units
from reshift.core.correct.bend import normalised
from reshift.core.correct.groups import Grouping
from reshift.core.correct.rescaling import Rescaling, floored_logs

MAX_CLASSES = 2_000
# Groups, periods and counts keep whole beliefs, whose size is the square of the classes.
MAX_BELIEF_CLASSES = 100
MAX_GROUPS = 5_000
LEAST_BEND_LABELS = 20
# Past this many labels times classes, a random part shapes the bend, and then all refit the scale and the biases.
MOST_BEND_CELLS = 500_000
LARGEST_FLOOR = 0.005
# Where the labels ask for it, probabilities below this are squeezed together, in their order.
TAIL = 1e-15
# How much likelier, as a logarithm, that must make the labels.
TAIL_EVIDENCE = 2.0
TAIL_CELLS = 20_000
# How far a group's biases may lie from the common ones. Its scale, in spreads of the logits, moves less.
GROUP_SIZES = np.array([0.05, 0.15, 0.3, 0.6, 1.2, 2.4])
SCALE_PER_BIAS = 0.5
# The chance that a group's distance is unlike the others'.
ODD_GROUP = 0.1


class Floor(NamedTuple):
    """A probability p counts as at least `least` + `slope` · p^`power`."""

    least: float
    slope: float = 1.0
    power: float = 1.0


SQUEEZED_TAIL = Floor(TAIL / 2, TAIL / 2, 0.01)


def floor_for(values: Floats, logits: bool = False) -> Floor | None:
    """A model that rounds to 0 means "less than I can say", so a 0 counts as half the least that it does say."""
    return None if logits else Floor(min(zero_floor(values), LARGEST_FLOOR))


def floor_given(values: Floats, labels: Integers, weights: Floats | None, logits: bool) -> Floor | None:
    """That floor, or a higher one if the labels show that the far tail of the scores means nothing.

    Naive Bayes can give the true class 1e-300. One scale cannot mend such rows without flattening all the others.
    Logits too large to be probabilities would tie, so two classes' logits, which keep their ranking, never get it.
    """
    floor, classes = floor_for(values, logits), values.shape[1]
    if (logits and classes == 2) or (floor is not None and floor.least >= TAIL):
        return floor
    rows = np.flatnonzero(labels >= 0 if weights is None else (labels >= 0) & (weights > 0))
    rows = rows[:: len(rows) // max(TAIL_CELLS // classes, 200) | 1]
    whole = logits_of(values[rows], floor)
    if not (whole[labels[rows], np.arange(len(rows))] < np.log(TAIL)).any():
        return floor
    worth = np.ones(len(rows)) if weights is None else worth_of(weights[rows])
    cut = logits_of(values[rows], SQUEEZED_TAIL, logits)
    gain = _evidence(Labelled(cut, labels[rows], worth)) - _evidence(Labelled(whole, labels[rows], worth))
    return SQUEEZED_TAIL if gain > TAIL_EVIDENCE else floor


def _evidence(labelled: Labelled) -> float:
    """How likely the labels are, as a logarithm, under the guesses that take the logits in their own units."""
    guesses = [guess for guess in GUESSES if guess.trusts != "values"]
    guesses = guesses if len(labelled.logits) <= MAX_BELIEF_CLASSES else guesses[1:2]
    return float(np.logaddexp.reduce(Units.of(labelled.logits).prior(guesses).given(labelled).log_weights))


def logits_of(values: Floats, floor: Floor | None, are_logits: bool = False) -> Floats:
    """Finite and class-major, from n×k predictions. Without a floor, those are logits already."""
    logits = np.array(values.T, float, order="C")
    if floor is not None:
        return floored_logs(softmax(logits, axis=0) if are_logits else logits, *floor)
    logits -= logits.max(0)
    return logits


def rescaling_at(point: Floats, floor: Floor | None, label_counts: Integers) -> Rescaling:
    step = Rescaling(float(point[0]), point[1:], None, label_counts=label_counts.tolist())
    return step if floor is None else replace(step, floor=floor.least, floor_slope=floor.slope, floor_power=floor.power)


def recalibration(
    values: Floats, labels: Integers, weights: Floats | None = None, *, logits: bool = False, bent: bool = True
) -> Rescaling:
    """From n×k predictions, and labels that are −1 where they are not known. Classes may be missing from them.

    The scale and the biases are fitted first, and the bend holds what they miss.
    """
    floor, classes = floor_given(values, labels, weights, logits), values.shape[1]
    columns = logits_of(values, floor, logits)
    units, labelled = Units.of(columns, weights), Labelled.among(columns, labels, weights)
    counts = np.bincount(labelled.labels, minlength=classes)
    if classes > MAX_BELIEF_CLASSES:
        priors = (units.prior([guess]) for guess in GUESSES)
        log_weights, modes = zip(*modes_in_turn(priors, labelled), strict=True)
        return rescaling_at(softmax(np.concatenate(log_weights)) @ np.concatenate(modes), floor, counts)
    prior = units.prior()
    belief = prior.given(labelled)
    step = rescaling_at(belief.mean, floor, counts)
    # Where the labels have flattened the scores, there is nothing to bend.
    if not bent or round(labelled.weights.sum()) < LEAST_BEND_LABELS or step.scale < 2 * belief.least_scale:
        return step
    if floor is None:
        labelled = replace(labelled, logits=normalised(labelled.logits))
    (favoured,) = replace(prior, log_weights=belief.log_weights).merged().covariances
    if labelled.logits.size <= MOST_BEND_CELLS:
        return replace(step, bend=fitted_bend(labelled, belief.mean, favoured))
    rows = np.random.default_rng(0).choice(len(labelled), MOST_BEND_CELLS // classes, replace=False)
    bend = fitted_bend(Labelled.among(labelled.logits, labelled.labels, labelled.weights, rows), belief.mean, favoured)
    refitted = prior.given(replace(labelled, logits=bend.apply(labelled.logits))).mean
    return replace(rescaling_at(refitted, floor, counts), bend=bend)


def recalibration_by_group(
    values: Floats,
    labels: Integers,
    weights: Floats | None,
    codes: Integers,
    grouping: Grouping,
    *,
    logits: bool = False,
) -> Rescaling:
    """A row in none of the groups gets the fit to all the labels. All groups share its bend."""
    common = recalibration(values, labels, weights, logits=logits)
    floor = None if common.floor is None else Floor(common.floor, common.floor_slope, common.floor_power)
    columns = logits_of(values, floor, logits)
    if common.bend is not None:
        columns = common.bend.apply(normalised(columns) if floor is None else columns)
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
