"""Give the class shares with intervals, from a few random labels and all the predictions."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from reshift.api.counting import count
from reshift.cli.options import Once, Reading, add_few_labels_options
from reshift.cli.outputs import Outputs
from reshift.cli.reading import open_labelled
from reshift.cli.summary import class_lines, columns_as_read
from reshift.inputs.matching import NO_LABEL

Found = TypeVar("Found")
EXAMPLE = "reshift count preds.csv --label obs --by region"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--by", action=Once, metavar="COLUMN", help="answer for each group; a,b crosses two columns")
    parser.add_argument("--level", type=float, default=0.95, help="of the intervals (default: 0.95)")
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")
    add_few_labels_options(parser)


def run(options: Namespace) -> None:
    outputs = Outputs.of(options)
    found, summary = answer_from_table(count, options)
    ends = {key: np.atleast_2d(getattr(found, key)).tolist() for key in ("shares", "low", "high")}
    figures = {
        group: {key: dict(zip(found.classes, rows[place], strict=True)) for key, rows in ends.items()}
        for place, group in enumerate(found.groups or [None])
    }
    print_answer(outputs, summary, options.by, figures, _lines)


def _lines(figures: Mapping[str, Any]) -> Iterator[str]:
    return class_lines({"share": figures["shares"], "low": figures["low"], "high": figures["high"]})


def answer_from_table(job: Callable[..., Found], options: Namespace) -> tuple[Found, dict[str, Any]]:
    """And a summary of what was read. `assess` shares this, the options and the printing."""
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
    known = source.read_labels(rows) != NO_LABEL
    summary = {"rows": len(known), "rows_labelled": int(known.sum()), "rows_missing": len(rows.table) - len(known)}
    return found, summary | {"level": options.level, "reading": [columns_as_read(source)]}


def print_answer(
    outputs: Outputs,
    summary: dict[str, Any],
    by: str | None,
    figures: Mapping[Any, dict[str, Any]],
    lines_of: Callable[[Mapping[str, Any]], Iterable[str]],
) -> None:
    """With figures for each group, or else under None."""
    lines = [
        f"{summary['rows']:,} rows, {summary['rows_labelled']:,} with a label; {100 * summary['level']:g}% intervals"
    ]
    lines += summary["reading"]
    if summary["rows_missing"]:
        lines.append(f"Rows with a missing prediction, which are not counted: {summary['rows_missing']:,}.")
    for group, own in figures.items():
        lines += ["", f"{by} {group}", *lines_of(own)] if by else lines_of(own)
    outputs.report(summary | ({"groups": figures} if by else figures[None]), answer=lines)
