"""Which kind of shift lies between labelled validation rows and unlabelled target rows?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reshift.core.arrays import Floats, Integers, class_shares, rows_by_code
from reshift.core.blocks import spans
from reshift.core.diagnose.features import FEW_CLASSES, Aspect, Feature, Probe, feature_probes, score_probes
from reshift.core.diagnose.mixture import (
    MIN_CARRYING_ROWS,
    Samples,
    best_shares,
    hotelling,
    kurtosis,
    mixture_p_value,
    tail,
)

Verdict = Literal["no shift", "prior shift", "other shift", "cannot tell"]
NO_SHIFT: Verdict = "no shift"
PRIOR_SHIFT: Verdict = "prior shift"
OTHER_SHIFT: Verdict = "other shift"
CANNOT_TELL: Verdict = "cannot tell"
VERDICTS = (NO_SHIFT, PRIOR_SHIFT, OTHER_SHIFT, CANNOT_TELL)

# Of each of the two tests, so that rows which have not shifted raise an alarm one time in twenty at most.
LEVEL = 0.025
# With fewer rows on either side, a test that passes shows nothing.
MIN_ROWS = 30
# Each side is subsampled to about this many values, but never below these rows.
MAX_CELLS = 2_000_000
MIN_SAMPLED_ROWS = 3_000
MIN_SAMPLED_CLASS_ROWS = 10


@dataclass(frozen=True)
class Evidence:
    """A feature that moved in a way that new class shares cannot explain.

    Attributes:
        feature: its name.
        aspect: what moved most: "mean", "spread", "gaps", "category" or "rare categories".
        category: which one, if the aspect is "category".
        expected: the mean, the mean distance from the median, or the share of rows, under the best-fitting shares.
        observed: the same in the target.
        z: the difference in standard errors.
    """

    feature: str
    aspect: Aspect
    category: str | None
    expected: float
    observed: float
    z: float

    def __str__(self) -> str:
        if self.aspect in ("mean", "spread"):
            return f"{self.feature!r}: {self.aspect} {self.observed:.4g}, expected {self.expected:.4g}"
        state = {"gaps": "missing", "category": repr(self.category), "rare categories": "a rare category"}[self.aspect]
        return f"{self.feature!r}: {state} in {self.observed:.1%} of rows, expected {self.expected:.1%}"


@dataclass(frozen=True)
class Findings:
    verdict: Verdict
    # Against "nothing moved", and against "only the class shares moved".
    p_no_shift: float
    p_prior_shift: float
    # Strongest first. It is empty unless the verdict is "other shift".
    evidence: tuple[Evidence, ...]
    # Those that varied enough to be tested.
    features_tested: int
    enough_rows: bool


def diagnose(
    valid_probs: Floats, valid_labels: Integers, target_probs: Floats, features: Sequence[Feature] = ()
) -> Findings:
    """The probabilities are n×k and checked, and every class has a validation row. The result is not random."""
    rng = np.random.default_rng(0)
    classes = valid_probs.shape[1]
    most = max(MAX_CELLS // (2 * classes + 5 + sum(each.most_probes for each in features)), MIN_SAMPLED_ROWS)
    by_class = _sampled_by_class(valid_labels, classes, most, rng)
    valid_rows, target_rows = np.concatenate(by_class), _sampled(np.arange(len(target_probs)), most, rng)
    probs = np.vstack([valid_probs[valid_rows], target_probs[target_rows]], dtype=float)
    probs.clip(0, 1, out=probs)
    old_shares = class_shares(valid_labels, classes)
    samples = Samples(probs.T, np.array([len(rows) for rows in by_class]), old_shares).with_shares_from_scores()

    probes = score_probes(probs)
    probes += [probe for each in features for probe in feature_probes(each.take(valid_rows, target_rows))]
    probes, table, carrying_rows = _testable(probes, samples)
    samples = replace(samples, shares=best_shares(samples, table))
    p_prior_shift = mixture_p_value(samples, table, carrying_rows, rng) if probes else 1.0
    # The scores see a change of shares best, so they get nine tenths of the level.
    p_no_shift = min(
        1.0,
        _scores_moved(valid_probs, target_probs) / 0.9,
        _functions_moved(samples, table, carrying_rows, old_shares) / 0.1,
    )

    tested = len({id(probe.feature) for probe in probes if probe.feature is not None})
    enough_rows = samples.smaller_side >= MIN_ROWS
    verdict = _verdict(p_no_shift, p_prior_shift, tested > 0, enough_rows)
    evidence = _evidence(samples, probes, table, carrying_rows) if verdict == OTHER_SHIFT and tested else ()
    return Findings(verdict, p_no_shift, p_prior_shift, evidence, tested, enough_rows)


def _verdict(p_no_shift: float, p_prior_shift: float, has_features: bool, enough_rows: bool) -> Verdict:
    if p_prior_shift < LEVEL:
        return OTHER_SHIFT
    if not enough_rows:
        return CANNOT_TELL
    if p_no_shift >= LEVEL:
        return NO_SHIFT
    return PRIOR_SHIFT if has_features else CANNOT_TELL


def _sampled(rows: Integers, most: int, rng: np.random.Generator) -> Integers:
    return rows if len(rows) <= most else np.sort(rng.choice(rows, most, replace=False))


def _sampled_by_class(labels: Integers, classes: int, most: int, rng: np.random.Generator) -> list[Integers]:
    """Thins the large classes only, since the rare ones limit the test."""
    cap = len(labels) if len(labels) <= most else max(most // classes, MIN_SAMPLED_CLASS_ROWS)
    by_class = rows_by_code(labels, classes)
    return [_sampled(rows, max(cap, most * len(rows) // len(labels)), rng) for rows in by_class]


def _testable(probes: list[Probe], samples: Samples) -> tuple[list[Probe], Floats, Floats]:
    """The probes that vary in enough rows, their standardised values, and how many rows carry each."""
    table = np.array([probe.values for probe in probes], float)
    table -= table.mean(1, keepdims=True)
    spreads = np.sqrt(np.einsum("fn,fn->f", table, table) / table.shape[1])
    carrying_rows = samples.smaller_side / np.maximum(kurtosis(table), 1)
    kept = np.flatnonzero((spreads > 1e-9) & (carrying_rows >= MIN_CARRYING_ROWS))
    return [probes[place] for place in kept], table[kept] / spreads[kept, None], carrying_rows[kept]


def _scores_moved(valid: Floats, target: Floats) -> float:
    """A p-value from all the rows, since a rare class can triple without showing in a subsample."""
    if valid.shape[1] > FEW_CLASSES:
        return _predictions_moved(valid.argmax(1), target.argmax(1))
    rows, means = len(valid) + len(target), [probs.mean(0, dtype=float) for probs in (valid, target)]
    centre = (len(valid) * means[0] + len(target) * means[1]) / rows
    blocks = (probs[span] - centre for probs in (valid, target) for span in spans(*probs.shape))
    covariance = sum((block.T @ block for block in blocks), np.zeros((len(centre), len(centre)))) / rows
    spreads = np.maximum(np.sqrt(np.diag(covariance)), 1e-7)
    unit = 1 / len(valid) + 1 / len(target)
    return hotelling((means[1] - means[0]) / spreads, unit * covariance / np.outer(spreads, spreads), unit, rows)


def _predictions_moved(valid: Integers, target: Integers) -> float:
    """Pearson's test on how often each class is predicted."""
    from scipy.special import chdtrc

    both = np.bincount(np.concatenate([valid, target]))
    in_target, both = np.bincount(target, minlength=len(both))[both > 0], both[both > 0]
    rate = len(target) / both.sum()
    statistic = ((in_target - rate * both) ** 2 / (both * rate * (1 - rate))).sum()
    return float(chdtrc(max(len(both) - 1, 1), statistic))


