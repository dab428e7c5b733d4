"""The options that state what is known, and their text and files as cells. `inputs` says what those mean."""

import argparse
import re
from pathlib import Path
from typing import Any

from reshift.cli.options import classes_and_columns, listed_columns
from reshift.core.errors import InputError
from reshift.inputs.finding import Candidates
from reshift.inputs.share_tables import UNITS, ShareTable, classes_by_column
from reshift.inputs.shares import SHARE
from reshift.inputs.sheets import Sheet
from reshift.inputs.words import names_no_class
from reshift.tables.table import Table
from reshift.tables.user_files import read_table

PAIR = re.compile(rf"([^=]+?)=\s*({SHARE})\s*(?:[,;]\s*|\s+|$)|(.+?)=\s*({SHARE})\s*(?:[,;]\s*|$)")
# By the column of groups: a table. Under None: typed shares for all the rows.
Priors = dict[str | None, ShareTable | dict[str, str] | str]


class _OfPrior(argparse.Action):
    """An option that belongs to the --prior before it, or else to the first."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        place = max(len(namespace.prior or ()) - 1, 0)
        namespace.of_priors.setdefault(place, {})[option_string] = values


def add_prior_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--prior",
        required=True,
        action="append",
        metavar="SHARES",
        help="the new shares, as cat=0.3,dog=0.7 (or percentages, or counts); a share may be a range, as in "
        "0.1..0.3, or ? if unknown; one share with --column; or a table of shares",
    )
    parser.add_argument(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="adjust each group to its own row of the table --prior; state,month crosses two columns; "
        "repeat both options for overlapping groups",
    )
    add = parser.add_argument_group("a table of shares (each option is for the --prior before it)").add_argument
    add("--prior-key", action=_OfPrior, metavar="COLUMN", help="its column of groups (default: as --by)")
    add("--prior-columns", action=_OfPrior, metavar="NAMES", help="its columns of shares: a,b or cat=a,dog=b")
    add("--prior-total", action=_OfPrior, metavar="COLUMN", help="its column of what the counts are out of")
    add("--prior-unit", action=_OfPrior, choices=UNITS, help="what its numbers are (default: as found)")
    add("--prior-header-row", action=_OfPrior, type=int, metavar="N", help="its header's row, from 1")
    parser.set_defaults(of_priors={})


def stated_priors(options: argparse.Namespace) -> Priors:
    """The tables, each with its --by, and then any shares for all the rows."""
    texts, by = options.prior, options.by
    typed = [text for text in texts if not by or (not Path(text).exists() and _looks_typed(text))]
    tables = [place for place, text in enumerate(texts) if text not in typed]
    if len(tables) != len(by):
        raise InputError(
            "with --by, --prior names a table that has a row of shares for each group; give one for each --by, "
            "or cross the columns, as in --by state,month"
        )
    if len(typed) > 1 or len(set(by)) < len(by):
        twice = "--prior is" if len(typed) > 1 else "one --by is"
        raise InputError(f"{twice} given twice; each table needs its own --by")
    if stray := [flag for place, own in options.of_priors.items() if place not in tables for flag in own]:
        raise InputError(f"{stray[0]} must follow a --prior that is a table, with --by")
    priors: Priors = {
        column: _share_table(Path(texts[place]), column, options.encoding, options.of_priors.get(place, {}))
        for place, column in zip(tables, by, strict=True)
    }
    if typed:
        is_table = not _looks_typed(typed[0]) and Path(typed[0]).exists()
        sheet = sheet_of(read_table(Path(typed[0]), options.encoding)) if is_table else None
        priors[None] = parse_shares(typed[0], "--prior") if sheet is None else ShareTable(sheet)
    return priors


def _looks_typed(text: str) -> bool:
    return "=" in text or not any(character.isalpha() for character in text)


def _share_table(path: Path, by: str, encoding: str, stated: dict[str, Any]) -> ShareTable:
    key = stated.get("--prior-key") or by
    sheet = sheet_of(read_table(path, encoding, stated.get("--prior-header-row"), heading=key.split(",")[0]))
    if sheet.find(key) is None and "" in sheet.columns and "," not in key:
        # This is how pandas and R write the names of the rows.
        key = ""
    keys = [sheet.require(name, "--by, or --prior-key") for name in listed_columns(key, sheet.find)]
    pairs = classes_and_columns(stated["--prior-columns"], sheet.find) if stated.get("--prior-columns") else []
    columns = {sheet.require(heading, "--prior-columns"): name for name, heading in pairs}
    total = sheet.require(stated["--prior-total"], "--prior-total") if stated.get("--prior-total") else None
    return ShareTable(sheet, keys, columns, total, stated.get("--prior-unit"))


def sheet_of(table: Table) -> Sheet:
    # Of the columns with no heading, only the first can mean anything.
    columns = {name: table.text(place).to_pylist() for place, name in enumerate(table.names) if name or not place}
    title = table.dialect.preamble if table.dialect else ""
    return Sheet(table.source, columns, title=title, row_number=table.row_number)


def likely_classes(priors: Priors) -> list[str] | None:
    """What to look for among the predictions' columns. A class that is left out here is found by the sums to 1."""
    first = next(iter(priors.values()))
    if not isinstance(first, ShareTable):
        return list(first) if isinstance(first, dict) else None
    # In long form, the classes are one column's values.
    in_rows = next(iter(classes_by_column(first).values()), [])
    stated = [name or heading for heading, name in first.columns.items()]
    if stated and not in_rows:
        return stated
    headings = stated or [each for each in first.numeric if not names_no_class(each)] or first.numeric
    return Candidates(dict.fromkeys([*in_rows, *headings]))


def parse_shares(text: str, flag: str) -> dict[str, str] | str:
    """The text of each class's share, or of the one share."""
    if "=" not in text:
        if not re.fullmatch(SHARE, text.strip()):
            raise InputError(f"{flag}: cannot read {text!r:.60}; write it like cat=0.3,dog=0.7, or name a file")
        return text
    pairs: dict[str, str] = {}
    position = 0
    while position < len(text):
        pair = PAIR.match(text, position)
        if pair is None or re.search(r"=[^=]*[,;]", pair[3] or ""):
            raise InputError(f"{flag}: cannot read {text[position:]!r:.60}; write it like cat=0.3,dog=0.7")
        name = (pair[1] or pair[3]).strip()
        if name in pairs:
            raise InputError(f"{flag}: the class {name!r} is named twice")
        pairs[name], position = pair[2] or pair[4], pair.end()
    return pairs
