"""Correct a classifier's probabilities after dataset shift.

The names below are the public interface. Everything in the subpackages may change.
"""

import sys
from importlib.util import find_spec
from typing import Any

from reshift.api.adjusting import Adjuster, adjust
from reshift.api.deciding import decide
from reshift.api.decomposing import decompose
from reshift.api.diagnosing import Diagnosis, diagnose
from reshift.api.prior_estimate import PriorEstimate, estimate_prior
from reshift.api.recalibrating import Recalibrator, recalibrate
from reshift.core.errors import ConvergenceError, InputError
from reshift.core.generators import ConvexDivergence, Mahalanobis, SeparableDivergence

__all__ = [
    "Adjuster",
    "ConvergenceError",
    "ConvexDivergence",
    "Diagnosis",
    "InputError",
    "Mahalanobis",
    "PriorEstimate",
    "Recalibrator",
    "SeparableDivergence",
    "adjust",
    "decide",
    "decompose",
    "diagnose",
    "estimate_prior",
    "recalibrate",
]

# An estimate that release 0.1 pickled asks for its classes under these names.
sys.modules["reshift.api.estimating"] = sys.modules["reshift.api.prior_estimate"]
sys.modules["reshift.core.estimation"] = sys.modules["reshift.core.inference"]


def __getattr__(name: str) -> Any:
    # Public too, but loaded on first use: it needs scikit-learn, which is optional and slow to import.
    if name == "AdjustedClassifier":
        if find_spec("sklearn") is None:
            raise ModuleNotFoundError("AdjustedClassifier needs scikit-learn: pip install scikit-learn")
        from reshift.api.classifier import AdjustedClassifier

        return AdjustedClassifier
    raise AttributeError(f"module 'reshift' has no attribute {name!r}")
