"""The state that earlier releases pickled, restated as today's, in which a fit is a saved correction's document.

Their records are read only as bags of the fields that they had then, so today's classes may have any others.
"""

from numbers import Real
from typing import Any

import numpy as np

from reshift.corrections.former.documents import ADDED, SQUEEZED, Content, correction_of, rescaling_of
from reshift.corrections.former.names import lend_lost_names

# Where a fit was kept, in one release or another.
FIT_FIELDS = ("_saved", "_fitted", "_correction", "_projection", "_rule", "_row_rule", "_calibrator", "_indexes")
# What a backtest had worked out from its fields.
BACKTEST_CACHES = ("table", "judged", "period_texts", "_row_losses")
# The tolerance that 0 stood for in the methods named safe-… and tolerant-….
FORMER_TOLERANCE = 0.04

lend_lost_names()


def arguments_in(state: Content) -> Content:
    """An estimator's state without its fit, and with arguments that mean today what they meant then."""
    arguments = {name: value for name, value in state.items() if name not in (*FIT_FIELDS, "_document")}
    if "_document" in state:
        return arguments
    method, tolerance = str(state.get("method")), state.get("tolerance")
    if isinstance(state.get("loss"), str):
        arguments["loss"] = None if "bga-" in method else state["loss"]
    if method.startswith(("safe-", "tolerant-")) and isinstance(tolerance, Real | None) and not tolerance:
        arguments["tolerance"] = FORMER_TOLERANCE
    return arguments


def document_in(state: Content) -> Any:
    """The fit of an Adjuster, a Recalibrator or a Calibrator. None if it had none."""
    match state:
        case {"_document": document}:
            return document
        case {"_correction": correction}:
            return vars(correction) | {"version": 1, "steps": [_step(vars(step)) for step in correction.steps]}
        case {"_scaling": scaling, "_classes": classes, "_floor": floor}:
            return correction_of([rescaling_of(vars(scaling), floor, SQUEEZED)], classes, logits=floor is None)
        case {"_saved": saved, "_rule": rule}:
            return _adjuster_of_first_release(saved, rule)
        case {"_fitted": saved, "_rule": rule}:
            return _adjuster_of_second_release(saved, rule)
        case {"_fitted": saved} if saved is not None:
            step = rescaling_of(vars(saved.recalibration), saved.recalibration.floor, ADDED, saved.label_counts)
            return correction_of([step], saved.classes, saved.logits, saved.column is not None, saved.column)
    return None


def backtest_in(state: Content) -> Content:
    """The fields of a History's backtest."""
    if isinstance(state["_backtest"], dict):
        return state["_backtest"].copy()
    fields = {name: value for name, value in vars(state["_backtest"]).items() if name not in BACKTEST_CACHES}
    # Misleading labels were not yet refused, but doubted in its review.
    fields["notes"] = fields.pop("doubts")
    return fields | {"corrections": [step and correction_of([_step(vars(step))]) for step in fields["corrections"]]}


def _step(fields: Content) -> Content:
    if "rule" in fields:
        stated, certificate = vars(fields["statement"]), fields["certificate"]
        fit = stated | {"shares": list(map(vars, stated["shares"])), "guarantee": certificate and vars(certificate)}
        return _projection(vars(fields["rule"]), list(map(vars, fields["groupings"])), fit, fields["overall"])
    by_group = {"scales": fields["group_scales"], "biases": fields["group_biases"]}
    groupings = [] if fields["grouping"] is None else [vars(fields["grouping"]) | by_group]
    return fields | {"kind": "rescaling", "groupings": groupings, "fit": {"label_counts": fields["label_counts"]}}


def _projection(rule: Any, groupings: list[Any], fit: Content, overall: Any = None) -> Content:
    tables = np.split(np.atleast_2d(rule["multipliers"]), np.cumsum([len(each["groups"]) for each in groupings])[:-1])
    return {
        "kind": "projection",
        "geometry": rule["divergence"],
        "groupings": [each | {"multipliers": table} for each, table in zip(groupings, tables, strict=True)],
        "overall": overall,
        "fit": {"disagreement": rule.get("disagreement", 0.0), **fit},
    }


def _adjuster_of_first_release(saved: Any, rule: Any) -> Content:
    gain, breakdown = saved.guaranteed_gain, saved.breakdown_tolerance
    guarantee = {"gain": gain, "breakdown": breakdown, "group_gains": [gain], "group_breakdowns": [breakdown]}
    fit = vars(saved) | {"shares": [{"lower": [saved.prior], "upper": [saved.prior]}], "guarantee": guarantee}
    step = _projection(vars(rule) | {"multipliers": saved.multipliers}, [{"by": None, "groups": [None]}], fit)
    return correction_of([step], saved.classes)


def _adjuster_of_second_release(saved: Any, rule: Any) -> Content:
    first, *others = groupings = list(map(vars, saved.groupings))
    by_group = {"group_gains": None if others else first["gains"], "group_breakdowns": first["breakdowns"]}
    guarantee = {"gain": saved.gain, "breakdown": saved.breakdown} | by_group if saved.scaling is None else None
    projection = _projection(vars(rule), groupings, vars(saved) | {"shares": groupings, "guarantee": guarantee})
    calibration = [] if saved.scaling is None else [rescaling_of(vars(saved.scaling), saved.floor, SQUEEZED)]
    return correction_of([*calibration, projection], saved.classes, saved.logits, saved.one_column, saved.column)
