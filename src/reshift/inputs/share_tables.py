"""Shares for each group, as they are published: which columns hold them, and in which unit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Number
from typing import Any

import numpy as np

from reshift.core.adjust.totals import Totals
from reshift.core.arrays import Floats
from reshift.core.checks import MAX_CLASSES
from reshift.core.errors import InputError, restating
from reshift.core.names import listed, plain
from reshift.inputs.classes import Classes
from reshift.inputs.matching import find_classes
from reshift.inputs.shares import ByName, Shares, order_of_shares, refuse_thousands_points, shares_of_rows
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
    """A sheet of shares, with what the user stated about its columns."""

    sheet: Sheet
    # The headings of the groups' names: several for crossed groups.
    key: Sequence[Any] = ()
    # The headings of the shares, each with its class if that was stated.
    columns: Mapping[Any, Any] = field(default_factory=dict)
    total: Any = None
    unit: str | None = None
    # A Series holds the positive class's shares, unless its name is a class.
    is_series: bool = False

    @property
    def free(self) -> list[Any]:
        """The headings that are not spoken for. A plain index only ever names the rows."""
        taken = (*self.key, self.total, "")
        return [each for each in self.sheet.columns if each not in taken and [each] != self.sheet.index]

    @property
    def numeric(self) -> list[Any]:
        numeric = list(filter(self.sheet.holds_numbers, self.free))
        if not numeric:
            raise InputError(f"{self.sheet.source} has no column of shares; found {listed(list(self.sheet.columns))}")
        return numeric

    def read(self, rows: Sequence[int], groups: Sequence[Any], classes: Classes) -> Shares:
        """The shares in these rows. `groups` has each row's, and no other row is examined."""
        used = self._in_stated_unit(self.sheet.only(rows, groups))
        free = [] if self.columns else self.free
        numeric = [each for each in free if classes.knows(each) or used.holds_numbers(each)]
        # If no column holds a number in these rows, the first cell that should is the one to refuse.
        chosen = list(self.columns) or _likely_shares(numeric or self.numeric, classes)
        others = [heading for heading in numeric if heading not in chosen]
        # The heading of each class's shares. Beside one probability column, a class may have None.
        headings = [None if place is None else chosen[place] for place in self._order(chosen, classes)]
        if len(chosen) == 1 and (unit := self._unit_of(used, chosen[0], others)):
            whole, reading = unit
            own = _out_of(whole, chosen[0], used)
            exact = np.column_stack([1 - own if heading is None else own for heading in headings])
            totals = Totals(exact, exact, never=np.zeros(exact.shape, bool))
        else:
            totals, reading = _shares_under(headings, used, classes)
        if len(chosen) > 1 and ("counts" in reading or self.total is not None):
            self._doubt_counts(used, headings, others, classes)
        shown = listed([heading for heading in headings if heading is not None], 4)
        return totals, f"from {shown} of {used.source}, {reading}"

    def _in_stated_unit(self, sheet: Sheet) -> Sheet:
        """Each cell is rewritten so that it says the unit itself."""
        columns = dict(sheet.columns)
        for heading, cells in columns.items():
            if self.unit == "percent" and heading != self.total:
                columns[heading] = [re.sub(r"(?<=\d)(?=\s*(\.\.|$))", "%", cell) for cell in cells]
            elif self.unit == "count":
                columns[heading] = [re.sub(r"(?<=\d)[.,'\s](?=\d{3}(\D|$))", "", cell) for cell in cells]
        return replace(sheet, columns=columns)

    def _order(self, chosen: list[Any], classes: Classes) -> list[int | None]:
        source, names = self.sheet.source, [self.columns.get(heading) or heading for heading in chosen]
        only = names[0]
        if classes.one_column and names == [0] and not all(classes.stated):
            raise InputError(
                f"{source}: its column 0 may hold the shares of class 0, or have no name; head it 'rate' "
                "for the positive class's shares, or 'no' for the other's"
            )
        if classes.one_column and chosen == [only] and isinstance(only, str) and not classes.knows(only):
            names = [without_unit(only)]
            if self.is_series or (self.columns and not classes.sides(names)):
                self._doubt_positive(only, classes)
                return [None, 0]
        with restating(InputError, after=f"; or {CHOOSE}"):
            return order_of_shares(names, classes, source)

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

    def _doubt_counts(self, used: Sheet, headings: list[Any], others: list[Any], classes: Classes) -> None:
        """Counts have no sum to show that a column was misread. `others` are the numbers that are left over."""
        others = [] if classes.one_column else others
        for total in filter(names_a_size, others) if self.total is None else [self.total]:
            sums, totals = np.sum(list(map(used.numbers, headings)), axis=0), used.numbers(total)
            if (faulty := (abs(sums - totals) > 0.02 * totals) & (abs(sums - 1) > 0.05)).any():
                row = int(faulty.argmax())
                raise InputError(
                    f"{used.place(row)}: {listed(headings)} sum to {sums[row]:g}, but {total!r} is {totals[row]:g}; "
                    f"to leave the rest out, {CHOOSE}"
                )
        if doubtful := [each for each in others if not names_no_class(each)]:
            raise InputError(f"{used.source}: {doubtful[0]!r} may count a class that the predictions lack; {CHOOSE}")
        is_clear = positive_of_pair(headings) is not None and not names_a_size(headings[0])
        if classes.one_column and not (is_clear or self.columns or classes.knows(headings[0])):
            raise InputError(
                f"{used.source}: {headings[0]!r} may be the count of the other class; if it is, pass --negative "
                f"{headings[0]!r} (in Python, `classes`), and if it counts all the rows, head it 'total'"
            )

    def _unit_of(self, used: Sheet, heading: Any, others: list[Any]) -> tuple[Floats | int, str] | None:
        """What one column's numbers are out of, and their unit. None leaves each cell to speak for itself."""
        if self.total is not None:
            return _totals(used, self.total)
        if self.unit in ("fraction", "percent"):
            return None
        # What was stated of the unit beats what the heading suggests.
        name, cells = "" if self.unit else str(heading), used.columns[heading]
        if any(map(_speaks_for_itself, cells)):
            has_unit = hints_at_unit(name) or any("%" in str(cell) for cell in cells)
            if has_unit and not self.unit and any(map(_lacks_unit, cells)):
                raise InputError(
                    f"{used.source}: the unit of {heading!r} is not in each of its cells; {STATE_THE_UNIT}"
                )
            return None
        numbers = used.numbers(heading)
        if whole := whole_in(name) or (100 if says_percent(name) and (numbers > 1).any() else None):
            return whole, "as percentages" if whole == 100 else f"as cases in {whole:,}"
        sizes = list(filter(names_a_size, others))
        if len(sizes) == 1 and not (numbers % 1).any() and not names_a_share(heading):
            # To head a column `total` is to state what the counts are out of.
            if not self.unit and plain(sizes[0]) != "total" and numbers.max() <= 100:
                raise InputError(
                    f"{used.source}: {heading!r} may hold percentages, or counts out of {sizes[0]!r}; pass "
                    f"--prior-unit percent or --prior-total {sizes[0]!r}, or in Python head the one '(%)' or the "
                    "other 'total'"
                )
            return _totals(used, sizes[0])
        if self.unit == "count":
            raise InputError(f"{used.source}: name the column that {heading!r} is out of with --prior-total")
        if (numbers > 1).any():
            row = int((numbers > 1).argmax())
            raise InputError(
                f"{used.place(row)}: {numbers[row]:g} is more than 1; for percentages or counts, pass --prior-unit "
                "percent or --prior-total COLUMN, or in Python divide them"
            )
        _doubt_fractions(self.sheet, heading)
        return 1, "as fractions"


