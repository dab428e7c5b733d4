"""What stands in for the internal names in released pickles."""

from math import nan
from types import SimpleNamespace

from reshift.core.diagnose import diagnosis


class Fields(SimpleNamespace):
    """A record of an earlier release, as a bag of the fields that it had then."""


Estimation = Family = Grouping = Matching = Predictions = Recalibration = Rule = Fields
SavedAdjuster = SavedRecalibrator = Scaling = Fields
# The name of a loss that was left at its default.
Unstated = str
# The estimators' functions become their methods' names. A `Matching` says whether the gap is "hard" or "soft".
_em, _em_on_confusion, _invert, _regularise = "em", "mlls-cm", "bbse-{}", "rlls-{}"


class Evidence(diagnosis.Evidence):
    """Release 0.2 measured no size."""

    size = nan
