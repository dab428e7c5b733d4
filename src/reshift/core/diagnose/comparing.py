"""Which kind of shift lies between labelled validation rows and unlabelled target rows?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from reshift.core.arrays import Floats, Integers, class_shares
from reshift.core.blocks import spans
from reshift.core.diagnose.diagnosis import LEVEL, MIN_ROWS, OTHER_SHIFT, Diagnosis, Evidence, verdict_of
from reshift.core.diagnose.features import FEW_CLASSES, SCORE_MARGIN, Feature, Probe, feature_probes, score_probes
from reshift.core.diagnose.mixture import Samples, best_shares, hotelling, kurtosis, mixture_p_value, tail
from reshift.core.diagnose.sampling import lots, sampled, sampled_by_class

# Each side is subsampled to about this many values, but never below these rows.
MAX_CELLS = 2_000_000
MIN_SAMPLED_ROWS = 3_000
# How far six digits can be from a score.
SCORE_ROUNDING = 1e-6
# A function's mean is near enough to normal if about this many rows carry it.
MIN_CARRYING_ROWS = 5


def diagnose(
    valid_probs: Floats, valid_labels: Integers, target_probs: Floats, features: Sequence[Feature] = ()
) -> Diagnosis:
    """The probabilities are n×k and checked, and every class has a validation row. The result is not random."""
    classes = valid_probs.shape[1]
    most = max(MAX_CELLS // (2 * classes + 5 + sum(each.most_probes for each in features)), MIN_SAMPLED_ROWS)
    # Small samples with telling scores need none.
    valid_lots = cache(lambda: lots(valid_probs, (each.valid for each in features), valid_labels))
    unlabelled = np.full(len(target_probs), classes)
    target_lots = cache(lambda: lots(target_probs, (each.target for each in features), unlabelled))
    by_class = sampled_by_class(valid_labels, classes, valid_lots, most)
    valid_rows, target_rows = np.concatenate(by_class), sampled(np.arange(len(target_probs)), target_lots, most)

    def kept_lots() -> Integers:
        return np.append(valid_lots()[valid_rows], target_lots()[target_rows])

    probs = np.vstack([valid_probs[valid_rows], target_probs[target_rows]], dtype=float)
    probs.clip(0, 1, out=probs)
    old_shares = class_shares(valid_labels, classes)
    samples = Samples(probs.T, np.array([len(rows) for rows in by_class]), old_shares).with_shares_from_scores()

    probes = score_probes(probs)
    probes += [probe for each in features for probe in feature_probes(each.take(valid_rows, target_rows))]
    probes, table, carrying_rows = _testable(probes, samples)
    samples = replace(samples, shares=best_shares(samples, table))
    p_prior_shift = mixture_p_value(samples, table, carrying_rows, kept_lots) if probes else 1.0
    # The scores see a change of shares best, so they get nine tenths of the level.
    p_no_shift = min(
        1.0,
        _scores_moved(valid_probs, target_probs) / 0.9,
        _functions_moved(samples, table, carrying_rows, old_shares) / 0.1,
    )

    tested = {probe.feature.name for probe in probes if probe.feature is not None}
    untested = tuple(each.name for each in features if each.name not in tested)
    enough_rows = samples.smaller_side >= MIN_ROWS
    verdict = verdict_of(p_no_shift, p_prior_shift, bool(tested), enough_rows)
    evidence = _evidence(samples, probes, table, carrying_rows) if verdict == OTHER_SHIFT and tested else ()
    return Diagnosis(verdict, p_no_shift, p_prior_shift, evidence, len(tested), enough_rows, untested)


def _testable(probes: list[Probe], samples: Samples) -> tuple[list[Probe], Floats, Floats]:
    """The probes that vary in enough rows, their standardised values, and how many rows carry each."""
    table = np.array([probe.values for probe in probes], float)
    table -= table.mean(1, keepdims=True)
    spreads = np.sqrt(np.einsum("fn,fn->f", table, table) / table.shape[1])
    carrying_rows = samples.smaller_side / np.maximum(kurtosis(table), 1)
    kept = np.flatnonzero((spreads > 3 * SCORE_MARGIN) & (carrying_rows >= MIN_CARRYING_ROWS))
    return [probes[place] for place in kept], table[kept] / spreads[kept, None], carrying_rows[kept]


def _scores_moved(valid: Floats, target: Floats) -> float:
    """A p-value from all the rows, since a rare class can triple without showing in a subsample."""
    if valid.shape[1] > FEW_CLASSES:
        return _predictions_moved(_predicted(valid), _predicted(target))
    rows, means = len(valid) + len(target), [probs.mean(0, dtype=float) for probs in (valid, target)]
    centre = (len(valid) * means[0] + len(target) * means[1]) / rows
    blocks = (probs[span] - centre for probs in (valid, target) for span in spans(*probs.shape))
    covariance = sum((block.T @ block for block in blocks), np.zeros((len(centre), len(centre)))) / rows
    spreads = np.maximum(np.sqrt(np.diag(covariance)), SCORE_MARGIN)
    unit = 1 / len(valid) + 1 / len(target)
    moves = means[1] - means[0]
    moves -= moves.clip(-SCORE_ROUNDING, SCORE_ROUNDING)
    return hotelling(moves / spreads, unit * covariance / np.outer(spreads, spreads), unit, rows)


def _predicted(probs: Floats) -> Integers:
    """The first of the classes that tie but for their last digits."""
    blocks = (probs[span] for span in spans(*probs.shape))
    return np.concatenate([(each >= each.max(1, keepdims=True) - SCORE_MARGIN).argmax(1) for each in blocks])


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

    def means(of: Floats) -> Floats:
        """Over the rows with no gap: as expected, and as observed."""
        sums = np.array([np.where(known, of, 0), known])
        both = samples.class_means(sums) @ shares, samples.target_mean(sums)
        return np.array([total / count if count else np.nan for total, count in both])

    # From the clipped values, so that a few wild ones neither make nor hide it.
    clipped = probe.values.astype(float)
    centres = means(clipped)
    spread = np.sqrt(np.maximum(means(clipped**2) - centres**2, 0).mean())
    size = abs(centres[1] - centres[0]) / spread if spread > 1e-6 else np.inf
    expected, observed = means(values).tolist()
    return Evidence(probe.feature.name, probe.aspect, probe.category, expected, observed, score, float(size))
