"""The options that the correcting commands share."""

import argparse
from pathlib import Path
from typing import Any


def add_command(commands: Any, name: str, summary: str, example: str) -> argparse.ArgumentParser:
    return commands.add_parser(
        name, help=summary, description=summary, epilog=f"example: {example}", allow_abbrev=False
    )


def add_shared_options(parser: argparse.ArgumentParser, label_help: str, *, label_required: bool = False) -> None:
    parser.add_argument("table", type=Path, help="predictions as CSV, TSV, Parquet or ARFF; - is standard input")
    parser.add_argument("-o", "--output", type=Path, help="a .csv, .tsv or .parquet file; - is standard output")
    parser.add_argument("--label", metavar="COLUMN", required=label_required, help=label_help)
    parser.add_argument("--column", help="the one probability column, for two classes")
    parser.add_argument("--positive", metavar="CLASS", help="the class that --column is the probability of")
    parser.add_argument("--encoding", default="utf-8", help="of text files (default: utf-8)")
    parser.add_argument("--json", action="store_true", help="print the summary to standard output, as JSON")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the summary to a .png, .pdf or .svg file")
