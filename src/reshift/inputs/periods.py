"""The one reader of periods and delays. A wrong order of periods would show a correction its own future."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from reshift.core.arrays import Booleans, Integers
from reshift.core.errors import InputError, RowError, warn
from reshift.core.names import NUMBER, is_missing, listed, plain
from reshift.inputs.groups import crossed, named_columns
from reshift.inputs.matching import NO_LABEL
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import read_categories

# Any delay past the last period means the same.
LONGEST_DELAY = 10**9
MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_MONTH_OF = {name[:length]: place + 1 for place, name in enumerate(MONTHS) for length in (3, 4, len(name))}
# The forms of a date: Y is a year of four digits, N a shorter number, and M a month's name. Each reading lists the
# places of the parts, from the year down. A time of day may follow.
_READINGS: dict[str, Sequence[tuple[int, ...]]] = {
    "MY": [(1, 0)],
    "NY": [(1, 0)],
    "NMY": [(2, 1, 0)],
    "MNY": [(2, 0, 1)],
    "NNY": [(2, 1, 0), (2, 0, 1)],
    "NMN": [(2, 1, 0)],
    "NNN": [(2, 1, 0), (2, 0, 1), (0, 1, 2)],
    "MN": [(1, 0), (0, 1)],
    "NM": [(1, 0), (0, 1)],
}


class UnknownOrderError(InputError):
    """The names do not settle which period comes first."""


def in_time_order(names: Sequence[Any]) -> list[Any]:
    """Names that say nothing sure about time keep their order."""
    with suppress(UnknownOrderError):
        return [names[place] for place in np.argsort(_ranks(_keys(names, "")), kind="stable")]
    return list(names)


def order_periods(
    names: Sequence[Any], codes: Integers, what: str, stated: Sequence[Any] | None = None
) -> tuple[list[Any], Integers]:
    """From distinct names and each row's place among them: the periods from the earliest, and each row's place there.

    Two spellings of one period are joined. An order that is `stated` is taken as it is.
    """
    if stated is not None:
        place_of = {name: place for place, name in enumerate(stated)}
        ranks = _ranks([place_of[name] for name in names])
    else:
        ranks = _ranks(_keys(names, what))
        ranks = _over_new_year(names, ranks, codes, what)
    return [names[place] for place in np.unique(ranks, return_index=True)[1]], ranks[codes]


def _ranks(keys: Sequence[Any]) -> Integers:
    rank_of = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return np.array([rank_of[key] for key in keys], int)


def _keys(names: Sequence[Any], what: str) -> Sequence[Any]:
    """Something to sort each name by."""
    if len(names) < 2:
        return [0] * len(names)
    texts = [plain(name) for name in names]
    _refuse_dotted_months(texts, what)
    if all(isinstance(name, int | float | date | timedelta) for name in names):
        with suppress(TypeError):
            return _ranks(names).tolist()
    if all(re.fullmatch(NUMBER, text) for text in texts):
        return _of_numbers(texts, what)
    with suppress(ValueError, TypeError):
        return _ranks([datetime.fromisoformat(text.upper()) for text in texts]).tolist()
    readings = _readings(texts)
    if len({tuple(_ranks(keys)) for keys in readings}) == 1:
        return readings[0]
    if readings:
        problem = f"the dates {listed(names, 4)} can be read in two orders; write the year first, as in 2024-03-31"
    else:
        problem = f"cannot tell the order of {listed(names, 4)}; use numbers, dates of one form, or names of months"
    raise UnknownOrderError(f"{what}: {problem}")


def _refuse_dotted_months(texts: Sequence[str], what: str) -> None:
    """As a number 2023.9 comes after 2023.11, and as a month or week before it."""
    if not all(re.fullmatch(r"\d{4}\.([1-9]|[1-4]\d|5[0-3])", text) for text in texts):
        return
    as_dates = sorted(texts, key=lambda text: _parts(text)[1])
    for earlier, later in pairwise(as_dates):
        if float(earlier) > float(later):
            raise UnknownOrderError(f"{what}: {earlier} and {later} can be read in two orders; write as in 2024-10")


def _of_numbers(texts: Sequence[str], what: str) -> list[float]:
    spelling_of: dict[float, str] = {}
    for text in texts:
        other = spelling_of.setdefault(float(text), text)
        if other != text and re.fullmatch(r"\d{4}\.\d+", text):
            raise UnknownOrderError(f"{what}: {other} and {text} are one number; write months as in 2024-10")
    return [float(text) for text in texts]


def _readings(texts: Sequence[str]) -> list[list[tuple[int, ...]]]:
    """Each way in which all the texts are dates, or are numbered as "week 1" and "week 2" are."""
    forms, parts = zip(*map(_parts, texts), strict=True)
    if len(set(forms)) > 1:
        return []
    form = forms[0][0]
    if len(form) == 1 or form.startswith("Y"):
        return [list(parts)]
    # A spreadsheet writes a month as Jan-24. Days of several months would not make a short, unbroken run.
    if form == "MN" and all(re.fullmatch(r"[a-z]+[-']\d\d", text) for text in texts):
        years = {year for _, year in parts}
        if max(years) - min(years) < len(years) < 20:
            return [[(year, month) for month, year in parts]]
    readings = []
    for order in _READINGS.get(form[:3], ()):
        keys = [tuple(each[place] for place in order) + each[3:] for each in parts]
        if len(order) < 3 or all(1 <= key[1] <= 12 and 1 <= key[2] <= 31 for key in keys):
            readings.append(keys)
    return readings


def _parts(text: str) -> tuple[tuple[str, tuple[str, ...]], tuple[int, ...]]:
    """A text's form with its other words, and its numbers."""
    form, words, numbers = "", [], []
    for token in re.findall(r"\d{1,18}|[^\W\d_]+", text):
        if token.isdecimal():
            form += "Y" if len(token) == 4 else "N"
            numbers.append(int(token))
        elif token in _MONTH_OF:
            form += "M"
            numbers.append(_MONTH_OF[token])
        else:
            words.append(token)
    return ("N" if form == "Y" else form, tuple(words)), tuple(numbers)


