"""What labels say beyond one scale and the biases: a curve for all classes, one for each, and a matrix.

Log-probabilities fall into four overlapping bands, from near 0 to the far tail, and a curve is a slope for each band.
Slopes are fitted as logarithms, so they stay positive and two classes keep their ranking. Each family of departures
has a size, which starts small and grows as far as the labels' evidence asks (MacKay 1992). Arrays are class-major.
The numbers were tuned on the tasks that docs/calibrating.md names.
"""

import numpy as np

from reshift.core.arrays import Floats, diagonal, one_hot, softmax
from reshift.core.blocks import spans
from reshift.core.calibrate.calibrators import MAX_MATRIX_CLASSES
from reshift.core.calibrate.posterior import MAX_HALVINGS, MAX_STEPS, Labelled, corrected
from reshift.core.correct.bend import Bend, Term, normalised
from reshift.core.errors import ConvergenceError

# The bands part at these powers of p. A slope in the first band alone is linear in p, which suits votes.
POWERS = np.array([1, 1 / 4, 1 / 16])
# The matrix reads the probabilities to this power times the scale. That is nearly their logarithm, but bounded.
MATRIX_POWER = 0.2

# The families of parameters, and the standard deviation that each starts with. The simple ones have their own prior.
SIMPLE, SHARED_CURVE, OWN_SCALE, OWN_CURVE, MATRIX = range(5)
SIZES = np.array([1, 0.6, 0.2, 0.2, 0.07])
# A curve changes what the scale means, so the scale's logarithm gets this much more room.
SCALE_ROOM = 0.2
# Models are least to be trusted in their tails, so the logarithm of the slope is expected to fall by this in each band.
TAIL_FALL = 0.3
# The share of that fall which the scale does not make up for.
SOFTENING = 0.3
# This much of one label is spread over all rows and classes, so that labels without an error cannot steepen a curve.
SMOOTHING = 0.3

RESIZINGS = 8
# Of Newton's decrement, which is about twice the log posterior that is still to gain.
TOLERANCE = 0.01
# No step changes a slope's logarithm by much more than this.
LONGEST_STEP = 2.0


