"""Tables that state what is known: shares for each group, and costs for each class."""

from pathlib import Path

from reshift.cli.columns import LoneColumn
from reshift.cli.shares import Share, Shares, parse_number, shares_of_cells
from reshift.core.errors import InputError, warn
from reshift.core.names import NameIndex, listed
from reshift.inputs.matching import names_a_share, names_a_size, names_no_class, positive_of_pair, words
from reshift.tables.table import Table
from reshift.tables.user_files import read_table


class ShareTable:
    """A row for each group, and a column for each class or one for the positive class."""

    def __init__(self, path: Path, by: str, encoding: str) -> None:
        self._table = table = read_table(path, encoding)
        key = table.require(by, "--by")
        self._groups = _distinct_rows(table, key, "group")
        self._cells: dict[str, list[str]] = {}
        for column, name in enumerate(table.names):
            # A column with no number in it is a note, such as a group's full name.
            if name and column != key and (table.holds_a_number(column) or table.text(column)[0].as_py() == "?"):
                values, codes = table.categories(column)
                self._cells[name] = [values[code] for code in codes]
        if not self._cells:
            raise InputError(f"{table.source} has no column of shares; found {listed(table.names)}")

    @property
    def classes(self) -> list[str]:
        """The headings, less a column of totals or years."""
        classes = [name for name in self._cells if "total" not in words(name) and words(name) != ["year"]]
        return classes if len(classes) > 1 else list(self._cells)

    def shares(self) -> dict[str, Shares]:
        shares = self._rows(self.classes)
        for total in filter(names_a_size, set(self._cells) - set(self.classes)):
            self._check_total(total)
        return shares

    def shares_of(self, lone: LoneColumn, known: list[str]) -> dict[str, Shares]:
        """For one probability column. A second number in a row is the other class only if nothing speaks against it."""
        names = list(self._cells)
        stated = NameIndex([lone.name, lone.negative, *known])
        others = [name for name in names if len(names) > 1 and names_no_class(name) and not stated.matches(name)]
        classes = [name for name in names if name not in others] or names
        sizes = list(filter(names_a_size, others))
        if len(classes) == 1 and sizes and self._holds_counts(classes[0]):
            return self._quotients(classes[0], sizes[0])
        if len(classes) == 2 and positive_of_pair(classes) is None and all(map(self._holds_counts, classes)):
            other = classes[lone.require_sides(classes).index(False)]
            if not stated.matches(other):
                warn(
                    f"{self._table.source}: {other!r} is taken for the count of the other class; if it is, pass "
                    f"--negative {other!r}, and if it counts all the rows, head it 'total'"
                )
        return self._rows(classes)

    def _holds_counts(self, name: str) -> bool:
        return all(cell.removesuffix(".0").isdigit() for cell in self._cells[name]) and not names_a_share(name)

    def _numbers(self, name: str) -> list[float]:
        return [parse_number(cell, f"{self._table.source}, column {name!r}") for cell in self._cells[name]]

    def _quotients(self, name: str, size: str) -> dict[str, Shares]:
        shares: dict[str, Shares] = {}
        for row, (count, total) in enumerate(zip(self._numbers(name), self._numbers(size), strict=True)):
            if not total or count > total:
                raise self._fault(row, f"{name!r} is {count:g} out of a {size!r} of {total:g}")
            shares[self._groups[row]] = {name: count / total}
        warn(f"{self._table.source}: each group's share is taken as {name!r} divided by {size!r}")
        return shares

    def _check_total(self, name: str) -> None:
        columns = [self._numbers(each) for each in self.classes]
        for row, (total, *counts) in enumerate(zip(self._numbers(name), *columns, strict=True)):
            if abs(sum(counts) - total) > 0.02 * total and abs(sum(counts) - 1) > 0.05:
                raise self._fault(row, f"{listed(self.classes)} sum to {sum(counts):g}, but {name!r} is {total:g}")

    def _rows(self, classes: list[str]) -> dict[str, Shares]:
        shares: dict[str, Shares] = {}
        for row, group in enumerate(self._groups):
            try:
                shares[group] = shares_of_cells(
                    {name: self._cells[name][row] for name in classes}, f"group {group!r:.60}"
                )
            except InputError as error:
                raise self._fault(row, str(error)) from None
        return shares

    def _fault(self, row: int, problem: str) -> InputError:
        return InputError(f"{self._table.source}: row {self._table.row_number(row)}, {problem}")


def for_lone_column(shares: Shares, lone: LoneColumn, classes: list[str]) -> dict[str, Share]:
    """The shares under the names of the lone column's two classes. One that is not stated is unknown."""
    if not isinstance(shares, dict):
        return {classes[0]: None, classes[1]: shares}
    names = list(shares)
    sides = [True] if len(names) == 1 and names_a_share(names[0]) else lone.require_sides(names)
    return dict.fromkeys(classes) | {classes[side]: shares[name] for name, side in zip(names, sides, strict=True)}


def read_costs(path: Path, encoding: str) -> dict[str, dict[str, float]]:
    """By true class, and then by decision. The first column names the true classes."""
    table = read_table(path, encoding)
    if len(table.names) < 2 or {"decision", "predicted", "prediction", "action"} & set(words(table.names[0])[:1]):
        raise InputError(f"{table.source} needs a row for each true class, and a column for each decision")
    columns = {name: table.numbers(column).tolist() for column, name in enumerate(table.names) if column and name}
    classes = _distinct_rows(table, 0, "class")
    return {name: {decision: costs[row] for decision, costs in columns.items()} for row, name in enumerate(classes)}


def _distinct_rows(table: Table, column: int, kind: str) -> list[str]:
    values, codes = table.categories(column)
    if len(values) < len(table):
        row = next(row for row, code in enumerate(codes) if code != row)
        raise table.fault(row, [column], f"the {kind} {values[codes[row]]!r:.60} appears twice")
    return values
