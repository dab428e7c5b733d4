"""reshift apply"""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from reshift.api.containers import Predictions, positions_of
from reshift.cli.correcting import correct
from reshift.cli.options import add_command, add_shared_options
from reshift.cli.outputs import check_destinations, deliver, output_or_pipe
from reshift.cli.two_classes import one_column, positive_among
from reshift.core.names import without_prefix
from reshift.storage.adjusters import AdjusterFile, SavedAdjuster, read_adjusters
from reshift.storage.predictions import ClassColumns, class_columns
from reshift.storage.user_files import read_table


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
    saved = [str(name) for name in first.classes or range(len(first.multipliers))]
    table = read_table(options.table, options.encoding)
    classes = saved if all(map(table.index.matches, saved)) else [without_prefix(name) for name in saved]
    if not options.column:
        found = class_columns(table, classes, [table.find(name) for name in (options.label, stored.by) if name])
        return found, positions_of(found.classes, classes, table.source)
    found = one_column(
        table, options.column, options.positive or (saved[1] if options.column == stored.column else None)
    )
    positive = positive_among(saved, found)
    assert positive is not None
    return found, [1 - positive, positive]
