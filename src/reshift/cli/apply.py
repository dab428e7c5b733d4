"""reshift apply"""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reshift.api.adjusting import Adjuster
from reshift.cli.correcting import correct
from reshift.cli.knowledge import has_ranges
from reshift.cli.options import Reading, add_command, add_output_options, add_reading_options
from reshift.cli.outputs import Outputs
from reshift.cli.reading import Batch, PredictionsFile
from reshift.cli.summary import describe, describe_adjustment, with_guarantee
from reshift.core.arrays import Floats
from reshift.core.errors import InputError
from reshift.core.names import listed, without_prefix
from reshift.inputs.matching import positions_of
from reshift.storage.recalibrators import is_recalibrator, read_recalibrator
from reshift.tables.predictions import NoColumnError
from reshift.tables.user_files import TableFile, open_table


def register(commands: Any) -> None:
    parser = add_command(
        commands,
        "apply",
        "Correct later rows with a saved adjustment. The table may be of any size.",
        "reshift apply model.json new.csv -o out.csv",
    )
    parser.add_argument(
        "model", type=Path, help="from --save of adjust, estimate or recalibrate, or from Python's save"
    )
    parser.add_argument(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="the column of groups, if its name is not the saved one; repeat it for overlapping groups",
    )
    add_reading_options(parser, "true classes, to report the loss, accuracy and AUC before and after")
    add_output_options(parser)
    parser.set_defaults(action=apply)


def apply(options: Namespace) -> None:
    outputs = Outputs.of(options, [options.model])
    (_recalibrate if is_recalibrator(options.model) else _adjust)(options, outputs)


def _adjust(options: Namespace, outputs: Outputs) -> None:
    adjuster = Adjuster.load(options.model)
    if options.logits is not None and options.logits != adjuster.logits:
        if adjuster.calibrator is not None:
            raise InputError(f"{options.model} calibrates {'logits' if adjuster.logits else 'probabilities'} only")
        adjuster.set_params(logits=options.logits)
    if options.by and len(set(options.by)) != len(adjuster.groups_):
        raise InputError(f"{options.model} needs one --by for each of its groupings: {listed(list(adjuster.groups_))}")
    by = adjuster.groups_ if not options.by or set(options.by) == set(adjuster.groups_) else options.by
    reading = replace(Reading.of(options, tuple(by)), logits=adjuster.logits)
    with open_table(options.table, reading.layout, once=True) as file:
        source, order = _for_model(file, reading, adjuster.classes_, len(adjuster.tolerance_), adjuster.column_)

        def transform(batch: Batch) -> Floats:
            with batch.located():
                return adjuster.transform(batch.values[:, np.argsort(order)], by=batch.groups or None)[:, order]

        groups = dict(zip(by, adjuster.groups_.values(), strict=True))
        about = {"guarantee_scope": None if adjuster.calibrator else "on the rows it was fitted on"}
        summary = correct(source, outputs, transform, about | {"ranges": has_ranges(adjuster.prior)}, groups=groups)
    summary = with_guarantee(summary, adjuster, by_rows=True)
    outputs.report(summary, describe_adjustment(summary))


def _recalibrate(options: Namespace, outputs: Outputs) -> None:
    saved = read_recalibrator(options.model)
    if options.by:
        raise InputError(f"{options.model} holds one recalibration for all rows, so it takes no --by")
    reading = replace(Reading.of(options), logits=saved.logits if options.logits is None else options.logits)
    with open_table(options.table, reading.layout, once=True) as file:
        source, order = _for_model(file, reading, saved.classes, len(saved.label_counts), saved.column)

        def transform(batch: Batch) -> Floats:
            return saved.recalibration.apply(batch.probs[:, np.argsort(order)])[:, order]

        summary = correct(source, outputs, transform, {"method": "recalibration"})
    outputs.report(summary, describe(summary, "recalibrated"))


def _for_model(
    file: TableFile, reading: Reading, classes: list[Any] | None, count: int, column: str | None
) -> tuple[PredictionsFile, list[int]]:
    """The table's predictions, and which of the model's classes each of their columns is."""
    saved = [str(name) for name in classes or range(count)]
    if column and not reading.columns and reading.column in (None, column):
        stated = reading.positive or (saved[1] if classes else None)
        reading = replace(reading, column=column, positive=stated, same_class=True)
    try:
        source = PredictionsFile(file, reading, saved)
    except NoColumnError:
        # The model may know its classes by the names of another file's columns.
        saved = [without_prefix(name) for name in saved]
        source = PredictionsFile(file, reading, saved)
    if not source.classes.one_column:
        return source, positions_of(source.classes, saved, file.source)
    return source, [0, 1] if source.classes.require_sides(saved, file.source)[1] else [1, 0]
