"""Finding a file's columns of predictions and of labels, by their names and their values."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.checks import check_size, sum_slack
from reshift.core.errors import InputError
from reshift.core.names import NameIndex, is_missing, listed, plain, without_prefix
from reshift.inputs.columns import ClassColumns, is_nested
from reshift.inputs.matching import affix_families
from reshift.inputs.scores import Unit
from reshift.tables.table import Table, any_match

# A family of columns that share a prefix and a suffix, with the class that each would stand for.
Family = dict[int, str]
_NUMBER = r"^[\d.,eE+ %-]*\d[ %]*$"


class NoColumnError(InputError):
    def __init__(self, message: str, missing: str) -> None:
        super().__init__(message)
        self.missing = missing


def class_columns(
    table: Table, classes: Sequence[str], others: Sequence[int | None], unit: Unit, saved: Sequence[str] = ()
) -> ClassColumns:
    """The columns of these classes, in the table's order. `others` are known to be something else."""
    free = [column for column in range(len(table.names)) if column not in others]
    usual = _usual_families(table, free)
    families = [family for family in usual if all(map(NameIndex(family.values()).matches, classes))]
    if not families:
        affixed = affix_families(classes, [table.names[column] for column in free])
        families = [{free[place]: name for place, name in family.items()} for family in affixed]
        if len(families) > 1:
            families = [each for each in families if _could_be_predictions(table, each, classes, unit)] or families[:1]
    if len(families) > 1:
        raise _rivals(table, [_columns_of(family, classes)[0][0] for family in families])
    found = _read(table, families[0], classes, unit) if families else ClassColumns.of_records(table, free, unit, saved)
    if found is None:
        raise _no_column(table, usual, classes)
    return found


class Candidates(list[str]):
    """Names of which only some need be classes, such as the headings of a published table."""

    def found_in(self, table: Table, others: Sequence[int | None], unit: Unit) -> ClassColumns:
        """The columns of those that have one. The first name that has none is the fault, if none has."""
        names, faults = list(self), []
        while names:
            try:
                return class_columns(table, names, others, unit)
            except NoColumnError as error:
                names.remove(error.missing)
                faults.append(error)
        raise faults[0]


def labelled_columns(
    table: Table, label: int, others: Sequence[int | None] = (), *, missing_allowed: bool = False, logits: bool = False
) -> tuple[ClassColumns, Integers]:
    """The probability columns of the classes that the label column names, and each row's class."""
    values, codes = table.categories(label, blank_allowed=missing_allowed)
    classes = classes_in_labels(values, table, label)
    try:
        found = class_columns(table, classes, [label, *others], Unit(logits))
    except NoColumnError as error:
        row = int((codes == values.index(error.missing)).argmax())
        raise table.fault(row, [label], str(error).removeprefix(f"{table.source}: ")) from None
    return found, found.labels(label, missing_allowed=missing_allowed)


def classes_in_labels(labels: Sequence[str], table: Table, column: int) -> list[str]:
    """The classes among a column's distinct labels. A second spelling, or NA, is one only if a column has that name."""
    first = {plain(label): label for label in reversed(labels)}
    classes = [
        label
        for label in labels
        if (label and table.index.matches(label)) or (first[plain(label)] == label and not is_missing(label))
    ]
    if not classes:
        raise InputError(f"{table.source}: the column {table.names[column]!r} holds no label")
    return classes


def swapped_truth(found: ClassColumns, label: int) -> int | None:
    """The column `prediction`, if it holds the true classes and `label` the predicted. Some OpenML clients did so."""
    table = found.table
    prediction = table.find("prediction")
    if prediction is None or not all(table.names[each].lower().startswith("confidence.") for each in found.columns):
        return None
    with suppress(InputError):
        if agreement(found.values, found.labels(label)) == 1 > agreement(found.values, found.labels(prediction)):
            return prediction
    return None


def agreement(probs: Floats, classes: Integers) -> float:
    """The share of rows in which the given class is a most confident one."""
    return float(np.mean(probs[np.arange(len(probs)), classes] >= probs.max(1) - 1e-6))


def _usual_families(table: Table, free: list[int]) -> list[Family]:
    """All the columns as they are named, and those under each prefix that is known to mark a probability."""
    families = {"": {column: table.names[column] for column in free}}
    for column, name in families[""].items():
        if prefix := name.removesuffix(without_prefix(name)):
            families.setdefault(prefix.lower(), {})[column] = name[len(prefix) :]
    return list(families.values())


