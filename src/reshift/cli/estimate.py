"""reshift estimate"""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from reshift.api.containers import Predictions, positions_of
from reshift.api.fitting import Request
from reshift.api.prior_estimate import estimate_prior
from reshift.cli.options import add_command, add_shared_options
from reshift.cli.outputs import check_destinations, deliver
from reshift.cli.shares import parse_fraction
from reshift.cli.summary import by_name, effect, guarantee
from reshift.cli.two_classes import labels_of, one_column
from reshift.core.arrays import Integers
from reshift.core.calibrators import CALIBRATIONS
from reshift.core.checks import check_probs
from reshift.core.errors import InputError
from reshift.core.estimators import ESTIMATORS
from reshift.storage.predictions import ClassColumns, class_columns, labelled_columns
from reshift.storage.user_files import read_table


def register(commands: Any) -> None:
    parser = add_command(
        commands,
        "estimate",
        "Estimate the new class shares, assuming prior shift; with -o, correct the predictions too.",
        "reshift estimate target.csv --validation valid.csv --label obs",
    )
    parser.add_argument(
        "--validation", type=Path, required=True, metavar="FILE", help="labelled predictions from before the shift"
    )
    parser.add_argument("--method", type=str.lower, choices=ESTIMATORS, default="em", help="(default: em)")
    parser.add_argument("--calibration", type=str.lower, choices=CALIBRATIONS, default="bcts", help="(default: bcts)")
    parser.add_argument("--level", default="0.95", help="of the intervals (default: 0.95)")
    add_shared_options(
        parser, "the validation's true classes; if the target has them too, the loss is reported", label_required=True
    )
    parser.set_defaults(action=estimate)


def estimate(options: Namespace) -> None:
    check_destinations(options, options.validation)
    level = parse_fraction(options.level, "--level")
    if not 0 < level <= 0.999:
        raise InputError(f"--level must be above 0 and at most 0.999; got {level:g}")
    valid, labels, target = _read(options)
    order = positions_of(target.classes, valid.classes, target.table.source)
    for found in (valid, target):
        with found.located():
            check_probs(found.values)
    target_labels = _labels_if_any(target, options.label)
    try:
        names = np.array(valid.classes)[labels]
        estimated = estimate_prior(
            valid.values[:, order],
            names,
            target.values,
            method=options.method,
            calibration=options.calibration,
            classes=target.classes,
        )
    except InputError as error:
        raise InputError(f"{valid.table.source}: {error}") from None
    low, high = estimated.interval(level, resamples=max(399, round(4 / (1 - level))), progress=True)

    calibrated = Predictions.of(estimated.calibrator.transform(target.values), "probs", target.classes)
    with target.located():
        saved, rule = Request(estimated.prior, "ppa", "log", estimated.source_prior, 0).fit(calibrated)
    adjusted = rule.apply(calibrated.values)
    prior = by_name(target.classes, estimated.prior)
    summary = (
        effect(target.classes, target.values, adjusted, target_labels)
        | guarantee([saved], [1])
        | {
            "guarantee_scope": "over the calibrated predictions",
            "estimator": options.method,
            "calibration": options.calibration,
            "assumption": "prior shift",
            "prior": prior,
            "level": level,
            "interval": by_name(target.classes, np.column_stack([low, high])),
        }
    )
    deliver(options, options.output, target, adjusted, summary)


def _labels_if_any(target: ClassColumns, name: str) -> Integers | None:
    """Unlabelled rows are often saved with an empty label column."""
    column = target.table.find(name)
    try:
        return None if column is None else labels_of(target, column)
    except InputError as error:
        print(f"No loss is reported: {error}", file=sys.stderr)
        return None


def _read(options: Namespace) -> tuple[ClassColumns, Integers, ClassColumns]:
    known, unknown = (read_table(path, options.encoding) for path in (options.validation, options.table))
    label = known.require(options.label, "--label")
    if options.column:
        valid, target = (one_column(table, options.column, options.positive) for table in (known, unknown))
        return valid, labels_of(valid, label), target
    valid, labels = labelled_columns(known, label)
    return valid, labels, class_columns(unknown, valid.classes, [unknown.find(options.label)])
