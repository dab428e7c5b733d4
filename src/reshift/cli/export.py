"""Print a saved correction as one SELECT, which adds adjusted_<column> for each probability column."""

import io
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from reshift.api.exporting import Columns, sql_of
from reshift.cli.options import Once, class_and_column
from reshift.cli.saved import add_model_options, add_unknown_option
from reshift.core.errors import InputError
from reshift.core.names import NameIndex, listed
from reshift.corrections.documents import read_correction

EXAMPLE = "reshift export model.json --sql duckdb --table predictions"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--sql",
        required=True,
        metavar="DIALECT",
        help="bigquery, databricks, duckdb, postgres, snowflake, spark or sqlite",
    )
    parser.add_argument("--table", action=Once, required=True, metavar="NAME", help="the table or view, unquoted")
    parser.add_argument(
        "--schema",
        action="append",
        metavar="NAME",
        help="the table's schema; repeat it for a catalog and then a schema",
    )
    columns = parser.add_mutually_exclusive_group()
    columns.add_argument("--column", action=Once, help="the one probability column, if not the saved one")
    columns.add_argument(
        "--columns",
        action=Once,
        metavar="NAMES",
        help="the probability columns, if not those that it was fitted on: a,b or cat=a,dog=b",
    )
    add_model_options(parser)
    add_unknown_option(parser, "as saved; an error is NULL here")


def run(options: Namespace) -> None:
    correction = read_correction(options.model)
    correction = replace(correction, unknown=options.unknown or correction.unknown)
    columns = options.column if options.columns is None else _columns(options.columns, correction.class_names)
    query = sql_of(correction, options.sql, options.table, options.schema, columns, options.by)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # An escaped name would be another column's.
        sys.stdout.reconfigure(encoding="utf-8", errors="strict")
    print(query)


def _columns(text: str, classes: list[str]) -> Columns:
    """A column's own name may hold a =, so only a class's name counts before one."""
    index, entries = NameIndex(classes), text.split(",")
    pairs = [class_and_column(each, lambda name, _: index.find_class(name or "") is not None) for each in entries]
    by_class = {name: column for name, column in pairs if name and index.find_class(name) is not None}
    if len(by_class) not in (0, len(pairs)):
        raise InputError(
            f"--columns must name a different class of {listed(classes)} for every column, as in cat=a,dog=b, "
            "or for none"
        )
    return by_class or [each.strip() for each in entries]
