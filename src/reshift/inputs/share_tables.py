"""Shares for each group, as they are published: which columns hold them, and in which unit."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Number
from typing import Any

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.checks import MAX_CLASSES
from reshift.core.errors import InputError
from reshift.core.names import listed, plain
from reshift.inputs.classes import Classes
from reshift.inputs.matching import find_classes
from reshift.inputs.shares import ByName, Shares, order_of_shares, parse_number, refuse_thousands_points, shares_of_rows
from reshift.inputs.sheets import Sheet
from reshift.inputs.units import hints_at_unit, says_percent, whole_in, without_unit
from reshift.inputs.words import names_a_share, names_a_size, names_no_class, positive_of_pair, words

CHOOSE = "name the columns of shares with --prior-columns, or in Python pass only those"
STATE_THE_UNIT = "state --prior-unit, or in Python pass these groups' shares alone, as fractions headed 'rate'"
UNITS = ("fraction", "percent", "count")
# Signs of another unit are looked for in this many of a table's rows.
SAMPLE_ROWS = 200
# GROUP BY leaves the class blank in a subtotal, and where it is not known.
_BLANK = ("", "nan", "<na>", "null", "\\n")


@dataclass(frozen=True)
class ShareTable:
    """A row for each group, with what the user stated about the columns."""

    sheet: Sheet
    # The headings of the groups' names: several for crossed groups, and none for a frame's index.
    key: Sequence[Any] = ()
    # The headings of the shares, each with its class if that was stated.
    columns: Mapping[Any, Any] = field(default_factory=dict)
    total: Any = None
    unit: str | None = None
    # A Series holds the positive class's shares, unless its name is a class.
    is_series: bool = False

    @property
    def free(self) -> list[Any]:
        return [heading for heading in self.sheet.columns if heading not in (*self.key, self.total, "")]

    @property
    def numeric(self) -> list[Any]:
        numeric = list(filter(self.sheet.holds_numbers, self.free))
        if not numeric:
            raise InputError(f"{self.sheet.source} has no column of shares; found {listed(list(self.sheet.columns))}")
        return numeric

    @property
    def likely_classes(self) -> list[Any]:
        """What to look for among a file's columns. A class that is left out here is found by the sums to 1."""
        if self.columns:
            return [name or heading for heading, name in self.columns.items()]
        return [heading for heading in self.numeric if not names_no_class(heading)] or self.numeric

    def read(self, rows: Sequence[int], groups: Sequence[Any], classes: Classes) -> Shares:
        """The shares in these rows, which are the groups'. No other row is examined."""
        cells = _Cells(self, rows, lambda place: f"{self.sheet.place(rows[place])}, group {groups[place]!r:.60}")
        free = [] if self.columns else self.free
        others = [each for each in free if classes.knows(each) or self.sheet.holds_numbers(each, rows)]
        if not (others or self.columns):
            # No column holds a number in these rows, so the first cell that should is the one to refuse.
            others = self.numeric
        chosen = list(self.columns) or (_for_one_column if classes.one_column else _for_columns)(others, classes)
        others = [heading for heading in others if heading not in chosen]
        headings = [None if place is None else chosen[place] for place in self._order(chosen, classes)]
        shares = (cells.of_one_column if len(chosen) == 1 else cells.of_columns)(headings, others, classes)
        shown = listed([heading for heading in headings if heading is not None], 4)
        return replace(shares, reading=f"from {shown} of {self.sheet.source}, {shares.reading}")

    def _order(self, chosen: list[Any], classes: Classes) -> list[int | None]:
        names = [self.columns.get(heading) or heading for heading in chosen]
        only = names[0]
        if classes.one_column and names == [0] and not all(classes.stated):
            raise InputError(
                f"{self.sheet.source}: its column 0 may hold the shares of class 0, or have no name; head it 'rate' "
                "for the positive class's shares, or 'no' for the other's"
            )
        if classes.one_column and chosen == [only] and isinstance(only, str) and not classes.knows(only):
            names = [without_unit(only)]
            if self.is_series or (self.columns and not classes.sides(names)):
                self._doubt_positive(only, classes)
                return [None, 0]
        try:
            return order_of_shares(names, classes, self.sheet.source)
        except InputError as error:
            raise InputError(f"{error}; or {CHOOSE}") from None

    def _doubt_positive(self, heading: str, classes: Classes) -> None:
        named = [set(words(name)) <= set(words(heading)) for name in classes]
        if classes.stated[0] and named == [True, False]:
            raise InputError(
                f"{self.sheet.source}: {heading!r} seems to hold the shares of {classes[0]!r}; name its class, "
                f"as in --prior-columns {classes[0]}={heading}, or in Python rename it"
            )
        if self.is_series and classes.sides([heading]) == [False]:
            raise InputError(
                f"{self.sheet.source}: {heading!r} may hold the shares of the one column's class, or of the other; "
                "rename it 'rate', or state classes=[other, own]"
            )


