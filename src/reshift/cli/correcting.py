"""Correcting a table group by group, whether the adjusters are fitted now or were saved."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from reshift.api.containers import Predictions
from reshift.api.fitting import rule_of
from reshift.cli.inputs import labels_of, rows_by_group
from reshift.cli.outputs import progress
from reshift.cli.summary import effect, guarantee
from reshift.core.arrays import Floats
from reshift.core.errors import ConvergenceError, InputError, RowError
from reshift.storage.adjusters import SavedAdjuster
from reshift.storage.predictions import ClassColumns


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
    for group, rows in progress("adjusting groups", len(groups), rows_by_group(table, by, groups, groups_file)):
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
