"""The maps that calibration fits, softmax(scale · logits + bias), and how a vector of parameters describes one.

Arrays are class-major, k×n. A row's scores are scale · logits + bias; they are linear in the d parameters.
"""

from dataclasses import dataclass

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.blocks import spans
from reshift.core.bregman.divergences import at_label
from reshift.core.correct.rescaling import Rescaling
from reshift.core.optimise.box import Box


def separates(scaling: Rescaling, logits: Floats, labels: Integers) -> bool:
    """Whether every label wins outright. Then a steeper map always fits better, and no best one exists."""
    for span in spans(*logits.shape[::-1]):
        scores = scaling.scores(logits[:, span])
        if ((scores >= at_label(scores, labels[span])).sum(0) > 1).any():
            return False
    return True


@dataclass(frozen=True)
class Diagonal:
    """One scale that all classes share or one for each, none below 0; and then perhaps a bias for each."""

    classes: int
    # The typical size of a logit. Scales are in these units, so that all parameters are of like size.
    size: float
    shared: bool
    bias: bool

    @property
    def _scales(self) -> int:
        return 1 if self.shared else self.classes

    def scaling(self, point: Floats) -> Rescaling:
        bias = point[self._scales :] if self.bias else np.zeros(self.classes)
        return Rescaling(np.full(self.classes, point[: self._scales] / self.size), bias)

    def point(self, scaling: Rescaling) -> Floats:
        return np.append(np.asarray(scaling.scale)[: self._scales] * self.size, scaling.bias if self.bias else [])

    def bounds(self) -> Box:
        """On the gradient, as `newton` reads them."""
        upper = np.append(np.full(self._scales, np.inf), np.zeros(self.classes * self.bias))[None]
        return Box(np.zeros(upper.shape), upper)

    def ridge(self) -> Floats:
        """The curvature of the penalty on each parameter."""
        return np.zeros(self._scales + self.classes * self.bias)

    def tie(self, by_scale: Floats, by_bias: Floats) -> Floats:
        """From derivatives by each class's scale and bias, along the first axis, to those by the parameters."""
        by_scale = (by_scale.sum(0, keepdims=True) if self.shared else by_scale) / self.size
        return np.concatenate([by_scale, by_bias]) if self.bias else by_scale

    def features(self, logits: Floats, probs: Floats) -> Floats:
        """d×n: for each row, the gradients of its scores, summed over classes by `probs`."""
        return self.tie(probs * logits, probs)

    def features_by_class(self, logits: Floats, probs: Floats, weights: Floats) -> Floats:
        """d×k: the same gradients, summed over rows instead."""
        return self.tie(np.diag((probs * logits) @ weights), np.diag(probs @ weights))

    def moments(self, logits: Floats, probs: Floats, weights: Floats) -> Floats:
        """3×k: each class's mean probability, times its logit to the powers 0, 1 and 2."""
        expected = probs * logits
        first = expected @ weights
        expected *= logits
        return np.array([probs @ weights, first, expected @ weights])

    def squares(self, logits: Floats, probs: Floats, weights: Floats, features: Floats) -> Floats:
        """d×d: the gradients' outer products, summed over both. `features` are those of these arguments."""
        zeroth, first, second = self.moments(logits, probs, weights)[:, None] * np.eye(self.classes)
        return self.tie(self.tie(second, first).T, self.tie(first, zeroth).T)

    def observed(self, logits: Floats, labels: Integers, weights: Floats) -> Floats:
        """The weighted sum of the features at the labels, which is all that the likelihood needs of them."""
        own = np.bincount(labels, weights * at_label(logits, labels), self.classes)
        return self.tie(own, np.bincount(labels, weights, self.classes))


@dataclass(frozen=True)
class Full:
    """A k×k scale and a bias: for each class, a row of k + 1 parameters. Its methods are as in `Diagonal`."""

    classes: int
    size: float
    # ODIR's strengths, on the mean squared off-diagonal entry and on the mean squared bias.
    penalty: tuple[float, float]

    def scaling(self, point: Floats) -> Rescaling:
        table = point.reshape(self.classes, -1)
        return Rescaling(table[:, :-1] / self.size, table[:, -1], penalty=self.penalty)

    def point(self, scaling: Rescaling) -> Floats:
        return np.column_stack([scaling.scale * self.size, scaling.bias]).ravel()

    def bounds(self) -> Box:
        return Box.at(np.zeros((1, self.classes * (self.classes + 1))))

    def ridge(self) -> Floats:
        classes = self.classes
        off_diagonal = (1 - np.eye(classes)) * self.penalty[0] / (classes * (classes - 1) * self.size**2)
        return 2 * np.column_stack([off_diagonal, np.full(classes, self.penalty[1] / classes)]).ravel()

    def _inputs(self, logits: Floats) -> Floats:
        inputs = np.ones((self.classes + 1, logits.shape[1]))
        np.divide(logits, self.size, out=inputs[:-1])
        return inputs

    def features(self, logits: Floats, probs: Floats) -> Floats:
        return (probs[:, None] * self._inputs(logits)).reshape(-1, logits.shape[1])

    def features_by_class(self, logits: Floats, probs: Floats, weights: Floats) -> Floats:
        sums = (probs * weights) @ self._inputs(logits).T
        return (sums[:, :, None] * np.eye(self.classes)[:, None]).reshape(-1, self.classes)

    def squares(self, logits: Floats, probs: Floats, weights: Floats, features: Floats) -> Floats:
        classes = self.classes
        squares = np.zeros((classes, classes + 1) * 2)
        within_class = features @ (self._inputs(logits) * weights).T
        np.einsum("iaib->iab", squares)[...] = within_class.reshape(classes, classes + 1, -1)
        return squares.reshape(len(within_class), -1)

    def observed(self, logits: Floats, labels: Integers, weights: Floats) -> Floats:
        return np.array([np.bincount(labels, weights * each, self.classes) for each in self._inputs(logits)]).T.ravel()


Parameters = Diagonal | Full