def _likely_shares(numeric: list[Any], classes: Classes) -> list[Any]:
    """The headings that name the classes, if each has one; and else those that could."""
    if not classes.one_column and None not in (places := find_classes(classes, numeric)):
        return [numeric[place] for place in places if place is not None]

    def has_opposite(heading: Any) -> bool:
        """Beside Y, N is no size."""
        return len(words(heading)) == 1 and any(positive_of_pair([heading, other]) is not None for other in numeric)

    chosen = [each for each in numeric if classes.knows(each) or not names_no_class(each) or has_opposite(each)]
    if classes.one_column and len(chosen) > 2:
        return list(filter(classes.knows, chosen)) or list(filter(names_a_share, chosen)) or chosen
    return chosen or numeric


def _shares_under(headings: list[Any], used: Sheet, classes: Classes) -> Shares:
    columns: list[Any] = [[None] * used.row_count if heading is None else used.columns[heading] for heading in headings]
    are_arrays = all(isinstance(column, np.ndarray) for column in columns)
    rows = np.column_stack(columns) if are_arrays else list(map(ByName, zip(*columns, strict=True)))
    return shares_of_rows(rows, classes, used.place)


def _out_of(whole: Floats | int, heading: Any, used: Sheet) -> Floats:
    numbers, wholes = np.broadcast_arrays(used.numbers(heading), whole)
    with np.errstate(all="ignore"):
        shares = numbers / wholes
    if not (sound := (shares >= 0) & (shares <= 1) & (wholes > 0)).all():
        row = int(sound.argmin())
        raise InputError(f"{used.place(row)}: {heading!r} is {numbers[row]:g} out of {wholes[row]:g}")
    return shares


