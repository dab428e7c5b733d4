"""Features of two samples, and the bounded functions of them whose means a diagnosis compares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reshift.core.arrays import Floats, Integers

# Rarer categories are counted together.
MAX_CATEGORIES = 30
# In standard deviations. Beyond it, one wild value would outweigh the other rows.
CLIP = 3.0
CONFIDENCE_QUANTILES = (0.2, 0.4, 0.6, 0.8)
# With more classes, a function for each would be too many, and each too sparse.
FEW_CLASSES = 50
# The digits that a file may have kept of each number. With fewer, it holds other data.
DIGITS = np.arange(6, 13)[:, None]
# Scores are trusted to this. It is no round number, since rounded scores differ by those.
SCORE_MARGIN = 3.3e-5

Aspect = Literal["mean", "spread", "gaps", "category", "rare categories", "scores"]


@dataclass(frozen=True)
class Feature:
    """One column in both samples: numbers with NaN for a gap, or places among `categories` with −1 for a gap."""

    name: str
    valid: Floats
    target: Floats
    categories: Sequence[str] | None = None

    def take(self, valid_rows: Integers | slice, target_rows: Integers | slice) -> "Feature":
        return replace(self, valid=self.valid[valid_rows], target=self.target[target_rows])

    @property
    def most_probes(self) -> int:
        return 3 if self.categories is None else min(len(self.categories), MAX_CATEGORIES) + 2


@dataclass(frozen=True)
class Probe:
    """A function of one feature or of the scores, on the validation rows and then the target's."""

    values: Floats
    aspect: Aspect
    feature: Feature | None = None
    category: str | None = None


def feature_probes(feature: Feature) -> list[Probe]:
    values = np.concatenate([feature.valid, feature.target])
    if feature.categories is None:
        return _number_probes(feature, values.astype(float, copy=False))
    counts = np.bincount(values[values >= 0], minlength=len(feature.categories))
    # Categories that tie at the cut are all rare: any choice among them could favour one sample.
    cut = np.sort(counts)[-MAX_CATEGORIES - 1] if len(counts) > MAX_CATEGORIES else 0
    common = np.flatnonzero(counts > cut).tolist()
    probes = [Probe(values == code, "category", feature, feature.categories[code]) for code in common]
    if cut:
        probes.append(Probe((values >= 0) & ~np.isin(values, common), "rare categories", feature))
    return [*probes, Probe(values < 0, "gaps", feature)]


def _number_probes(feature: Feature, values: Floats) -> list[Probe]:
    known = np.isfinite(values)
    gaps = [] if known.all() else [Probe(~known, "gaps", feature)]
    present = np.sort(values[known])
    if len(present) == 0 or present[0] == present[-1]:
        return gaps
    # Quantiles, unlike the standard deviation, ignore a code such as −999999 in a few rows.
    quantiles = present[(np.array([0.16, 0.5, 0.84]) * len(present)).astype(int)]
    size = np.abs(quantiles).max()
    step = max(_stored_step(side, size) for side in np.split(values, [len(feature.valid)]))

    def steps_from_middle(numbers: Floats) -> Floats:
        steps = np.rint(numbers / step) - np.rint(quantiles[1] / step)
        # Rounding twice can leave one value a step apart in the two samples.
        return np.where(np.abs(steps) > 1, steps, 0)

    low, _, high = steps_from_middle(quantiles)
    deviations = steps_from_middle(np.where(known, values, quantiles[1]))
    unit = (high - low) / 2 or np.abs(deviations).mean()
    if unit == 0:
        return gaps
    standard = np.clip(deviations, -CLIP * unit, CLIP * unit) / unit
    spread = [Probe(np.abs(standard), "spread", feature)] if standard.min() < 0 < standard.max() else []
    return [Probe(standard, "mean", feature), *spread, *gaps]


def _stored_step(values: Floats, size: float) -> float:
    """How coarsely numbers of this size may have been stored, to judge by the digits that these values have."""
    distinct = np.unique(values[np.isfinite(values) & (values != 0)])
    examples = distinct[:: 1 + len(distinct) // 50]
    size = size or float(np.abs(examples).min(initial=1))

    def by_digits(numbers: Floats | float) -> Floats:
        return 10.0 ** (np.floor(np.log10(np.abs(numbers))) + 1 - DIGITS)

    def fits(steps: Floats) -> Floats:
        rounded = np.rint(examples / steps) * steps
        same = (np.abs(rounded - examples) <= 1e-14 * np.abs(examples)) | (rounded.astype(np.float32) == examples)
        return same.all(1)

    with np.errstate(all="ignore"):
        by_decimals = 10.0**-DIGITS
        steps = [*by_digits(size)[fits(by_digits(examples)), 0], *by_decimals[fits(by_decimals), 0]]
        if (examples.astype(np.float32) == examples).all():
            steps.append(2.0 ** (np.floor(np.log2(size)) - 23))
    return float(max([1e-13 * size, 1e-300, *steps]))


def score_probes(probs: Floats) -> list[Probe]:
    """The shape of the n×k scores. Their means are left out, since those are spent on reading the shares."""
    confidence = probs.max(1)
    edges = np.quantile(confidence, CONFIDENCE_QUANTILES, method="lower") + SCORE_MARGIN
    steps = {int(above.sum()): above for above in confidence > edges[:, None]}
    # Near 0, a root would magnify the last digit.
    roots = list(np.sqrt(np.maximum(probs.T, 3 * SCORE_MARGIN))) if probs.shape[1] <= FEW_CLASSES else []
    return [Probe(values, "scores") for values in (confidence, *steps.values(), *roots)]
