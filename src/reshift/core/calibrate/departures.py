"""How the truth may depart from recalibrated predictions, and what the labels say of that.

Each class's logit moves by a weighted sum of features: a constant, the logit itself, the directions in which the
wanted quantity moves, and what a row's weight and stratum say. With those among the features, the quantity comes out
right as labels grow many, even where the recalibration has the wrong shape.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reshift.core.arrays import Floats, Integers, softmax
from reshift.core.blocks import spans
from reshift.core.calibrate.posterior import Belief, Misfit

# For some rows, k×m moves of the logits. Each is as large as a class's own move is likely to be.
Directions = Callable[[Integers], list[Floats]]

# For each component of the prior: its weight, the standard deviation of a bias, and the size of the other moves.
# An interval must hold after a large shift too, so it draws from only those with wide biases.
CHANCES, BIASES, SIZES = np.array([(1, 0.03, 0.1), (0.2, 0.2, 1), (0.02, 1.5, 1), (0.005, 1.5, 3)]).T
# How much larger a move that all classes share is than one class's own.
SHARED = 2.0
SCALE, LEAST_LOGIT = 0.12, -12.0
BY_WEIGHT = 2.2
# A few labels may also misjudge their own noise. Draws lie further out by this over the root of their number.
STRETCH = 1.0
# Beyond this many labels times classes, the posterior is taken to be normal.
SKEWED_CELLS = 6_000
# Weights name strata if each value has this many rows on average. Otherwise they are cut into bands.
STRATUM_ROWS, BANDS = 20, 6


class Population(NamedTuple):
    """Rows that all have some weight."""

    # k×n, and recalibrated.
    probs: Floats
    # −1 where there is none.
    labels: Integers
    weights: Floats
    # Each stratum may be labelled at its own rate.
    strata: Integers
    # The unlabelled weight that a label of each row would speak for.
    reach: Floats


def strata_of(weights: Floats, within: Integers) -> Integers:
    """Codes for the rows that share a group or period, and about one weight."""
    if np.ptp(weights) == 0:
        return within
    distinct, codes = np.unique(weights, return_inverse=True)
    if len(distinct) * STRATUM_ROWS > len(weights):
        codes = np.searchsorted(np.quantile(weights, np.arange(1, BANDS) / BANDS), weights)
    return np.unique(within * len(distinct) * BANDS + codes, return_inverse=True)[1]


class Departures:
    """A departure is a point with each class's weights in turn. The features allow for the rows' weights."""

    def __init__(self, population: Population, directions: Directions | None) -> None:
        probs, labels, weights, strata, reach = population
        self.probs, self.directions = probs, directions
        self.seen = np.flatnonzero(labels >= 0)
        self.logits, self.labels = np.log(probs[:, self.seen]), labels[self.seen]
        unseen, rows = labels < 0, np.bincount(strata)
        # The labels say nothing of a stratum that was passed over, and not just missed by chance.
        passed_over = (rows == np.bincount(strata, unseen)) * -np.expm1(-rows * (1 - unseen.mean()))
        # Features of the rows' weights and strata. The first, if there is any, is the reach.
        self.design = []
        for feature in (reach, np.log(weights)):
            if np.ptp(feature) > 1e-9 * np.abs(feature).max():
                centred = feature - np.average(feature[unseen], weights=weights[unseen])
                self.design.append(centred / np.sqrt(np.average(centred**2, weights=weights)))
        if passed_over.any():
            self.design.append(2 * passed_over[strata])

    def __len__(self) -> int:
        return len(self.seen)

    def features(self, rows: Integers) -> Floats:
        """Classes × features × rows."""
        logits = np.log(self.probs[:, rows])
        moves = [] if self.directions is None else self.directions(rows)
        design = [each[rows] for each in self.design]
        crossed = [move * each for move in moves[:1] for each in design[:1]]
        features = [1.0, SCALE * logits.clip(LEAST_LOGIT), *moves, *crossed, *(BY_WEIGHT * each for each in design)]
        return np.stack(np.broadcast_arrays(*features), axis=1)

    def fitted(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The likely departure, and a stack of draws."""
        classes, features, _ = self.features(self.seen[:0]).shape
        between_classes = np.eye(classes) + SHARED**2
        covariances = [
            np.kron(between_classes, np.diag([bias**2, *[size**2] * (features - 1)]))
            for bias, size in zip(BIASES, SIZES, strict=True)
        ]
        prior = Belief(np.log(CHANCES), np.zeros((len(CHANCES), classes * features)), np.array(covariances), -np.inf)
        belief = prior.given(self)
        wide = np.flatnonzero(BIASES.max() == BIASES)
        draws = [
            self._draws(belief.means[each], belief.covariances[each], covariances[each], own, rng)
            for each, own in zip(wide, rng.multinomial(count, softmax(belief.log_weights[wide])), strict=True)
        ]
        return belief.mean, np.vstack(draws)

    def _draws(self, mode: Floats, covariance: Floats, prior: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Few labels give a lopsided posterior. So a normal draw, or its mirror image, is taken by its odds."""
        moves = rng.standard_normal((count, len(mode))) @ np.linalg.cholesky(covariance).T
        if count and self.logits.size <= SKEWED_CELLS:
            log_odds = self._loss(mode - moves) - self._loss(mode + moves) - 2 * moves @ np.linalg.solve(prior, mode)
            moves[log_odds < rng.logistic(size=count)] *= -1
        return mode + moves * (1 + STRETCH / np.sqrt(len(self) + 4))

    def _loss(self, points: Floats) -> Floats:
        probs = departed(self.logits, self.features(self.seen), points)
        return -np.log(probs[:, self.labels, np.arange(len(self))].clip(1e-300)).sum(1)

    def near(self, points: Floats) -> Misfit:
        (count, size), classes = points.shape, len(self.logits)
        loss, gradient, hessian = np.zeros(count), np.zeros((count, size)), np.zeros((count, size, size))
        blocks = np.einsum("ckfkg->ckfg", hessian.reshape(count, *(classes, size // classes) * 2))
        for span in spans(len(self), count * size):
            features, own = self.features(self.seen[span]), self.labels[span] == np.arange(classes)[:, None]
            probs = softmax(self.logits[:, span] + (points.reshape(count, classes, 1, -1) @ features)[:, :, 0], axis=1)
            loss -= np.log((probs * own).sum(1).clip(1e-300)).sum(1)
            gradient += (features @ (probs - own)[..., None]).reshape(count, size)
            weighted = probs[:, :, None] * features
            blocks += weighted @ features.mT
            flat = weighted.reshape(count, size, -1)
            hessian -= flat @ flat.mT
        return Misfit(points, loss, gradient, hessian)


def departed(logits: Floats, features: Floats, points: Floats) -> Floats:
    """A stack of k×m probabilities, one for each departure."""
    by_class = points.reshape(len(points), len(logits), -1).swapaxes(0, 1)
    return softmax(logits + (by_class @ features).swapaxes(0, 1), axis=1)
