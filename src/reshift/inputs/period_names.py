"""What the names of periods say about their order, and how sure that is."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np

from reshift.core.arrays import Integers
from reshift.core.names import NUMBER, plain

MONTHS = "january february march april may june july august september october november december"
_MONTH_OF = {name[:length]: place for place, name in enumerate(MONTHS.split(), 1) for length in (3, 4, len(name))}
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
_YEAR, _MONTH = r"(?P<year>(19|20)\d\d)", r"(?P<month>0?[1-9]|1[0-2])"
_DAY, _WEEK = r"(?P<day>0?[1-9]|[12]\d|3[01])", r"(?P<month>0?[1-9]|[1-4]\d|5[0-3])"
# Dates that look like numbers. A week stands where a month may.
_PACKED = (
    rf"{_WEEK}\.?{_YEAR}",
    rf"{_YEAR}(\.(?!0))?{_WEEK}",
    rf"{_DAY}(?=\d{{6}}$){_MONTH}{_YEAR}",
    rf"{_MONTH}(?=\d{{6}}$){_DAY}{_YEAR}",
    rf"{_DAY}\.(?=\d\d){_MONTH}",
    rf"{_MONTH}\.(?=\d\d){_DAY}",
)
_QUARTER = re.compile(r"q([1-4])(?!\d)|(?<!\d)([1-4])(?:q(?!\d$)|\w\w quarter)")
_YEAR_OF_QUARTER = re.compile(r"[ ,'/-]*(?:fy ?)?(\d\d|\d{4})(?:[-/]\d{2,4})?[ ,/-]*")
# After so many quarters, days, months, hours or weeks, a count starts again.
_CYCLES = (4, 7, 12, 24, 31, 53, 366)


def ranks_of(keys: Sequence[Any]) -> Integers:
    rank_of = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return np.array([rank_of[key] for key in keys], int)


def in_time_order(names: Sequence[Any]) -> list[Any]:
    """Names that say nothing sure about time keep their order."""
    sure = sure_order(names)
    orders = possible_orders(list(map(plain, names))) if sure is None else [sure]
    return [names[place] for place in np.argsort(orders[0], kind="stable")] if len(orders) == 1 else list(names)


def sure_order(names: Sequence[Any]) -> Integers | None:
    """The rank of each name, if they are typed or ISO dates."""
    if len(names) < 2:
        return np.zeros(len(names), int)
    with suppress(ValueError, TypeError):
        if all(isinstance(name, date | timedelta) for name in names):
            return ranks_of(names)
        # Digits alone may have the year last.
        if not any(plain(name).isdigit() for name in names):
            return ranks_of([datetime.fromisoformat(plain(name).upper()) for name in names])
    return None


def possible_orders(texts: Sequence[str]) -> list[Integers]:
    """The ranks under each reading that gives another order. For numbers, their own order is the first."""
    if all(re.fullmatch(NUMBER, text) for text in texts):
        readings = [list(map(float, texts)), *_as_packed_dates(texts)]
    else:
        readings = _as_dates(texts)
    return [np.array(ranks) for ranks in dict.fromkeys(tuple(ranks_of(keys)) for keys in readings)]


def _as_packed_dates(texts: Sequence[str]) -> list[list[Any]]:
    readings = []
    for pattern in _PACKED:
        dates = [match.groupdict() for text in texts if (match := re.fullmatch(pattern, text))]
        if len(dates) == len(texts):
            readings.append([tuple(int(each.get(part, 0)) for part in ("year", "month", "day")) for each in dates])
    return readings


def _as_dates(texts: Sequence[str]) -> list[list[Any]]:
    """Each way in which all the texts are dates, or are numbered as "week 1" and "week 2" are."""
    form, _, parts = _common_form(texts)
    if len(form) == 1 or form.startswith("Y"):
        return [parts]
    if _are_months_of_a_spreadsheet(texts):
        return [[(year, month) for month, year in parts]]
    readings = []
    for order in _READINGS.get(form[:3], ()):
        keys = [tuple(each[place] for place in order) + each[3:] for each in parts]
        if len(order) < 3 or all(1 <= key[1] <= 12 and 1 <= key[2] <= 31 for key in keys):
            readings.append(keys)
    return readings


def _are_months_of_a_spreadsheet(texts: Sequence[str]) -> bool:
    """Such as Jan-24. Days of several months would not make a short, unbroken run."""
    if not all(re.fullmatch(r"[a-z]+[-']\d\d", text) for text in texts):
        return False
    years = {int(text[-2:]) for text in texts}
    return max(years) - min(years) < len(years) < 20


def _common_form(texts: Sequence[str]) -> tuple[str, tuple[str, ...], list[tuple[int, ...]]]:
    """The form and the other words that all the texts have, or none; and the numbers of each."""
    forms, parts = zip(*map(_parts, texts), strict=True)
    form, words = forms[0] if len(set(forms)) == 1 else ("", ())
    return form, words, list(parts)


def _parts(text: str) -> tuple[tuple[str, tuple[str, ...]], tuple[int, ...]]:
    """A text's form with its other words, and its numbers."""
    text = re.sub(r"(\d\d?)((?::\d\d)*) ?([ap])m\b", _in_24_hours, _with_year_first(text))
    form, words, numbers = "", [], []
    for token in re.findall(r"(?<= )-\d{1,3}$|\d{1,18}|[^\W\d_]+", text):
        if token[-1].isdecimal():
            form += "Y" if len(token) == 4 else "N"
            numbers.append(int(token))
        elif token in _MONTH_OF:
            form += "M"
            numbers.append(_MONTH_OF[token])
        else:
            words.append(token)
    return ("N" if form == "Y" else form, tuple(words)), tuple(numbers)


