"""Correct a classifier's probabilities after dataset shift.

The names below are the public interface. Everything in the subpackages may change.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from reshift.corrections.former.names import stand_in_for_gone_modules

# Type checkers find each name here. Programs find it in _HOMES, on first use, so that the command starts quickly.
if TYPE_CHECKING:
    from reshift.api.adjusting import Adjuster as Adjuster
    from reshift.api.adjusting import adjust as adjust
    from reshift.api.assessing import Assessment as Assessment
    from reshift.api.assessing import assess as assess
    from reshift.api.classifier import AdjustedClassifier as AdjustedClassifier
    from reshift.api.counting import Count as Count
    from reshift.api.counting import count as count
    from reshift.api.deciding import decide as decide
    from reshift.api.decomposing import decompose as decompose
    from reshift.api.diagnosing import Diagnosis as Diagnosis
    from reshift.api.diagnosing import diagnose as diagnose
    from reshift.api.loading import load as load
    from reshift.api.prior_estimate import PriorEstimate as PriorEstimate
    from reshift.api.prior_estimate import estimate_prior as estimate_prior
    from reshift.api.recalibrating import Recalibrator as Recalibrator
    from reshift.api.recalibrating import recalibrate as recalibrate
    from reshift.api.tracking import History as History
    from reshift.api.tracking import track as track
    from reshift.core.bregman.generators import ConvexDivergence as ConvexDivergence
    from reshift.core.bregman.generators import Mahalanobis as Mahalanobis
    from reshift.core.bregman.generators import SeparableDivergence as SeparableDivergence
    from reshift.core.errors import ConvergenceError as ConvergenceError
    from reshift.core.errors import InputError as InputError

_NAMES = {
    "api.adjusting": ["Adjuster", "adjust"],
    "api.assessing": ["Assessment", "assess"],
    "api.classifier": ["AdjustedClassifier"],
    "api.counting": ["Count", "count"],
    "api.deciding": ["decide"],
    "api.decomposing": ["decompose"],
    "api.diagnosing": ["Diagnosis", "diagnose"],
    "api.loading": ["load"],
    "api.prior_estimate": ["PriorEstimate", "estimate_prior"],
    "api.recalibrating": ["Recalibrator", "recalibrate"],
    "api.tracking": ["History", "track"],
    "core.bregman.generators": ["ConvexDivergence", "Mahalanobis", "SeparableDivergence"],
    "core.errors": ["ConvergenceError", "InputError"],
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names}

stand_in_for_gone_modules()


def _is_available(name: str) -> bool:
    return name != "AdjustedClassifier" or find_spec("sklearn") is not None


def _load(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'reshift' has no attribute {name!r}")
    if not _is_available(name):
        raise ModuleNotFoundError(f"{name} needs scikit-learn: pip install scikit-learn")
    globals()[name] = getattr(import_module(f"reshift.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *filter(_is_available, _HOMES)})


# Hidden from type checkers, which would else pass any misspelt name.
if not TYPE_CHECKING:
    __getattr__ = _load
    # That one is public too, but scikit-learn is optional.
    __all__ = [name for name in _HOMES if name != "AdjustedClassifier"]
