"""A summary's guarantee, and the summary as a few lines for people."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import ROUND_FLOOR, Context
from math import inf
from typing import Any

import numpy as np

from reshift.api.adjusting import Adjuster
from reshift.cli.reading import PredictionsFile
from reshift.core.arrays import Floats
from reshift.core.evaluate.losses import LOSS_NAMES
from reshift.core.names import listed

MAX_LINES = 20
SCORE_NAMES = {
    "brier": "Brier score",
    "log_loss": "log loss",
    "accuracy": "accuracy",
    "auc": "AUC",
    "cost": "mean cost",
}


def with_guarantee(summary: dict[str, Any], adjuster: Adjuster, *, scope: str | None = None) -> dict[str, Any]:
    """Both figures are None if the shares are estimates. `scope` names the rows, if they are not these."""
    widths = adjuster.tolerance_
    common = {"method": adjuster.method, "loss": adjuster.loss_, "tolerance": float(widths.min())}

    def figures(gain: float | None, breakdown: float | None) -> dict[str, Any]:
        return common | {"guaranteed_gain": gain, "breakdown_tolerance": breakdown}

    own = {str(name): each for name, each in adjuster.group_guarantees_.items()}
    for name, group in summary.get("groups", {}).items():
        group |= figures(*own.get(name, (None, None)))
    stated = adjuster._correction.projection.statement.shares
    open_shares = max(int((box.lower != box.upper).sum(1).max()) for box in stated)
    facts: dict[str, Any] = {
        # With two classes, one open share is as exact as the other.
        "ranges": open_shares > 1 or (open_shares == 1 and len(widths) > 2),
        "disagreement": adjuster.disagreement_,
        "calibrated": adjuster.calibrator is not None,
        "guarantee_scope": None if adjuster.guaranteed_gain_ is None else scope,
    }
    if np.ptp(widths):
        facts["tolerances"] = by_class(adjuster._correction.class_names, widths)
    return summary | facts | figures(adjuster.guaranteed_gain_, adjuster.breakdown_tolerance_)


def by_class(classes: Iterable[Any], values: Floats) -> dict[Any, Any]:
    return dict(zip(classes, values.tolist(), strict=True))


def printable(text: str) -> str:
    """A name must not be able to steer the terminal."""
    return text if text.isprintable() else ascii(text)


def table_lines(heads: Sequence[str], rows: Mapping[str, Iterable[str]]) -> Iterator[str]:
    """A column of the rows' names, and then their cells."""
    lines = [(heads[0], heads[1:]), *((printable(name), cells) for name, cells in rows.items())]
    width = max(len(name) for name, _ in lines)
    return ((f"{name:<{width}}" + "".join(f"{cell:>10}" for cell in cells)).rstrip() for name, cells in lines)


def class_lines(columns: Mapping[str, Mapping[str, float]], most: int | None = None) -> Iterator[str]:
    names = list(next(iter(columns.values())))
    rows = {name: [f"{column[name]:.4f}" for column in columns.values()] for name in names[:most]}
    yield from table_lines(["class", *columns], rows)
    if len(names) > len(rows):
        yield f"and {len(names) - len(rows):,} more classes; --json lists them all"


def columns_as_read(source: PredictionsFile) -> str:
    """Which column was taken for which class, and in which unit, so that a misreading shows at once."""
    found, classes = source.found, source.classes
    headings = [found.table.names[column] for column in found.columns]
    if classes.one_column:
        if source.reading.classes_are_saved and source.reading.same_class and not classes.stated[1]:
            return f"Predictions: {headings[0]!r} holds {found.unit} of the class that the correction was fitted on."
        guessed = "" if classes.stated[1] or source.class_names[1] == classes.heading else " (guessed)"
        return f"Predictions: {headings[0]!r} holds {found.unit} of the class {source.class_names[1]!r}{guessed}."
    of_classes = "those classes" if headings == list(classes) else listed(classes, 6)
    verb = "hold" if len(headings) > 1 else "holds"
    return f"Predictions: {listed(headings, 6)} {verb} {found.unit} of {of_classes}."


