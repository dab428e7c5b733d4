"""The fitted state in pickles of earlier releases, as today's corrections."""

from collections.abc import Mapping
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from reshift.core.adjust.certificate import Certificate
from reshift.core.correct.correction import Correction
from reshift.core.correct.groups import Grouping
from reshift.core.correct.projection import Projection, Statement
from reshift.core.correct.rescaling import Rescaling
from reshift.core.optimise.box import Box

FORMER_FIELDS = ("_saved", "_fitted", "_rule", "_calibrator", "_indexes")


class Fields(SimpleNamespace):
    """Stands in for a record that is gone."""


def pickled_correction(state: Mapping[str, Any]) -> Correction | None:
    """None if the object was not fitted, or is of this release."""
    if "_saved" in state:
        return _of_first_release(state["_saved"], state["_rule"])
    saved = state.get("_fitted")
    if saved is None:
        return None
    if "_rule" in state:
        return _of_adjuster(saved, state["_rule"])
    fitted = saved.recalibration
    step = Rescaling(fitted.scale, fitted.bias, fitted.floor, label_counts=saved.label_counts)
    return Correction((step,), saved.classes, saved.logits, saved.column is not None, saved.column)


def _of_first_release(saved: Any, rule: Any) -> Correction:
    shares = Box.at(np.array([saved.prior], float))
    gains, breakdowns = np.array([saved.guaranteed_gain], float), np.array([saved.breakdown_tolerance])
    statement = Statement(saved.method, [shares], saved.source_prior, saved.tolerance)
    certificate = Certificate(float(gains[0]), float(breakdowns[0]), gains, breakdowns)
    rule = replace(rule, multipliers=saved.multipliers)
    return Correction((Projection(rule, [Grouping(None, [None])], statement, certificate),), saved.classes)


def _of_adjuster(saved: Any, rule: Any) -> Correction:
    groupings = [Grouping(each.by, each.groups) for each in saved.groupings]
    shares = [Box(each.lower, each.upper) for each in saved.groupings]
    by_group = (saved.groupings[0].gains, saved.groupings[0].breakdowns) if len(groupings) == 1 else (None, None)
    certificate = Certificate(saved.gain, saved.breakdown, *by_group) if saved.scaling is None else None
    statement = Statement(saved.method, shares, saved.source_prior, saved.tolerance)
    calibration: list[Rescaling | Projection] = (
        [] if saved.scaling is None else [Rescaling.of_calibration(saved.scaling, saved.floor)]
    )
    steps = (*calibration, Projection(rule, groupings, statement, certificate))
    return Correction(steps, saved.classes, saved.logits, saved.one_column, saved.column)
