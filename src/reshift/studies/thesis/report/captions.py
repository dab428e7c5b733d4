"""What each figure shows. Captions state no results."""

from collections.abc import Mapping
from typing import Any

from reshift.pipeline.methods.entrants import label_of
from reshift.studies.thesis.columns import LOSS_NAMES
from reshift.studies.thesis.comparisons import COMPARISONS, Comparison, pair_comparisons
from reshift.studies.thesis.figures.theory import PATTERNS, POINTS
from reshift.studies.thesis.heiser2019.authors_rows import AUTHORS_PPA

NON_PRIOR = {"other": "every set but prior shift alone", "no_prior_part": "the sets with no prior shift in them"}


def theory() -> dict[int, str]:
    captions = [
        "The context C can shift the hidden variables (dotted) or the observed ones (dashed).",
        *(f"{name}: {POINTS:,} points of two classes." for name in PATTERNS),
        "A Bregman divergence d(a, b) is the gap, at b, between the generator and its tangent at a.",
        "Brier score as a function of the prediction, when the truth is 0.7.",
        "Kullback-Leibler divergence, the same way.",
        "Itakura-Saito distance, summed over both classes, the same way.",
        "UGA projects two rows' predictions p onto the line Q* of the right mean. The "
        "result a* is nearer to any truth q on it, but is not a probability.",
        "BGA projects onto the part Q° of that line that holds probabilities.",
    ]
    return dict(enumerate(captions, 1))


def experiment(config: Mapping[str, Any]) -> dict[int, str]:
    captions = {
        number: f"Unadjusted {name} of the sets that were kept."
        for number, name in zip((15, 16), LOSS_NAMES.values(), strict=True)
    }
    return captions | {number: _violins(each, config) for number, each in COMPARISONS.items()}


def of_the_author(config: Mapping[str, Any]) -> dict[int, str]:
    return {number: _violins(each.against(AUTHORS_PPA), config) for number, each in COMPARISONS.items()}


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
