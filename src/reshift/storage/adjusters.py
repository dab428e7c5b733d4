"""Fitted adjusters as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from reshift.core.adjusters import METHODS
from reshift.core.arrays import Floats
from reshift.core.checks import check_per_class, check_shares
from reshift.core.errors import InputError, look_up
from reshift.core.generators import DIVERGENCES
from reshift.storage.versions import read_json, write_json


@dataclass(frozen=True)
class SavedAdjuster:
    method: str
    loss: str | None
    classes: list[Any] | None
    prior: Floats
    source_prior: Floats | None
    tolerance: Floats | None
    multipliers: Floats
    guaranteed_gain: float
    breakdown_tolerance: float


@dataclass(frozen=True)
class AdjusterFile:
    # By group name. An adjuster for all rows stands alone, under None.
    groups: Mapping[str | None, SavedAdjuster]
    # The column that names a row's group.
    by: str | None
    # The one probability column, if two classes were given that way.
    column: str | None


def write_adjusters(
    path: Path, groups: Mapping[str | None, SavedAdjuster], by: str | None = None, column: str | None = None
) -> None:
    entries = [
        {"group": group} | {key: _to_json(value) for key, value in vars(saved).items()}
        for group, saved in groups.items()
    ]
    try:
        write_json(path, "adjuster", {"by": by, "column": column, "adjusters": entries})
    except TypeError as error:
        raise InputError(f"{path}: class names must be text or numbers to be saved ({error})") from None


def _to_json(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [_to_json(entry) for entry in value.tolist()]
    # JSON has no infinity.
    return None if isinstance(value, float) and value == -np.inf else value


def read_adjusters(path: Path) -> AdjusterFile:
    content = read_json(path, "adjuster")
    try:
        groups = {entry["group"]: _from_json(entry) for entry in content["adjusters"]}
        stored = AdjusterFile(groups, content["by"], content["column"])
        if len({repr((each.classes, len(each.prior), each.method, each.loss)) for each in groups.values()}) != 1:
            raise InputError("it needs one adjuster or more, all with the same classes and method")
        if (stored.by is None) != (None in groups):
            raise InputError("its groups do not match the key 'by'")
    except KeyError as error:
        raise InputError(f"{path} is damaged: the key {error} is missing") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    return stored


def _from_json(entry: Mapping[str, Any]) -> SavedAdjuster:
    look_up(METHODS, entry["method"], "method")
    look_up(DIVERGENCES, entry["loss"], "loss")
    multipliers = np.array([_number(each) for each in entry["multipliers"]])
    if len(multipliers) < 2 or not np.isfinite(multipliers.max()):
        raise InputError("'multipliers' must be two or more numbers")
    classes = entry["classes"]
    names = range(len(multipliers)) if classes is None else classes
    if classes is not None and not (isinstance(classes, list) and len(set(classes)) == len(multipliers)):
        raise InputError("'classes' must name each multiplier once")
    source_prior, tolerance = entry["source_prior"], entry["tolerance"]
    return SavedAdjuster(
        entry["method"],
        entry["loss"],
        classes,
        check_shares(entry["prior"], names, "'prior'"),
        None if source_prior is None else check_shares(source_prior, names, "'source_prior'"),
        None if tolerance is None else check_per_class(tolerance, names, "'tolerance'"),
        multipliers,
        _number(entry["guaranteed_gain"]),
        float(entry["breakdown_tolerance"]),
    )


def _number(value: Any) -> float:
    return -np.inf if value is None else float(value)
