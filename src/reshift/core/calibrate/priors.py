"""What is believed of a correction before any label. The numbers were tuned on the tasks in docs/calibrating.md."""

from collections.abc import Sequence
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.blocks import spans
from reshift.core.calibrate.posterior import Belief

# Below this, a spread of logits is rounding error.
LEAST_SPREAD = 1e-7
# The least scale, as a share of 1 or of the scale that gives the logits a spread of 1, whichever is smaller.
LEAST_SCALE = 0.01
# Fewer rows could look flat by chance, so they are taken to be no flatter than ordinary ones.
LEAST_ROWS = 10
# The spread of an ordinary model's logits.
ORDINARY_SPREAD = 1.0
# Hardly a model is right to lead by more logits than this in its typical row. Labels cannot show that until one of
# them is an error, so trust in the values falls by a factor of e for each third part of this that is added.
PLAUSIBLE_LEAD = 15.0
LEAD_CELLS = 200_000
# Between groups or periods, the scale moves less than the biases do. It is measured in spreads of the logits.
SCALE_PER_BIAS = 0.5


class Guess(NamedTuple):
    """One component of the prior: what it trusts of the scores, its weight, and two standard deviations.

    Trusting their "values", it expects no change. Trusting their "ratios", it expects the scale that gives the logits
    its `spread`. Trusting their "order", it expects the same once each class's mean logit is taken off.
    """

    trusts: Literal["values", "ratios", "order"]
    weight: float
    scale: float
    bias: float
    spread: float = ORDINARY_SPREAD


# Each doubling of a shift's size halves its weight.
NEAR = [
    Guess("values", 0.17 * 0.15 / (scale * bias), scale, bias)
    for scale, bias in product((0.17, 0.34), (0.15, 0.3, 0.6, 1.2, 2.4))
]
# These take the logits in their own units.
FAR = (
    Guess("ratios", 0.05, 0.7, 0.3),
    Guess("ratios", 0.015, 1.5, 0.3),
    Guess("ratios", 0.015, 1.5, 1.2),
    Guess("ratios", 0.003, 3, 0.6, spread=4),
    Guess("order", 0.003, 1.5, 2.4),
)
GUESSES = (*NEAR, *FAR)
# An interval must hold after a large shift too, so here such a shift is as likely as a small one, and may be larger.
CAUTIOUS = (
    *(guess._replace(weight=guess.weight * guess.bias / NEAR[0].bias) for guess in NEAR),
    *FAR,
    Guess("values", 1, 0.7, 2.4),
    Guess("values", 0.5, 0.7, 4.8),
)


class Units:
    """The size of a model's logits, once each row's mean is taken off. No label is needed to know it."""

    def __init__(self, logits: Floats, weights: Floats) -> None:
        classes, rows = logits.shape
        shares = weights / weights.sum()
        means = logits @ shares
        self.centre = means - means.mean()
        variance = sum((logits[:, span] - means[:, None]).var(0) @ shares[span] for span in spans(rows, classes))
        # Root mean squares: about 0, and about the centre.
        size, spread = float(np.sqrt(variance + means.var())), float(np.sqrt(variance))
        size = size if size > LEAST_SPREAD else 1.0
        spread = spread if spread > 1e-4 * size else size
        least = ORDINARY_SPREAD if np.count_nonzero(shares) < LEAST_ROWS else 0
        self.size, self.spread = max(size, least), max(spread, least)
        # The median of a row's largest logit less its second.
        some = np.sort(logits[:, np.flatnonzero(shares)[:: logits.size // LEAD_CELLS | 1]], axis=0)
        self.lead = float(np.median(some[-1] - some[-2]))

    def moves(self, sizes: Floats) -> Floats:
        """The covariances of random moves, from the standard deviation of a bias in each."""
        return np.array([_covariance(self._direction("order"), SCALE_PER_BIAS * size, size) for size in sizes])

    def prior(self, guesses: Sequence[Guess] = GUESSES) -> Belief:
        means = [guess.spread * self._direction(guess.trusts) for guess in guesses]
        covariances = [_covariance(self._direction(guess.trusts), guess.scale, guess.bias) for guess in guesses]
        distrust = 3 * max(self.lead / PLAUSIBLE_LEAD - 1, 0)
        log_weights = np.array([np.log(guess.weight) - distrust * (guess.trusts == "values") for guess in guesses])
        return Belief(log_weights, np.array(means), np.array(covariances), LEAST_SCALE * min(1, 1 / self.size))

    def _direction(self, trusts: str) -> Floats:
        """The point at one unit of the scale. Trusting only the order, the scale turns on the centre."""
        if trusts == "order":
            return np.append(1, -self.centre) / self.spread
        return np.eye(1, len(self.centre) + 1)[0] / (self.size if trusts == "ratios" else 1)


def _covariance(direction: Floats, scale: float, bias: float) -> Floats:
    """Of a move along the scale's direction and one of each bias, with these standard deviations."""
    return scale**2 * np.outer(direction, direction) + bias**2 * np.diag(np.arange(len(direction)) > 0)