def _in_24_hours(time: re.Match[str]) -> str:
    return f"{int(time[1]) % 12 + 12 * (time[3] == 'p')}{time[2]}"


def _with_year_first(text: str) -> str:
    """A quarter such as 1Q24 or FY24 Q1 becomes 2024 q1."""
    quarter = _QUARTER.search(text)
    year = quarter and _YEAR_OF_QUARTER.fullmatch(text[: quarter.start()] + " " + text[quarter.end() :])
    if not (quarter and year):
        return text
    return f"{year[1] if len(year[1]) == 4 else datetime.strptime(year[1], '%y').year} q{quarter[1] or quarter[2]}"


def allows_another_order(texts: Sequence[str]) -> bool:
    """Not if each has a whole year and no word of unknown meaning, or if they count without reaching a new round."""
    form, words, parts = _common_form(texts)
    if form != "N":
        return bool(form) and ("Y" not in form or "×" in texts[0] or not set(words) <= {"q", "t", "z"})
    numbers = [each[0] for each in parts]
    least, most = min(numbers), max(numbers)
    if most > _CYCLES[-1]:
        return not all(re.fullmatch(rf"{_YEAR}\d*|\d{{9,}}", str(number)) for number in numbers)
    # Of the counts that start at 0, only hours and weeks go round.
    cycles = [cycle for cycle in _CYCLES if most <= cycle and (least > 0 or cycle >= 24)]
    return any(least + cycle - most <= max(cycle / 6, 1) for cycle in cycles)


def may_pass_a_new_year(texts: Sequence[str]) -> bool:
    """As where only December and January are there, or where months stand beside a year such as 2023-24."""
    form, words, parts = _common_form(texts)
    in_a_season = form in ("YNM", "YYM") or (form in ("YNN", "YYN") and "×" in texts[0])
    if in_a_season and all((each[1] - each[0]) % 100 == 1 for each in parts):
        return True
    if form in ("N", "M", "MN", "NM") and not _are_months_of_a_spreadsheet(texts):
        places = [each[form == "NM"] for each in parts]
        return _lie_at_both_ends(places, 4 if words == ("q",) else 12 if max(places) <= 12 else 52)
    # The last days of December may be in week 1.
    years = {each[0] for each in parts} if form == "YN" and "." not in texts[0] else ()
    return any(_lie_at_both_ends([week for own, week in parts if own == year], 52) for year in years)


def _lie_at_both_ends(places: Sequence[int], cycle: int) -> bool:
    used = np.unique(places)
    ends_meet = used[0] >= 1 and -1 <= used[0] + cycle - used[-1] <= min(cycle / 4, 2)
    return bool(ends_meet and np.diff(used).max(initial=0) > cycle / 3)
