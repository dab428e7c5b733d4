"""Corrections as JSON. docs/other-languages.md describes the format for those who apply it themselves."""

from pathlib import Path
from typing import Any

import numpy as np

from reshift.core.adjust.adjusters import METHODS
from reshift.core.adjust.certificate import Certificate
from reshift.core.adjust.rules import Rule
from reshift.core.arrays import Floats
from reshift.core.bregman.divergences import Additive, Separable
from reshift.core.bregman.generators import DIVERGENCES
from reshift.core.correct.bend import Bend, Term
from reshift.core.correct.correction import Correction
from reshift.core.correct.groups import Grouping
from reshift.core.correct.projection import Projection, Statement
from reshift.core.correct.rescaling import Floor, Rescaling
from reshift.core.errors import InputError, look_up, restating
from reshift.core.optimise.box import Box
from reshift.corrections.former.documents import Content, restated
from reshift.storage.versions import read_json, stamp, write_json

GEOMETRIES: dict[str, Separable] = DIVERGENCES | {"additive": Additive()}
# The keys that say how rows are read. Each is a field of `Correction`.
READING = ("classes", "logits", "one_column", "column", "columns", "unknown")


def geometry_of(step: Projection) -> str | None:
    """Its key in GEOMETRIES, or None for a divergence of the user's own."""
    return next((name for name, each in GEOMETRIES.items() if type(each) is type(step.rule.divergence)), None)


def write_correction(path: Path, correction: Correction) -> None:
    document = document_of(correction)
    for step in document["steps"]:
        if isinstance(step.get("geometry"), Separable):
            raise InputError("only a loss given by name can be saved as JSON; pickle this adjuster instead")
        for entry in step["groupings"]:
            entry["groups"] = [
                each if isinstance(each, str | int | float | None) else str(each) for each in entry["groups"]
            ]
    with restating(TypeError, before=f"{path}: class names must be text or numbers to be saved (", after=")"):
        write_json(path, "correction", document)


def document_of(correction: Correction) -> Content:
    """What a file or a pickle holds. The user's own objects stay as they are: classes, groups and a divergence."""
    steps = [
        _rescaling_content(step) if isinstance(step, Rescaling) else _projection_content(step)
        for step in correction.steps
    ]
    return stamp("correction") | {key: getattr(correction, key) for key in READING} | {"steps": steps}


def _rescaling_content(step: Rescaling) -> Content:
    by_group = {"scales": _listed(step.group_scales), "biases": _listed(step.group_biases)}
    return {
        "kind": "rescaling",
        "floor": step.floor.least,
        "floor_slope": step.floor.slope,
        "floor_power": step.floor.power,
        "bend": step.bend and _bend_content(step.bend),
        "scale": _listed(step.scale),
        "bias": _listed(step.bias),
        "groupings": [{"by": each.by, "groups": each.groups} | by_group for each in step.groupings],
        "fit": {"label_counts": step.label_counts},
    }


def _projection_content(step: Projection) -> Content:
    stated, certificate = step.statement, step.certificate
    return {
        "kind": "projection",
        "geometry": geometry_of(step) or step.rule.divergence,
        "floors": _listed(step.rule.floors),
        "groupings": [
            {"by": grouping.by, "groups": grouping.groups, "multipliers": _listed(table)}
            for grouping, table in zip(step.groupings, step.rule.tables, strict=True)
        ],
        "overall": _listed(step.overall),
        "fit": {
            "method": stated.method,
            "loss": step.rule.divergence.name,
            "shares": [{"lower": _listed(box.lower), "upper": _listed(box.upper)} for box in stated.shares],
            "source_prior": _listed(stated.source_prior),
            "tolerance": _listed(stated.tolerance),
            "disagreement": step.rule.disagreement,
            "guarantee": certificate and {name: _listed(value) for name, value in vars(certificate).items()},
        },
    }


def _bend_content(bend: Bend) -> Content:
    terms = [{"power": float(term.power), "weights": _listed(term.weights)} for term in bend.terms]
    return {"slopes": _listed(bend.slopes), "offsets": _listed(bend.offsets), "terms": terms}


def _listed(numbers: Floats | float | None) -> Any:
    # JSON has no infinity.
    return None if numbers is None else np.where(np.equal(numbers, -np.inf), np.array(None), numbers).tolist()


