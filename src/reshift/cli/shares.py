"""Class shares as people type them: fractions, percentages, counts, ranges and unknowns."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from reshift.core.checks import are_shares
from reshift.core.errors import InputError
from reshift.tables.table import THOUSANDS_POINT

NUMBER = r"[+-]?(?:\d+(?:[.,]\d+|\.)?|\.\d+)(?:[eE][+-]?\d+)?(?: ?%)?"
IS_NUMBER = re.compile(NUMBER).fullmatch
SHARE = rf"{NUMBER}(?: ?\.\. ?{NUMBER})?|\?"
PAIR = re.compile(rf"([^=]+?)=\s*({SHARE})\s*(?:[,;]\s*|\s+|$)|(.+?)=\s*({SHARE})\s*(?:[,;]\s*|$)")
# A number, a range, or None for an unknown.
Share = float | tuple[float, float] | None
# By class name, or one share for the positive class.
Shares = dict[str, Share] | Share


def parse_number(text: str, where: str) -> float:
    text = text.strip()
    if not IS_NUMBER(text):
        raise InputError(f"{where}: {text!r:.60} is not a number")
    if "," in text and re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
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


def parse_share(text: str, where: str) -> Share:
    text = text.strip()
    if text == "?":
        return None
    if ".." not in text:
        return parse_fraction(text, where)
    ends = [end.strip() for end in text.split("..", 1)]
    low, high = (parse_fraction(end, where) for end in ends)
    if low and ends[0].endswith("%") != ends[1].endswith("%"):
        raise InputError(f"{where}: write both ends of {text!r} as percentages, or neither")
    if low > high:
        raise InputError(f"{where}: the range {text} ends below its start")
    return low, high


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
    if "=" in text:
        return shares_of_cells(parse_pairs(text, flag), flag)
    if not re.fullmatch(SHARE, text.strip()):
        raise InputError(
            f"{flag}: cannot read {text!r:.60}; write it like cat=0.3,dog=0.7 (a table of shares needs --by)"
        )
    return parse_share(text, flag)


def parse_tolerance(text: str) -> dict[str, float] | float:
    if "=" not in text:
        return parse_fraction(text, "--tolerance")
    return {name: parse_fraction(value, "--tolerance") for name, value in parse_pairs(text, "--tolerance").items()}


def shares_of_cells(cells: Mapping[str, str], where: str) -> dict[str, Share]:
    """A lone share is left as it is, since it may be one of two classes. So are shares beside a range or unknown."""
    if len(cells) == 1 or any(".." in cell or cell.strip() == "?" for cell in cells.values()):
        return {name: parse_share(cell, f"{where}, class {name!r:.60}") for name, cell in cells.items()}
    numbers = [parse_number(cell, f"{where}, class {name!r:.60}") for name, cell in cells.items()]
    total = math.fsum(numbers)
    percent = any(cell.strip().endswith("%") for cell in cells.values())
    if abs(total - 1) > 1e-3 and (not are_shares(np.array(numbers)) or (percent and total > 1.5)):
        shown = f"{100 * total:g}%" if percent else f"{total:g}"
        raise InputError(
            f"{where}: the shares sum to {shown}; name every class, with fractions, percentages or whole counts"
        )
    if total > 1.5 and abs(total - 100) > 5:
        for cell in filter(re.compile(THOUSANDS_POINT).match, cells.values()):
            raise InputError(f"{where}: the point in {cell!r} may mark decimals or thousands; write it without one")
    return {name: number / total for name, number in zip(cells, numbers, strict=True)}


def has_ranges(shares: Any) -> bool:
    if isinstance(shares, dict):
        return sum(each is None for each in shares.values()) > 1 or any(map(has_ranges, shares.values()))
    return any(map(has_ranges, shares)) if isinstance(shares, list) else isinstance(shares, tuple)
