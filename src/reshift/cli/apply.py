"""reshift apply"""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reshift.api.containers import Predictions, positions_of
from reshift.cli.correcting import correct
from reshift.cli.inputs import add_command, add_shared_options, one_column, positive_among
from reshift.cli.outputs import check_destinations, deliver, output_or_pipe
from reshift.core.errors import InputError
from reshift.core.names import listed, without_prefix
from reshift.storage.adjusters import AdjusterFile, SavedAdjuster, read_adjusters
from reshift.storage.predictions import ClassColumns, class_columns
from reshift.storage.tables import read_table


def register(commands: Any) -> None:
    parser = add_command(
        commands, "apply", "Correct later rows with a saved adjustment.", "reshift apply model.json new.csv -o out.csv"
    )
    parser.add_argument("model", type=Path, help="from `reshift adjust --save`, or Adjuster.save")
    add_shared_options(parser, "true classes, to report the loss before and after")
    parser.set_defaults(action=apply)


def apply(options: Namespace) -> None:
    stored = read_adjusters(options.model)
    options.column = options.column or stored.column
    check_destinations(options, options.model)
    found, order = _probabilities(options, stored)

    def in_table_order(group: str | None, predictions: Predictions) -> SavedAdjuster:
        return replace(stored.groups[group], multipliers=stored.groups[group].multipliers[order])

    adjusted, _, summary = correct(found, options, stored.by, list(stored.groups), options.model, in_table_order)
    deliver(
        options, output_or_pipe(options), found, adjusted, summary | {"guarantee_scope": "on the rows it was fitted on"}
    )


def _probabilities(options: Namespace, stored: AdjusterFile) -> tuple[ClassColumns, list[int]]:
    """The table's probability columns, and which of the model's classes each one is."""
    first = next(iter(stored.groups.values()))
    classes = [without_prefix(name) for name in first.classes or np.arange(len(first.multipliers))]
    table = read_table(options.table, options.encoding)
    if not options.column:
        found = class_columns(table, classes, [table.find(name) for name in (options.label, stored.by) if name])
        return found, positions_of(found.classes, classes, table.source)
    if stored.column is not None and first.classes is not None:
        return one_column(table, options.column, options.positive or str(first.classes[1])), [0, 1]
    found = one_column(table, options.column, options.positive)
    positive = positive_among(classes, found.classes[1])
    if len(classes) != 2 or positive is None or positive < 0:
        raise InputError(f"--column stands for two classes; say which of {listed(classes)} it is, with --positive")
    return found, [1 - positive, positive]
