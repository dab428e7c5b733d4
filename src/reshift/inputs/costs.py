"""The one reader of costs. A table is read by its headings: which side holds the true classes is never assumed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.checks import as_numbers
from reshift.core.errors import InputError, warn
from reshift.core.names import listed, plain, without_prefix
from reshift.inputs.classes import Classes
from reshift.inputs.frames import distinct, is_named
from reshift.inputs.matching import find_classes
from reshift.inputs.shares import may_be_thousands, parse_number
from reshift.inputs.sheets import Sheet
from reshift.inputs.words import DECISION, TRUTH, meaning, names_a_share, names_no_class, words

_ROLES = dict.fromkeys({*TRUTH, "actuals", "ground", "gold"}, "truth")
_ROLES |= dict.fromkeys({*DECISION, "predictions", "decisions", "decide", "action", "choice", "chosen"}, "decision")
_ROLES |= dict.fromkeys({"response", "estimate", "guess", "output", "forecast", "classified", "assigned"}, "decision")
_FILLERS = {"class", "classes", "label", "labels", "y", "value", "outcome", "is", "as"}
_COSTS = {"cost", "costs", "loss", "penalty"}
_GAINS = {"utility", "profit", "benefit", "gain", "payoff", "reward"}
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
    sheet = _sheet_of_mapping(given, classes, what) if is_named(given) else Sheet.of(given, what)
    if sheet is None:
        classes.require_order(what)
        matrix = as_numbers(given, what)
        square = matrix.shape == (len(classes),) * 2
        costs = Costs(list(classes if square else range(matrix.shape[-1] if matrix.ndim else 0)), matrix)
    else:
        costs = _of_pairs(sheet, classes) or _of_grid(sheet, classes)
    matrix = costs.matrix
    if matrix.shape != (len(classes), len(costs.decisions)) or not (matrix.size and np.isfinite(matrix).all()):
        raise InputError(f"{what} needs a row of finite numbers for each of {len(classes)} true classes")
    return costs


def _sheet_of_mapping(given: Any, classes: Classes, what: str) -> Sheet:
    rows = [row for _, row in given.items()]
    if not rows or not all(map(is_named, rows)) or any(set(row.keys()) != set(rows[0].keys()) for row in rows):
        raise InputError(f"{what} needs the same decisions for each of the classes {listed(classes)}")
    columns = {decision: as_numbers([row[decision] for row in rows], what) for decision, _ in rows[0].items()}
    return Sheet(what, columns, list(given.keys()), [""])


def _role(heading: Any) -> str | None:
    """Of a heading such as "true class" or "actual \\ predicted", which names what stands below it first."""
    own = [word for word in words(heading) if word not in _FILLERS]
    return _ROLES[own[0]] if own and set(own) <= set(_ROLES) else None


def _role_of_all(names: Sequence[Any], classes: Classes) -> str | None:
    """Of names such as "Actual good" and "Actual bad"."""
    # A class is also known as "pred_good", but here that prefix tells a role.
    if any(name in classes or (classes.knows(name) and without_prefix(name) == name) for name in names):
        return None
    roles = {frozenset(_ROLES[word] for word in words(name) if word in _ROLES) for name in map(_marker, names)}
    return next(iter(*roles)) if len(roles) == 1 and len(*roles) == 1 else None


def _marker(name: Any) -> str:
    """The first or the last word of a name, whichever tells a role."""
    own = words(name)
    return next((word for word in (own[0], own[-1]) if word in _ROLES), "") if len(own) > 1 else ""


def _without_marker(name: Any) -> str:
    text, marker = str(name), _marker(name)
    start = text.lower().index(marker)
    return (text[:start] + text[start + len(marker) :]).strip(" _.:=()")


def _of_pairs(sheet: Sheet, classes: Classes) -> Costs | None:
    """A table in long form: a true class, a decision and a cost in each row. A right decision may be left out."""
    if _index_names_rows(sheet) and _COSTS.intersection(map(plain, sheet.columns)):
        sheet = _with_index_as_columns(sheet)
    by_role = {_role(heading): heading for heading in sheet.columns if not classes.knows(heading)}
    if not {"truth", "decision"} <= set(by_role) or _index_names_rows(sheet):
        return None
    others = [each for each in sheet.columns if _role(each) is None and sheet.holds_numbers(each)]
    amounts = [each for each in others if _COSTS.intersection(words(each))]
    if len(amounts) != 1:
        raise InputError(
            f"{sheet.source} is in long form, so it needs one column headed 'cost'; found {listed(others)}"
        )
    pairs = distinct(zip(sheet.keys(by_role["truth"]), sheet.keys(by_role["decision"]), strict=True), sheet.source)
    cost_of = dict(zip(pairs, _numbers(sheet, amounts[0]), strict=True))
    truths, decisions = (list(dict.fromkeys(side)) for side in zip(*pairs, strict=True))
    if set(decisions) <= set(truths):
        cost_of, decisions = {(name, name): 0.0 for name in truths} | cost_of, truths
    for pair in ((truth, decision) for truth in truths for decision in decisions):
        if pair not in cost_of:
            raise InputError(f"{sheet.source} has no cost for deciding {pair[1]!r} when the truth is {pair[0]!r}")
    matrix = np.array([[cost_of[truth, decision] for decision in decisions] for truth in truths])
    reading = f"true classes in {by_role['truth']!r}, and decisions in {by_role['decision']!r}"
    return Costs(decisions, matrix[_order(truths, classes, sheet.source)], reading)


def _with_index_as_columns(sheet: Sheet) -> Sheet:
    rows = [row if len(sheet.index_names) > 1 else [row] for row in sheet.index or ()]
    levels = {name: [row[level] for row in rows] for level, name in enumerate(sheet.index_names)}
    return replace(sheet, columns=levels | sheet.columns, index=None)


def _of_grid(sheet: Sheet, classes: Classes) -> Costs:
    key = _key(sheet, classes)
    headings = [heading for heading in sheet.columns if heading != key and sheet.holds_numbers(heading)]
    # pandas and R save the rows' numbers under no heading.
    headings = [heading for heading in headings if heading not in _NO_HEADING]
    if not headings:
        raise InputError(f"{sheet.source} has no column of costs; {LAYOUT}")
    matrix = np.array([_numbers(sheet, heading) for heading in headings]).T
    if key is None and sheet.index is None:
        return Costs(headings, matrix)
    names = sheet.index or [] if key is None else sheet.keys(key)
    if "" in names and key is not None:
        raise InputError(f"{sheet.place(names.index(''))}, column {key!r}: the cell is blank")
    _doubt_decisions(sheet, [each for each in headings if each not in names and not classes.knows(each)], headings)
    rows = distinct(names, sheet.source)
    corner = sheet.index_names[0] if key is None else key
    corner = "" if corner is None or corner in _NO_HEADING else str(corner)
    if plain(corner) in _GAINS:
        raise InputError(f"{sheet.source} is headed {corner!r}, but the least is chosen; give costs, with no such word")
    has_names = key is not None or _index_names_rows(sheet)
    if _truth_is_in_rows(sheet, corner, rows, headings, classes, has_names=has_names):
        truths, decisions, reading = rows, headings, "true classes in the rows, and decisions in the columns"
    else:
        truths, decisions, reading = headings, rows, "true classes in the columns, and decisions in the rows"
        matrix = matrix.T
        decisions = list(map(_without_marker, rows)) if _role_of_all(rows, classes) else rows
    truths = list(map(_without_marker, truths)) if _role_of_all(truths, classes) else truths
    return Costs(decisions, matrix[_order(truths, classes, sheet.source)], reading)


def _doubt_decisions(sheet: Sheet, other_than_classes: list[Any], headings: list[Any]) -> None:
    """Every column of numbers is a decision, but some headings say that theirs is something else."""
    for heading in other_than_classes:
        # A penalty may well be one decision among others.
        if plain(heading) in _COSTS and (plain(heading) != "penalty" or len(headings) == 1):
            raise InputError(
                f"{sheet.source}: {heading!r} is no decision; in long form, head the columns 'truth', 'decision' "
                f"and 'cost', or else {LAYOUT}"
            )
        if len(headings) > 2 and meaning(heading) is None and (names_no_class(heading) or names_a_share(heading)):
            warn(f"{sheet.source}: the column {heading!r} is taken for a decision; if it is none, remove it")


def _index_names_rows(sheet: Sheet) -> bool:
    index = sheet.index
    return index is not None and (index != list(range(len(index))) or sheet.index_names[0] is not None)


def _numbers_name_rows(sheet: Sheet, heading: Any, classes: Classes) -> bool:
    """Numbers under "action" or "true" may be classes, or the costs of a decision of that name."""
    others = [each for each in sheet.columns if each != heading and sheet.holds_numbers(each)]
    return len(others) > 1 and _name_the_classes(
        others if _role(heading) == "decision" else sheet.keys(heading), classes
    )


def _key(sheet: Sheet, classes: Classes) -> Any:
    """The heading of the column that names the rows. None if a frame's index does, or nothing."""
    if _index_names_rows(sheet):
        # An index of text may be no more than remarks.
        is_text = all(isinstance(name, str) for name in sheet.index or ())
        named = (each for each in sheet.columns if is_text and _role(each) == "truth" and not sheet.holds_numbers(each))
        return next((each for each in named if _name_the_classes(sheet.keys(each), classes)), None)
    index, first = sheet.index, next(iter(sheet.columns), None)
    texts = [heading for heading in sheet.columns if not sheet.holds_numbers(heading)]
    for heading in (each for each in sheet.columns if _role(each) or each == "class"):
        if not classes.knows(heading) and (heading in texts or _numbers_name_rows(sheet, heading, classes)):
            return heading
    # A file's first column may hold the classes 0 and 1. A frame has its index for that.
    corner = [first] if sheet.row_number is not None or first in _NO_HEADING else []
    for heading in (*texts, *corner):
        if _name_the_classes(sheet.keys(heading), classes):
            return heading
    return None if index is not None and _name_the_classes(index, classes) else next(iter([*texts, *corner]), None)