def _functions_moved(samples: Samples, table: Floats, carrying_rows: Floats, old_shares: Floats) -> float:
    if len(table) == 0:
        return 1.0
    error = np.sqrt(1 / samples.target_rows + (old_shares**2 / samples.counts).sum())
    moves = samples.target_mean(table) - samples.class_means(table) @ old_shares
    return len(table) * float(tail(moves / error, carrying_rows).min())


def _evidence(samples: Samples, probes: list[Probe], table: Floats, carrying_rows: Floats) -> tuple[Evidence, ...]:
    of_features = [place for place, probe in enumerate(probes) if probe.feature is not None]
    table = table[of_features]
    shares = best_shares(samples, table)
    misfit = samples.target_mean(table) - samples.class_means(table) @ shares
    scores = misfit / samples.standard_errors(samples.centred(table))
    significant = len(table) * tail(scores, carrying_rows[of_features]) < LEVEL
    strongest: dict[int, Evidence] = {}
    for place in np.argsort(-np.abs(scores), kind="stable"):
        probe = probes[of_features[place]]
        if significant[place] and id(probe.feature) not in strongest:
            strongest[id(probe.feature)] = _in_own_units(samples, probe, shares, float(scores[place]))
    return tuple(strongest.values())


def _in_own_units(samples: Samples, probe: Probe, shares: Floats, score: float) -> Evidence:
    assert probe.feature is not None
    values = probe.values.astype(float)
    if probe.aspect in ("mean", "spread"):
        values = np.concatenate([probe.feature.valid, probe.feature.target], dtype=float)
    known = np.isfinite(values)
    if probe.aspect == "spread":
        values = np.abs(values - np.median(values[known]))
    sums = np.array([np.where(known, values, 0), known])
    expected, observed = samples.class_means(sums) @ shares, samples.target_mean(sums)
    means = [float(total / count) if count else np.nan for total, count in (expected, observed)]
    return Evidence(probe.feature.name, probe.aspect, probe.category, means[0], means[1], score)
