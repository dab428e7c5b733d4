"""From the names that a user gives for a database's table and columns to the query that corrects it."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any

from reshift.core.correct.correction import Correction
from reshift.core.correct.groups import CROSSED_COLUMNS, CROSSED_VALUES
from reshift.core.errors import InputError
from reshift.core.names import listed
from reshift.inputs.groups import order_like
from reshift.inputs.matching import find_classes, positions_of
from reshift.inputs.scores import is_named_for_log_probs
from reshift.inputs.words import class_of_column

Names = str | Sequence[str]
Columns = Names | Mapping[Any, str]


def sql_of(
    correction: Correction,
    dialect: str,
    table: str,
    schema: Names | None = None,
    columns: Columns | None = None,
    by: str | Sequence[Names] | None = None,
) -> str:
    if find_spec("sqlglot") is None:
        raise InputError("SQL needs sqlglot: pip install 'reshift[sql]'")
    from reshift.corrections.sql.steps import select

    path = [*([] if schema is None else _names(schema, "schema")), *_names([table], "table")]
    dialect, names = str(dialect).lower(), _class_columns(correction, columns)
    # BigQuery reads a quoted name with dots as a path, and allows none in a table's own name.
    if "." in table and schema is None and dialect != "bigquery":
        raise InputError(
            f"the table {table!r} may be one name or a path; give its schema apart, with --schema or `schema`"
        )
    first, *others = filter(None, names)
    may_be_logs = not others and is_named_for_log_probs(first)
    if may_be_logs and correction.logits:
        raise InputError(
            f"{first!r} is named for log-probabilities, but SQL would read it as log-odds; "
            "make a view with the log-odds under another name, and give that as --column, or `columns`"
        )
    groups = group_columns(correction, by)
    return select(correction, dialect, path, names, groups, may_be_logs=may_be_logs)


def _names(given: Any, what: str) -> list[str]:
    names = [given] if isinstance(given, str) or not hasattr(given, "__iter__") else list(given)
    if not all(isinstance(name, str) and name for name in names):
        raise InputError(f"{what} takes names, as text that is not empty; got {given!r:.60}")
    return names


def _class_columns(correction: Correction, columns: Columns | None) -> list[str | None]:
    count = correction.class_count
    classes = correction.classes or list(range(count))
    if columns is None:
        return _saved_columns(correction)
    names = _names(columns.values() if isinstance(columns, Mapping) else columns, "columns")
    if len(set(names)) != len(names) or len(names) not in ((1, 2) if count == 2 else (count,)):
        raise InputError(f"columns must name one column for each of the classes {listed(classes)}; got {listed(names)}")
    if isinstance(columns, Mapping):
        places = (
            find_classes(list(columns), classes) if len(names) == 1 else positions_of(list(columns), classes, "columns")
        )
        if None in places:
            raise InputError(f"columns: there is no class {listed(list(columns))}; the classes are {listed(classes)}")
    elif correction.column is None and set(names) <= set(fitted := correction.columns or ()):
        places = [fitted.index(name) for name in names]
    elif len(names) == 1:
        is_named = correction.classes is not None and names[0] != correction.column
        places = [0 if is_named and class_of_column(names[0], classes) == 0 else 1]
    else:
        places = _places_by_name(names, classes)
    by_place = dict(zip(places, names, strict=True))
    return [by_place.get(place) for place in range(count)]


def _saved_columns(correction: Correction) -> list[str | None]:
    if correction.column is not None and correction.class_count == 2:
        return [None, correction.column]
    if correction.columns is not None:
        return correction.columns
    if correction.classes is None or correction.one_column:
        raise InputError("the correction does not know its columns' names; give them with --columns, or `columns`")
    return list(map(str, correction.classes))


def _places_by_name(names: list[str], classes: list[Any]) -> list[int | None]:
    """Columns that are named after the classes may come in any order, and others come in the classes' order."""
    found = find_classes(classes, names)
    if set(found) == set(range(len(names))):
        return [found.index(place) for place in range(len(names))]
    if any(own not in (None, place) for place, own in enumerate(found)):
        raise InputError(
            f"columns: {listed(names)} are not in the order of the classes {listed(classes)}; "
            "name each one's class, as in --columns cat=a,dog=b or columns={'cat': 'a', 'dog': 'b'}"
        )
    return list(range(len(names)))


def group_columns(correction: Correction, by: str | Sequence[Names] | None) -> dict[str, list[str]]:
    """For each of its groupings, the column of a later table that holds it, or those that are crossed in it."""
    fitted = {name: _crossed_columns(name, groups) for name, groups in correction.groups.items()}
    if by is None:
        return fitted
    given = [_names(each, "by") for each in ([by] if isinstance(by, str) else by)]
    if len(fitted) == 1:
        given = [[name for names in given for name in names]]
    if len(given) != len(fitted):
        groupings = listed(list(fitted)) or "none"
        raise InputError(f"--by, or `by`, needs one entry for each grouping, and the correction has {groupings}")
    # The saved names mean themselves, in whatever order they are given.
    typed = [CROSSED_COLUMNS.join(names).split(CROSSED_COLUMNS) for names in given]
    if sorted(map(sorted, typed)) == sorted(sorted(name.split(CROSSED_COLUMNS)) for name in fitted):
        return fitted
    columns = {}
    for (name, saved), names in zip(fitted.items(), given, strict=True):
        if len(saved) > 1 and len(names) == 1:
            names = names[0].split(CROSSED_COLUMNS)
        # One column may hold crossed groups' whole names.
        if len(names) not in (1, len(saved)):
            raise InputError(f"by: a grouping was fitted on {listed(saved)}, which {listed(names)} cannot stand for")
        columns[name] = [names[place] for place in order_like(saved, names)] if len(names) > 1 else names
    return columns


def _crossed_columns(name: str, groups: list[Any]) -> list[str]:
    """A single column's name may hold a comma too."""
    parts = name.split(CROSSED_COLUMNS)
    return parts if all(str(group).count(CROSSED_VALUES) >= len(parts) - 1 for group in groups) else [name]
