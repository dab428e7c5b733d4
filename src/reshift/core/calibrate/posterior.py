"""What labels say about the correction softmax(scale · logits + bias).

A point is the scale and then the k biases. A belief about it is a mixture of normal distributions, and labels turn
one such mixture into another (Laplace's approximation). Recalibrating, tracking and counting all rest on that update.
Logits are class-major, k×n.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from reshift.core.arrays import Floats, Integers, diagonal, softmax, weighted_sum
from reshift.core.blocks import BLOCK_CELLS, spans
from reshift.core.caching import cached_property
from reshift.core.errors import ConvergenceError

# Groups, periods and counts keep whole beliefs, whose size is the square of the classes.
MAX_BELIEF_CLASSES = 100
MAX_STEPS = 200
MAX_HALVINGS = 60
# Of Newton's decrement, which is about twice the log posterior that is still to gain.
TOLERANCE = 1e-9
# From this many labels, one quadratic stands for their likelihood in every component.
MANY_LABELS = 2_000


class Misfit(NamedTuple):
    """Minus the log-likelihood, as a quadratic near each of some points, which lie along the first axis."""

    point: Floats
    loss: Floats
    gradient: Floats
    hessian: Floats

    def loss_at(self, points: Floats) -> Floats:
        move = points - self.point
        return self.loss + np.vecdot(self.gradient + weighted_sum(self.hessian, move) / 2, move)


class Labels(Protocol):
    """What a belief needs of some labels: how many they are, and how well some points fit them."""

    def __len__(self) -> int: ...

    def near(self, points: Floats) -> Misfit: ...


@dataclass(frozen=True)
class Labelled:
    logits: Floats
    labels: Integers
    # They sum to the number of equal labels that would say as much (Kish's).
    weights: Floats

    @staticmethod
    def among(logits: Floats, labels: Integers, weights: Floats, rows: Integers | None = None) -> "Labelled":
        """Those of the rows that have a label (0 or more) and some weight. Only the ratios of weights matter."""
        rows = np.arange(len(labels)) if rows is None else rows
        rows = rows[(labels[rows] >= 0) & (weights[rows] > 0)]
        relative = weights[rows] / weights[rows].max(initial=0)
        return Labelled(logits.take(rows, 1), labels[rows], relative * (relative.sum() / max(relative @ relative, 1)))

    def __len__(self) -> int:
        return len(self.labels)

    def near(self, points: Floats) -> Misfit:
        count, size = points.shape
        if count > 1 and points.size * len(self) > BLOCK_CELLS:
            # Fewer points at a time fit the cache.
            halves = map(self.near, np.array_split(points, 2))
            return Misfit(*map(np.concatenate, zip(*halves, strict=True)))
        loss, gradient, hessian = np.zeros(count), np.zeros((count, size)), np.zeros((count, size, size))
        for span in spans(len(self), count * size):
            logits, labels, weights = self.logits[:, span], self.labels[span], self.weights[span]
            own = labels, np.arange(len(labels))
            scores = points[:, :1, None] * logits + points[:, 1:, None]
            scores -= scores.max(1, keepdims=True)
            probs = np.exp(scores)
            totals = probs.sum(1)
            probs /= totals[:, None]
            deviations = logits - (probs * logits).sum(1, keepdims=True)
            expected_counts = probs @ weights
            loss += (np.log(totals) - scores[:, *own]) @ weights
            gradient[:, 0] -= deviations[:, *own] @ weights
            gradient[:, 1:] += expected_counts - np.bincount(labels, weights, len(logits))
            # A matrix times its own transpose takes half the work.
            rooted = probs * np.sqrt(weights)
            hessian[:, 1:, 1:] -= rooted @ rooted.mT
            diagonal(hessian)[:, 1:] += expected_counts
            probs *= deviations
            hessian[:, 0, 1:] += probs @ weights
            probs *= deviations
            hessian[:, 0, 0] += (probs @ weights).sum(1)
        hessian[:, 1:, 0] = hessian[:, 0, 1:]
        return Misfit(points, loss, gradient, hessian)


@dataclass(frozen=True)
class Belief:
    """A mixture of normal distributions. Its components lie along the first axis."""

    # Not normalised: an update adds the log-probability that each component gave to the labels.
    log_weights: Floats
    means: Floats
    covariances: Floats
    # No mode has a smaller scale. It is positive, so two classes keep their ranking.
    least_scale: float

    @property
    def weights(self) -> Floats:
        return softmax(self.log_weights)

    @property
    def mean(self) -> Floats:
        return self._allowed(self.weights @ self.means)

    @cached_property
    def _precisions(self) -> Floats:
        return np.linalg.inv(self.covariances)

    def merged(self) -> "Belief":
        """One component, with the mixture's mean and covariance."""
        weights, offsets = self.weights, self.means - self.mean
        covariance = np.tensordot(weights, self.covariances, 1) + (weights * offsets.T) @ offsets
        return Belief(np.zeros(1), self.mean[None], covariance[None], self.least_scale)

    def widened(self, covariances: Floats) -> "Belief":
        """After a random move of each component. A lone component becomes one for each covariance."""
        means = np.broadcast_to(self.means, covariances.shape[:2])
        log_weights = np.broadcast_to(self.log_weights, len(means))
        return Belief(log_weights, means, self.covariances + covariances, self.least_scale)

    def given(self, labelled: Labels) -> "Belief":
        if not len(labelled):
            return self
        searching = self.merged() if len(labelled) >= MANY_LABELS else self
        return self.given_misfit(searching._modes(labelled))

    def given_misfit(self, likelihood: Misfit) -> "Belief":
        log_weights, modes = self._weighed_modes(likelihood)
        return Belief(log_weights, modes, np.linalg.inv(self._precisions + likelihood.hessian), self.least_scale)

    def _weighed_modes(self, likelihood: Misfit) -> tuple[Floats, Floats]:
        curvature = self._precisions + likelihood.hessian
        modes = self._allowed(likelihood.point - self._newton_step(likelihood)[0])
        volume = np.linalg.slogdet(curvature)[1] - np.linalg.slogdet(self._precisions)[1]
        return self.log_weights - (likelihood.loss_at(modes) + self._penalty(modes)) - volume / 2, modes

    def _modes(self, labelled: Labels, start: Misfit | None = None) -> Misfit:
        """Newton's method with step halving. Each problem is strictly convex, so its mode exists."""
        here = start or labelled.near(self._allowed(self.means))
        for _ in range(MAX_STEPS):
            step, decrement = self._newton_step(here)
            before = here.loss + self._penalty(here.point)
            lengths = 1.0 * ~(decrement <= TOLERANCE * np.maximum(before, 1))
            if not lengths.any():
                return here
            for _ in range(MAX_HALVINGS):
                trial = labelled.near(self._allowed(here.point - lengths[:, None] * step))
                short = (lengths > 0) & ~(trial.loss + self._penalty(trial.point) <= before - lengths * decrement / 10)
                if not short.any():
                    break
                lengths[short] /= 2
            here = trial
        raise ConvergenceError(f"the recalibration did not converge (Newton's decrement {decrement.max():.2g})")

    def _newton_step(self, here: Misfit) -> tuple[Floats, Floats]:
        """What to subtract to reach the quadratic's best allowed point, and Newton's decrement."""
        gradient = here.gradient + weighted_sum(self._precisions, here.point - self.means)
        along_scale = np.broadcast_to(np.eye(1, gradient.shape[1]), gradient.shape)
        solved = np.linalg.solve(self._precisions + here.hessian, np.stack([gradient, along_scale], axis=2))
        step, response = solved[..., 0], solved[..., 1]
        excess = np.maximum(step[:, 0] - (here.point[:, 0] - self.least_scale), 0)
        step = step - (excess / response[:, 0])[:, None] * response
        return step, np.vecdot(gradient, step)

    def _penalty(self, points: Floats) -> Floats:
        offsets = points - self.means
        return np.vecdot(offsets, weighted_sum(self._precisions, offsets)) / 2

    def _allowed(self, points: Floats) -> Floats:
        allowed = points.copy()
        allowed[..., 0] = np.maximum(points[..., 0], self.least_scale)
        return allowed


def modes_in_turn(priors: Iterable[Belief], labelled: Labelled) -> Iterator[tuple[Floats, Floats]]:
    """Each posterior's log weights and modes, for lone components that are too large to hold together.

    A search starts where the last one ended, if their priors have one mean.
    """
    means, found = np.empty(0), None
    for prior in priors:
        found = prior._modes(labelled, found if np.array_equal(prior.means, means) else None)
        means = prior.means
        yield prior._weighed_modes(found)


def corrected(logits: Floats, point: Floats) -> Floats:
    return softmax(point[0] * logits + point[1:, None], axis=0)
