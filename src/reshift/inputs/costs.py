"""The one reader of costs. A table is read by its headings: which side holds the true classes is never assumed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import Any

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.checks import as_numbers
from reshift.core.errors import InputError
from reshift.core.names import listed, plain
from reshift.inputs.classes import Classes
from reshift.inputs.frames import distinct, is_named
from reshift.inputs.matching import find_classes
from reshift.inputs.shares import may_be_thousands
from reshift.inputs.sheets import Sheet
from reshift.inputs.words import DECISION, TRUTH, meaning, names_a_share, names_no_class, words

_ROLES = dict.fromkeys(TRUTH, "truth") | dict.fromkeys({*DECISION, "response", "action"}, "decision")
_NEUTRAL = {"class", "label", "cost", "costs"}
# A column under no heading, in a file and once pandas has read that.
_NO_HEADING = ("", "Unnamed: 0")
LAYOUT = "give it a row for each true class, under the heading 'truth', and a column for each decision"


@dataclass(frozen=True)
class Costs:
    decisions: list[Any]
    # k×m, in the order of the classes.
    matrix: Floats
    # For the summary: where the true classes and the decisions stood.
    reading: str = ""

    def cheapest(self, probs: Floats) -> Integers:
        """The place of each row's decision. A tie goes to the first."""
        return (probs @ self.matrix).argmin(1)


def read_costs(given: Any, classes: Classes, what: str = "costs") -> Costs:
    sheet = _sheet_of(given, classes, what)
    if sheet is not None:
        costs = _of_long_form(sheet, classes) or _of_grid(sheet, classes, decisions_are_stated=is_named(given))
    else:
        classes.require_order(what)
        matrix = as_numbers(given, what)
        square = matrix.shape == (len(classes),) * 2
        costs = Costs(list(classes if square else range(matrix.shape[-1] if matrix.ndim else 0)), matrix)
    matrix = costs.matrix
    if matrix.shape != (len(classes), len(costs.decisions)) or not (matrix.size and np.isfinite(matrix).all()):
        raise InputError(f"{what} needs a row of finite numbers for each of {len(classes)} true classes")
    return costs


def _sheet_of(given: Any, classes: Classes, what: str) -> Sheet | None:
    """None for a matrix."""
    if not is_named(given):
        return given if isinstance(given, Sheet) else Sheet.of(given, what)
    rows = [row for _, row in given.items()]
    if not rows or not all(map(is_named, rows)) or any(set(row.keys()) != set(rows[0].keys()) for row in rows):
        raise InputError(f"{what} needs the same decisions for each of the classes {listed(classes)}")
    columns = {decision: as_numbers([row[decision] for row in rows], what) for decision, _ in rows[0].items()}
    return Sheet(what, {"": list(given.keys()), **columns})


def _role(heading: Any) -> str | None:
    """Of a heading such as "true class" or "actual \\ predicted", which names what stands below it first."""
    return next((_ROLES.get(word) for word in words(heading) if word not in {*_NEUTRAL, "y"}), None)


def _of_long_form(sheet: Sheet, classes: Classes) -> Costs | None:
    """A true class, a decision and a cost in each row. A right decision may be left out."""
    amounts = [each for each in sheet.columns if plain(each) in ("cost", "costs", "loss") and not classes.knows(each)]
    if not amounts:
        return None
    others = [each for each in sheet.columns if each not in (*amounts, *_NO_HEADING)]
    of_truth = [each for each in others if _role(each) == "truth"]
    others = [each for each in others if each not in of_truth]
    of_decision = [each for each in others if _role(each) == "decision"] or others
    if not len(amounts) == len(of_truth) == len(of_decision) == 1:
        if not sheet.holds_numbers(amounts[0]):
            return None
        raise InputError(
            f"{sheet.source}: {amounts[0]!r} is no decision; in long form, head the columns 'truth', 'decision' "
            f"and 'cost', or else {LAYOUT}"
        )
    pairs = distinct(sheet.rows_with([*of_truth, *of_decision]), sheet.source)
    cost_of = dict(zip(pairs, _numbers(sheet, amounts)[:, 0], strict=True))
    truths, decisions = (list(dict.fromkeys(side)) for side in zip(*pairs, strict=True))
    if set(decisions) <= set(truths):
        cost_of, decisions = {(name, name): 0.0 for name in truths} | cost_of, truths
    for truth, decision in product(truths, decisions):
        if (truth, decision) not in cost_of:
            raise InputError(f"{sheet.source} has no cost for deciding {decision!r} when the truth is {truth!r}")
    matrix = np.array([[cost_of[truth, decision] for decision in decisions] for truth in truths])
    reading = f"true classes in {of_truth[0]!r}, and decisions in {of_decision[0]!r}"
    return Costs(decisions, matrix[_order(truths, classes, sheet.source)], reading)


