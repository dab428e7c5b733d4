"""Is the target a mixture of the validation sample's classes? Under prior shift, it is.

Then the target's mean of any function of a row is a mixture of the classes' means, and the same shares serve
for every function. The mean scores fix the shares, so each further function is a test (Hansen's J).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.caching import cached_property
from reshift.core.diagnose.features import FEW_CLASSES
from reshift.core.diagnose.sampling import noise

# The joint test takes at most this many directions, and one for every few rows.
MAX_DIRECTIONS = 150
ROWS_A_DIRECTION = 5
# In units of a function's variance. Directions with less are exact relations, or decided by a few rows.
NEGLIGIBLE_VARIANCE = 1e-3
JITTER = 1e-4
SHARE_STEPS = 100
# The shares only weigh the noise and set the expected means, so a step smaller than this ends a search.
SETTLED = 1e-5
# A weak pull toward the old shares, for those that nothing else determines.
USUAL_CHANGE_OF_SHARE = 0.25


@dataclass(frozen=True)
class Samples:
    """The rows of both samples. Tables are function-major: validation rows by class, and then the target's."""

    # k×n
    columns: Floats
    # The validation rows of each class. None is 0.
    counts: Integers
    # The target's class shares, roughly. They say how much each validation row's noise matters.
    shares: Floats

    @cached_property
    def valid_rows(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def target_rows(self) -> int:
        return int(self.columns.shape[1] - self.valid_rows)

    def class_means(self, table: Floats) -> Floats:
        starts = self.counts.cumsum() - self.counts
        return np.add.reduceat(table[:, : self.valid_rows], starts, axis=1) / self.counts

    def target_mean(self, table: Floats) -> Floats:
        return table[:, self.valid_rows :].mean(1)

    @cached_property
    def confusion(self) -> Floats:
        return self.class_means(self.columns)

    def with_shares_from_scores(self) -> "Samples":
        """EM on the mean scores, stopped early, so that shares which the scores barely see stay as they were."""
        shares, observed = self.shares, self.target_mean(self.columns)
        for _ in range(SHARE_STEPS):
            factors = (observed / np.maximum(self.confusion @ shares, 1e-12)) @ self.confusion
            shares = shares * factors + 1e-12
            if factors.max() < 1 + SETTLED:
                break
        return replace(self, shares=shares / shares.sum())

    @cached_property
    def effective_valid_rows(self) -> float:
        """What the validation rows are worth once they are weighted to the new shares."""
        return float(1 / (self.shares**2 / self.counts).sum())

    @property
    def smaller_side(self) -> float:
        return min(self.effective_valid_rows, self.target_rows)

    def noise_weights(self) -> tuple[Floats, Floats]:
        """Two weightings of the centred rows. Each gives the covariance of a target mean less a mixture of class means.

        The first pools the samples, and is right for sparse functions. The second keeps each class's own
        covariance, and is right where a rare class has become common. A test must reject under both.
        """
        valid, target = self.effective_valid_rows, self.target_rows
        by_class = self.shares / np.maximum(self.counts - 1, 1)
        pooled = np.append(np.repeat(valid * by_class, self.counts), np.ones(target)) / (valid + target)
        own = np.append(np.repeat(by_class * self.shares / self.counts, self.counts), np.zeros(target))
        return pooled * (1 / valid + 1 / target), pooled / target + own

    def centred(self, table: Floats) -> Floats:
        means = np.column_stack([self.class_means(table), self.target_mean(table)])
        return table - np.repeat(means, np.append(self.counts, self.target_rows), axis=1)

    def standard_errors(self, centred: Floats) -> Floats:
        variances = (centred**2 @ np.column_stack(self.noise_weights())).max(1)
        return np.sqrt(np.maximum(variances, NEGLIGIBLE_VARIANCE / self.smaller_side))


def kurtosis(table: Floats) -> Floats:
    """For an indicator, about one over its rate."""
    squares = (table - table.mean(1, keepdims=True)) ** 2
    variances = squares.mean(1)
    return np.einsum("fn,fn->f", squares, squares) / table.shape[1] / np.maximum(variances**2, 1e-100)


def tail(scores: Floats, carrying_rows: Floats) -> Floats:
    """Two-sided p-values of z-scores, allowing for the most skew that so few rows can have (Wilson and Hilferty)."""
    from scipy.special import ndtr

    skew = 1 / np.sqrt(carrying_rows)
    return np.minimum(2 * ndtr(-(6 / skew * (np.cbrt(1 + skew * np.abs(scores) / 2) - 1) + skew / 6)), 1)


def hotelling(difference: Floats, covariance: Floats, unit: float, rows: float) -> float:
    """The p-value of a difference whose covariance was estimated from `rows`. One row's variance counts as `unit`."""
    from scipy.special import fdtrc

    variances, directions = np.linalg.eigh(covariance)
    kept = variances > NEGLIGIBLE_VARIANCE * unit
    rank = int(kept.sum())
    if not 0 < rank < rows - 1:
        return 1.0
    statistic = ((difference @ directions[:, kept]) ** 2 / variances[kept]).sum()
    return float(fdtrc(rank, rows - rank - 1, statistic * (rows - rank - 1) / (rank * (rows - 2))))


def mixture_p_value(samples: Samples, table: Floats, carrying_rows: Floats, lots: Callable[[], Integers]) -> float:
    """Tests all the standardised functions together, and each alone, since one among hundreds is lost in the sum."""
    # The jitter makes the confusion matrix invertible. A share that the scores cannot see then gets a huge variance.
    columns = samples.columns
    if np.linalg.cond(samples.confusion, 1) > 1 / JITTER:
        columns = columns + JITTER * noise(lots(), len(columns))
    unmixing = np.linalg.inv(samples.class_means(columns))
    # Each function, less what the row's scores predict of it. Its mean is 0 in every class, and so in any mixture.
    residuals = table - (samples.class_means(table) @ unmixing) @ columns
    misfit, centred = samples.target_mean(residuals), samples.centred(residuals)
    singly = tail(misfit / samples.standard_errors(centred), carrying_rows)
    if len(columns) <= FEW_CLASSES:
        singly = np.append(singly, _negative_share(samples, unmixing @ columns))
    jointly = joint_p_value(samples, misfit, centred)
    return min(1.0, 2 * jointly, 2 * len(singly) * float(singly.min()))


def _negative_share(samples: Samples, readings: Floats) -> float:
    """Scores can move further than any shares would take them. A row's readings average to the shares."""
    shortfall = np.minimum(samples.target_mean(readings), 0) / samples.standard_errors(samples.centred(readings))
    return len(readings) * float(tail(shortfall, samples.smaller_side / kurtosis(readings)).min())


def joint_p_value(samples: Samples, misfit: Floats, centred: Floats) -> float:
    """Of all the misfits together. It sees correlated functions drift apart, though each moves little."""
    weightings = samples.noise_weights()
    # What each covariance is worth in rows of equal weight (Satterthwaite).
    rows = [float(weights.sum() ** 2 / (weights**2).sum()) for weights in weightings]
    directions = int(np.clip(min(rows) / ROWS_A_DIRECTION, 1, MAX_DIRECTIONS))
    if len(misfit) > directions:
        sketch = np.random.default_rng(0).standard_normal((directions, len(misfit))) / np.sqrt(len(misfit))
        misfit, centred = sketch @ misfit, sketch @ centred
    unit = 1 / samples.effective_valid_rows + 1 / samples.target_rows
    weighted = (centred * np.sqrt(weights) for weights in weightings)
    return max(hotelling(misfit, each @ each.T, unit, worth) for each, worth in zip(weighted, rows, strict=True))


def best_shares(samples: Samples, table: Floats) -> Floats:
    """The shares that explain most of the functions, so that one feature's own move is not blamed on the others."""
    shares = samples.shares
    if len(shares) > FEW_CLASSES:
        return shares

    from scipy.optimize import nnls

    table = np.vstack([table, samples.columns])
    errors = samples.standard_errors(samples.centred(table))
    # How far each class's mean is from the target's. The right mixture of these is 0.
    gaps = (samples.class_means(table) - samples.target_mean(table)[:, None]) / errors[:, None]
    old_shares = samples.counts / samples.valid_rows
    gaps = np.vstack([gaps, (np.eye(len(shares)) - old_shares[:, None]) / USUAL_CHANGE_OF_SHARE])
    total = np.full(len(shares), 100 * np.abs(gaps).max() + 1)

    def cauchy_loss(candidate: Floats) -> float:
        return float(np.log1p((gaps @ candidate / 2) ** 2).sum())

    def descend(candidate: Floats) -> Floats:
        for _ in range(8):
            trusted = gaps / np.sqrt(1 + (gaps @ candidate / 2) ** 2)[:, None]
            wanted = np.append(np.zeros(len(gaps)), total[0])
            previous, candidate = candidate, nnls(np.vstack([trusted, total]), wanted, maxiter=100 * len(total))[0]
            if np.abs(candidate - previous).max() < SETTLED:
                break
        return candidate / candidate.sum()

    return min(map(descend, (shares, old_shares)), key=cauchy_loss)
