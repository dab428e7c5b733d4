"""Give the class shares with intervals, from a few random labels and all the predictions."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from reshift.api.counting import Count, count
from reshift.cli.options import Once, Reading, add_few_labels_options
from reshift.cli.outputs import Outputs
from reshift.cli.reading import open_labelled
from reshift.cli.summary import by_class, class_lines, columns_as_read
from reshift.inputs.matching import NO_LABEL

# One group's figures for JSON, and its lines for people.
Description = tuple[dict[str, Any], Iterable[str]]
EXAMPLE = "reshift count preds.csv --label obs --by region"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--by", action=Once, metavar="COLUMN", help="answer for each group; a,b crosses two columns")
    parser.add_argument("--level", type=float, default=0.95, help="of the intervals (default: 0.95)")
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")
    add_few_labels_options(parser)


def run(options: Namespace) -> None:
    answer(options, count, _describe)


def _describe(found: Count, group: int) -> Description:
    shares, low, high = (
        by_class(found.classes, np.atleast_2d(each)[group]) for each in (found.shares, found.low, found.high)
    )
    return {"shares": shares, "low": low, "high": high}, class_lines({"share": shares, "low": low, "high": high})


def answer(options: Namespace, job: Callable[..., Any], describe: Callable[[Any, int], Description]) -> None:
    """Run `count` or `assess` on the table, and print what it found in each group."""
    outputs = Outputs.of(options)
    with open_labelled(options.table, Reading.of(options, options.by)) as source:
        rows = source.load()
    with rows.located():
        found = job(
            rows.named_predictions,
            rows.labels,
            by=rows.by.get(options.by),
            level=options.level,
            sample_weight=rows.weights,
            trust_labels=options.trust_labels,
        )
    if outputs.plot is not None:
        outputs.draw(found.plot())
    labels = source.read_labels(rows)
    labelled, missing = int((labels != NO_LABEL).sum()), len(rows.table) - len(labels)
    counts = {"rows": len(labels), "rows_labelled": labelled, "rows_missing": missing}
    reading = columns_as_read(source)
    lines = [f"{len(labels):,} rows, {labelled:,} with a label; {100 * options.level:g}% intervals", reading]
    if missing:
        lines.append(f"Rows with a missing prediction, which are not counted: {missing:,}.")
    groups = {}
    for place, group in enumerate(found.groups or [None]):
        groups[group], own_lines = describe(found, place)
        lines += ["", f"{options.by} {group}", *own_lines] if options.by else own_lines
    figures = {"groups": groups} if options.by else groups[None]
    outputs.report({**counts, "level": options.level, "reading": [reading], **figures}, answer=lines)
