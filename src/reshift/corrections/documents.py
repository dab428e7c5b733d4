"""Corrections as JSON. docs/other-languages.md describes the format for those who apply it themselves."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import numpy as np

from reshift.core.adjust.adjusters import METHODS
from reshift.core.adjust.certificate import Certificate
from reshift.core.adjust.rules import Rule
from reshift.core.arrays import Floats
from reshift.core.bregman.divergences import Additive, Separable
from reshift.core.bregman.generators import DIVERGENCES
from reshift.core.correct.bend import Bend, Term
from reshift.core.correct.correction import Correction
from reshift.core.correct.groups import Grouping, Unknown
from reshift.core.correct.projection import Projection, Statement
from reshift.core.correct.rescaling import Rescaling
from reshift.core.errors import InputError, look_up
from reshift.core.optimise.box import Box
from reshift.corrections.former.documents import Content, from_adjuster, from_recalibrator, from_version_1
from reshift.storage.versions import read_json, stamp, write_json

GEOMETRIES: dict[str, Separable] = DIVERGENCES | {"additive": Additive()}
# The formats of earlier releases, each with what restates it in today's.
FORMER: dict[str, Callable[[Content], Content]] = {"adjuster": from_adjuster, "recalibrator": from_recalibrator}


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
    try:
        write_json(path, "correction", document)
    except TypeError as error:
        raise InputError(f"{path}: class names must be text or numbers to be saved ({error})") from None


def document_of(correction: Correction) -> dict[str, Any]:
    """What a file or a pickle holds. The user's own objects stay as they are: classes, groups and a divergence."""
    keys = ("classes", "logits", "one_column", "column", "columns", "unknown")
    steps = [
        _rescaling_content(step) if isinstance(step, Rescaling) else _projection_content(step)
        for step in correction.steps
    ]
    return stamp("correction") | {key: getattr(correction, key) for key in keys} | {"steps": steps}


