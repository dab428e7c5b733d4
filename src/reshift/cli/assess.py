"""Give accuracy, precision, recall and F1 with intervals, from a few random labels and all the predictions."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from reshift.api.assessing import assess
from reshift.cli.count import add_options as add_interval_options
from reshift.cli.count import answer_from_table, print_answer
from reshift.cli.options import add_plot_option
from reshift.cli.outputs import Outputs
from reshift.cli.summary import table_lines
from reshift.core.calibrate.assessing import METRICS

ENDS = ("estimate", "low", "high")
EXAMPLE = "reshift assess preds.csv --column score --label y --threshold 0.5 --by month --plot now.png"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--threshold", type=float, help="flag the rows with this probability or more (default: 0.5)")
    parser.add_argument("--precision", type=float, help="instead, find the lowest threshold that reaches this")
    add_plot_option(parser, "precision and recall by threshold")
    add_interval_options(parser)


def run(options: Namespace) -> None:
    outputs = Outputs.of(options)
    job = partial(assess, threshold=options.threshold, precision=options.precision)
    found, summary = answer_from_table(job, options)
    if outputs.plot is not None:
        outputs.draw(found.plot())
    groups = found.groups or [None]
    # One for each group, with NaN in place of None.
    thresholds = np.resize(np.array(found.threshold, float), len(groups)).tolist()
    figures = {
        group: {"threshold": thresholds[place]}
        | {key: {name: float(np.ravel(getattr(found, key)[name])[place]) for name in METRICS} for key in ENDS}
        for place, group in enumerate(groups)
    }
    print_answer(outputs, summary, options.by, figures, partial(_lines, found.classes, options.precision))


def _lines(classes: list[str], precision: float | None, figures: Mapping[str, Any]) -> Iterator[str]:
    if len(classes) > 2:
        yield "The decision is the likeliest class; precision, recall and f1 are means over the classes."
    elif np.isnan(figures["threshold"]):
        yield f"No threshold is shown to reach a precision of {precision:g}; label more rows, or lower it or --level."
        return
    else:
        lowest = "" if precision is None else f", the lowest threshold shown to reach a precision of {precision:g}"
        yield f"Rows are flagged as {classes[1]!r} from {figures['threshold']}{lowest}."
    ends = {name: [figures[key][name] for key in ENDS] for name in METRICS}
    rows = {name: ["undefined"] if np.isnan(own).any() else map("{:.4f}".format, own) for name, own in ends.items()}
    yield from table_lines(["metric", *ENDS], rows)
