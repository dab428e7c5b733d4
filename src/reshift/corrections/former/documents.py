"""The corrections that earlier releases saved, restated in today's format.

Version 1 of reshift-adjuster holds exact shares for one grouping or none, with an entry for each group. Version 2
adds ranges, overlapping groups, logits and a calibration. reshift-recalibrator has one version. Both are restated as
version 1 of reshift-correction, which lacks the names of its columns, bends, and floors for zeros.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reshift.core.errors import InputError

Content = dict[str, Any]

# A calibration squeezed small probabilities above its floor, and a recalibration added its floor to them.
SQUEEZED, ADDED = 0.5, 1.0


def restated(content: Content) -> Content:
    """Any release's document as today's."""
    if content.get("format") == "reshift-adjuster":
        content = _from_adjuster(content)
    elif content.get("format") == "reshift-recalibrator":
        content = _from_recalibrator(content)
    if content["version"] > 1:
        return content
    added = {"rescaling": {"floor_power": 1.0, "bend": None}, "projection": {"floors": None}}
    return content | {"columns": None, "steps": [added.get(step["kind"], {}) | step for step in content["steps"]]}


def _from_recalibrator(content: Content) -> Content:
    if not 0 < content["floor"] < 1:
        raise InputError("'floor' must lie between 0 and 1")
    step, column = rescaling_of(content, content["floor"], ADDED, list(content["label_counts"])), content["column"]
    return correction_of([step], content["classes"], content["logits"], column is not None, column)


def _from_adjuster(content: Content) -> Content:
    entries = content["adjusters"]
    shared = ("method", "loss", "classes", "source_prior", "tolerance")
    if not entries or any(entry[key] != entries[0][key] for entry in entries[1:] for key in shared):
        raise InputError("it needs one adjuster or more, all with the same classes and method")
    first, names = entries[0], content["by"] if isinstance(content["by"], list) else [content["by"]]
    by_grouping = [[entry for entry in entries if entry.get("grouping", 0) == place] for place in range(len(names))]
    estimated = "calibration" in content
    projection = {
        "kind": "projection",
        "geometry": _geometry(first["method"], first["loss"]),
        "groupings": [
            {"by": by, "groups": [each["group"] for each in own], "multipliers": [each["multipliers"] for each in own]}
            for by, own in zip(names, by_grouping, strict=True)
        ],
        "overall": None,
        "fit": {key: first[key] for key in ("method", "source_prior", "tolerance")}
        | {"shares": list(map(_shares, by_grouping)), "disagreement": 0.0}
        | {"guarantee": None if estimated else _guarantee(content, by_grouping)},
    }
    calibration = [rescaling_of(content["calibration"], content.get("floor"), SQUEEZED)] if estimated else []
    one_column = bool(content.get("one_column", content["column"] is not None))
    logits = bool(content.get("logits"))
    return correction_of([*calibration, projection], first["classes"], logits, one_column, content["column"])


def correction_of(
    steps: list[Content], classes: Any = None, logits: bool = False, one_column: bool = False, column: str | None = None
) -> Content:
    reading = {"logits": logits, "one_column": one_column, "column": column}
    return {"version": 1, "steps": steps, "classes": classes, "unknown": "error"} | reading


def rescaling_of(fitted: Mapping[str, Any], floor: float | None, slope: float, label_counts: Any = None) -> Content:
    numbers = {"scale": fitted["scale"], "bias": fitted["bias"], "floor": floor, "floor_slope": slope}
    return {"kind": "rescaling", "groupings": [], "fit": {"label_counts": label_counts}} | numbers


def _geometry(method: str, loss: str) -> str:
    """The key `loss` held the argument, which some methods do not use."""
    if method in ("ppa", "multiplicative"):
        return "log"
    if method == "additive" or (method, loss) == ("uga", "brier"):
        return "additive"
    return method.rpartition("bga-")[2] if "bga-" in method else loss


def _shares(entries: Sequence[Content]) -> Content:
    ends = np.array([[each if np.iterable(each) else (each, each) for each in entry["prior"]] for entry in entries])
    return {"lower": ends[..., 0], "upper": ends[..., 1]}


def _guarantee(content: Content, by_grouping: Sequence[Sequence[Content]]) -> Content:
    gains, breakdowns = ([entry[key] for entry in by_grouping[0]] for key in ("guaranteed_gain", "breakdown_tolerance"))
    # The first files do not tell their groups' sizes, so only the least gain is sure.
    gain = content.get("guaranteed_gain", None if None in gains else min(gains))
    own = gains if len(by_grouping) == 1 else None
    return {"gain": gain, "breakdown": min(breakdowns), "group_gains": own, "group_breakdowns": breakdowns}
