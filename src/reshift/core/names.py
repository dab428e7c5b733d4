"""Matching class and column names as people write them."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import repeat

from reshift.core.caching import cached_property

# What OpenML, tidymodels, mlr and others put before a class name.
PREFIX = re.compile(r"(confidence[._]|\.?pred[._]|prob(?:a|ability)?[._]|p_)(?=.)", re.IGNORECASE)
# How tools write an empty cell. A class of that name comes first.
MISSING = ["", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n"]
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_WHOLE = re.compile(r"^(-?\d+)[.,]0+$|^(0)[eE]-\d+$")
# The time after a date, and its zone, as in t10:00:00.000z or 10:00:00+0530.
TIME = re.compile(r"(?<=\d)[ t](\d\d:\d\d:\d\d(?:\.\d+)?)(z|([+-]\d\d):?(\d\d)?)?")


def plain(name: object) -> str:
    """The form in which two spellings of a name agree: no outer spaces, one case, and 1.0 as 1."""
    return tidy(name).casefold()


def tidy(name: object) -> str:
    """As `plain`, with its case kept. A decimal type prints its zero as 0E-9."""
    return _WHOLE.sub(r"\1\2", unicodedata.normalize("NFKC", str(name)).strip())


def is_missing(cell: object) -> bool:
    return plain(cell) in MISSING


def _as_python_writes(time: re.Match[str]) -> str:
    clock, zone, hours, minutes = time.groups()
    return f" {clock}{hours or '+00'}:{minutes or '00'}" if zone else f" {clock}"


def _as_number(name: object) -> str:
    """What is left of a code such as 01001 once a spreadsheet has taken it for a number. Midnight is its day."""
    day = re.sub(r"(?<=\d) 00:00:00(\.0+)?(?![\d.+-])", "", TIME.sub(_as_python_writes, plain(name)))
    return re.sub(r"(?<![\w.,])0+(?=\d)|(?<=\d)\.0+(?![\w.])", "", day)


def without_prefix(name: object) -> str:
    text = str(name).strip()
    prefix = PREFIX.match(text)
    return text[prefix.end() :] if prefix else text


class NameIndex:
    """Finds a name among some: as it is written, or else by a spelling that fits only one."""

    def __init__(self, names: Iterable[object]) -> None:
        self.names = list(names)
        self._exact = _positions(map(str, self.names))

    @cached_property
    def _sole(self) -> dict[str, int]:
        return {name: found[0] for name, found in self._exact.items() if len(found) == 1}

    @cached_property
    def _loose(self) -> dict[str, list[int]]:
        return _positions(map(plain, self.names))

    @cached_property
    def _unprefixed(self) -> dict[str, list[int]]:
        return _positions(plain(without_prefix(name)) for name in self.names)

    def matches(self, name: object) -> list[int]:
        return self._exact.get(str(name)) or self._loose.get(plain(name), [])

    @cached_property
    def _numbers(self) -> dict[str, list[int]]:
        return _positions(map(_as_number, self.names))

    def group_matches(self, name: object) -> list[int]:
        """As `matches`, but a code may have lost its leading zeros."""
        return self.matches(name) or self._numbers.get(_as_number(name), [])

    def places(self, names: Sequence[object]) -> list[int]:
        """The one match of each group, or -1. Thousands of groups are looked up for each piece of a file."""
        places = list(map(self._sole.get, map(str, names), repeat(-1)))
        if -1 in places:
            return [found[0] if len(found) == 1 else -1 for found in map(self.group_matches, names)]
        return places

    def find_class(self, name: object) -> int | None:
        """As `matches`, but `cat` and `prob_cat` are one class."""
        found = self.matches(name) or self._unprefixed.get(plain(without_prefix(name)), [])
        return found[0] if len(found) == 1 else None

    def advice(self, name: object) -> str:
        close = difflib.get_close_matches(plain(name), list(self._loose), n=1)
        if close:
            return f"did you mean {self.names[self._loose[close[0]][0]]!r}?"
        return f"found {listed(self.names)}"


def _positions(keys: Iterable[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, key in enumerate(keys):
        positions.setdefault(key, []).append(position)
    return positions


def listed(names: Sequence[object], most: int = 12) -> str:
    return ", ".join(f"{name!r:.60}" for name in names[:most]) + (", …" if len(names) > most else "")
