"""Correct each period with the labels that were known by then, and say what that gained."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from reshift.api.tracking import History, track
from reshift.cli.correcting import correct
from reshift.cli.options import (
    Once,
    Reading,
    add_choice,
    add_few_labels_options,
    add_file,
    add_output_options,
    classes_and_columns,
)
from reshift.cli.outputs import Outputs
from reshift.cli.reading import PredictionsFile, Rows, open_labelled
from reshift.cli.summary import MAX_LINES, table_lines
from reshift.core.arrays import Floats
from reshift.core.errors import InputError
from reshift.core.evaluate.losses import LOSS_NAMES
from reshift.core.names import NUMBER, NameIndex, listed

# The tally's other figures would score rows by labels that their correction saw.
KEPT = ("rows", "rows_missing", "shares_before", "shares_after", "reading", "notes")
SHOWN = {"scored": ",", "loss_before": ".4f", "loss_after": ".4f", "loss_compared": ".4f", "gain": ".1%"}
EXAMPLE = "reshift track history.csv --period week --label obs --delay 2 -o corrected.csv --save now.json"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--period", action=Once, required=True, metavar="COLUMN", help="numbers, dates or months; or year,month"
    )
    parser.add_argument(
        "--periods-in-order",
        action="store_true",
        help="the rows come period by period, from the earliest; take their order",
    )
    parser.add_argument(
        "--delay",
        default="1",
        metavar="N|COLUMN",
        help="after how many periods a label is known; rows with 0 are not scored (default: 1)",
    )
    parser.add_argument(
        "--compare",
        action=Once,
        metavar="COLUMNS",
        help="another model's probabilities, to score beside these: refit, or cat=a,dog=b",
    )
    add_choice(parser, "--loss", LOSS_NAMES, "brier", "to score by")
    add_file(parser, "--save", "keep the next period's correction, for `reshift apply`")
    add_file(parser, "--report", "write a review of the history, as one HTML page")
    add_few_labels_options(parser)
    add_output_options(parser)


def run(options: Namespace) -> None:
    outputs = Outputs.of(options)
    with open_labelled(options.table, Reading.of(options, options.period)) as source:
        compared = _compared_columns(source, options.compare) if options.compare else {}
        head, is_number = source.file.head, re.fullmatch(NUMBER, options.delay.strip())
        delays = [] if is_number else [head.require(options.delay, "--delay")]
        names = [head.names[column] for column in compared.values()]
        # An ordered category is loaded as it is, since its text would lose the order.
        of_period = source.groupings[options.period].items()
        ordered = [name for name, column in of_period if getattr(head.cells[column].type, "ordered", False)]
        rows = source.load([*names, *ordered] if is_number else [*names, *ordered, options.delay])
        cells = rows.features or {}
        with rows.located(delay=delays, compare=list(compared.values())):
            history = track(
                rows.named_predictions,
                rows.labels,
                period=rows.by[options.period] | {name: cells[name] for name in ordered},
                delay=float(options.delay) if is_number else cells[options.delay],
                sample_weight=rows.weights,
                compare=pa.table([cells[name] for name in names], list(compared)) if compared else None,
                loss=options.loss,
                periods_in_order=options.periods_in_order,
                trust_labels=options.trust_labels,
            )
        done = 0

        def draw() -> None:
            if outputs.page is not None:
                history.report(outputs.page)
            if outputs.plot is not None:
                outputs.draw(history.plot())

        def next_rows(batch: Rows) -> Floats:
            nonlocal done
            start, done = done, done + len(batch.predictions.values)
            return history._backtest.after[start:done]

        periods = history._backtest.period_texts
        about = {"reading": [f"Periods: {len(periods):,}, from {periods[0]} to {periods[-1]}."]}
        if compared:
            about["reading"].append(f"Compared: {listed(names, 6)}.")
        upcoming = history.correction._current()
        tally = correct(source, outputs, upcoming, about, loaded=rows, transform=next_rows, draw=draw)
    summary = {key: tally[key] for key in KEPT} | _figures(history, options.loss)
    outputs.report(summary, _lines(history, summary))


def _compared_columns(source: PredictionsFile, given: str) -> dict[str, int]:
    """The other model's columns, each under its class if that is stated, or else under its own name."""
    head, found = source.file.head, {}
    for name, heading in classes_and_columns(given, head.find):
        column = head.require(heading, "--compare")
        # Text is refused here, where its cell can be named.
        head.numbers(column, missing_allowed=True)
        if name is not None and NameIndex(source.class_names).find_class(name) is None:
            raise InputError(f"--compare: there is no class {name!r}; the classes are {listed(source.class_names)}")
        found[name or head.names[column]] = column
    return found


def _figures(history: History, loss: str) -> dict[str, Any]:
    columns = {name: np.asarray(column).tolist() for name, column in history.table.items()}
    columns["period"] = history._backtest.period_texts
    return {
        "loss": loss,
        "gain": history.gain and history.gain._asdict(),
        "compared_gain": history.compared_gain and history.compared_gain._asdict(),
        "harmed": [columns["period"][place] for place in history._backtest.harmed],
        "periods": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
    }


def _lines(history: History, summary: Mapping[str, Any]) -> Iterator[str]:
    yield f"{summary['rows']:,} rows, tracked"
    yield from summary["reading"]
    yield from repr(history).splitlines()
    if history.gain is not None:
        forms = {key: form for key, form in SHOWN.items() if key in history.table}
        rows = {
            each["period"]: [format(each[key], form) if np.isfinite(each[key]) else "" for key, form in forms.items()]
            for each in summary["periods"][-MAX_LINES:]
        }
        yield from table_lines(["period", *(key.removeprefix("loss_") for key in forms)], rows)
        if len(summary["periods"]) > MAX_LINES:
            yield f"These are the last {MAX_LINES} periods; --json lists them all."
    yield from summary["notes"]
