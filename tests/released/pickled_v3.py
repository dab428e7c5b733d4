"""What is asked of the objects that release 0.3 pickled and saved. Its answers stand beside the files, in `v3`."""

from datetime import date

import numpy as np

from tests.released import pickled
from tests.released.pickled import AGES, REGIONS, ROWS, of_adjuster

# The last group was not seen in fitting.
LATER_REGIONS = ["n", "s", "s", "new"]
DAYS = [date(2024, 1, day) for day in (1, 2, 2, 1)]
VOTES = np.array([[1, 0, 0], [0, 0.5, 0.5], *ROWS[2:]])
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


def of_estimate_with_intervals(estimate, rows=ROWS):
    intervals = [estimate.interval(0.9, resamples=19, method=method) for method in ("bootstrap", "analytic")]
    figures = [estimate.prior, estimate.source_prior, estimate.weights]
    return [*figures, *intervals, estimate.calibrator.transform(rows), estimate.calibrator.scale]


def of_whole_history(history):
    table = [
        np.nan_to_num(column) if name != "period" else list(map(str, column)) for name, column in history.table.items()
    ]
    return [list(history.table), *table, history.probs, history.gain, history.correction.transform(ROWS)]


def of_unfitted(adjuster):
    return [adjuster.fit_transform(ROWS), adjuster.tolerance_, adjuster.loss_]


PICKLED = pickled.QUESTIONS | {
    "adjuster-both-steps": of_both_steps,
    "adjuster-ppa-mean": of_adjuster,
    "classifier-calibrated": pickled.QUESTIONS["classifier"],
    "adjuster-days": lambda fitted: [*of_adjuster(fitted, DAYS), fitted.groups_ == {"day": DAYS[:2]}],
    "adjuster-frames": lambda fitted: [fitted.transform(ROWS).to_numpy(), list(fitted.transform(ROWS))],
    "adjuster-loaded": of_both_steps,
    "adjuster-safe-log-unfitted": of_unfitted,
    "adjuster-votes": lambda fitted: [fitted.transform(VOTES), fitted.transform(VOTES[:1]), fitted.guaranteed_gain_],
    "calibrator-matrix": lambda calibrator: [calibrator.transform(np.log(ROWS)), calibrator.scale, calibrator.bias],
    "classifier-safe-log-unfitted": lambda unfitted: [unfitted.fit(ROWS).predict_proba(ROWS)],
    "count": of_count,
    "count-groups": of_count,
    "diagnosis": lambda found: [*pickled.of_diagnosis(found), found.evidence[0].size, found.untested],
    "estimate": lambda estimate: [*pickled.of_estimate(estimate), estimate.interval_method("analytic")],
    "estimate-matrix-logits": lambda estimate: of_estimate_with_intervals(estimate, np.log(ROWS)),
    "estimate-mlls-weights": of_estimate_with_intervals,
    "estimate-rlls": of_estimate_with_intervals,
    "history": of_history,
    "history-days": of_whole_history,
    "row-error": pickled.QUESTIONS["input-error"],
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