def _columns_of(family: Family, classes: Sequence[str]) -> list[list[int]]:
    columns, index = list(family), NameIndex(family.values())
    return [[columns[place] for place in index.matches(name)] for name in classes]


def _read(table: Table, family: Family, classes: Sequence[str], unit: Unit) -> ClassColumns:
    """The columns of these classes, and of the family's other classes."""
    matches = _columns_of(family, classes)
    if len(rivals := max(matches, key=len)) > 1:
        raise _rivals(table, rivals)
    columns = sorted({column for found in matches for column in found})
    check_size(len(table), len(columns), table.source)
    unnamed = _other_logits(table, columns, family) if unit.logs else _unnamed_classes(table, columns, list(family))
    columns = sorted(columns + unnamed)
    if len(columns) < 2:
        raise InputError(
            f"{table.source}: found probabilities for only one class, {classes[0]!r}; for two classes in one "
            "column, pass --column"
        )
    return ClassColumns(table, columns, [family[each] for each in columns], unit=unit).read()


def _could_be_predictions(table: Table, family: Family, classes: Sequence[str], unit: Unit) -> bool:
    with suppress(InputError):
        sums = _read(table, family, classes, unit).values.sum(1)
        return unit.logs or not (np.abs(sums - 1) > sum_slack(len(family))).any()
    return False


def _other_logits(table: Table, known: list[int], family: Family) -> list[int]:
    """Logits have no sum to show that a class is missing, so the names must: numbers, or an affix such as logit_."""
    numbered = all(family[column].isdigit() for column in known)
    affix = table.names[known[0]].replace(family[known[0]], "", 1)
    others = [column for column in family if column not in known]
    if numbered:
        return [column for column in others if family[column].isdigit()]
    return [column for column in others if len(affix) > 2 and any_match(table.text(column), _NUMBER)]


def _unnamed_classes(table: Table, known: list[int], family: list[int]) -> list[int]:
    """Columns that complete the sums to 1, or to 100: classes which no label or share happened to name."""
    sums = sum((table.numbers(column, missing_allowed=True) for column in known), np.zeros(len(table)))
    complete = ~np.isnan(sums)
    scale = 100 if sums[complete].max(initial=0) > 2 else 1
    shortfall = 1 - sums[complete] / scale
    if np.abs(shortfall).max(initial=0) < 1e-6:
        return []
    extra = {}
    for column in set(family) - set(known):
        numbers = table.numbers_if_any(column)[complete] / scale
        if plain(table.names[column]) and numbers.any() and ((numbers >= 0) & (numbers <= shortfall + 0.05)).all():
            extra[column] = numbers
    # A column of standard errors may look like a class, but does not close the gap as a class would.
    allowed = min(np.abs(shortfall).max() / 20, sum_slack(len(known) + len(extra)))
    choices = [extra, *({column: numbers} for column, numbers in extra.items())]
    return next((list(each) for each in choices if np.abs(shortfall - sum(each.values())).max() <= allowed), [])


def _rivals(table: Table, columns: list[int]) -> InputError:
    named = listed([table.names[column] for column in columns])
    return InputError(f"{table.source}: the columns {named} could each hold the same class; choose with --columns")


def _no_column(table: Table, families: list[Family], classes: Sequence[str]) -> NoColumnError:
    nearest = max(families, key=lambda family: sum(map(bool, _columns_of(family, classes))))
    missing = classes[_columns_of(nearest, classes).index([])]
    advice = NameIndex(nearest.values()).advice(missing)
    if not table.has_header:
        advice = "the table has no header, so its classes are 0, 1, …; name them with --columns cat=0,dog=1"
    elif table.find("distribution") is not None and table.find("inst#") is not None:
        advice = "Weka leaves the columns of its distribution unnamed; name them, and remove the * from the numbers"
    elif nested := [name for column, name in enumerate(table.names) if is_nested(table, column)]:
        advice += f"; the lists or records of {listed(nested)} hold no score for every class, or are not JSON"
    elif predicted := [name for name in table.names if plain(name) in ("score", "prediction_score")]:
        advice += (
            f"; if {predicted[0]!r} is one class's probability in every row, pass --column {predicted[0]}; "
            "if it is the score of the predicted label, export one for every class instead"
        )
    elif advice.startswith("found"):
        advice += "; name the classes' columns with --columns"
        if len(classes) <= 2:
            advice += ", or pass --column if one column holds a class's probability"
    return NoColumnError(f"{table.source}: no probability column for the class {missing!r:.60}; {advice}", missing)
