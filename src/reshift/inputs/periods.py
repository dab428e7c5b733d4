"""The one reader of periods and delays. A wrong order of periods would show a correction its own future."""

import re
from collections.abc import Sequence
from datetime import timedelta
from numbers import Real
from typing import Any

import numpy as np

from reshift.core.arrays import Booleans, Integers
from reshift.core.correct.groups import CROSSED_VALUES
from reshift.core.errors import InputError, RowError, restating
from reshift.core.names import NUMBER, is_missing, listed, plain
from reshift.inputs.groups import GroupColumns
from reshift.inputs.period_names import allows_another_order, may_pass_a_new_year, possible_orders, ranks_of, sure_order
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import Categories, read_categories

# Any delay past the last period means the same.
LONGEST_DELAY = 10**9
IN_ROW_ORDER = "--periods-in-order, or in Python periods_in_order=True"
Orders = Sequence[Sequence[Any]]


def order_periods(names: Sequence[Any], codes: Integers, what: str, stated: Sequence[Orders] = ((),)) -> Categories:
    """From distinct names and each row's place among them: the periods from the earliest, and each row's place there.

    Two spellings of one period are joined. `stated` has the orders that each of the periods' columns states.
    """
    complete = [order for order in stated[0] if set(names) <= set(order)]
    if complete:
        place_of = {name: place for place, name in enumerate(complete[0])}
        ranks = ranks_of([place_of[name] for name in names])
    else:
        sure = sure_order(names)
        ranks = _order_that_rows_allow(names, codes, what) if sure is None else sure
    periods = [names[place] for place in np.unique(ranks, return_index=True)[1]]
    for column, orders in enumerate(stated):
        for order in orders:
            _refuse_contradiction(periods, column, order, what)
    return periods, ranks[codes]


def _refuse_contradiction(periods: list[Any], column: int, order: Sequence[Any], what: str) -> None:
    """Where the other columns agree, as within a year, the periods must keep this column's order."""
    place_of = {str(value): place for place, value in enumerate(order)}
    latest: dict[tuple[str, ...], int] = {}
    for period in periods:
        others = str(period).split(CROSSED_VALUES)
        if (place := place_of.get(others.pop(column))) is not None:
            if place < latest.setdefault(tuple(others), place):
                raise InputError(f"{what}: {period!r} would come too late, against an ordered category; write dates")
            latest[tuple(others)] = place


def _order_that_rows_allow(names: Sequence[Any], codes: Integers, what: str) -> Integers:
    def refusal(problem: str) -> InputError:
        return InputError(f"{what}: {problem}; write them as dates such as 2024-03-31")

    texts = list(map(plain, names))
    orders = possible_orders(texts)
    if not orders:
        raise refusal(f"cannot tell the order of {listed(names, 4)}")
    if len(orders) > 1:
        raise refusal(f"{listed(names, 4)} can be read in two orders")
    runs = _runs(orders[0][codes])
    steps, is_suspect = np.diff(runs), may_pass_a_new_year(texts)
    # Backwards is the newest first, unless the names may count down, or are two that pass a new year.
    counts_down = all(re.fullmatch(r"\D*[a-z] ?- ?\d+|\d+\D+ago", text) for text in texts)
    if (steps > 0).all() or ((steps < 0).all() and not counts_down and not (is_suspect and len(runs) == 2)):
        return orders[0]
    # Files that were joined in the order of their names say nothing about time.
    by_alphabet = (np.diff(_runs(ranks_of(texts)[codes])) > 0).all()
    is_allowed = counts_down or allows_another_order(texts)
    if is_suspect or (is_allowed and not by_alphabet and _show_an_order(runs, len(codes))):
        first, last = (names[int(place)] for place in (orders[0].argmin(), orders[0].argmax()))
        raise refusal(f"by their names the periods run from {first!r} to {last!r}, but the rows do not")
    return orders[0]


def _runs(by_row: Integers) -> Integers:
    """One value for each stretch of equal ones."""
    return by_row[np.flatnonzero(np.diff(by_row, prepend=-1))]


def _show_an_order(runs: Integers, rows: int) -> bool:
    """Whether the rows come period by period, or go round and round the periods from another than our first."""
    count = runs.max() + 1
    goes_round = count > 2 and runs[0] > 0 and (np.diff(runs) % count == 1).all()
    return bool(goes_round or len(runs) < min(1.5 * count, rows / 2))


def read_periods(predictions: Predictions, given: Any, most: int, *, in_row_order: bool = False) -> Categories:
    """The periods from the earliest, and each checked row's place among them. Several columns are joined."""
    period = GroupColumns.of(given, "period")
    names, codes = period.read(predictions, "period", most)
    missing = np.array([*map(is_missing, names), True])[codes]
    if missing.any():
        raise RowError("period", "the period is missing", predictions.original_row(missing.argmax()))
    if in_row_order:
        return order_periods(names, codes, "period", [[_order_of_rows(predictions, names, codes)]])
    with restating(InputError, after=f", or put the rows in order of time and pass {IN_ROW_ORDER}"):
        return order_periods(names, codes, "period", [stated_orders(column) for column in period.columns])


def stated_orders(column: Any) -> Orders:
    """The values of an ordered category of Arrow or pandas, or of an Enum of polars. Each file may have its own."""
    if getattr(getattr(column, "type", None), "ordered", False):
        return list(dict.fromkeys(tuple(piece.dictionary.to_pylist()) for piece in getattr(column, "chunks", [column])))
    kind: Any = getattr(column, "dtype", None)
    return [list(kind.categories)] if getattr(kind, "ordered", False) or type(kind).__name__ == "Enum" else []


def _order_of_rows(predictions: Predictions, names: list[Any], codes: Integers) -> list[Any]:
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    returns = np.setdiff1d(starts, np.unique(codes, return_index=True)[1])
    if len(returns):
        problem = "comes again after other periods; keep its rows together, or give it another name if it is later"
        raise RowError("period", f"{names[codes[returns[0]]]!r} {problem}", predictions.original_row(returns[0]))
    return [names[code] for code in codes[starts]]


def read_delays(predictions: Predictions, given: Any, labelled: Booleans) -> Integers:
    """For each checked row, how many periods its label took to come. A row without a label needs none."""
    problem = "is not a whole number of periods, 0 or more"
    if getattr(getattr(given, "dtype", None), "kind", None) == "m" or isinstance(given, timedelta):
        raise InputError("delay is a length of time; give the number of periods that it makes, such as 1")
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
        value = [*values, None][codes[row]]
        problem = "a label needs its delay" if is_missing(value) else f"{value!r} {problem}"
        raise RowError("delay", problem, predictions.original_row(row))
    return delays.clip(max=LONGEST_DELAY).astype(int)
