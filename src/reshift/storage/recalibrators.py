"""Fitted recalibrators as JSON."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from reshift.core.calibrate.recalibration import Recalibration
from reshift.core.errors import InputError
from reshift.storage.versions import read_json, stamp, write_json


@dataclass(frozen=True)
class SavedRecalibrator:
    classes: list[Any] | None
    recalibration: Recalibration
    # How many labelled rows of each class it was fitted on.
    label_counts: list[int]
    logits: bool = False
    # The one probability column, if two classes were given that way.
    column: str | None = None


def write_recalibrator(path: Path, saved: SavedRecalibrator) -> None:
    fitted = saved.recalibration
    content: dict[str, Any] = {"classes": saved.classes, "column": saved.column, "logits": saved.logits}
    content |= {"scale": fitted.scale, "bias": fitted.bias.tolist(), "floor": fitted.floor}
    content |= {"label_counts": saved.label_counts}
    try:
        write_json(path, "recalibrator", content)
    except TypeError as error:
        raise InputError(f"{path}: class names must be text or numbers to be saved ({error})") from None


def is_recalibrator(path: Path) -> bool:
    """By its format's name alone, so that a damaged or newer file gets the error that fits it."""
    with suppress(ValueError, RecursionError, AttributeError):
        return json.loads(path.read_bytes()).get("format") == stamp("recalibrator")["format"]
    return False


def read_recalibrator(path: Path) -> SavedRecalibrator:
    content = read_json(path, "recalibrator")
    try:
        return _from_json(content)
    except KeyError as error:
        raise InputError(f"{path} is damaged: the key {error} is missing") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def _from_json(content: Mapping[str, Any]) -> SavedRecalibrator:
    scale, bias, floor = float(content["scale"]), np.array(content["bias"], float), float(content["floor"])
    if bias.ndim != 1 or len(bias) < 2 or not np.abs(np.append(bias, scale)).max() < 1e100:
        raise InputError("'scale' must be a number, and 'bias' two or more")
    if not 0 < floor < 1:
        raise InputError("'floor' must lie between 0 and 1")
    classes, counts = content["classes"], [int(count) for count in content["label_counts"]]
    if classes is not None and not (isinstance(classes, list) and len(set(classes)) == len(classes) == len(bias)):
        raise InputError("'classes' must name each bias once")
    if len(counts) != len(bias):
        raise InputError("'label_counts' must have one count for each bias")
    if not isinstance(content["column"], str | None):
        raise InputError("'column' must be a name, or null")
    if not isinstance(content["logits"], bool):
        raise InputError("'logits' must be true or false")
    return SavedRecalibrator(classes, Recalibration(scale, bias, floor), counts, content["logits"], content["column"])
