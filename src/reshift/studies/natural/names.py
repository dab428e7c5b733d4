"""The keys in the natural study's tables, and their labels."""

from collections.abc import Iterable

from reshift.core.adjust.adjusters import METHODS
from reshift.studies.entrants import label_of

# Kinds of target.
NATURAL, CONTROL = "natural", "control"

# States of knowledge.
TRUE_SHARES, LAST_PERIOD, NOTHING, LABELS = "true shares", "last period", "nothing", "labels"

# Methods that are not adjusters. `reshift estimate -o` is the adjuster "ppa" when nothing is known.
ESTIMATE = "ppa"
# Each key has a hyphen, so that no user's function can have it as its name.
CALIBRATE_ONLY = "calibrate-only"
GATED_BY_SCORES, GATED_BY_FEATURES = "estimate-gated-by-scores", "estimate-gated-by-features"
PLAIN_BCTS, RECALIBRATE = "plain-bcts", "shrunk-bcts"

# Those left out repeat "bga-brier", "additive" and "bga-log".
BUILT_IN = tuple(key for key in METHODS if key not in ("bga", "uga", "multiplicative"))

LOSS_NAMES = {"brier": "Brier score", "log": "log loss"}

_LABELS = {
    CALIBRATE_ONLY: "calibrate at home only",
    GATED_BY_SCORES: "PPA if the scores pass",
    GATED_BY_FEATURES: "PPA if “prior shift”",
    PLAIN_BCTS: "plain BCTS",
    RECALIBRATE: "recalibrate",
}


def method_label(key: str) -> str:
    return _LABELS.get(key) or label_of(key)


def own_functions(keys: Iterable[str]) -> list[str]:
    """The keys that are users' plug-ins."""
    return sorted(set(keys) - set(METHODS) - set(_LABELS))