def read_correction(path: Path) -> Correction:
    """Of any release."""
    content = read_json(path, "correction", "adjuster", "recalibrator")
    try:
        return correction_from(content)
    except KeyError as error:
        raise InputError(f"{path} is damaged: the key {error} is missing") from None
    except (TypeError, ValueError, OverflowError, AttributeError, IndexError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def correction_from(document: Content) -> Correction:
    _require(document["version"] <= stamp("correction")["version"], "a later release made this; upgrade reshift")
    content = restated(document)
    kinds = [step["kind"] for step in content["steps"]]
    is_chain = kinds in (["rescaling"], ["projection"], ["rescaling", "projection"])
    _require(is_chain, "'steps' must be a rescaling, a projection, or the one and then the other")
    _require(len(kinds) == 1 or content["steps"][1]["floors"] is None, "a projection after a rescaling has no 'floors'")
    steps = tuple(_rescaling(step) if step["kind"] == "rescaling" else _projection(step) for step in content["steps"])
    reading = {key: content[key] for key in READING}
    classes, columns, count = reading["classes"], reading["columns"], steps[0].class_count
    _require(steps[-1].class_count == count >= 2, "the steps must all be for the same two or more classes")
    are_named = classes is None or (_are_distinct(classes) and len(classes) == count)
    _require(are_named, "'classes' must name each class once")
    _require(isinstance(reading["column"], str | None), "'column' must be a name, or null")
    are_headed = columns is None or (len(columns) == count and all(isinstance(each, str | None) for each in columns))
    _require(are_headed, "'columns' must hold a name, or null, for each class")
    for key in ("logits", "one_column"):
        _require(isinstance(reading[key], bool), f"{key!r} must be true or false")
    return Correction(steps, **reading)


def _rescaling(step: Content) -> Rescaling:
    count = len(step["bias"])
    is_one_number = step["groupings"] or step["bend"] or np.ndim(step["scale"]) == 0
    grouping = scales = biases = label_counts = None
    if step["groupings"]:
        (entry,) = step["groupings"]
        _require(entry["by"] is not None, "the groups of a rescaling need the key 'by'")
        grouping, groups = _grouping(entry), len(entry["groups"])
        scales, biases = _numbers(entry, "scales", groups), _numbers(entry, "biases", groups, count)
    if step["fit"]["label_counts"] is not None:
        label_counts = _numbers(step["fit"], "label_counts", count).astype(int).tolist()
    scale = _numbers(step, "scale") if is_one_number else _factor(step, "scale", count)
    least = None if step["floor"] is None else _fractions(step, "floor")
    floor = Floor(least, _fractions(step, "floor_slope"), _fractions(step, "floor_power"))
    bias, bend = _numbers(step, "bias", count), None if step["bend"] is None else _bend(step["bend"], count)
    return Rescaling(scale, bias, floor, grouping, scales, biases, label_counts, bend)


def _bend(bend: Content, count: int) -> Bend:
    terms = tuple(Term(_fractions(term, "power"), _factor(term, "weights", count)) for term in bend["terms"])
    slopes = _numbers(bend, "slopes", count)
    _require(slopes.min() > 0 and all(term.power for term in terms), "the slopes and powers of a bend must be positive")
    return Bend(slopes, terms, _numbers(bend, "offsets", count))


def _projection(step: Content) -> Projection:
    entries, fit, geometry = step["groupings"], step["fit"], step["geometry"]
    groupings, count = list(map(_grouping, entries)), len(entries[0]["multipliers"][0])
    tables = [_multipliers(entry, "multipliers", len(entry["groups"]), count) for entry in entries]
    divergence = geometry if isinstance(geometry, Separable) else look_up(GEOMETRIES, geometry, "geometry")
    floors = None if step["floors"] is None else _fractions(step, "floors", len(tables[0]))
    _require(floors is None or divergence.multiplicative, "only the geometry 'log' has 'floors'")
    rule = Rule(divergence, tables, _fractions(fit, "disagreement"), floors)
    certificate = None if fit["guarantee"] is None else _certificate(fit["guarantee"], len(tables[0]))
    overall = None if step["overall"] is None else _multipliers(step, "overall", count)
    return Projection(rule, groupings, _statement(fit, tables, count), certificate, overall)


def _statement(fit: Content, tables: list[Floats], count: int) -> Statement:
    look_up(METHODS, fit["method"], "method")
    shares = [
        Box(_fractions(ends, "lower", *table.shape), _fractions(ends, "upper", *table.shape))
        for ends, table in zip(fit["shares"], tables, strict=True)
    ]
    by_class = {key: _fractions(fit, key, count) for key in ("source_prior", "tolerance") if fit[key] is not None}
    return Statement(fit["method"], shares, **by_class)


def _certificate(figures: Content, groups: int) -> Certificate:
    gain, breakdown = _numbers(figures, "gain", unbounded=True), _fractions(figures, "breakdown")
    if figures["group_gains"] is None:
        return Certificate(gain, breakdown)
    gains = _numbers(figures, "group_gains", groups, unbounded=True)
    return Certificate(gain, breakdown, gains, _fractions(figures, "group_breakdowns", groups))


def _grouping(entry: Content) -> Grouping:
    by, groups = entry["by"], entry["groups"]
    is_named = isinstance(by, str) and _are_distinct(groups) and None not in groups
    _require(is_named or (by, groups) == (None, [None]), "its groups do not match the key 'by'")
    return Grouping(by, groups)


def _are_distinct(names: Any) -> bool:
    return isinstance(names, list) and len(set(names)) == len(names) > 0


def _numbers(content: Content, key: str, *shape: int, unbounded: bool = False) -> Any:
    """An array, or without a shape a float. If `unbounded`, they may be minus infinity, which JSON writes as null."""
    given = np.array(content[key], object)
    numbers = np.where(np.equal(given, np.array(None)), -np.inf, given).astype(float)
    is_sound = numbers.shape == shape and (numbers < np.inf if unbounded else np.isfinite(numbers)).all()
    _require(is_sound, f"{key!r} must be {' × '.join(map(str, shape)) + ' numbers' if shape else 'a number'}")
    return numbers if shape else float(numbers)


def _factor(content: Content, key: str, count: int) -> Floats:
    """One number a class, or a matrix."""
    return _numbers(content, key, count) if np.ndim(content[key]) < 2 else _numbers(content, key, count, count)


def _multipliers(content: Content, key: str, *shape: int) -> Floats:
    multipliers = _numbers(content, key, *shape, unbounded=True)
    _require(np.isfinite(multipliers.max(-1)).all(), f"{key!r} must leave some class open")
    return multipliers


def _fractions(content: Content, key: str, *shape: int) -> Any:
    numbers = _numbers(content, key, *shape)
    _require(np.all((numbers >= 0) & (numbers <= 1)), f"{key!r} must lie between 0 and 1")
    return numbers


def _require(condition: bool | np.bool_, problem: str) -> None:
    if not condition:
        raise InputError(problem)
