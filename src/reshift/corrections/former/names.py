"""Pickles name the module of each class and function in them. These names of earlier releases lead to today's."""

import sys
from functools import partial
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

# For each module that is gone, where each pickled name now lives.
MOVED = {
    "api.containers": {"Predictions": "inputs.predictions:Predictions"},
    "api.estimating": {"Calibrator": "api.calibrator:Calibrator", "PriorEstimate": "api.prior_estimate:PriorEstimate"},
    "core.adjusters": {"Rule": "core.adjust.rules:Rule"},
    "core.calibrators": {"Family": "core.calibrate.calibrators:Family", "Scaling": "core.calibrate.scalings:Scaling"},
    "core.decomposition": {"Decomposition": "core.evaluate.decomposition:Decomposition"},
    "core.diagnosis": {"Evidence": "core.diagnose.diagnosis:Evidence"},
    "core.divergences": {
        "Additive": "core.bregman.divergences:Additive",
        "Brier": "core.bregman.divergences:Brier",
        "Log": "core.bregman.divergences:Log",
    },
    "core.estimation": {"Estimation": "core.estimate.inference:Estimation"},
    "core.estimators": {
        "Matching": "core.estimate.estimators:Matching",
        "_em": "core.estimate.estimators:_em",
        "_em_on_confusion": "core.estimate.estimators:_em_on_confusion",
        "_invert": "core.estimate.estimators:_invert",
        "_regularise": "core.estimate.estimators:_regularise",
    },
    "core.generators": {
        "ConvexDivergence": "core.bregman.generators:ConvexDivergence",
        "ItakuraSaito": "core.bregman.generators:ItakuraSaito",
        "Mahalanobis": "core.bregman.generators:Mahalanobis",
        "SeparableDivergence": "core.bregman.generators:SeparableDivergence",
    },
    "core.inference": {"Estimation": "core.estimate.inference:Estimation"},
    "core.recalibration": {"Recalibration": "corrections.former.pickles:Fields"},
    "core.rules": {"Rule": "core.adjust.rules:Rule"},
    "core.scalings": {"Scaling": "core.calibrate.scalings:Scaling"},
    "storage.adjusters": dict.fromkeys(["Grouping", "SavedAdjuster"], "corrections.former.pickles:Fields"),
    "storage.recalibrators": {"SavedRecalibrator": "corrections.former.pickles:Fields"},
}


def _find(homes: dict[str, str], name: str) -> Any:
    if name not in homes:
        raise AttributeError(name)
    return resolve_name(f"reshift.{homes[name]}")


def register() -> None:
    """Stand in for each former module. Nothing is imported until a pickle asks for it."""
    for former, homes in MOVED.items():
        module = ModuleType(f"reshift.{former}")
        vars(module)["__getattr__"] = partial(_find, homes)
        sys.modules[module.__name__] = module