def _for_columns(numeric: list[Any], classes: Classes) -> list[Any]:
    """The headings that name the classes, if each has one; and else those that could."""
    places = find_classes(classes, numeric)
    if None not in places:
        return [numeric[place] for place in places if place is not None]
    return [heading for heading in numeric if classes.knows(heading) or not names_no_class(heading)] or numeric


def _for_one_column(numeric: list[Any], classes: Classes) -> list[Any]:
    def has_opposite(heading: Any) -> bool:
        return len(words(heading)) == 1 and any(positive_of_pair([heading, other]) is not None for other in numeric)

    chosen = [each for each in numeric if classes.knows(each) or not names_no_class(each) or has_opposite(each)]
    if len(chosen) > 2:
        return list(filter(classes.knows, chosen)) or list(filter(names_a_share, chosen)) or chosen
    return chosen or numeric


@dataclass(frozen=True)
class _Cells:
    """The examined rows of a table. `headings` has the column of each class, and `others` the numbers left over."""

    table: ShareTable
    rows: Sequence[int]
    where: Callable[[int], str]

    def of_columns(self, headings: list[Any], others: list[Any], classes: Classes) -> Shares:
        shares = self._shares([self._cells(heading) for heading in headings], classes)
        totals = [] if self.table.total is None else [self.table.total]
        if "counts" not in shares.reading and not totals:
            return shares
        # Counts have no sum to show that a column was misread.
        source = self.table.sheet.source
        if not classes.one_column or totals:
            for total in totals or filter(names_a_size, others):
                self._check_total(headings, total)
        if doubtful := [each for each in others if not names_no_class(each) and not classes.one_column]:
            raise InputError(f"{source}: {doubtful[0]!r} may count a class that the predictions lack; {CHOOSE}")
        is_clear = positive_of_pair(headings) is not None and not names_a_size(headings[0])
        if classes.one_column and not (is_clear or self.table.columns or classes.knows(headings[0])):
            raise InputError(
                f"{source}: {headings[0]!r} may be the count of the other class; if it is, pass --negative "
                f"{headings[0]!r} (in Python, `classes`), and if it counts all the rows, head it 'total'"
            )
        return shares

    def of_one_column(self, headings: list[Any], others: list[Any], classes: Classes) -> Shares:
        heading = next(each for each in headings if each is not None)
        cells, (divisor, unit) = self._cells(heading), self._divisor(heading, others)
        if divisor is None:
            open_cells = [None] * len(cells)
            return self._shares([open_cells if each is None else list(cells) for each in headings], classes)
        numbers = self._numbers(heading)
        with np.errstate(all="ignore"):
            own = numbers / divisor
        if (faulty := ~((own >= 0) & (own <= 1))).any():
            row = int(faulty.argmax())
            size = np.broadcast_to(divisor, own.shape)[row]
            raise InputError(f"{self.where(row)}: {heading!r} is {numbers[row]:g} out of {size:g}")
        exact = np.column_stack([1 - own if each is None else own for each in headings])
        return Shares(exact, exact, f"as {unit}")

    def _divisor(self, heading: Any, others: list[Any]) -> tuple[Any, str]:
        """What one column's numbers are out of, and their unit. None leaves each cell to speak for itself."""
        table, source = self.table, self.table.sheet.source
        if table.total is not None:
            return self._totals(table.total), f"counts out of {table.total!r}"
        if table.unit in ("fraction", "percent"):
            return None, ""
        # What was stated of the unit beats what the heading suggests.
        name, cells = "" if table.unit else str(heading), self._cells(heading)
        if any(map(_speaks_for_itself, cells)):
            has_unit = hints_at_unit(name) or any("%" in str(cell) for cell in cells)
            if has_unit and not table.unit and any(map(_lacks_unit, cells)):
                raise InputError(f"{source}: the unit of {heading!r} is not in each of its cells; {STATE_THE_UNIT}")
            return None, ""
        numbers = self._numbers(heading)
        if whole := whole_in(name):
            return whole, "percentages" if whole == 100 else f"cases in {whole:,}"
        if says_percent(name) and (numbers > 1).any():
            return 100, "percentages"
        sizes = list(filter(names_a_size, others))
        if len(sizes) == 1 and not (numbers % 1).any() and not names_a_share(heading):
            # To head a column `total` is to state what the counts are out of.
            if not table.unit and plain(sizes[0]) != "total" and numbers.max() <= 100:
                raise InputError(
                    f"{source}: {heading!r} may hold percentages, or counts out of {sizes[0]!r}; pass --prior-unit "
                    f"percent or --prior-total {sizes[0]!r}, or in Python head the one '(%)' or the other 'total'"
                )
            return self._totals(sizes[0]), f"counts out of {sizes[0]!r}"
        if table.unit == "count":
            raise InputError(f"{source}: name the column that {heading!r} is out of with --prior-total")
        if (numbers > 1).any():
            row = int((numbers > 1).argmax())
            raise InputError(
                f"{self.where(row)}: {numbers[row]:g} is more than 1; for percentages or counts, pass --prior-unit "
                "percent or --prior-total COLUMN, or in Python divide them"
            )
        self._doubt_fractions(heading)
        return 1, "fractions"

    def _doubt_fractions(self, heading: Any) -> None:
        """Small percentages look like fractions, so the rest of the table must not suggest another unit."""
        sheet = self.table.sheet
        remarks = [cells[:SAMPLE_ROWS] for cells in sheet.columns.values() if isinstance(cells, list)]
        has_unit_cell = any(plain(cell) in ("%", "percent") for cells in remarks for cell in cells)
        own = sheet.columns[heading]
        is_above = any(map(_looks_like_percentage, own)) if isinstance(own, list) else ((own > 1) & (own <= 100)).any()
        if hints_at_unit(str(heading)) or whole_in(sheet.title) or has_unit_cell or is_above:
            raise InputError(
                f"{sheet.source}: {heading!r} is never above 1 for these groups, but the rest of the table leaves "
                f"it open whether it holds percentages or fractions; {STATE_THE_UNIT}"
            )

    def _shares(self, columns: list[Any], classes: Classes) -> Shares:
        if all(isinstance(column, np.ndarray) for column in columns):
            return shares_of_rows(np.column_stack(columns), classes, self.where)
        return shares_of_rows(list(map(ByName, zip(*columns, strict=True))), classes, self.where)

    def _check_total(self, headings: list[Any], total: Any) -> None:
        sums, totals = np.sum([self._numbers(heading) for heading in headings], axis=0), self._numbers(total)
        if (faulty := (abs(sums - totals) > 0.02 * totals) & (abs(sums - 1) > 0.05)).any():
            row = int(faulty.argmax())
            raise InputError(
                f"{self.where(row)}: {listed(headings)} sum to {sums[row]:g}, but {total!r} is {totals[row]:g}; "
                f"to leave the rest out, {CHOOSE}"
            )

    def _cells(self, heading: Any) -> Any:
        """With a stated unit, each is rewritten so that it says the unit itself."""
        column = self.table.sheet.columns[heading]
        if not isinstance(column, list):
            return column[self.rows]
        cells = [column[row] for row in self.rows]
        if self.table.unit == "percent" and heading != self.table.total:
            return [re.sub(r"(?<=\d)(?=\s*(\.\.|$))", "%", cell) for cell in cells]
        if self.table.unit == "count":
            return [re.sub(r"(?<=\d)[.,'\s](?=\d{3}(\D|$))", "", cell) for cell in cells]
        return cells

    def _totals(self, heading: Any) -> Floats:
        refuse_thousands_points(self._cells(heading), f"{self.table.sheet.source}, column {heading!r}")
        return self._numbers(heading)

    def _numbers(self, heading: Any) -> Floats:
        cells = self._cells(heading)
        if isinstance(cells, list):
            cells = np.array([parse_number(cell, f"{self.where(row)}, {heading!r}") for row, cell in enumerate(cells)])
        return cells.astype(float)


