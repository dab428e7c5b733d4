"""Class shares as people type them: fractions, percentages or counts."""

import math
import re
from collections.abc import Mapping
from pathlib import Path

from reshift.core.checks import sum_slack
from reshift.core.errors import InputError
from reshift.core.names import listed
from reshift.storage.user_files import read_table

NUMBER = r"[+-]?(?:\d+(?:[.,]\d+|\.)?|\.\d+)(?:[eE][+-]?\d+)?(?: ?%)?"
PAIR = re.compile(rf"([^=]+?)=\s*({NUMBER})\s*(?:[,;]\s*|\s+|$)|(.+?)=\s*({NUMBER})\s*(?:[,;]\s*|$)")
Shares = dict[str, float] | float


def parse_number(text: str, where: str) -> float:
    text = text.strip()
    if not re.fullmatch(NUMBER, text):
        raise InputError(f"{where}: {text!r:.60} is not a number")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"{where}: the comma in {text!r} may mark decimals or thousands; write it without one")
    number = float(text.rstrip(" %").replace(",", ".")) / (100 if text.endswith("%") else 1)
    if not 0 <= number < 1e18:
        raise InputError(f"{where}: {text} is {'negative' if number < 0 else 'too large'}")
    return number


def parse_fraction(text: str, where: str) -> float:
    number = parse_number(text, where)
    if number > 1:
        raise InputError(
            f"{where}: {text.strip()} is more than 1; give a fraction such as 0.02, or a percentage such as 2%"
        )
    return number


def parse_pairs(text: str, flag: str) -> dict[str, str]:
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


def parse_shares(text: str, flag: str) -> Shares:
    """By class name, or one number for the positive class."""
    if "=" in text:
        return _normalised(parse_pairs(text, flag), flag)
    if not re.fullmatch(NUMBER, text.strip()):
        raise InputError(
            f"{flag}: cannot read {text!r:.60}; write it like cat=0.3,dog=0.7 (a table of shares needs --by)"
        )
    return parse_fraction(text, flag)


def parse_tolerance(text: str) -> Shares:
    if "=" not in text:
        return parse_fraction(text, "--tolerance")
    return {name: parse_fraction(value, "--tolerance") for name, value in parse_pairs(text, "--tolerance").items()}


def _normalised(cells: Mapping[str, str], where: str) -> dict[str, float]:
    """A lone share is left as it is: it may be one of two classes."""
    if len(cells) == 1:
        return {name: parse_fraction(cell, f"{where}, class {name!r:.60}") for name, cell in cells.items()}
    numbers = {name: parse_number(cell, f"{where}, class {name!r:.60}") for name, cell in cells.items()}
    total, slack = math.fsum(numbers.values()), sum_slack(len(numbers))
    percent = any(cell.strip().endswith("%") for cell in cells.values())
    counts = total > 0 and all(number.is_integer() for number in numbers.values())
    if not (abs(total - 1) <= slack or (not percent and (counts or abs(total / 100 - 1) <= slack))):
        shown = f"{100 * total:g}%" if percent else f"{total:g}"
        raise InputError(
            f"{where}: the shares sum to {shown}; name every class, with fractions, percentages or whole counts"
        )
    return {name: number / total for name, number in numbers.items()}


def read_group_shares(path: Path, by: str, encoding: str) -> dict[str, Shares]:
    """A table with a row for each group, and a column for each class or one for the positive class."""
    table = read_table(path, encoding)
    key = table.require(by, "--by")
    groups, which = table.categories(key)
    if len(groups) < len(table):
        row = next(row for row, group in enumerate(which) if group != row)
        raise table.fault(row, [key], f"the group {groups[which[row]]!r:.60} appears twice")
    named = [(column, name) for column, name in enumerate(table.names) if name and column != key]
    # A column with no number in it is a note, such as a group's full name.
    columns = {name: table.categories(column) for column, name in named if table.holds_a_number(column)}
    if not columns:
        raise InputError(f"{table.source} has no column of shares; found {listed(table.names)}")
    shares: dict[str, Shares] = {}
    for row, group in enumerate(groups):
        cells = {name: values[codes[row]] for name, (values, codes) in columns.items()}
        try:
            shares[group] = _normalised(cells, f"group {group!r:.60}")
        except InputError as error:
            raise InputError(f"{table.source}: row {table.row_number(row)}, {error}") from None
    return shares