def _rescaling_content(step: Rescaling) -> Content:
    by_group = {"scales": _listed(step.group_scales), "biases": _listed(step.group_biases)}
    return {
        "kind": "rescaling",
        "floor": step.floor,
        "floor_slope": step.floor_slope,
        "floor_power": step.floor_power,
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
    content = read_json(path, "correction", *FORMER)
    kind = content["format"].removeprefix("reshift-")
    try:
        return from_content(FORMER[kind](content) if kind in FORMER else content)
    except KeyError as error:
        raise InputError(f"{path} is damaged: the key {error} is missing") from None
    except (TypeError, ValueError, OverflowError, AttributeError, IndexError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def from_pickle(document: Content) -> Correction:
    if document["version"] > stamp("correction")["version"]:
        raise InputError("the pickle holds a correction of a later release; upgrade reshift")
    return from_content(document)


def from_content(content: Content) -> Correction:
    if content["version"] == 1:
        content = from_version_1(content)
    kinds = [step["kind"] for step in content["steps"]]
    if kinds not in (["rescaling"], ["projection"], ["rescaling", "projection"]):
        raise InputError("'steps' must be a rescaling, a projection, or the one and then the other")
    steps = tuple(_rescaling(step) if step["kind"] == "rescaling" else _projection(step) for step in content["steps"])
    if isinstance(steps[-1], Projection) and steps[-1].rule.floors is not None and len(steps) > 1:
        raise InputError("a projection after a rescaling has no 'floors'")
    classes, count = content["classes"], steps[0].class_count
    if count < 2 or steps[-1].class_count != count:
        raise InputError("the steps must all be for the same two or more classes")
    if classes is not None and not (isinstance(classes, list) and len(set(classes)) == len(classes) == count):
        raise InputError("'classes' must name each class once")
    if not isinstance(content["column"], str | None):
        raise InputError("'column' must be a name, or null")
    columns = content["columns"]
    if columns is not None and [isinstance(each, str | None) for each in columns] != [True] * count:
        raise InputError("'columns' must hold a name, or null, for each class")
    look_up(dict.fromkeys(get_args(Unknown)), content["unknown"], "value of 'unknown'")
    logits, one_column = _flag(content, "logits"), _flag(content, "one_column")
    return Correction(steps, classes, logits, one_column, content["column"], content["unknown"], columns)


def _rescaling(step: Content) -> Rescaling:
    count = len(step["bias"])
    is_one_number = step["groupings"] or step["bend"] or np.ndim(step["scale"]) == 0
    shape = () if is_one_number else _by_class(step["scale"], count)
    scale, bias = _numbers(step, "scale", shape), _numbers(step, "bias", (count,))
    floor = None if step["floor"] is None else float(_fractions(step, "floor", ()))
    label_counts = step["fit"]["label_counts"]
    if label_counts is not None:
        label_counts = _numbers(step["fit"], "label_counts", (count,)).astype(int).tolist()
    grouping = scales = biases = None
    if step["groupings"]:
        (entry,) = step["groupings"]
        grouping = _grouping(entry)
        if grouping.by is None:
            raise InputError("the groups of a rescaling need the key 'by'")
        scales = _numbers(entry, "scales", (len(grouping.groups),))
        biases = _numbers(entry, "biases", (len(grouping.groups), count))
    slope, power = (float(_fractions(step, key, ())) for key in ("floor_slope", "floor_power"))
    bend = None if step["bend"] is None else _bend(step["bend"], count)
    scale_as_fitted = scale if shape else float(scale)
    return Rescaling(scale_as_fitted, bias, floor, grouping, scales, biases, label_counts, slope, power, bend)


def _bend(bend: Content, count: int) -> Bend:
    terms = tuple(
        Term(float(_fractions(term, "power", ())), _numbers(term, "weights", _by_class(term["weights"], count)))
        for term in bend["terms"]
    )
    slopes = _numbers(bend, "slopes", (count,))
    if slopes.min() <= 0 or any(term.power == 0 for term in terms):
        raise InputError("the slopes and powers of a bend must be positive")
    return Bend(slopes, terms, _numbers(bend, "offsets", (count,)))


def _by_class(numbers: Any, count: int) -> tuple[int, ...]:
    """The shape of a list with one number a class, or of a matrix."""
    return (count,) if np.ndim(numbers) < 2 else (count, count)


def _projection(step: Content) -> Projection:
    entries, fit = step["groupings"], step["fit"]
    groupings, count = list(map(_grouping, entries)), len(entries[0]["multipliers"][0])
    shapes = [(len(grouping.groups), count) for grouping in groupings]
    tables = [_multipliers(entry, "multipliers", shape) for entry, shape in zip(entries, shapes, strict=True)]
    geometry = step["geometry"]
    divergence = geometry if isinstance(geometry, Separable) else look_up(GEOMETRIES, geometry, "geometry")
    floors = None if step["floors"] is None else _fractions(step, "floors", shapes[0][:1])
    if floors is not None and not divergence.multiplicative:
        raise InputError("only the geometry 'log' has 'floors'")
    if len(groupings) == 1 and groupings[0].by is None:
        rule = Rule(divergence, tables[0][0], floors=floors)
    else:
        rule = Rule.of_tables(divergence, tables, float(_fractions(fit, "disagreement", ())), floors)
    look_up(METHODS, fit["method"], "method")
    shares = [
        Box(_fractions(ends, "lower", shape), _fractions(ends, "upper", shape))
        for ends, shape in zip(fit["shares"], shapes, strict=True)
    ]
    source_prior, tolerance = (
        None if fit[key] is None else _fractions(fit, key, (count,)) for key in ("source_prior", "tolerance")
    )
    statement = Statement(fit["method"], shares, source_prior, tolerance)
    certificate = None if fit["guarantee"] is None else _certificate(fit["guarantee"], shapes[0][0])
    overall = None if step["overall"] is None else _multipliers(step, "overall", (count,))
    return Projection(rule, groupings, statement, certificate, overall)


def _certificate(figures: Content, groups: int) -> Certificate:
    gain, breakdown = _numbers(figures, "gain", (), unbounded=True), _fractions(figures, "breakdown", ())
    if figures["group_gains"] is None:
        return Certificate(float(gain), float(breakdown))
    gains = _numbers(figures, "group_gains", (groups,), unbounded=True)
    return Certificate(float(gain), float(breakdown), gains, _fractions(figures, "group_breakdowns", (groups,)))


def _grouping(entry: Content) -> Grouping:
    by, groups = entry["by"], entry["groups"]
    named = isinstance(by, str) and isinstance(groups, list) and None not in groups
    if not (named and 0 < len(set(groups)) == len(groups)) and (by, groups) != (None, [None]):
        raise InputError("its groups do not match the key 'by'")
    return Grouping(by, groups)


def _numbers(content: Content, key: str, shape: tuple[int, ...], *, unbounded: bool = False) -> Floats:
    """If `unbounded`, they may be minus infinity, which JSON writes as null."""
    given = np.array(content[key], object)
    nulls = (np.equal(given, np.array(None)) | np.equal(given, -np.inf)) & unbounded
    numbers = np.where(nulls, 0, given).astype(float) if given.shape == shape else np.array(np.nan)
    if not np.isfinite(numbers).all():
        raise InputError(f"{key!r} must be {' × '.join(map(str, shape)) + ' numbers' if shape else 'a number'}")
    return np.where(nulls, -np.inf, numbers)


def _multipliers(content: Content, key: str, shape: tuple[int, ...]) -> Floats:
    multipliers = _numbers(content, key, shape, unbounded=True)
    if not np.isfinite(multipliers.max(-1)).all():
        raise InputError(f"{key!r} must leave some class open")
    return multipliers


def _fractions(content: Content, key: str, shape: tuple[int, ...]) -> Floats:
    numbers = _numbers(content, key, shape)
    if not ((numbers >= 0) & (numbers <= 1)).all():
        raise InputError(f"{key!r} must lie between 0 and 1")
    return numbers


def _flag(content: Content, key: str) -> bool:
    if not isinstance(content[key], bool):
        raise InputError(f"{key!r} must be true or false")
    return bool(content[key])
