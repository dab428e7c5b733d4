"""What is asked of the objects that release 0.3 pickled and saved. Its answers stand beside the files, in `v3`."""

import numpy as np

from tests.released import pickled
from tests.released.pickled import AGES, REGIONS, ROWS, of_adjuster

# The last group was not seen in fitting.
LATER_REGIONS = ["n", "s", "s", "new"]
# The first row lies in the tail that a floor lifts.
EXTREME_ROWS = np.array([[1, 1e-200, 1e-30], *ROWS[1:]])


def of_grouped_recalibrator(fitted):
    corrected = [fitted.transform(EXTREME_ROWS, by=LATER_REGIONS, unknown=unknown) for unknown in (None, "keep")]
    return [*corrected, fitted.group_scales_, fitted.group_biases_, fitted.label_counts_]


def of_both_steps(adjuster):
    # Logarithms show the floor, which the probabilities themselves are too small for.
    corrected = np.log(adjuster.transform(EXTREME_ROWS, by=LATER_REGIONS))
    return [corrected, *of_adjuster(adjuster, REGIONS), adjuster.group_guarantees_["n"], adjuster.unknown]


def of_history(history):
    table = [history.table[column] for column in ("period", "labels_known", "loss_after", "scale")]
    gains = [history.gain.estimate, history.gain.low, history.gain.high, history.compared_gain.estimate]
    return [history.probs, history.correction.transform(ROWS), *table, *gains, history.harmed, bool(str(history))]


def of_count(found):
    return [found.shares, found.low, found.high, found.level, found.classes, found.groups]


PICKLED = pickled.QUESTIONS | {
    "adjuster-both-steps": of_both_steps,
    "adjuster-ppa-mean": of_adjuster,
    "classifier-calibrated": pickled.QUESTIONS["classifier"],
    "count": of_count,
    "count-groups": of_count,
    "diagnosis": lambda found: [*pickled.of_diagnosis(found), found.evidence[0].size, found.untested],
    "estimate": lambda estimate: [*pickled.of_estimate(estimate), estimate.interval_method("analytic")],
    "history": of_history,
    "recalibrator-groups": of_grouped_recalibrator,
}

SAVED = {
    "both-steps": of_both_steps,
    "overlapping-ranges": lambda adjuster: of_adjuster(adjuster, [REGIONS, AGES]),
    "closed-class": lambda adjuster: [adjuster.transform(ROWS), adjuster.source_prior, adjuster.classes_],
    "additive": lambda adjuster: [adjuster.transform(ROWS)],
    "itakura-saito": of_adjuster,
    "vector-scale": lambda adjuster: [adjuster.transform(ROWS)],
    "matrix-scale-on-logits": lambda adjuster: [adjuster.transform(3 * ROWS)],
    "named-column": lambda adjuster: [adjuster.transform([0.2, 0.6]), adjuster.column_],
}