def _speaks_for_itself(cell: Any) -> bool:
    """A percentage with its sign, a range or an unknown."""
    return bool(re.search(r"%|\?|\.\.", cell)) if isinstance(cell, str) else not isinstance(cell, Number | np.generic)


def _lacks_unit(cell: Any) -> bool:
    return cell not in (None, "0", 0) and not re.search(r"[%?]", str(cell))


def _looks_like_percentage(cell: Any) -> bool:
    number = re.fullmatch(r"\d+(\.\d*)?", str(cell).strip().replace(",", "."))
    return number is not None and 1 < float(number[0]) <= 100


def classes_by_column(table: ShareTable) -> dict[Any, list[Any]]:
    """For a table in long form: the values of each column that tells a group's rows apart, fewest first."""
    if len(table.sheet.columns) < len(table.key) + 2:
        return {}
    groups, found = table.sheet.rows_with(table.key), {}
    if len(set(groups)) == len(groups):
        return {}
    for heading in (each for each in table.free if each not in table.columns):
        cells = table.sheet.keys(heading)
        named = [
            pair for pair in zip(groups, cells, strict=True) if pair[1] is not None and plain(pair[1]) not in _BLANK
        ]
        values = list(dict.fromkeys(value for _, value in named))
        if len(set(named)) == len(named) and 2 <= len(values) <= MAX_CLASSES:
            found[heading] = values
    return dict(sorted(found.items(), key=lambda each: len(each[1])))