def describe(summary: Mapping[str, Any], done: str, remarks: Iterable[str] = ()) -> Iterator[str]:
    """`done` ends the first line, as in "3 rows, recalibrated". The remarks follow the shares."""
    groupings = summary.get("groupings", {"": summary["groups"]} if "groups" in summary else {})
    counts = " and ".join(f"{len(groups):,}" for groups in groupings.values())
    kind = "overlapping groups" if len(groupings) > 1 else "groups"
    where = f" in {counts} {kind}" if counts else ""
    yield f"{summary['rows']:,} rows{where}, {done}"
    yield from summary["reading"]
    yield from class_lines({"before": summary["shares_before"], "after": summary["shares_after"]}, MAX_LINES)
    yield from remarks
    for key, name in SCORE_NAMES.items():
        if summary.get(key) is not None:
            sampled = key == "auc" and summary["auc_rows"] < summary["rows_labelled"]
            scope = f", on a sample of {summary['auc_rows']:,} rows" if sampled else ""
            yield f"{name:<11} {summary[f'{key}_before']:.4f} -> {summary[key]:.4f}{scope}"
    if wrong := summary.get("rows_wrongly_ruled_out"):
        yield f"Rows whose true class is now ruled out: {wrong:,}."
    yield from summary["notes"]


def describe_adjustment(summary: Mapping[str, Any]) -> Iterator[str]:
    loss = LOSS_NAMES.get(summary["loss"], f"{summary['loss']} loss")
    done = "calibrated and adjusted" if summary["calibrated"] else "adjusted"
    return describe(summary, f"{done} by {summary['method']} for {loss}", _guarantee_lines(summary, loss))


def rounded_down(figure: float, digits: int) -> str:
    """A promised figure must still hold as it is printed. The solver's last digits are not held against it."""
    return f"{float(Context(digits, ROUND_FLOOR).create_decimal(f'{figure:.8g}')):.{digits}g}"


def _condition(summary: Mapping[str, Any]) -> str:
    stated = "the stated ranges" if summary["ranges"] else "the prior"
    if "tolerances" in summary:
        widths = ", ".join(f"{width:g} for {name}" for name, width in summary["tolerances"].items())
        return f"within each class's tolerance ({widths}) of {stated}"
    if summary["tolerance"]:
        return f"within {rounded_down(summary['tolerance'], 6)} of {stated}"
    return "in the stated ranges" if summary["ranges"] else "equal to the prior"


def _guarantee_lines(summary: Mapping[str, Any], loss: str) -> Iterator[str]:
    gain, breakdown, condition = summary["guaranteed_gain"], summary["breakdown_tolerance"], _condition(summary)
    scope = f", {summary['guarantee_scope']}" if summary["guarantee_scope"] else ""
    over = " over the calibrated predictions" if summary["calibrated"] else ""
    if summary["disagreement"] > 1e-9:
        yield f"The totals disagreed by {summary['disagreement']:.2g}, which is taken for rounding."
    if breakdown is None:
        yield "The shares are estimates, so the loss may rise."
    elif condition != "equal to the prior" and breakdown == 1 and abs(gain) < 1e-20:
        changed = "the adjustment changes nothing" if summary["calibrated"] else "nothing is changed"
        yield f"The mean prediction is already {condition}{scope}, so {changed}."
    elif not -1e-12 <= gain < inf:
        yield f"No gain in {loss}{over} is guaranteed, even with true shares {condition}{scope}."
    else:
        yield f"Guaranteed gain in {loss}{over}: {rounded_down(max(gain, 0), 4)}, with true shares {condition}{scope}."
        yield f"The prior may be wrong by {rounded_down(breakdown, 3)} before {loss} can rise."
    if summary["rows_with_new_zeros"]:
        yield f"Rows that now rule out a class: {summary['rows_with_new_zeros']:,}."
