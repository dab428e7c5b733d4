"""Correcting a table group by group, whether the adjusters are fitted now or were saved."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from reshift.api.containers import Predictions
from reshift.api.fitting import rule_of
from reshift.cli.outputs import progress
from reshift.cli.summary import effect, guarantee
from reshift.cli.two_classes import labels_of
from reshift.core.arrays import Floats, Integers, rows_by_code
from reshift.core.errors import ConvergenceError, InputError, RowError
from reshift.core.names import NameIndex
from reshift.storage.adjusters import SavedAdjuster
from reshift.storage.predictions import ClassColumns
from reshift.storage.table import Table


def correct(
    found: ClassColumns,
    options: Namespace,
    by: str | None,
    groups: Sequence[str | None],
    groups_file: object,
    adjuster_for: Callable[[str | None, Predictions], SavedAdjuster],
) -> tuple[Floats, dict[str | None, SavedAdjuster], dict[str, Any]]:
    """The corrected rows, the adjuster of each group that has rows, and the summary."""
    table = found.table
    labels = None if options.label is None else labels_of(found, table.require(options.label, "--label"))
    adjusted, used, summaries = np.empty(found.values.shape), {}, {}
    for group, rows in progress("adjusting groups", len(groups), _rows_by_group(table, by, groups, groups_file)):
        with found.located(None if isinstance(rows, slice) else rows):
            try:
                predictions = Predictions.of(found.values[rows], "probs", found.classes)
                saved = used[group] = adjuster_for(group, predictions)
                adjusted[rows] = rule_of(saved).apply(predictions.values)
            except RowError:
                raise
            except (InputError, ConvergenceError) as error:
                raise InputError(
                    f"{table.source}: {'' if group is None else f'group {group!r:.60}: '}{error}"
                ) from None
        own_labels = None if labels is None else labels[rows]
        summaries[group] = effect(found.classes, predictions.values, adjusted[rows], own_labels) | guarantee(
            [saved], [1]
        )
    if by is None:
        return adjusted, used, summaries[None]
    overall = guarantee(list(used.values()), [each["rows"] for each in summaries.values()])
    return (adjusted, used, effect(found.classes, found.values, adjusted, labels) | overall | {"groups": summaries})


def _rows_by_group(
    table: Table, by: str | None, known: Sequence[Any], where: object
) -> Iterator[tuple[Any, Integers | slice]]:
    """Each known group that has rows, with those rows. Without a column to group by, all rows are the group None."""
    if by is None:
        yield None, slice(None)
        return
    column = table.require(by, "the groups")
    values, codes = table.categories(column)
    index = NameIndex(known)
    matches = [index.matches(value) for value in values]
    for place, found in enumerate(matches):
        if len(found) != 1:
            problem = f"{where} has no group {values[place]!r:.60}; {index.advice(values[place])}"
            raise table.fault(int((codes == place).argmax()), [column], problem)
    parts = rows_by_code(np.array(matches)[codes, 0], len(known))
    yield from ((group, rows) for group, rows in zip(known, parts, strict=True) if len(rows))
