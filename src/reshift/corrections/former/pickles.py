"""The state that earlier releases pickled, restated as version 1 of a saved correction.

Their records are read only as bags of the fields that they had then, so today's classes may have any others.
"""

from collections.abc import Mapping, Sequence
from numbers import Real
from types import SimpleNamespace
from typing import Any

import numpy as np

from reshift.corrections.former.documents import ADDED, SQUEEZED, Content, correction_of, rescaling_of

FORMER_FIELDS = ("_saved", "_fitted", "_rule", "_calibrator", "_indexes")
# The tolerance that 0 stood for in the methods named safe-… and tolerant-….
FORMER_TOLERANCE = 0.04


class Fields(SimpleNamespace):
    """Stands in for a record that is gone."""


def former_arguments(state: Mapping[str, Any]) -> dict[str, Any]:
    """The state without its fit, and with arguments that mean today what they meant then."""
    arguments = {name: value for name, value in state.items() if name not in FORMER_FIELDS}
    method = str(state.get("method"))
    if isinstance(state.get("loss"), str):
        arguments["loss"] = None if "bga-" in method else str(state["loss"])
    if method.startswith(("safe-", "tolerant-")) and _is_zero(state["tolerance"]):
        arguments["tolerance"] = FORMER_TOLERANCE
    return arguments


def classifier_arguments(state: Mapping[str, Any]) -> dict[str, Any]:
    """The state of an AdjustedClassifier, whose later pickles are marked with `_release`."""
    if "_release" not in state:
        return {"calibrator": None} | former_arguments(state)
    return {name: value for name, value in state.items() if name != "_release"}


def _is_zero(tolerance: Any) -> bool:
    return tolerance is None or (isinstance(tolerance, Real) and tolerance == 0)


def former_document(state: Mapping[str, Any]) -> Content | None:
    """None if the object was not fitted."""
    if "_correction" in state:
        fields = vars(state["_correction"])
        return fields | {"version": 1, "steps": [_step(vars(step)) for step in fields["steps"]]}
    if "_saved" in state:
        return _of_first_release(state["_saved"], state["_rule"])
    saved = state.get("_fitted")
    if saved is None:
        return None
    if "_rule" in state:
        return _of_second_release(saved, state["_rule"])
    step = rescaling_of(vars(saved.recalibration), saved.recalibration.floor, ADDED, saved.label_counts)
    return correction_of([step], saved.classes, saved.logits, saved.column is not None, saved.column)


def _step(fields: dict[str, Any]) -> Content:
    if "rule" in fields:
        stated, certificate = vars(fields["statement"]), fields["certificate"]
        fit = stated | {"shares": list(map(vars, stated["shares"])), "guarantee": certificate and vars(certificate)}
        return _projection(vars(fields["rule"]), fields["groupings"], fit, fields["overall"])
    by_group = {"scales": fields["group_scales"], "biases": fields["group_biases"]}
    groupings = [] if fields["grouping"] is None else [vars(fields["grouping"]) | by_group]
    return fields | {"kind": "rescaling", "groupings": groupings, "fit": {"label_counts": fields["label_counts"]}}


def _projection(rule: Content, groupings: Sequence[Any], fit: Content, overall: Any = None) -> Content:
    tables = np.split(np.atleast_2d(rule["multipliers"]), np.cumsum([len(each.groups) for each in groupings])[:-1])
    return {
        "kind": "projection",
        "geometry": rule["divergence"],
        "groupings": [vars(each) | {"multipliers": table} for each, table in zip(groupings, tables, strict=True)],
        "overall": overall,
        "fit": {"disagreement": rule.get("disagreement", 0.0), **fit},
    }


def _of_first_release(saved: Any, rule: Any) -> Content:
    gain, breakdown = saved.guaranteed_gain, saved.breakdown_tolerance
    guarantee = {"gain": gain, "breakdown": breakdown, "group_gains": [gain], "group_breakdowns": [breakdown]}
    fit = vars(saved) | {"shares": [{"lower": [saved.prior], "upper": [saved.prior]}], "guarantee": guarantee}
    step = _projection(vars(rule) | {"multipliers": saved.multipliers}, [Fields(by=None, groups=[None])], fit)
    return correction_of([step], saved.classes, False, False, None)


def _of_second_release(saved: Any, rule: Any) -> Content:
    first, *others = saved.groupings
    by_group = {"group_gains": None if others else first.gains, "group_breakdowns": first.breakdowns}
    guarantee = {"gain": saved.gain, "breakdown": saved.breakdown} | by_group if saved.scaling is None else None
    fit = vars(saved) | {"shares": list(map(vars, saved.groupings)), "guarantee": guarantee}
    calibration = [] if saved.scaling is None else [rescaling_of(vars(saved.scaling), saved.floor, SQUEEZED, None)]
    steps = [*calibration, _projection(vars(rule), saved.groupings, fit)]
    return correction_of(steps, saved.classes, saved.logits, saved.one_column, saved.column)
