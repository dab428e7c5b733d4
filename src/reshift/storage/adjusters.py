"""Fitted adjusters as JSON.

Version 1 holds exact shares for one grouping or none. Version 2 adds ranges, overlapping groups, logits and a
calibration. A file gets the lowest version that holds it, so that earlier releases open all that they can serve.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from reshift.core.adjust.adjusters import METHODS
from reshift.core.arrays import Floats
from reshift.core.bregman.generators import DIVERGENCES
from reshift.core.calibrate.calibrators import Scaling
from reshift.core.checks import check_per_class, check_shares
from reshift.core.errors import InputError, look_up
from reshift.storage.versions import read_json, write_json


@dataclass(frozen=True)
class Grouping:
    """Each array has a row for each group. An adjuster for all rows has no `by`, and the one group None."""

    by: str | None
    groups: list[Any]
    lower: Floats
    upper: Floats
    multipliers: Floats
    gains: Floats
    breakdowns: Floats

    def stated(self, group: int) -> list[Any]:
        """For each class, its share or its range."""
        ends = zip(self.lower[group].tolist(), self.upper[group].tolist(), strict=True)
        return [low if low == high else (low, high) for low, high in ends]


@dataclass(frozen=True)
class SavedAdjuster:
    method: str
    # None for a divergence object, which JSON cannot hold.
    loss: str | None
    classes: list[Any] | None
    groupings: list[Grouping]
    source_prior: Floats | None
    tolerance: Floats | None
    gain: float
    breakdown: float
    logits: bool = False
    # Whether it was fitted on one probability a row, and the name of that column in a table.
    one_column: bool = False
    column: str | None = None
    # What is applied first, with the number that stands in for an exact 0. The shares are then estimates.
    scaling: Scaling | None = None
    floor: float | None = None


def write_adjuster(path: Path, saved: SavedAdjuster) -> None:
    names = [grouping.by for grouping in saved.groupings]
    content = {
        "by": names if len(names) > 1 else names[0],
        "column": saved.column,
        "one_column": saved.one_column,
        "guaranteed_gain": _to_json(saved.gain) if saved.scaling is None else None,
    }
    if saved.logits:
        content["logits"] = True
    if saved.scaling is not None:
        content["calibration"] = {"scale": saved.scaling.scale.tolist(), "bias": saved.scaling.bias.tolist()}
        content["floor"] = saved.floor
    content["adjusters"] = [
        _entry(saved, grouping, group) | ({"grouping": place} if len(names) > 1 else {})
        for place, grouping in enumerate(saved.groupings)
        for group in range(len(grouping.groups))
    ]
    exact = all(np.array_equal(grouping.lower, grouping.upper) for grouping in saved.groupings)
    fits_version_1 = exact and len(names) == 1 and not saved.logits and saved.scaling is None
    try:
        write_json(path, "adjuster", {"version": 1 if fits_version_1 else 2} | content)
    except TypeError as error:
        raise InputError(f"{path}: class names must be text or numbers to be saved ({error})") from None


def _entry(saved: SavedAdjuster, grouping: Grouping, group: int) -> dict[str, Any]:
    name, guaranteed = grouping.groups[group], saved.scaling is None
    return {
        "group": None if grouping.by is None else name if isinstance(name, str | int | float) else str(name),
        "method": saved.method,
        "loss": saved.loss,
        "classes": saved.classes,
        "prior": grouping.stated(group),
        "source_prior": _to_json(saved.source_prior),
        "tolerance": _to_json(saved.tolerance),
        "multipliers": _to_json(grouping.multipliers[group]),
        "guaranteed_gain": _to_json(float(grouping.gains[group])) if guaranteed else None,
        "breakdown_tolerance": float(grouping.breakdowns[group]) if guaranteed else None,
    }


def _to_json(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [_to_json(entry) for entry in value.tolist()]
    # JSON has no infinity.
    return None if isinstance(value, float) and value == -np.inf else value


def read_adjuster(path: Path) -> SavedAdjuster:
    content = read_json(path, "adjuster")
    try:
        saved = from_content(content)
        look_up(DIVERGENCES, saved.loss, "loss")
    except KeyError as error:
        raise InputError(f"{path} is damaged: the key {error} is missing") from None
    except (TypeError, ValueError, OverflowError, AttributeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    return saved


def from_content(content: Mapping[str, Any]) -> SavedAdjuster:
    entries = content["adjusters"]
    shared = ("method", "loss", "classes", "source_prior", "tolerance")
    if not entries or any(entry[key] != entries[0][key] for entry in entries[1:] for key in shared):
        raise InputError("it needs one adjuster or more, all with the same classes and method")
    method, loss, classes, source_prior, tolerance = (entries[0][key] for key in shared)
    look_up(METHODS, method, "method")
    count = len(entries[0]["multipliers"])
    if classes is not None and not (isinstance(classes, list) and len(set(classes)) == len(classes) == count):
        raise InputError("'classes' must name each multiplier once")
    names = range(count) if classes is None else classes
    groupings = [
        _grouping(by, [entry for entry in entries if entry.get("grouping", 0) == place], names)
        for place, by in enumerate(content["by"] if isinstance(content["by"], list) else [content["by"]])
    ]
    return SavedAdjuster(
        method=method,
        loss=loss,
        classes=classes,
        groupings=groupings,
        source_prior=None if source_prior is None else check_shares(source_prior, names, "'source_prior'"),
        tolerance=None if tolerance is None else check_per_class(tolerance, names, "'tolerance'"),
        # The first files do not tell their groups' sizes, so only the least gain is sure.
        gain=_number(content.get("guaranteed_gain", groupings[0].gains.min())),
        breakdown=float(groupings[0].breakdowns.min()),
        logits=bool(content.get("logits")),
        one_column=bool(content.get("one_column", content["column"] is not None)),
        column=content["column"],
        scaling=_scaling(content["calibration"], count) if "calibration" in content else None,
        floor=None if content.get("floor") is None else float(content["floor"]),
    )


def _grouping(by: str | None, entries: list[Mapping[str, Any]], names: Sequence[Any]) -> Grouping:
    groups = [entry["group"] for entry in entries]
    if not groups or len(set(groups)) < len(groups) or (groups != [None] if by is None else None in groups):
        raise InputError("its groups do not match the key 'by'")
    multipliers = np.array([[_number(each) for each in entry["multipliers"]] for entry in entries])
    if len(names) < 2 or not np.isfinite(multipliers.max(1)).all():
        raise InputError("'multipliers' must be two or more numbers")
    ends = np.array(
        [[each if np.iterable(each) else (each, each) for each in entry["prior"]] for entry in entries], float
    )
    if ends.shape != (len(groups), len(names), 2) or not ((ends >= 0) & (ends <= 1)).all():
        raise InputError("'prior' must have a share or a range for each class")
    gains, breakdowns = (
        np.array([_number(entry[key]) for entry in entries]) for key in ("guaranteed_gain", "breakdown_tolerance")
    )
    return Grouping(by, groups, ends[..., 0], ends[..., 1], multipliers, gains, breakdowns)


def _scaling(stored: Mapping[str, Any], count: int) -> Scaling:
    scale, bias = np.array(stored["scale"], float), np.array(stored["bias"], float)
    if scale.shape not in ((count,), (count, count)) or bias.shape != (count,) or not np.isfinite(scale + bias).all():
        raise InputError("'calibration' must have a scale and a bias for each class")
    return Scaling(scale, bias)


def _number(value: Any) -> float:
    return -np.inf if value is None else float(value)
