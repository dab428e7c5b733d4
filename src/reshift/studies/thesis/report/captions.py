"""What each figure shows. Captions state no results."""

from collections.abc import Mapping
from typing import Any

from reshift.pipeline.methods.entrants import label_of
from reshift.studies.thesis.columns import LOSS_NAMES
from reshift.studies.thesis.comparisons import COMPARISONS, Comparison, pair_comparisons
from reshift.studies.thesis.figures.theory import PATTERNS, POINTS

NON_PRIOR = {"other": "every set but prior shift alone", "no_prior_part": "the sets with no prior shift in them"}
THEORY = {
    1: "The context C can shift the hidden variables (dotted) or the observed ones (dashed).",
    **{number: f"{name}: {POINTS:,} points of two classes." for number, name in enumerate(PATTERNS, 2)},
    9: "A Bregman divergence d(a, b) is the gap, at b, between the generator and its tangent at a.",
    10: "Brier score as a function of the prediction, when the truth is 0.7.",
    11: "Kullback-Leibler divergence, the same way.",
    12: "Itakura-Saito distance, summed over both classes, the same way.",
    13: "UGA projects two rows' predictions p onto the line Q* of the right mean. The "
    "result a* is nearer to any truth q on it, but is not a probability.",
    14: "BGA projects onto the part Q° of that line that holds probabilities.",
}
HISTOGRAMS = {
    number: f"Unadjusted {name} of the sets that were kept." for number, name in enumerate(LOSS_NAMES.values(), 15)
}


def violins(config: Mapping[str, Any], ppa: str = "ppa") -> dict[int, str]:
    return {number: _violins(each.against(ppa), config) for number, each in COMPARISONS.items()}


def pairs(config: Mapping[str, Any]) -> dict[str, str]:
    return {name: _violins(each, config) for name, each in pair_comparisons(config["figures"]["pairs"]).items()}


def _violins(comparison: Comparison, config: Mapping[str, Any]) -> str:
    sets = {"all": "all sets", "prior": "prior shift alone", "non-prior": NON_PRIOR[config["analysis"]["non_prior"]]}
    return (
        f"Reduction in {LOSS_NAMES[comparison.loss]} by {label_of(comparison.left)} (left) and "
        f"{label_of(comparison.right)} (right), over {sets[comparison.selection]}. All rows share one axis. "
        "Densities, medians and means are of all points, also those off the axis, whose share an arrow gives. "
        "A triangle marks a mean off the axis."
    )
