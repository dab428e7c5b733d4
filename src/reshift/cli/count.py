"""reshift count"""

import json
from argparse import Namespace
from collections.abc import Iterator, Mapping
from typing import Any

from reshift.api.counting import Count, count
from reshift.cli.few_labels import add_few_labels_options, open_labelled, predictions_and_labels
from reshift.cli.options import Once, Reading, add_command
from reshift.cli.summary import class_lines, columns_as_read, printable


def register(commands: Any) -> None:
    parser = add_command(
        commands,
        "count",
        "Give the class shares with intervals, from a few random labels and all the predictions.",
        "reshift count preds.csv --label obs --by region",
    )
    parser.add_argument("--by", action=Once, metavar="COLUMN", help="count each group; a,b crosses two columns")
    parser.add_argument("--level", type=float, default=0.95, help="of the intervals (default: 0.95)")
    parser.add_argument("--json", action="store_true", help="print the shares as JSON")
    add_few_labels_options(parser)
    parser.set_defaults(action=run_count)


def run_count(options: Namespace) -> None:
    reading = Reading.of(options, (options.by,) if options.by else ())
    with open_labelled(options.table, reading) as source:
        rows = source.load()
    predictions, labels = predictions_and_labels(source, rows)
    with rows.located():
        found = count(predictions, labels, by=rows.groups or None, level=options.level, sample_weight=rows.weights)
    summary: dict[str, Any] = {"rows": len(rows), "rows_labelled": len(labels) - labels.null_count}
    summary |= {"rows_missing": rows.missing, "level": options.level, "reading": [columns_as_read(source)]}
    if found.groups is None:
        summary |= _figures(found, slice(None))
    else:
        summary["groups"] = {str(group): _figures(found, place) for place, group in enumerate(found.groups)}
    print(json.dumps(summary, indent=1, allow_nan=False) if options.json else "\n".join(_lines(summary, options.by)))


def _figures(found: Count, place: int | slice) -> dict[str, dict[str, float]]:
    columns = {"shares": found.shares, "low": found.low, "high": found.high}
    return {key: dict(zip(found.classes, each[place].tolist(), strict=True)) for key, each in columns.items()}


def _lines(summary: Mapping[str, Any], by: str | None) -> Iterator[str]:
    yield f"{summary['rows']:,} rows, {summary['rows_labelled']:,} with a label; {100 * summary['level']:g}% intervals"
    yield from map(printable, summary["reading"])
    if summary["rows_missing"]:
        yield f"Rows with a missing prediction, which are not counted: {summary['rows_missing']:,}."
    for group, figures in summary.get("groups", {None: summary}).items():
        if by:
            yield from ("", printable(f"{by} {group}"))
        yield from class_lines({"share": figures["shares"], "low": figures["low"], "high": figures["high"]}, None)
