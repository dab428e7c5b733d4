"""Correct later rows with a saved correction. The table may be of any size."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

import numpy as np

from reshift.api.adjusting import Adjuster
from reshift.api.exporting import group_columns
from reshift.api.fitted import corrected_by
from reshift.api.loading import load
from reshift.cli.correcting import correct
from reshift.cli.options import Reading, add_output_options, add_reading_options
from reshift.cli.outputs import Outputs
from reshift.cli.reading import PredictionsFile, Rows
from reshift.cli.saved import add_model_options, add_unknown_option, order_in, reading_for
from reshift.cli.summary import describe, describe_adjustment, with_guarantee
from reshift.core.arrays import Floats
from reshift.core.correct.correction import Correction
from reshift.core.errors import InputError
from reshift.core.names import without_prefix
from reshift.inputs.finding import NoColumnError
from reshift.tables.user_files import TableFile, open_table

FATES = {"keep": "are left unadjusted", "overall": "get the overall correction"}
EXAMPLE = "reshift apply model.json new.csv -o out.csv"


def add_options(parser: ArgumentParser) -> None:
    add_model_options(parser)
    add_unknown_option(parser, "as saved, which is error unless it was chosen")
    add_reading_options(parser)
    add_output_options(parser)


def run(options: Namespace) -> None:
    outputs = Outputs.of(options, options.model, pipe_by_default=True)
    fitted = load(options.model)
    correction = fitted._current(options.unknown)
    if options.logits not in (None, correction.logits):
        if len(correction.steps) > 1:
            raise InputError(f"{options.model} calibrates {'logits' if correction.logits else 'probabilities'} only")
        correction = replace(correction, logits=options.logits)
    groupings = group_columns(correction, options.by and list(dict.fromkeys(options.by)))
    reading = replace(Reading.of(options), by={name: ",".join(columns) for name, columns in groupings.items()})
    with open_table(options.table, reading.layout, once=True) as file:
        source, order = _source(file, reading_for(correction, reading, file.head.names), correction)
        # In the usual order, the rows need no copying.
        there, back = (slice(None), slice(None)) if order == sorted(order) else (np.argsort(order), order)

        def transform(rows: Rows) -> Floats:
            predictions = replace(rows.predictions, values=rows.predictions.values[:, there])
            return corrected_by(correction, predictions, rows.by or None)[:, back]

        summary = correct(source, outputs, correction, {"unknown": correction.unknown}, transform=transform)
    if unseen := summary["rows_in_unknown_groups"]:
        summary["notes"].append(f"Rows in a group unseen at fitting, which {FATES[correction.unknown]}: {unseen:,}.")
    if isinstance(fitted, Adjuster):
        summary = with_guarantee(summary, fitted, scope="on the rows it was fitted on")
        outputs.report(summary, describe_adjustment(summary))
    else:
        outputs.report(summary | {"method": "recalibration"}, describe(summary, "recalibrated"))


def _source(file: TableFile, reading: Reading, correction: Correction) -> tuple[PredictionsFile, list[int]]:
    """The table's predictions, and which of the saved classes each of their columns is."""
    names = correction.class_names
    try:
        source = PredictionsFile(file, reading, names)
    except NoColumnError:
        # The model may know its classes by the names of another file's columns.
        names = [without_prefix(name) for name in names]
        source = PredictionsFile(file, reading, names)
    return source, order_in(source, names)
