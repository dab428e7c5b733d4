"""An estimator of the new class shares as the trials see it, whether it is the library's or a user's own."""

from functools import partial

from reshift.core.checks import check_shares
from reshift.core.estimate.estimators import ESTIMATORS, Estimate, Estimator, Sample, Validation
from reshift.storage.plugins import Plugin
from reshift.studies.label_shift.authors_fits import plain_em


def estimator_for(entry: str, fits: str) -> Estimator:
    plugin = Plugin.named_by(entry)
    if plugin is not None:
        return partial(_own, plugin)
    return plain_em if (entry, fits) == ("em", "authors") else ESTIMATORS[entry]


def _own(plugin: Plugin, valid: Validation, target: Sample) -> Estimate:
    with plugin.blamed():
        returned = plugin.load()(valid.probs.T.copy(), valid.labels.copy(), target.probs.T.copy())
    shares = check_shares(returned, range(len(valid.probs)), "its result")
    return Estimate(shares / valid.label_shares, valid.label_shares)