class _Bends:
    """The bends near a simple fit. A point has the shared parameters, and then each class's own; 0 is no bend.

    The shared ones are the scale and its steps from band to band. A class's own are its scale, perhaps its steps,
    its bias, and perhaps its row of the matrix. Every feature is centred, so that none stands in for a bias.
    """

    def __init__(self, labelled: Labelled, simple: Floats) -> None:
        logits = labelled.logits
        classes, rows = logits.shape
        self.scale, self.weights = float(simple[0]), labelled.weights
        probs = corrected(logits, simple)
        doubt = (probs * (1 - probs) + 1e-9) * self.weights

        edges = [np.zeros(logits.shape), *(np.expm1(power * logits) / power for power in POWERS), logits]
        self.bands = np.diff(np.stack(edges, axis=1), axis=1)
        self.band_means = np.vecdot(self.bands, doubt[:, None]) / doubt.sum(1, keepdims=True)
        self.bands -= self.band_means[..., None]
        self.centres = self.band_means.sum(1)
        self.biases = simple[1:] + self.scale * self.centres

        # A step raises the deeper bands and lowers the others, which leaves the slope where the rows lie.
        band_shares = np.maximum(np.einsum("kbn,kn->b", self.bands, self.bands.sum(1) * doubt), 1e-300)
        steps = np.tri(len(POWERS) + 1, len(POWERS), -1)
        self.shares_past = band_shares @ steps / band_shares.sum()
        self.to_bands = np.column_stack([np.ones(len(steps)), steps - self.shares_past])

        is_detailed = classes <= MAX_MATRIX_CLASSES and rows >= classes**2
        self.shared = len(POWERS) + 1
        self.own = self.shared if is_detailed else 1
        self.power = min(MATRIX_POWER * self.scale, 1.0)
        powered = np.expm1(self.power * logits)
        self.powered_means = powered.mean(1)
        self.powered_size = max(float(np.sqrt(powered.var(1).mean())), 0.01 * self.power / self.scale)
        self.others = (powered - self.powered_means[:, None]) / self.powered_size
        if not is_detailed or classes == 2:
            self.others = self.others[:0]

        own_families = [OWN_SCALE] + [OWN_CURVE] * (self.own - 1) + [SIMPLE] + [MATRIX] * len(self.others)
        self.families = np.array([SIMPLE] + [SHARED_CURVE] * len(POWERS) + own_families * classes)
        # For each class, the parameters that its score depends on.
        own_places = np.arange(self.shared, len(self.families)).reshape(classes, -1)
        self.places = np.hstack([np.tile(np.arange(self.shared), (classes, 1)), own_places])

    def _parts(self, point: Floats) -> tuple[Floats, Floats, Floats]:
        """For each class, the change of its bias, its slope in each band, and its row of the matrix."""
        own = point[self.shared :].reshape(len(self.biases), -1)
        log_slopes = self.to_bands @ point[: self.shared] + own[:, : self.own] @ self.to_bands.T[: self.own]
        return own[:, self.own], np.exp(log_slopes), own[:, 1 + self.own :]

    def scores(self, point: Floats) -> Floats:
        biases, slopes, matrix = self._parts(point)
        curved = (self.scale * slopes[:, None] @ self.bands)[:, 0]
        return curved + (self.biases + biases)[:, None] + matrix @ self.others

    def loss(self, point: Floats, targets: Floats) -> float:
        return -float((targets * normalised(self.scores(point))).sum(0) @ self.weights)

    def derivatives(self, point: Floats, targets: Floats) -> tuple[Floats, Floats]:
        """The loss's gradient, and its Hessian without the part that can be negative."""
        probs, slopes = softmax(self.scores(point), axis=0), self.scale * self._parts(point)[1]
        excess = ((probs - targets) * self.weights)[..., None]
        to_curve = self.to_bands.T * slopes[:, None]
        pushes = slopes[..., None] * (self.bands @ excess)
        moves = np.hstack([self.to_bands, self.to_bands[:, : self.own]])
        by_score = np.hstack([moves.T @ pushes, excess.sum(1, keepdims=True), self.others @ excess])
        gradient = np.bincount(self.places.ravel(), by_score.ravel())

        classes, width = self.places.shape
        hessian, by_class = np.zeros((len(point), len(point))), np.zeros((classes, width, width))
        # A slope that the labels push down gains less and less as it nears 0.
        by_class[:, : len(moves.T), : len(moves.T)] = moves.T @ (np.maximum(pushes, 0) * moves)
        for span in spans(len(self.weights), self.places.size, least=256):
            roots = np.sqrt(probs[:, None, span])
            features = np.empty((classes, width, roots.shape[2]))
            features[:, : self.shared] = to_curve @ self.bands[..., span]
            features[:, self.shared : len(moves.T)] = features[:, : self.own]
            features[:, len(moves.T)] = 1
            features[:, len(moves.T) + 1 :] = self.others[:, span]
            features *= roots * np.sqrt(self.weights[span])
            by_class += features @ features.mT
            features *= roots
            shared, own = features[:, : self.shared].sum(0), features[:, self.shared :]
            means = np.vstack([shared, own.reshape(-1, own.shape[2])])
            hessian -= means @ means.T
        np.add.at(hessian, (self.places[:, :, None], self.places[:, None]), by_class)
        return gradient, hessian

    def prior(self, covariance: Floats, targets: Floats) -> tuple[Floats, Floats]:
        """The mean and precision of a point, from the prior covariance of the scale and the biases.

        Their mean is put where it makes the simple fit the mode, as the mixture of priors did.
        """
        is_simple = self.families == SIMPLE
        change = np.eye(len(covariance))
        change[:, 0] = np.append(1 / self.scale, self.centres)
        covariance = change @ covariance @ change.T
        covariance[0, 0] += SCALE_ROOM**2
        mean, precision = -TAIL_FALL * (self.families == SHARED_CURVE), np.diag(SIZES[self.families] ** -2)
        offset = covariance @ self.derivatives(np.zeros(len(mean)), targets)[0][is_simple]
        # Labels without an error leave the simple fit far from any mode.
        mean[is_simple] = offset / max(1, abs(offset[0]))
        mean[0] -= SOFTENING * TAIL_FALL * self.shares_past.sum()
        precision[np.ix_(is_simple, is_simple)] = np.linalg.inv(covariance)
        return mean, precision

    def bend(self, point: Floats) -> Bend:
        """The simple fit's scale and biases turn it into the point's scores."""
        biases, slopes, matrix = self._parts(point)
        offsets = biases / self.scale + np.vecdot(1 - slopes, self.band_means)
        terms = [Term(float(power), -rise / power) for power, rise in zip(POWERS, np.diff(slopes).T, strict=True)]
        if matrix.size:
            weights = matrix / (self.scale * self.powered_size)
            offsets -= weights @ self.powered_means
            terms.append(Term(self.power, weights))
        return Bend(slopes[:, -1], tuple(terms), offsets)


def fitted_bend(labelled: Labelled, simple: Floats, simple_covariance: Floats) -> Bend:
    """From log-probabilities, their fitted scale and biases, and the prior covariance of those.

    It is Newton's method with step halving. The first steps also fit the families' sizes, in the prior's precision.
    """
    bends, classes = _Bends(labelled, simple), len(labelled.logits)
    families, is_simple = bends.families, bends.families == SIMPLE
    targets = one_hot(labelled.labels, classes).T
    mean, precision = bends.prior(simple_covariance, targets)
    targets += SMOOTHING / labelled.weights.sum() * (1 / classes - targets)

    def penalty(point: Floats) -> float:
        return float((point - mean) @ precision @ (point - mean) / 2)

    point = np.where(is_simple, 0, mean)
    loss = bends.loss(point, targets)
    for count in range(MAX_STEPS):
        gradient, hessian = bends.derivatives(point, targets)
        gradient += precision @ (point - mean)
        covariance = np.linalg.inv(hessian + precision)
        step = covariance @ gradient
        if gradient @ step <= TOLERANCE:
            return bends.bend(point)
        step /= max(1, np.abs(step[~is_simple]).max() / LONGEST_STEP, abs(step[0]) / LONGEST_STEP)
        before = loss + penalty(point)
        for _ in range(MAX_HALVINGS):
            loss = bends.loss(point - step, targets)
            if loss + penalty(point - step) <= before - gradient @ step / 10:
                break
            step /= 2
        point = point - step
        if count < RESIZINGS:
            # How many of each family's parameters the labels decide. Its first size counts as one more.
            decided = np.bincount(families, 1 - diagonal(covariance) * diagonal(precision), len(SIZES))
            variances = (np.bincount(families, (point - mean) ** 2, len(SIZES)) + SIZES**2) / (decided + 1)
            diagonal(precision)[~is_simple] = 1 / variances[families[~is_simple]]
    raise ConvergenceError(f"the recalibration did not converge in {MAX_STEPS} steps")
