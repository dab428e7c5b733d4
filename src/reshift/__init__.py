"""Correct a classifier's probabilities after dataset shift.

The names below are the public interface. Everything in the subpackages may change.
"""

from importlib.util import find_spec
from typing import Any

from reshift import former_names
from reshift.api.adjusting import Adjuster, adjust
from reshift.api.deciding import decide
from reshift.api.decomposing import decompose
from reshift.api.diagnosing import Diagnosis, diagnose
from reshift.api.prior_estimate import PriorEstimate, estimate_prior
from reshift.api.recalibrating import Recalibrator, recalibrate
from reshift.core.bregman.generators import ConvexDivergence, Mahalanobis, SeparableDivergence
from reshift.core.errors import ConvergenceError, InputError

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

former_names.register()


def __getattr__(name: str) -> Any:
    # Public too, but loaded on first use: it needs scikit-learn, which is optional and slow to import.
    if name == "AdjustedClassifier":
        if find_spec("sklearn") is None:
            raise ModuleNotFoundError("AdjustedClassifier needs scikit-learn: pip install scikit-learn")
        from reshift.api.classifier import AdjustedClassifier

        return AdjustedClassifier
    raise AttributeError(f"module 'reshift' has no attribute {name!r}")