def _over_new_year(names: Sequence[Any], ranks: Integers, codes: Integers, what: str) -> Integers:
    """Months and weeks are those of one calendar year, unless named months run in the rows' order past December."""
    count = ranks.max(initial=0) + 1
    if count < 3:
        return ranks
    if all(plain(name) in _MONTH_OF for name in names) and (start := _start_of_round(ranks[codes], count)):
        first = names[codes[0]]
        warn(f"{what}: the months are taken in the order of the rows, from {first!r} on; add the year to be sure")
        return (ranks - start) % count
    numbers = [_parts(plain(name))[1] for name in names]
    if any(len(each) != 1 or not 1 <= each[0] <= 53 for each in numbers):
        return ranks
    places = np.unique(numbers)
    year = 12 if places[-1] <= 12 else 52
    ends_meet = places[0] + year - places[-1] <= 2
    if ends_meet and (np.diff(places).max(initial=0) > year / 3 or _start_of_round(ranks[codes], count)):
        first, last = names[int(ranks.argmin())], names[int(ranks.argmax())]
        warn(f"{what}: {first!r} is taken to come first and {last!r} last; if a new year lies between, add the year")
    return ranks


def _start_of_round(by_row: Integers, count: int) -> int:
    """The first row's rank, if the rows go once through all the ranks, from the last on to the first. Otherwise 0."""
    runs = by_row[np.flatnonzero(np.diff(by_row, prepend=-1))]
    return int(runs[0]) if len(runs) == count and (np.diff(runs) % count == 1).all() else 0


def read_periods(predictions: Predictions, given: Any, most: int) -> tuple[list[Any], Integers]:
    """The periods from the earliest, and each checked row's place among them. Several columns are joined."""
    columns = [column for _, column in named_columns(given)]
    if not columns:
        raise InputError("period has no column")
    names, codes = crossed([read_categories(predictions, column, "period") for column in columns])
    if len(names) > most:
        raise InputError(f"period has {len(names):,} values, and the limit is {most:,}; round them to days or weeks")
    missing = np.array([*map(is_missing, names), True])[codes]
    if missing.any():
        with predictions.located():
            raise RowError("period", "the period is missing", int(missing.argmax()))
    used, codes = np.unique(codes, return_inverse=True)
    names = [names[place] for place in used]
    return order_periods(names, codes, "period", _stated_order(columns[0]) if len(columns) == 1 else None)


def _stated_order(column: Any) -> list[Any] | None:
    """Of an ordered category in pandas, or an Enum in polars."""
    kind: Any = getattr(column, "dtype", None)
    return list(kind.categories) if getattr(kind, "ordered", False) or type(kind).__name__ == "Enum" else None


def read_delays(predictions: Predictions, given: Any, labelled: Booleans) -> Integers:
    """For each checked row, how many periods its label took to come. A row without a label needs none."""
    problem = "is not a whole number of periods, 0 or more"
    if given is None or np.isscalar(given):
        if not (isinstance(given, Real) and float(given) >= 0 and float(given).is_integer()):
            raise InputError(f"delay: {given!r} {problem}")
        return np.full(len(labelled), min(int(float(given)), LONGEST_DELAY))
    values, codes = read_categories(predictions, given, "delay")
    numbers = [float(text) if re.fullmatch(NUMBER, text) else np.nan for text in map(plain, values)]
    delays = np.where(labelled, np.array([*numbers, np.nan])[codes], 1)
    faulty = ~((delays >= 0) & (delays == np.floor(delays)))
    if faulty.any():
        row = int(faulty.argmax())
        missing = codes[row] == NO_LABEL or is_missing(values[codes[row]])
        with predictions.located():
            raise RowError("delay", "a label needs its delay" if missing else f"{values[codes[row]]!r} {problem}", row)
    return delays.clip(max=LONGEST_DELAY).astype(int)
