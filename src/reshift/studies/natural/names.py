"""The keys in the natural study's tables, and their labels."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from reshift.core.adjust.adjusters import METHODS
from reshift.pipeline.methods.entrants import label_of

Row = dict[str, Any]

# Kinds of target.
NATURAL, CONTROL = "natural", "control"

# States of knowledge.
TRUE_SHARES, LAST_PERIOD, NOTHING, LABELS = "true shares", "last period", "nothing", "labels"


class Supply(NamedTuple):
    """How many of a period's labels come at once, and how many come `delay` periods late. None is all of them."""

    at_once: int
    late: int | None
    delay: int


# Further states of knowledge, in the tasks that shift over time.
SUPPLIES = {
    "all labels, a period late": Supply(0, None, 1),
    "30 labels a period, a period late": Supply(0, 30, 1),
    "10 labels a period, at once": Supply(10, 0, 0),
    "30 labels at once, the rest two periods late": Supply(30, None, 2),
}
KNOWLEDGE = {
    TRUE_SHARES: "The new shares",
    LAST_PERIOD: "The last period's shares",
    LABELS: "{} new labels",
    **{supply: supply.capitalize() for supply in SUPPLIES},
    NOTHING: "Nothing",
}

# When nothing is known, this adjuster is `reshift estimate -o --assume-prior-shift`.
ESTIMATE = "ppa"
# Methods that are not adjusters. Each key has a hyphen, so that no user's function can have it as its name.
CALIBRATE_ONLY, RECALIBRATE_ONLY = "calibrate-only", "recalibrate-only"
GATED_BY_SCORES, GATED_BY_FEATURES = "estimate-gated-by-scores", "estimate-gated-by-features"
PLAIN_BCTS, RECALIBRATE = "plain-bcts", "shrunk-bcts"
TRACK, NEWEST, ALL_SO_FAR = "tracked-bcts", "shrunk-bcts-on-newest", "plain-bcts-on-all"
REFIT, UNCHANGED = "refit-the-model", "do-nothing"
# Ways to count the shares, and to assess the model.
SHARE = "share"
COUNT, WILSON, PPI = "count-by-posterior", "count-by-wilson", "count-by-ppi"
ASSESS, LABELS_ALONE, OLD_CALIBRATION = "assess-by-posterior", "assess-by-labels", "assess-by-old-calibration"
ASSESSORS = ASSESS, LABELS_ALONE, PPI, OLD_CALIBRATION

# Those left out repeat "bga-brier", "additive" and "bga-log".
BUILT_IN = tuple(key for key in METHODS if key not in ("bga", "uga", "multiplicative"))

_LABELS = {
    CALIBRATE_ONLY: "plain BCTS on old labels",
    RECALIBRATE_ONLY: "recalibrate on old labels",
    GATED_BY_SCORES: "PPA if the scores pass",
    GATED_BY_FEATURES: "PPA if “prior shift”",
    PLAIN_BCTS: "plain BCTS",
    RECALIBRATE: "recalibrate",
    TRACK: "track",
    NEWEST: "recalibrate on the newest",
    ALL_SO_FAR: "plain BCTS on all so far",
    REFIT: "refitting the model",
    UNCHANGED: "doing nothing",
    COUNT: "count",
    WILSON: "the labels alone (Wilson)",
    PPI: "PPI++",
    ASSESS: "assess",
    LABELS_ALONE: "the labels alone",
    OLD_CALIBRATION: "the old calibration",
}


def method_label(key: str) -> str:
    return _LABELS.get(key) or label_of(key)


def knowledge_label(knowledge: str, labelled: int) -> str:
    return KNOWLEDGE[knowledge].format(labelled)


def own_functions(keys: Iterable[str]) -> list[str]:
    """The keys that are users' plug-ins."""
    return sorted(set(keys) - set(METHODS) - set(_LABELS))
