"""The one reader of class shares: fractions, percentages, counts, ranges and unknowns, as values or as typed."""

import re
from collections.abc import Callable, Sequence
from numbers import Number
from typing import Any

import numpy as np

from reshift.core.adjust.totals import Totals
from reshift.core.arrays import Booleans, Floats
from reshift.core.checks import are_shares, as_numbers, check_per_class, check_shares
from reshift.core.errors import InputError
from reshift.inputs.classes import Classes
from reshift.inputs.frames import is_named
from reshift.inputs.words import names_a_share

NUMBER = r"[+-]?(?:\d+(?:[.,]\d+|\.)?|\.\d+)(?:[eE][+-]?\d+)?(?: ?%)?"
SHARE = rf"{NUMBER}(?: ?\.\. ?{NUMBER})?|\?"
_IS_NUMBER = re.compile(NUMBER).fullmatch
may_be_thousands = re.compile(r"\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*").fullmatch
# The bounds on each group's shares, and for the summary how they were given.
Shares = tuple[Totals, str]


class ByName(list[Any]):
    """Shares that were stated by class name. Only they may be ranges or unknown: a bare pair is two shares."""


def read_shares(given: Any, classes: Classes, what: str) -> Shares:
    """The shares of one set of rows."""
    return shares_of_rows([in_class_order(given, classes, what)], classes, lambda _: what)


def read_exact_shares(given: Any, classes: Classes, what: str) -> Floats:
    totals, _ = read_shares(given, classes, what)
    if not totals.box.is_point:
        raise InputError(f"{what} takes no ranges, and must sum to 1")
    return totals.box.lower[0]


def read_per_class(given: Any, classes: Classes, what: str) -> Floats:
    """A fraction for each class, such as a tolerance. One number holds for them all."""
    stated = [given] * len(classes) if _is_one(given) else in_class_order(given, classes, what)
    if isinstance(stated, list):
        stated = [parse_fraction(each, what) if isinstance(each, str) else each for each in stated]
        # Of two classes, each is wrong by as much as the other.
        if classes.one_column and any(each is None for each in stated):
            stated = [each for each in stated if each is not None] * 2
    return check_per_class(stated, classes, what)


def in_class_order(given: Any, classes: Classes, what: str, orders: dict[Any, Any] | None = None) -> Any:
    """What is stated for each class. `orders` spares thousands of groups from matching the same keys again."""
    if is_named(given):
        keys, values = tuple(given.keys()), [value for _, value in given.items()]
        orders = {} if orders is None else orders
        if keys not in orders:
            orders[keys] = order_of_shares(keys, classes, what)
        return ByName([None if place is None else values[place] for place in orders[keys]])
    if isinstance(given, list | tuple):
        classes.require_order(what)
    elif classes.one_column and isinstance(given, float) and 0 <= given <= 1:
        return [1 - given, given]
    elif classes.one_column and _is_one(given):
        return ByName([None, given])
    return given


def _is_one(given: Any) -> bool:
    return isinstance(given, str | Number) or getattr(given, "ndim", None) == 0


def order_of_shares(keys: Sequence[Any], classes: Classes, what: str) -> list[int | None]:
    if classes.one_column and len(keys) == 1 and names_a_share(keys[0]) and not classes.knows(keys[0]):
        return [None, 0]
    return classes.order(keys, what)


def shares_of_rows(rows: Any, classes: Classes, where: Callable[[int], str]) -> Shares:
    """Each row holds what is stated for one group, in the order of the classes. `where` names a row in messages."""
    try:
        table = np.asarray(rows, float)
    except (TypeError, ValueError):
        table = np.empty(0)
    # Plain numbers with no fault are read all at once.
    if table.shape == (len(rows), len(classes)) and are_shares(table).all():
        sums = table.sum(1)
        lower = upper = np.maximum(table, 0) / sums[:, None]
        never, units = np.zeros(table.shape, bool), tuple(map(_unit, sums.tolist()))
    else:
        read = [_row(row, classes, where(place)) for place, row in enumerate(rows)]
        *bounds, units = zip(*read, strict=True)
        lower, upper, never = map(np.array, bounds)
    for place, unit in enumerate(units):
        if unit == "counts" and isinstance(rows, list):
            refuse_thousands_points(rows[place], where(place))
    return Totals(lower, upper, never=never), "as " + " and ".join(sorted(set(units)))


