"""An estimator of the new class shares as the trials see it, whether it is the library's or a user's own."""

from functools import partial

from reshift.core.checks import check_shares
from reshift.core.estimate.estimators import ESTIMATORS, Estimate, Estimator, Sample, Validation
from reshift.pipeline.methods.plugins import Plugin
from reshift.studies.label_shift.authors_fits import plain_em


def estimator_for(entry: str, fits: str) -> Estimator:
    plugin = Plugin.named_by(entry)
    if plugin is not None:
        return partial(_own, plugin)
    return plain_em if (entry, fits) == ("em", "authors") else ESTIMATORS[entry]


def _own(plugin: Plugin, valid: Validation, target: Sample) -> Estimate:
    # In the trials, a weight is the number of times that a row was drawn.
    rows = target.columns.T.repeat(1 if target.weights is None else target.weights.astype(int), axis=0)
    with plugin.blamed():
        returned = plugin.load()(valid.columns.T.copy(), valid.labels.copy(), rows)
    shares = check_shares(returned, range(len(valid.columns)), "its result")
    return Estimate(shares / valid.label_shares, valid.label_shares)
