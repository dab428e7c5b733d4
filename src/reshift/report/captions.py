"""What each figure shows. Captions state no results."""

from collections.abc import Mapping
from typing import Any

from reshift.studies.thesis.patterns import PATTERNS, POINTS
from reshift.studies.thesis.reductions import ADJUSTER_NAMES, COMPARISONS, LOSS_NAMES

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
    sets = {"all": "all sets", "prior": "prior shift alone", "non-prior": NON_PRIOR[config["analysis"]["non_prior"]]}
    captions = {15: "Unadjusted Brier score of the sets kept.", 16: "Unadjusted log loss of the sets kept."}
    for number, each in COMPARISONS.items():
        captions[number] = (
            f"Reduction in {LOSS_NAMES[each.loss]} by {ADJUSTER_NAMES[each.left]} "
            f"(left) and {ADJUSTER_NAMES[each.right]} "
            f"(right), over {sets[each.selection]}. Rows are thirds by shift, each "
            "on its own scale. Means include the values below the axis."
        )
    return captions
