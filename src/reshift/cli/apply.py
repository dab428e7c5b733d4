"""reshift apply"""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reshift.api.adjusting import Adjuster
from reshift.api.fitted import codes_of
from reshift.api.loading import load
from reshift.cli.correcting import correct
from reshift.cli.options import Reading, add_command, add_output_options, add_reading_options
from reshift.cli.outputs import Outputs
from reshift.cli.reading import PredictionsFile, TableRows
from reshift.cli.saved import add_unknown_option, class_names, order_in, reading_for
from reshift.cli.summary import describe, describe_adjustment, with_guarantee
from reshift.core.arrays import Floats
from reshift.core.correct.correction import Correction
from reshift.core.correct.groups import unseen_rows
from reshift.core.errors import InputError
from reshift.core.names import listed, without_prefix
from reshift.inputs.finding import NoColumnError
from reshift.inputs.groups import CROSSED_COLUMNS, order_like
from reshift.tables.user_files import TableFile, open_table

FATES = {"keep": "are left unadjusted", "overall": "get the overall correction"}


def register(commands: Any) -> None:
    parser = add_command(
        commands,
        "apply",
        "Correct later rows with a saved correction. The table may be of any size.",
        "reshift apply model.json new.csv -o out.csv",
    )
    parser.add_argument("model", type=Path, help="from --save of any command, or from Python's save")
    parser.add_argument(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="the column of groups, if its name is not the saved one; repeat it for overlapping groups",
    )
    add_unknown_option(parser, "as saved, which is error unless it was chosen")
    add_reading_options(parser, "true classes, to report the loss, accuracy and AUC before and after")
    add_output_options(parser)
    parser.set_defaults(action=apply)


def apply(options: Namespace) -> None:
    outputs = Outputs.of(options, [options.model])
    fitted = load(options.model)
    correction = fitted._current(options.unknown)
    if options.logits not in (None, correction.logits):
        if len(correction.steps) > 1:
            raise InputError(f"{options.model} calibrates {'logits' if correction.logits else 'probabilities'} only")
        correction = replace(correction, logits=options.logits)
    columns = _group_columns(options, list(fitted.groups_))
    reading = Reading.of(options, tuple(columns.values()))
    unseen = 0
    with open_table(options.table, reading.layout, once=True) as file:
        source, order = _source(file, reading_for(correction, reading, file.head.names), correction)
        # In the usual order, the rows need no copying.
        there, back = (slice(None), slice(None)) if order == sorted(order) else (np.argsort(order), order)

        def transform(batch: TableRows) -> Floats:
            nonlocal unseen
            predictions = source.predictions(batch)
            with batch.located():
                by = {saved: batch.groups[column] for saved, column in columns.items()}
                codes = codes_of(correction, predictions, by or None)
                corrected = correction.apply(predictions.values[:, there], codes)[:, back]
            unseen += 0 if (rows := unseen_rows(codes)) is None else int(rows.sum())
            return corrected

        groups = dict(zip(columns.values(), fitted.groups_.values(), strict=True))
        summary = correct(source, outputs, transform, {}, groups=groups)
    summary |= {"unknown": correction.unknown, "rows_in_unknown_groups": unseen}
    if unseen:
        summary["notes"].append(f"Rows in a group unseen at fitting, which {FATES[correction.unknown]}: {unseen:,}.")
    if isinstance(fitted, Adjuster):
        summary = with_guarantee(summary, fitted, scope="on the rows it was fitted on")
        outputs.report(summary, describe_adjustment(summary))
    else:
        outputs.report(summary | {"method": "recalibration"}, describe(summary, "recalibrated"))


def _group_columns(options: Namespace, saved: list[str]) -> dict[str, str]:
    """For each saved column of groups, its name in this table."""
    if options.by and not saved:
        raise InputError(f"{options.model} holds one correction for all rows, so it takes no --by")
    if options.by and len(set(options.by)) != len(saved):
        raise InputError(f"{options.model} needs one --by for each of its groupings: {listed(saved)}")
    renamed = options.by and set(options.by) != set(saved)
    pairs = zip(saved, dict.fromkeys(options.by) if renamed else saved, strict=True)
    return {name: _crossed_like(name, own) for name, own in pairs}


def _crossed_like(saved: str, by: str) -> str:
    wanted, names = saved.split(CROSSED_COLUMNS), by.split(CROSSED_COLUMNS)
    if len(wanted) != len(names):
        return by
    return CROSSED_COLUMNS.join(names[place] for place in order_like(wanted, names))


def _source(file: TableFile, reading: Reading, correction: Correction) -> tuple[PredictionsFile, list[int]]:
    """The table's predictions, and which of the saved classes each of their columns is."""
    names = class_names(correction)
    try:
        source = PredictionsFile(file, reading, names)
    except NoColumnError:
        # The model may know its classes by the names of another file's columns.
        names = [without_prefix(name) for name in names]
        source = PredictionsFile(file, reading, names)
    return source, order_in(source, names)
