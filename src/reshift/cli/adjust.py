"""reshift adjust"""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from reshift.api.adjusting import Adjuster
from reshift.api.fitted import corrected_by
from reshift.api.recalibrating import Recalibrator
from reshift.cli.correcting import correct
from reshift.cli.knowledge import add_prior_options, likely_classes, parse_shares, stated_priors
from reshift.cli.options import Reading, add_command, add_output_options, add_reading_options
from reshift.cli.outputs import Outputs
from reshift.cli.reading import PredictionsFile, TableRows, open_predictions
from reshift.cli.saved import add_unknown_option, class_names, order_in, reading_for
from reshift.cli.summary import describe_adjustment, with_guarantee
from reshift.core.adjust.adjusters import METHODS
from reshift.core.arrays import Floats
from reshift.core.bregman.generators import DIVERGENCES
from reshift.core.correct.correction import Correction
from reshift.core.correct.rescaling import Rescaling
from reshift.core.errors import InputError
from reshift.inputs.priors import read_prior
from reshift.inputs.share_tables import ShareTable
from reshift.inputs.shares import parse_fraction


def register(commands: Any) -> None:
    parser = add_command(
        commands,
        "adjust",
        "Correct predictions for known class shares.",
        "reshift adjust preds.csv --prior cat=0.3,dog=0.7 -o out.csv",
    )
    add_prior_options(parser)
    parser.add_argument(
        "--loss",
        type=str.lower,
        choices=DIVERGENCES,
        help="the loss to lower; log keeps the ranking, where brier can give exact zeros (default: log)",
    )
    parser.add_argument(
        "--method",
        type=str.lower,
        choices=METHODS,
        default="bga",
        metavar="METHOD",
        help=f"one of {', '.join(METHODS)} (default: bga)",
    )
    parser.add_argument("--source-prior", metavar="SHARES", help="the shares in training, which ppa needs")
    parser.add_argument("--tolerance", help="how wrong the prior may be: one number, or one a class")
    parser.add_argument(
        "--calibrator", type=Path, metavar="FILE", help="a saved recalibration, to apply before adjusting"
    )
    add_unknown_option(parser, "error; it is saved, for later rows")
    parser.add_argument("--save", type=Path, metavar="FILE", help="keep the fitted adjustment, for `reshift apply`")
    add_reading_options(parser, "true classes, to report the loss, accuracy and AUC before and after")
    add_output_options(parser)
    parser.set_defaults(action=adjust)


def adjust(options: Namespace) -> None:
    priors = stated_priors(options)
    tables = [Path(prior.sheet.source) for prior in priors.values() if isinstance(prior, ShareTable)]
    outputs = Outputs.of(options, tables if options.calibrator is None else [*tables, options.calibrator])
    method = METHODS[options.method]
    if (options.source_prior is None) == method.takes_source_prior:
        raise InputError("--method ppa and --source-prior go together: no other method uses the old shares")
    source_prior = None if options.source_prior is None else parse_shares(options.source_prior, "--source-prior")
    tolerance = options.tolerance
    if tolerance is not None:
        tolerance = (parse_shares if "=" in tolerance else parse_fraction)(tolerance, "--tolerance")
    first = None if options.calibrator is None else Recalibrator.load(options.calibrator)._current()
    reading = Reading.of(options, tuple(dict.fromkeys([*options.by, *(first.groups if first else ())])))
    if first is not None:
        if options.logits not in (None, first.logits):
            raise InputError(f"{options.calibrator} calibrates {'logits' if first.logits else 'probabilities'} only")
        reading = reading_for(first, reading)

    with open_predictions(options.table, reading, likely_classes(priors), once=outputs.table is None) as source:
        rows = source.load()
        predictions = source.predictions(rows)
        with rows.located(by_file=False):
            groups = {by: None if by is None else rows.groups[by] for by in priors}
            known = read_prior(predictions, list(priors.values()), groups, rows.weights)
        adjuster = Adjuster(
            known,
            method=options.method,
            loss=options.loss,
            source_prior=source_prior,
            tolerance=tolerance,
            logits=reading.logits,
            calibrator=None if first is None else _calibrator_for(source, first),
            unknown=options.unknown or "error",
        )
        with rows.located():
            adjuster.fit(predictions, sample_weight=rows.weights, by=rows.groups or None)

        def transform(batch: TableRows) -> Floats:
            with batch.located():
                return corrected_by(adjuster._correction, source.predictions(batch), batch.groups or None)

        shares_as_read = f"Shares: {'; '.join(known.readings)}."
        about = {"reading": [shares_as_read]}
        # Writing reads the table again, so its rows need not be held meanwhile.
        loaded = rows if outputs.table is None else None
        del rows, groups, predictions
        summary = correct(source, outputs, transform, about, groups=adjuster.groups_, loaded=loaded, fitted=adjuster)
    summary = with_guarantee(summary, adjuster)
    outputs.report(summary, describe_adjustment(summary))


def _calibrator_for(source: PredictionsFile, saved: Correction) -> Recalibrator:
    """With this table's names for the classes, and its order of them."""
    (step,) = saved.steps
    assert isinstance(step, Rescaling)
    step = step.reordered(order_in(source, class_names(saved)))
    return Recalibrator._of(replace(saved, steps=(step,), classes=source.classes.saved))
