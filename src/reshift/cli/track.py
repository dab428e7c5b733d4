"""reshift track"""

import re
from argparse import Namespace
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from reshift.api.tracking import History, require_plotting, track
from reshift.cli.correcting import correct
from reshift.cli.few_labels import add_few_labels_options, as_saved, open_labelled, predictions_and_labels
from reshift.cli.options import Once, Reading, add_command, add_output_options, class_and_column
from reshift.cli.outputs import Outputs, check_destinations
from reshift.cli.reading import PredictionsFile, TableRows
from reshift.cli.summary import MAX_LINES, printable
from reshift.core.arrays import Floats
from reshift.core.errors import InputError, RowError
from reshift.core.evaluate.losses import LOSS_NAMES
from reshift.core.names import NUMBER, NameIndex, listed

# The tally's other figures would score rows by labels that their correction saw.
KEPT = ("rows", "rows_missing", "shares_before", "shares_after", "reading", "notes")


def register(commands: Any) -> None:
    parser = add_command(
        commands,
        "track",
        "Correct each period with the labels that were known by then, and say what that gained.",
        "reshift track history.csv --period week --label obs --delay 2 -o corrected.csv --save now.json",
    )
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
    parser.add_argument("--loss", choices=LOSS_NAMES, default="brier", help="to score by (default: brier)")
    parser.add_argument(
        "--save", type=Path, metavar="FILE", help="keep the next period's correction, for `reshift apply`"
    )
    parser.add_argument("--report", type=Path, metavar="FILE", help="write a review of the history, as one HTML page")
    add_few_labels_options(parser)
    add_output_options(parser)
    parser.set_defaults(action=run_tracking)


def run_tracking(options: Namespace) -> None:
    outputs, reading = Outputs.of(options, pipe_by_default=False), Reading.of(options, (options.period,))
    if options.report is not None:
        _check_report(options)
    with open_labelled(options.table, reading) as source:
        compared = _compared_columns(source, options.compare) if options.compare else {}
        delays = [] if re.fullmatch(NUMBER, options.delay.strip()) else [options.delay]
        for name in delays:
            source.file.head.require(name, "--delay")
        rows = source.load([*compared.values(), *delays])
        history = _tracked(source, rows, options, compared)
        if options.report is not None:
            history.report(options.report)
        if outputs.plot is not None:
            from reshift.plots.theme import write

            write(history.plot(), outputs.plot)
        done = 0

        def next_rows(batch: TableRows) -> Floats:
            nonlocal done
            done += len(batch)
            return history.probs[done - len(batch) : done]

        lines = [_periods_as_read(history), *([f"Compared: {listed(list(compared.values()), 6)}."] if compared else [])]
        kept = as_saved(history.correction, source)
        tally = correct(source, replace(outputs, plot=None), next_rows, {"reading": lines}, loaded=rows, fitted=kept)
    summary = {key: tally[key] for key in KEPT} | _figures(history, options.loss)
    outputs.report(summary, _lines(history, summary))


def _check_report(options: Namespace) -> None:
    if options.report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{options.report}: the report must end in .html")
    require_plotting("--report")
    others = options.table, options.output, options.save, options.costs
    check_destinations([options.report], filter(None, others))


def _tracked(source: PredictionsFile, rows: TableRows, options: Namespace, compared: Mapping[str, str]) -> History:
    table = rows.found.table
    columns = {"period": options.period.split(","), "delay": [options.delay], "compare": list(compared.values())}
    delay, others = rows.features.get(options.delay), {name: rows.features[each] for name, each in compared.items()}
    with rows.located():
        try:
            return track(
                *predictions_and_labels(source, rows),
                period=rows.groups[options.period],
                delay=float(options.delay) if delay is None else delay,
                sample_weight=rows.weights,
                compare=pa.table(others) if others else None,
                loss=options.loss,
                periods_in_order=options.periods_in_order,
                trust_labels=options.trust_labels,
            )
        except RowError as error:
            if error.what not in columns:
                raise
            fault = error
    places = [place for place in map(table.find, columns[fault.what]) if place is not None]
    raise table.fault(fault.row, places, fault.problem)


def _compared_columns(source: PredictionsFile, given: str) -> dict[str, str]:
    """The other model's columns, each under its class if that is stated, or else under its own name."""
    head, found = source.file.head, {}
    for each in given.split(","):
        name, column = class_and_column(each, lambda _, column: head.find(column) is not None)
        place = head.require(column, "--compare")
        # Text is refused here, where its cell can be named.
        head.numbers(place, missing_allowed=True)
        if name is not None and NameIndex(source.class_names).find_class(name) is None:
            raise InputError(f"--compare: there is no class {name!r}; the classes are {listed(source.class_names)}")
        found[name or head.names[place]] = head.names[place]
    return found


def _periods_as_read(history: History) -> str:
    periods = history._backtest.period_texts
    return f"Periods: {len(periods):,}, from {periods[0]} to {periods[-1]}."


def _figures(history: History, loss: str) -> dict[str, Any]:
    columns = {name: np.asarray(column).tolist() for name, column in history.table.items()}
    columns["period"] = history._backtest.period_texts
    periods = [
        {
            name: None if isinstance(cell, float) and not np.isfinite(cell) else cell
            for name, cell in zip(columns, row, strict=True)
        }
        for row in zip(*columns.values(), strict=True)
    ]
    return {
        "loss": loss,
        "gain": history.gain and history.gain._asdict(),
        "compared_gain": history.compared_gain and history.compared_gain._asdict(),
        "harmed": [columns["period"][place] for place in history._backtest.harmed],
        "periods": periods,
    }


def _lines(history: History, summary: Mapping[str, Any]) -> Iterator[str]:
    yield f"{summary['rows']:,} rows, tracked"
    yield from map(printable, summary["reading"])
    yield from map(printable, repr(history).splitlines())
    if history.gain is not None:
        yield from _period_lines(history, summary)
    yield from summary["notes"]


def _period_lines(history: History, summary: Mapping[str, Any]) -> Iterator[str]:
    periods = summary["periods"][-MAX_LINES:]
    forms = {"scored": ",", "loss_before": ".4f", "loss_after": ".4f", "loss_compared": ".4f", "gain": ".1%"}
    forms = {key: form for key, form in forms.items() if key in history.table}
    width = max(len("period"), *(len(printable(each["period"])) for each in periods))
    yield f"{'period':<{width}}" + "".join(f"{key.removeprefix('loss_'):>10}" for key in forms)
    for each in periods:
        cells = ("" if each[key] is None else format(each[key], form) for key, form in forms.items())
        yield (f"{printable(each['period']):<{width}}" + "".join(f"{cell:>10}" for cell in cells)).rstrip()
    if len(periods) < len(summary["periods"]):
        yield f"These are the last {len(periods)} periods; --json lists them all."
