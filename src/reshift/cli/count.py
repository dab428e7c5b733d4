"""reshift count, and what `assess` shares with it."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from reshift.api.counting import count
from reshift.cli.few_labels import add_few_labels_options, open_labelled, predictions_and_labels
from reshift.cli.options import Once, Reading, add_command
from reshift.cli.summary import class_lines, columns_as_read, printable

Found = TypeVar("Found")


def register(commands: Any) -> None:
    parser = add_command(
        commands,
        "count",
        "Give the class shares with intervals, from a few random labels and all the predictions.",
        "reshift count preds.csv --label obs --by region",
    )
    add_interval_options(parser)
    parser.set_defaults(action=run_count)


def add_interval_options(parser: ArgumentParser) -> None:
    parser.add_argument("--by", action=Once, metavar="COLUMN", help="answer for each group; a,b crosses two columns")
    parser.add_argument("--level", type=float, default=0.95, help="of the intervals (default: 0.95)")
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")
    add_few_labels_options(parser)


def run_count(options: Namespace) -> None:
    found, summary = answer_from_table(count, options)
    figures = [
        {
            key: dict(zip(found.classes, np.atleast_2d(getattr(found, key))[place].tolist(), strict=True))
            for key in ("shares", "low", "high")
        }
        for place in range(len(found.groups or [None]))
    ]
    print_answer(summary, found.groups, figures, _lines, options)


def _lines(figures: Mapping[str, Any]) -> Iterator[str]:
    return class_lines({"share": figures["shares"], "low": figures["low"], "high": figures["high"]}, None)


def answer_from_table(job: Callable[..., Found], options: Namespace) -> tuple[Found, dict[str, Any]]:
    """And a summary of what was read."""
    with open_labelled(options.table, Reading.of(options, (options.by,) if options.by else ())) as source:
        rows = source.load()
    predictions, labels = predictions_and_labels(source, rows)
    with rows.located():
        found = job(
            predictions,
            labels,
            by=rows.groups or None,
            level=options.level,
            sample_weight=rows.weights,
            trust_labels=options.trust_labels,
        )
    summary = {"rows": len(rows), "rows_labelled": len(labels) - labels.null_count, "rows_missing": rows.missing}
    return found, summary | {"level": options.level, "reading": [columns_as_read(source)]}


def print_answer(
    summary: Mapping[str, Any],
    groups: Sequence[Any] | None,
    figures: Sequence[Mapping[str, Any]],
    lines_of: Callable[[Mapping[str, Any]], Iterable[str]],
    options: Namespace,
) -> None:
    """With figures for each group, or one set of them."""
    if options.json:
        answer = figures[0] if groups is None else {"groups": dict(zip(map(str, groups), figures, strict=True))}
        print(json.dumps({**summary, **answer}, indent=1, allow_nan=False))
        return
    print(f"{summary['rows']:,} rows, {summary['rows_labelled']:,} with a label; {100 * summary['level']:g}% intervals")
    print(*map(printable, summary["reading"]), sep="\n")
    if summary["rows_missing"]:
        print(f"Rows with a missing prediction, which are not counted: {summary['rows_missing']:,}.")
    for place, own in enumerate(figures):
        if groups is not None:
            print("\n" + printable(f"{options.by} {groups[place]}"))
        print(*lines_of(own), sep="\n")
