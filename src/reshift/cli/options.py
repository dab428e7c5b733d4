"""The options that the commands share, and the record of how to read a table."""

import argparse
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reshift.core.errors import InputError
from reshift.tables.table import Layout

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class Once(argparse.Action):
    """An option whose second use would otherwise replace its first without a word."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        if getattr(namespace, self.dest) not in (None, values):
            raise InputError(f"{option_string} is given twice; this command takes one")
        setattr(namespace, self.dest, values)


def add_file(parser: Any, flag: str, meaning: str, *, required: bool = False) -> None:
    parser.add_argument(flag, type=Path, required=required, metavar="FILE", help=meaning)


def add_choice(parser: Any, flag: str, choices: Iterable[str], default: str, meaning: str) -> None:
    parser.add_argument(flag, type=str.lower, choices=choices, default=default, help=f"{meaning} (default: {default})")


def add_reading_options(parser: argparse.ArgumentParser, needed_label: str | None = None) -> None:
    """`needed_label` says what --label is, for a command that cannot do without it."""
    label_help = needed_label or "true classes, to report the loss, accuracy and AUC before and after"
    parser.add_argument(
        "table",
        type=Path,
        help="predictions as CSV, TSV, Parquet, ARFF, JSON Lines, .npy or .xlsx, maybe compressed; - is standard input",
    )
    columns = parser.add_argument_group("which columns")
    columns.add_argument("--label", action=Once, metavar="COLUMN", required=bool(needed_label), help=label_help)
    columns.add_argument("--column", action=Once, help="the one probability column: for two classes, or nested")
    columns.add_argument("--positive", metavar="CLASS", help="the class that --column is the probability of")
    columns.add_argument("--negative", metavar="CLASS", help="the other class, where that could be mistaken")
    columns.add_argument(
        "--same-class",
        action="store_true",
        help="each column is one class's in every row, although it looks like the predicted label's score, or sorted",
    )
    columns.add_argument(
        "--columns",
        action=Once,
        metavar="NAMES",
        help="the probability columns, where their names do not tell their classes: a,b or cat=a,dog=b",
    )
    columns.add_argument(
        "--logits", action=argparse.BooleanOptionalAction, help="the columns hold logits; the output is probabilities"
    )
    columns.add_argument(
        "--log-probs", action="store_true", help="the columns hold log-probabilities; the output is probabilities"
    )
    columns.add_argument("--weight", "--weights", action=Once, metavar="COLUMN", help="each row's weight in the means")
    text = parser.add_argument_group("text files")
    text.add_argument("--encoding", default="utf-8", help="such as cp1252 or utf-16 (default: utf-8)")
    text.add_argument("--separator", metavar="CHARACTER", help="between cells, or tab or space (default: as found)")
    text.add_argument(
        "--header-row", type=int, metavar="N", help="the header's row, from 1; 0 if there is none (default: as found)"
    )
    text.add_argument(
        "--quotes", choices=("standard", "text"), help="whether quotes enclose cells, or are ordinary characters"
    )


def add_few_labels_options(parser: argparse.ArgumentParser) -> None:
    add_reading_options(parser, "the true classes of some random rows; blank for the others")
    parser.add_argument(
        "--trust-labels",
        action="store_true",
        help="vouch that the labels are right, and of rows chosen at random or by their predictions alone",
    )


def add_plot_option(parser: Any, shown: str) -> None:
    add_file(parser, "--plot", f"draw {shown}, to a .png, .pdf or .svg file")


def add_output_options(parser: argparse.ArgumentParser) -> None:
    output = parser.add_argument_group("output")
    output.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="a .csv, .tsv, .txt, .jsonl (also with .gz, .bz2 or .xz), .parquet or .npy file; - is standard output",
    )
    output.add_argument(
        "--decision",
        nargs="?",
        const="",
        metavar="COLUMN",
        help="write each row's likeliest class to this column, new or old (default: a new column decision)",
    )
    costs = "a table with a row for each true class and a column for each decision"
    add_file(output, "--costs", f"decide by least cost instead: {costs}")
    output.add_argument("--json", action="store_true", help="print the summary to standard output, as JSON")
    add_plot_option(output, "the shares, and with labels a reliability diagram")


def class_and_column(text: str, fits: Callable[[str | None, str], bool]) -> tuple[str | None, str]:
    """The two parts of cat=a, of which the first may be left out. Either may hold a = of its own."""
    cuts = [place for place, character in enumerate(text) if character == "="]
    readings = [(None, text.strip()), *((text[:cut].strip() or None, text[cut + 1 :].strip()) for cut in cuts)]
    return next((each for each in readings if fits(*each)), readings[-1])


def listed_columns(text: str, find: Callable[[str], object]) -> list[str]:
    """A heading may hold a comma itself. `find` gives None for a column that is not there."""
    return [text] if find(text) is not None else text.split(",")


def classes_and_columns(text: str, find: Callable[[str], object]) -> list[tuple[str | None, str]]:
    return [class_and_column(each, lambda _, own: find(own) is not None) for each in listed_columns(text, find)]


@dataclass(frozen=True)
class Reading:
    """How to find the predictions in a table, and which other columns go with them."""

    layout: Layout
    label: str | None
    weight: str | None
    # For each grouping, its column in this table, or the crossed ones with commas between them.
    by: Mapping[str, str]
    column: str | None
    positive: str | None
    negative: str | None
    same_class: bool
    # As they were typed, each maybe after its class.
    columns: str | None
    logits: bool
    log_probs: bool
    # Then records may lack one of them altogether.
    classes_are_saved: bool = False

    @staticmethod
    def of(options: argparse.Namespace, *by: str | None) -> "Reading":
        if options.column and options.columns:
            raise InputError("--column and --columns exclude each other")
        separator = SEPARATOR_NAMES.get(options.separator, options.separator)
        if separator is not None and not re.fullmatch(r'[^"\r\n\0\x80-\U0010ffff]', separator):
            raise InputError(f"--separator must be one ASCII character, or tab or space; got {separator!r}")
        if (options.header_row or 0) < 0:
            raise InputError("--header-row counts from 1, and is 0 for a table with no header")
        return Reading(
            layout=Layout(options.encoding, separator, options.header_row, options.quotes),
            label=options.label,
            weight=options.weight,
            by={name: name for name in by if name},
            column=options.column,
            positive=options.positive,
            negative=options.negative,
            same_class=options.same_class,
            columns=options.columns,
            # A correction that was saved for logits would read one later column of these as log-odds.
            logits=bool(options.logits) and not options.log_probs,
            log_probs=options.log_probs,
        )