def _totals(used: Sheet, heading: Any) -> tuple[Floats, str]:
    refuse_thousands_points(used.columns[heading], f"{used.source}, column {heading!r}")
    return used.numbers(heading), f"as counts out of {heading!r}"


def _doubt_fractions(sheet: Sheet, heading: Any) -> None:
    """Small percentages look like fractions, so the rest of the table must not suggest another unit."""
    remarks = [cells[:SAMPLE_ROWS] for cells in sheet.columns.values() if isinstance(cells, list)]
    has_unit_cell = any(plain(cell) in ("%", "percent") for cells in remarks for cell in cells)
    own = sheet.columns[heading]
    is_above = any(map(_looks_like_percentage, own)) if isinstance(own, list) else ((own > 1) & (own <= 100)).any()
    if hints_at_unit(str(heading)) or whole_in(sheet.title) or has_unit_cell or is_above:
        raise InputError(
            f"{sheet.source}: {heading!r} is never above 1 for these groups, but the rest of the table leaves "
            f"it open whether it holds percentages or fractions; {STATE_THE_UNIT}"
        )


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
    if len(table.free) < 2 and table.key:
        return {}
    groups, found = table.sheet.rows_with(table.key), {}
    if len(set(groups)) == len(groups):
        return {}
    # Beside a lone column of amounts, a frame has the classes as its index.
    headings = table.free if len(table.free) > 1 else table.sheet.index
    for heading in (each for each in headings if each not in table.columns):
        pairs = zip(groups, table.sheet.keys(heading), strict=True)
        named = [(group, cell) for group, cell in pairs if isinstance(cell, str | Number) and plain(cell) not in _BLANK]
        values = list(dict.fromkeys(value for _, value in named))
        if len(set(named)) == len(named) and 2 <= len(values) <= MAX_CLASSES:
            found[heading] = values
    return dict(sorted(found.items(), key=lambda each: len(each[1])))


def widened(table: ShareTable, classes: Classes) -> ShareTable:
    """With a column for each class, if one column names the classes. A pair that is not listed counts 0."""
    fitting = [(name, own) for name, own in classes_by_column(table).items() if _name_classes(own, classes)]
    if not fitting:
        return table
    sheet, (heading, names) = table.sheet, fitting[0]
    amounts = list(table.columns) or [each for each in table.numeric if each != heading]
    if len(amounts) != 1 or table.total is not None:
        raise InputError(
            f"{sheet.source}: {heading!r} names the classes, so it takes one of {listed(amounts)}; {CHOOSE}"
        )
    by_group: dict[tuple[Any, ...], dict[Any, Any]] = {}
    rows = zip(sheet.rows_with(table.key), sheet.keys(heading), sheet.columns[amounts[0]], strict=True)
    for group, name, amount in rows:
        by_group.setdefault(group, {})[name] = amount
    # A group under two spellings would seem to lack some classes under each.
    spellings: dict[tuple[str, ...], Any] = {}
    for group, own in by_group.items():
        other = spellings.setdefault(tuple(re.sub(r"\W+$|\s", "", plain(part)) for part in group), group)
        if own.keys().isdisjoint(by_group[other]):
            raise InputError(
                f"{sheet.source}: {listed(other)} and {listed(group)} share a group's classes; spell them alike"
            )
    columns = {key: [group[place] for group in by_group] for place, key in enumerate(table.key)}
    columns |= {name: [own.get(name, "0") for own in by_group.values()] for name in names}
    return replace(table, sheet=Sheet(sheet.source, columns), columns=dict.fromkeys(names))


def _name_classes(values: list[Any], classes: Classes) -> bool:
    """Among two that do, any other is a class that the predictions lack."""
    if classes.one_column:
        return classes.sides(values) is not None
    return sum(place is not None for place in find_classes(values, classes)) >= 2
