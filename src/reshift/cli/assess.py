"""Give accuracy, precision, recall and F1 with intervals, from a few random labels and all the predictions."""

from argparse import ArgumentParser, Namespace
from functools import partial
from typing import Any

import numpy as np

from reshift.api.assessing import Assessment, assess
from reshift.cli.count import Description, answer
from reshift.cli.count import add_options as add_interval_options
from reshift.cli.options import add_plot_option
from reshift.cli.summary import table_lines

ENDS = ("estimate", "low", "high")
EXAMPLE = "reshift assess preds.csv --column score --label y --threshold 0.5 --by month --plot now.png"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--threshold", type=float, help="flag the rows with this probability or more (default: 0.5)")
    parser.add_argument("--precision", type=float, help="instead, find the lowest threshold that reaches this")
    add_plot_option(parser, "precision and recall by threshold")
    add_interval_options(parser)


def run(options: Namespace) -> None:
    job = partial(assess, threshold=options.threshold, precision=options.precision)
    answer(options, job, partial(_describe, options.precision))


def _describe(precision: float | None, found: Assessment, group: int) -> Description:
    def of_group(values: Any) -> float:
        """Groups share a lone number. None becomes NaN."""
        numbers = np.asarray(values, float)
        return float(numbers[group] if numbers.ndim else numbers)

    threshold = of_group(found.threshold)
    ends = {key: {name: of_group(values) for name, values in getattr(found, key).items()} for key in ENDS}
    rows = {}
    for name in found.estimate:
        numbers = [ends[key][name] for key in ENDS]
        rows[name] = ["undefined"] if np.isnan(numbers).any() else [f"{number:.4f}" for number in numbers]
    table = table_lines(["metric", *ENDS], rows)
    if len(found.classes) > 2:
        lines = ["The decision is the likeliest class; precision, recall and f1 are means over the classes.", *table]
    elif np.isnan(threshold):
        advice = "label more rows, or lower it or --level"
        lines = [f"No threshold is shown to reach a precision of {precision:g}; {advice}."]
    else:
        lowest = "" if precision is None else f", the lowest threshold shown to reach a precision of {precision:g}"
        lines = [f"Rows are flagged as {found.classes[1]!r} from {threshold}{lowest}.", *table]
    return {"threshold": threshold} | ends, lines
