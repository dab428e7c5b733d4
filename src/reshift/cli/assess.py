"""reshift assess"""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from reshift.api.assessing import assess
from reshift.cli.count import add_interval_options, answer_from_table, print_answer
from reshift.cli.options import add_command
from reshift.cli.outputs import check_destinations, check_plot
from reshift.cli.summary import printable
from reshift.core.calibrate.assessing import METRICS

ENDS = ("estimate", "low", "high")


def register(commands: Any) -> None:
    parser = add_command(
        commands,
        "assess",
        "Give accuracy, precision, recall and F1 with intervals, from a few random labels and all the predictions.",
        "reshift assess preds.csv --column score --label y --threshold 0.5 --by month --plot now.png",
    )
    parser.add_argument("--threshold", type=float, help="flag the rows with this probability or more (default: 0.5)")
    parser.add_argument("--precision", type=float, help="instead, find the lowest threshold that reaches this")
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw precision and recall by threshold, to a .png, .pdf or .svg file"
    )
    add_interval_options(parser)
    parser.set_defaults(action=run_assess)


def run_assess(options: Namespace) -> None:
    check_plot(options.plot)
    check_destinations([options.plot], [options.table])
    job = partial(assess, threshold=options.threshold, precision=options.precision)
    found, summary = answer_from_table(job, options)
    if options.plot is not None:
        from reshift.plots.theme import write

        write(found.plot(), options.plot)
    # One value for each group, with NaN in place of None.
    thresholds = np.resize(np.array(found.threshold, float), len(found.groups or [None]))
    figures = [
        {"threshold": _number(threshold)}
        | {key: {name: _number(np.ravel(getattr(found, key)[name])[place]) for name in METRICS} for key in ENDS}
        for place, threshold in enumerate(thresholds)
    ]
    print_answer(summary, found.groups, figures, partial(_lines, found.classes, options.precision), options)


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _lines(classes: list[str], precision: float | None, figures: Mapping[str, Any]) -> Iterator[str]:
    if len(classes) > 2:
        yield "The decision is the likeliest class; precision, recall and f1 are means over the classes."
    elif figures["threshold"] is None:
        yield f"No threshold is shown to reach a precision of {precision:g}; label more rows, or lower it or --level."
        return
    else:
        lowest = "" if precision is None else f", the lowest threshold shown to reach a precision of {precision:g}"
        yield printable(f"Rows are flagged as {classes[1]!r} from {figures['threshold']}{lowest}.")
    yield f"{'metric':<9}{'estimate':>10}{'low':>10}{'high':>10}"
    for name in METRICS:
        cells = [figures[key][name] for key in ENDS]
        yield f"{name:<9}" + (" undefined" if None in cells else "".join(f"{cell:>10.4f}" for cell in cells))
