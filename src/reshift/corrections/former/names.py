"""Pickles name the module of each class and function in them. These lead the names of earlier releases to today's."""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

RECORDS = "corrections.former.records"
# Each module that is gone, and the one that answers for its names.
GONE = {
    "api.containers": RECORDS,
    "api.estimating": "api.prior_estimate",
    "api.fitting": RECORDS,
    "core.adjusters": RECORDS,
    "core.calibrators": RECORDS,
    "core.decomposition": "core.evaluate.decomposition",
    "core.diagnosis": RECORDS,
    "core.divergences": "core.bregman.divergences",
    "core.estimation": RECORDS,
    "core.estimators": RECORDS,
    "core.generators": "core.bregman.generators",
    "core.inference": RECORDS,
    "core.recalibration": RECORDS,
    "core.rules": RECORDS,
    "core.scalings": RECORDS,
    "storage.adjusters": RECORDS,
    "storage.recalibrators": RECORDS,
}
# These live on, but have lost a name that RECORDS now answers for.
LIVING = ("core.calibrate.scalings", "core.estimate.estimators")


def _find(home: str, name: str) -> Any:
    # Tools ask every loaded module for such names as __file__.
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(import_module(f"reshift.{home}"), name)


def stand_in_for_gone_modules() -> None:
    """Nothing is imported until a pickle asks for it."""
    for former, home in GONE.items():
        module = sys.modules[f"reshift.{former}"] = ModuleType(f"reshift.{former}")
        vars(module)["__getattr__"] = partial(_find, home)


def lend_lost_names() -> None:
    """This imports the modules. It can wait for the public class that a pickle names before its records."""
    for living in LIVING:
        vars(import_module(f"reshift.{living}"))["__getattr__"] = partial(_find, RECORDS)