def _truth_is_in_rows(
    sheet: Sheet, corner: str, rows: list[Any], headings: list[Any], classes: Classes, *, has_names: bool
) -> bool:
    first_word = next(iter(words(corner)), "")
    roles_in_title = {_ROLES[word] for word in words(sheet.title) if word in _ROLES}
    of_rows = {_role(corner) or _ROLES.get(first_word), _role_of_all(rows, classes)}
    of_columns = {_role(sheet.title) if len(roles_in_title) == 1 else None, _role_of_all(headings, classes)}
    says_rows = "truth" in of_rows or "decision" in of_columns
    says_columns = "truth" in of_columns or "decision" in of_rows
    if says_rows and says_columns:
        raise InputError(f"{sheet.source}: its headings disagree on which side holds the true classes; {LAYOUT}")
    if says_rows or says_columns:
        return says_rows
    if not (has_names and _name_the_classes(headings, classes)):
        return True
    if not _name_the_classes(rows, classes):
        return False
    # Both sides name the classes, so any word that was not understood may be the one that tells them apart.
    words_of_rows, words_of_columns = ({word for name in side for word in words(name)} for side in (rows, headings))
    if roles_in_title or words_of_rows != words_of_columns or set(words(corner)) - _FILLERS - _COSTS:
        warn(
            f"{sheet.source}: the rows are taken for the true classes; to say which they are, head their names "
            "'truth' or 'decision'"
        )
    return True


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


def _numbers(sheet: Sheet, heading: Any) -> list[float]:
    numbers = []
    for row, cell in enumerate(sheet.columns[heading]):
        place = f"{sheet.place(row)}, column {heading!r}"
        numbers.append(parse_number(cell, place))
        if isinstance(cell, str) and may_be_thousands(cell):
            warn(f"{place}: {cell!r} is read as {numbers[-1]:g}; if its point marks thousands, leave the point out")
    return numbers