def _unit(total: float) -> str:
    return "fractions" if total < 1.5 else "percentages" if abs(total - 100) <= 1 else "counts"


def _row(cells: Any, classes: Classes, what: str) -> tuple[Floats, Floats, Booleans, str]:
    """The least and the greatest shares of one group, those that are the range (0, 0), and their unit."""
    cells = cells if isinstance(cells, ByName) else check_per_class(cells, classes, what)
    places = [f"{what}: class {name!r:.60}" for name in classes]
    has_sign = any(isinstance(cell, str) and "%" in cell for cell in cells)
    is_open = np.array(list(map(_is_open, cells)))
    if not is_open.any():
        numbers = list(map(parse_number, cells, places))
        if has_sign and not 0.5 < sum(numbers) < 1.5:
            raise InputError(f"{what} sums to {100 * sum(numbers):g}%, not 100%")
        shares = check_shares(numbers, classes, what)
        return shares, shares, np.zeros(len(shares), bool), "percentages" if has_sign else _unit(sum(numbers))
    lower, upper = np.array(list(map(_ends, cells, places))).T
    never = is_open & (upper == 0)
    # Beside one column, the share that is not given is what the other leaves.
    if classes.one_column and sorted(upper - lower) == [0, 1]:
        lower = upper = np.where(lower == upper, lower, 1 - lower.sum())
    if (lower == upper).all():
        lower = upper = check_shares(lower, classes, what)
    return lower, upper, never, "percentages" if has_sign else "fractions"


def _is_open(stated: Any) -> bool:
    if isinstance(stated, str):
        return ".." in stated or stated.strip() == "?"
    return stated is None or np.ndim(stated) > 0


def _ends(stated: Any, what: str) -> list[float]:
    if not _is_open(stated):
        return [parse_fraction(stated, what)] * 2
    if stated is None or str(stated).strip() == "?":
        return [0.0, 1.0]
    if isinstance(stated, str):
        low, high = (end.strip() for end in stated.split("..", 1))
        ends = [parse_fraction(low, what), parse_fraction(high, what)]
        if ends[0] and low.endswith("%") != high.endswith("%"):
            raise InputError(f"{what}: write both ends of {stated!r} as percentages, or neither")
        return ends
    pair = stated
    if len(stated) == 2:
        pair = [open_end if end is None else end for end, open_end in zip(stated, (0, 1), strict=True)]
    numbers = as_numbers(pair, what)
    if numbers.shape != (2,) or not ((numbers >= 0) & (numbers <= 1)).all():
        raise InputError(f"{what} has {stated!r:.60}; give a range as two fractions, such as (0.1, 0.3)")
    return numbers.tolist()


def refuse_thousands_points(cells: Any, what: str) -> None:
    for cell in cells:
        if isinstance(cell, str) and may_be_thousands(cell):
            raise InputError(
                f"{what}: the {'comma' if ',' in cell else 'point'} in {cell!r} may mark decimals or thousands; "
                "write it without one, or for shares pass --prior-unit count"
            )


def parse_number(cell: Any, where: str) -> float:
    """A number, or text with a decimal point or comma and maybe a percent sign."""
    if not isinstance(cell, str):
        return float(as_numbers(cell, where))
    text = cell.strip()
    if not _IS_NUMBER(text):
        raise InputError(f"{where}: {text!r:.60} is not a number" if text else f"{where}: the cell is blank")
    if "," in text:
        refuse_thousands_points([text], where)
    return float(text.rstrip(" %").replace(",", ".")) / (100 if text.endswith("%") else 1)


def parse_fraction(cell: Any, where: str) -> float:
    number = parse_number(cell, where)
    if not 0 <= number <= 1:
        problem = "more than 1" if number > 1 else "negative" if number < 0 else "not a number"
        shown = cell.strip() if isinstance(cell, str) else f"{number:g}"
        raise InputError(f"{where}: {shown} is {problem}; a share lies between 0 and 1, as 0.02 or 2% does")
    return number
