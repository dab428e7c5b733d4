"""What a correction did: as a record for programs, and as a few lines for people."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reshift.api.fitting import rule_of
from reshift.core.arrays import Floats, Integers
from reshift.core.blocks import class_major
from reshift.core.divergences import at_label
from reshift.core.generators import BRIER
from reshift.storage.adjusters import SavedAdjuster

# As in the pipeline's points, so that an exact 0 does not make log loss infinite.
LOG_FLOOR = 1e-5
MAX_LINES = 20
LOSS_NAMES = {"brier": "Brier score", "log": "log loss"}


def by_name(classes: Sequence[str], values: Floats) -> dict[str, Any]:
    return dict(zip(classes, values.tolist(), strict=True))


def effect(classes: Sequence[str], before: Floats, after: Floats, labels: Integers | None) -> dict[str, Any]:
    summary: dict[str, Any] = {
        "rows": len(before),
        "rows_with_new_zeros": int(((after <= 0) & (before > 0)).any(1).sum()),
    }
    for moment, suffix, probs in (("before", "_before", class_major(before)), ("after", "", after.T)):
        summary[f"shares_{moment}"] = by_name(classes, probs.mean(1))
        if labels is not None:
            summary[f"brier{suffix}"] = float(BRIER.loss(probs, labels).mean())
            summary[f"log_loss{suffix}"] = float(-np.log(np.maximum(at_label(probs, labels), LOG_FLOOR)).mean())
    return summary


def guarantee(fitted: Sequence[SavedAdjuster], rows: Sequence[int]) -> dict[str, Any]:
    """Over one adjuster or more, each with the rows that it corrected. A gain of None has no bound."""
    gain = float(np.average([each.guaranteed_gain for each in fitted], weights=rows))
    return {
        "method": fitted[0].method,
        "loss": rule_of(fitted[0]).divergence.name,
        "tolerance": max(0.0 if each.tolerance is None else float(each.tolerance.max()) for each in fitted),
        "guaranteed_gain": gain if np.isfinite(gain) else None,
        "breakdown_tolerance": min(each.breakdown_tolerance for each in fitted),
    }


def class_lines(columns: Mapping[str, Mapping[str, float]], most: int | None = MAX_LINES) -> Iterator[str]:
    names = list(next(iter(columns.values())))
    # A name must not be able to steer the terminal.
    shown = [name if name.isprintable() else ascii(name) for name in names[:most]]
    width = max(map(len, ["class", *shown]))
    yield f"{'class':<{width}}" + "".join(f"{title:>10}" for title in columns)
    for name, text in zip(names, shown, strict=False):
        yield f"{text:<{width}}" + "".join(f"{values[name]:>10.4f}" for values in columns.values())
    if len(names) > len(shown):
        yield f"and {len(names) - len(shown):,} more classes; --json lists them all"


def estimated_shares(summary: Mapping[str, Any]) -> Iterator[str]:
    low, high = ({name: ends[side] for name, ends in summary["interval"].items()} for side in (0, 1))
    return class_lines({"share": summary["prior"], "low": low, "high": high}, None)


def describe(summary: Mapping[str, Any]) -> Iterator[str]:
    loss = LOSS_NAMES.get(summary["loss"], f"{summary['loss']} loss")
    groups = f" in {len(summary['groups']):,} groups" if "groups" in summary else ""
    yield f"{summary['rows']:,} rows{groups}, adjusted by {summary['method']} for {loss}"
    yield from class_lines({"before": summary["shares_before"], "after": summary["shares_after"]})
    gain, tolerance = summary["guaranteed_gain"], summary["tolerance"]
    condition = f"within {tolerance:g} of the prior" if tolerance else "equal to the prior"
    scope = f", {summary['guarantee_scope']}" if "guarantee_scope" in summary else ""
    if tolerance and summary["breakdown_tolerance"] == 1 and abs(gain or 0) < 1e-20:
        yield f"The mean prediction is already {condition}, so nothing is changed."
    elif gain is None or gain < -1e-12:
        yield f"No gain in {loss} is guaranteed, even with true shares {condition}{scope}."
    else:
        yield f"Guaranteed gain in {loss}: {abs(gain):.4g}, with true shares {condition}{scope}."
        yield f"The prior may be wrong by {summary['breakdown_tolerance']:.3g} before {loss} can rise."
    if summary["rows_with_new_zeros"] and summary["loss"] == "brier":
        yield f"Rows that now rule out a class: {summary['rows_with_new_zeros']:,}. For log loss, use --loss log."
    if "brier" in summary:
        yield f"Brier score {summary['brier_before']:.4f} -> {summary['brier']:.4f}"
        yield f"log loss    {summary['log_loss_before']:.4f} -> {summary['log_loss']:.4f}"
    if "interval" in summary:
        method = f"{summary['estimator']} with the calibration {summary['calibration']}"
        yield f"The shares are estimated by {method}, with {100 * summary['level']:g}% intervals."
        yield "This assumes prior shift: the class shares have changed, but each class looks as it did before."