def widened(table: ShareTable, classes: Classes) -> ShareTable:
    """With a column for each class, if one column names the classes. A pair that is not listed counts 0."""
    fitting = {name: own for name, own in classes_by_column(table).items() if _name_classes(own, classes)}
    if not fitting:
        return table
    sheet, (heading, names) = table.sheet, next(iter(fitting.items()))
    amounts = list(table.columns) or [each for each in table.numeric if each != heading]
    if len(amounts) != 1 or table.total is not None:
        raise InputError(
            f"{sheet.source}: {heading!r} names the classes, so it takes one of {listed(amounts)}; {CHOOSE}"
        )
    cells, groups = sheet.columns[amounts[0]], sheet.rows_with(table.key)
    first_rows = dict(reversed([(group, row) for row, group in enumerate(groups)]))
    by_pair = dict(zip(zip(groups, sheet.keys(heading), strict=True), cells, strict=True))
    _refuse_split_groups(list(by_pair), sheet.source)
    is_text = isinstance(cells, list)
    columns: dict[Any, Any] = {key: [group[place] for group in first_rows] for place, key in enumerate(table.key)}
    for name in names:
        own = [by_pair.get((group, name), "0" if is_text else 0) for group in first_rows]
        columns[name] = own if is_text else np.array(own, float)
    rows, number = list(first_rows.values()), sheet.row_number
    wide = replace(sheet, columns=columns, index=None, row_number=number and (lambda row: number(rows[row])))
    return replace(table, sheet=wide, columns=dict.fromkeys(names))


def _refuse_split_groups(pairs: list[tuple[Any, Any]], source: str) -> None:
    """A group under two spellings would seem to lack some classes under each."""
    classes_of = defaultdict(set)
    for group, name in pairs:
        classes_of[group].add(name)
    spellings: dict[tuple[str, ...], Any] = {}
    for group, own in classes_of.items():
        other = spellings.setdefault(tuple(re.sub(r"\W+$|\s", "", plain(part)) for part in group), group)
        if own.isdisjoint(classes_of[other]):
            raise InputError(f"{source}: {listed(other)} and {listed(group)} share a group's classes; spell them alike")


def _name_classes(values: list[Any], classes: Classes) -> bool:
    """Among two that do, any other is a class that the predictions lack."""
    if classes.one_column:
        return classes.sides(values) is not None
    return sum(place is not None for place in find_classes(values, classes)) >= 2