def _of_grid(sheet: Sheet, classes: Classes, *, decisions_are_stated: bool) -> Costs:
    key = _key(sheet, classes)
    # pandas and R save the rows' numbers under no heading.
    headings = [each for each in sheet.columns if each not in (key, *_NO_HEADING) and sheet.holds_numbers(each)]
    if not headings:
        raise InputError(f"{sheet.source} has no column of costs; {LAYOUT}")
    matrix = _numbers(sheet, headings)
    if key is None:
        return Costs(headings, matrix)
    rows, corner = sheet.keys(key), "" if key in _NO_HEADING else key
    if "" in rows:
        raise InputError(f"{sheet.place(rows.index(''))}, column {key!r}: the cell is blank")
    if plain(corner) in ("utility", "profit", "benefit", "gain", "payoff", "reward"):
        raise InputError(f"{sheet.source} is headed {corner!r}, but the least is chosen; give costs, with no such word")
    # A title may be any sentence, so it counts only if it says nothing else.
    title = sheet.title if len(set(words(sheet.title)) - _NEUTRAL) == 1 else ""
    rows, row_roles = _side(distinct(rows, sheet.source), corner, classes)
    columns, column_roles = _side(headings, title, classes)
    in_rows = "truth" in row_roles or "decision" in column_roles
    in_columns = "truth" in column_roles or "decision" in row_roles
    if in_rows and in_columns:
        raise InputError(f"{sheet.source}: its headings disagree on which side holds the true classes; {LAYOUT}")
    if in_columns or not (in_rows or _rows_are_the_classes(sheet, corner, rows, columns, classes)):
        reading = "true classes in the columns, and decisions in the rows"
        return Costs(rows, matrix.T[_order(columns, classes, sheet.source)], reading)
    if len(headings) > 2 and not decisions_are_stated:
        _refuse_other_numbers(sheet, headings, matrix, classes)
    reading = "true classes in the rows, and decisions in the columns"
    return Costs(headings, matrix[_order(rows, classes, sheet.source)], reading)


def _key(sheet: Sheet, classes: Classes) -> Any:
    """The heading of the column that names the rows, if any does."""
    texts = [each for each in sheet.columns if not sheet.holds_numbers(each)]
    unnamed = [each for each in reversed(sheet.columns) if each in (*_NO_HEADING, *sheet.index)]
    numbers = [each for each in sheet.columns if each not in (*texts, *unnamed)]
    for heading in (each for each in sheet.columns if (_role(each) or each == "class") and not classes.knows(each)):
        # Numbers under "action" or "true" may be classes, or the costs of a decision of that name.
        others = [each for each in numbers if each != heading]
        shown = others if _role(heading) == "decision" else sheet.keys(heading)
        if heading in texts or (len(others) > 1 and _name_the_classes(shown, classes)):
            return heading
    # A file's first column may hold the classes 0 and 1. A frame has its index for that.
    candidates = [*texts, *unnamed, *(numbers[:1] if sheet.row_number is not None else [])]
    naming = (each for each in candidates if _name_the_classes(sheet.keys(each), classes))
    return next(chain(naming, candidates), None)


def _side(names: list[Any], heading: Any, classes: Classes) -> tuple[list[Any], set[str | None]]:
    """The names of the rows or the columns, and their roles: by their heading, or as in "Actual good", "Actual bad"."""
    shared = _ROLES.keys() & set.intersection(*(set(words(name)) for name in names))
    if len(shared) != 1 or any(name in classes for name in names):
        return names, {_role(heading)}
    (word,) = shared
    bare = [re.sub(word, "", str(name), count=1, flags=re.IGNORECASE).strip(" _.:=()") for name in names]
    return bare, {_role(heading), _ROLES[word]}


def _rows_are_the_classes(sheet: Sheet, corner: Any, rows: list[Any], columns: list[Any], classes: Classes) -> bool:
    """By the names alone, where no word says which side holds the true classes."""
    if not _name_the_classes(columns, classes):
        return True
    if not _name_the_classes(rows, classes):
        # Rows that are only counted name no decisions.
        return list(map(str, rows)) == list(map(str, range(len(rows))))
    # Both sides name the classes, so any word that was not understood may be the one that tells them apart.
    row_words, column_words = ({word for name in side for word in words(name)} for side in (rows, columns))
    if row_words != column_words or set(words(corner)) - _NEUTRAL or _ROLES.keys() & words(sheet.title):
        raise InputError(
            f"{sheet.source}: both its rows and its columns name the classes; to say what the rows are, head their "
            "names 'truth' or 'decision'"
        )
    return True


def _refuse_other_numbers(sheet: Sheet, headings: list[Any], matrix: Floats, classes: Classes) -> None:
    """Every column of numbers would be a decision, even the classes' shares or sizes."""
    for heading, costs in zip(headings, matrix.T, strict=True):
        are_shares = costs.min() > 0 and np.ptp(costs) > 0 and np.isclose(costs.sum(), 1) and matrix.max() > 1
        is_named_so = meaning(heading) is None and (names_no_class(heading) or names_a_share(heading))
        if (are_shares or is_named_so) and not classes.knows(heading):
            raise InputError(
                f"{sheet.source}: the column {heading!r} looks like no decision; remove it, or if it is one, give the "
                "table in long form, with the columns 'truth', 'decision' and 'cost'"
            )


def _name_the_classes(names: Sequence[Any], classes: Classes) -> bool:
    if len(names) != len(classes) or len(set(map(str, names))) < len(names):
        return False
    if classes.one_column:
        return classes.sides(names) is not None
    return None not in find_classes(names, classes) or None not in find_classes(classes, names)


def _order(truths: list[Any], classes: Classes, what: str) -> list[int]:
    places = [place for place in classes.order(truths, what) if place is not None]
    if len(places) < len(classes):
        raise InputError(f"{what} needs costs for both classes; found only {listed(truths)}")
    return places


def _numbers(sheet: Sheet, headings: list[Any]) -> Floats:
    """The point in 5.000 marks decimals only if another cell shows it."""
    cells = [(heading, row, cell) for heading in headings for row, cell in enumerate(sheet.columns[heading])]
    texts = [(heading, row, cell) for heading, row, cell in cells if isinstance(cell, str)]
    points_are_decimal = any("." in cell and not may_be_thousands(cell) for _, _, cell in texts)
    for heading, row, cell in texts:
        if may_be_thousands(cell) and ("," in cell or not points_are_decimal):
            raise InputError(
                f"{sheet.place(row)}, column {heading!r}: {cell!r} may have decimals or thousands; write it with no "
                "mark, or add a decimal 0"
            )
    return np.column_stack(list(map(sheet.numbers, headings)))
