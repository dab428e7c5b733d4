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
    common = np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]
    probes = [Probe(values == code, "category", feature, feature.categories[code]) for code in common if counts[code]]
    if np.count_nonzero(counts) > MAX_CATEGORIES:
        probes.append(Probe((values >= 0) & ~np.isin(values, common), "rare categories", feature))
    return [*probes, Probe(values < 0, "gaps", feature)]


def _number_probes(feature: Feature, values: Floats) -> list[Probe]:
    known = np.isfinite(values)
    gaps = [] if known.all() else [Probe(~known, "gaps", feature)]
    present = values[known]
    if len(present) == 0 or present.min() == present.max():
        return gaps
    # Quantiles, unlike the standard deviation, ignore a code such as −999999 in a few rows.
    low, middle, high = np.sort(present)[(np.array([0.16, 0.5, 0.84]) * len(present)).astype(int)]
    deviations = np.where(known, values - middle, 0)
    unit = (high - low) / 2 or np.abs(deviations).mean()
    standard = np.clip(deviations, -CLIP * unit, CLIP * unit) / unit
    spread = [Probe(np.abs(standard), "spread", feature)] if standard.min() < 0 < standard.max() else []
    return [Probe(standard, "mean", feature), *spread, *gaps]


def score_probes(probs: Floats) -> list[Probe]:
    """The shape of the n×k scores. Their means are left out, since those are spent on reading the shares."""
    confidence = probs.max(1)
    steps = [confidence > edge for edge in np.unique(np.quantile(confidence, CONFIDENCE_QUANTILES))]
    roots = list(np.sqrt(probs.T)) if probs.shape[1] <= FEW_CLASSES else []
    return [Probe(values, "scores") for values in (confidence, *steps, *roots)]
