"""Correct predictions for known class shares."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from reshift.api.adjusting import Adjuster
from reshift.api.recalibrating import Recalibrator
from reshift.cli.correcting import correct
from reshift.cli.knowledge import add_prior_options, likely_classes, parse_shares, stated_priors
from reshift.cli.options import Reading, add_file, add_output_options, add_reading_options
from reshift.cli.outputs import Outputs
from reshift.cli.reading import PredictionsFile
from reshift.cli.saved import add_unknown_option, order_in, reading_for
from reshift.cli.summary import describe_adjustment, with_guarantee
from reshift.core.adjust.adjusters import METHODS
from reshift.core.bregman.generators import DIVERGENCES
from reshift.core.correct.correction import Correction
from reshift.core.errors import InputError
from reshift.inputs.priors import read_prior
from reshift.inputs.rows import read_weights
from reshift.inputs.share_tables import ShareTable
from reshift.inputs.shares import parse_fraction
from reshift.tables.user_files import open_table

EXAMPLE = "reshift adjust preds.csv --prior cat=0.3,dog=0.7 -o out.csv"


def add_options(parser: ArgumentParser) -> None:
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
    add_file(parser, "--calibrator", "a saved recalibration, to apply before adjusting")
    add_unknown_option(parser, "error; it is saved, for later rows")
    add_file(parser, "--save", "keep the fitted adjustment, for `reshift apply`")
    add_reading_options(parser)
    add_output_options(parser)


def run(options: Namespace) -> None:
    priors = stated_priors(options)
    tables = [Path(prior.sheet.source) for prior in priors.values() if isinstance(prior, ShareTable)]
    outputs = Outputs.of(options, *tables, options.calibrator, pipe_by_default=True)
    if (options.source_prior is None) == METHODS[options.method].takes_source_prior:
        raise InputError("--method ppa and --source-prior go together: no other method uses the old shares")
    source_prior = None if options.source_prior is None else parse_shares(options.source_prior, "--source-prior")
    tolerance = options.tolerance
    if tolerance is not None:
        tolerance = (parse_shares if "=" in tolerance else parse_fraction)(tolerance, "--tolerance")
    first = None if options.calibrator is None else Recalibrator.load(options.calibrator)._current()
    reading = Reading.of(options, *options.by, *(first.groups if first else ()))
    if first is not None:
        if options.logits not in (None, first.logits):
            raise InputError(f"{options.calibrator} calibrates {'logits' if first.logits else 'probabilities'} only")
        reading = reading_for(first, reading)

    with open_table(options.table, reading.layout, once=outputs.table is None) as file:
        source = PredictionsFile(file, reading, likely_classes(priors))
        rows = source.load()
        with rows.located():
            weights = read_weights(rows.predictions, rows.weights)
        with rows.located(by_file=False):
            known = read_prior(rows.predictions, list(priors.values()), {by: rows.by.get(by) for by in priors}, weights)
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
            adjuster.fit(rows.predictions, sample_weight=rows.weights, by=rows.by or None)
        # Writing reads the table again, so its rows need not be held meanwhile.
        loaded = rows if outputs.table is None else None
        del rows, weights
        about = {"reading": [f"Shares: {'; '.join(known.readings)}."]}
        summary = correct(source, outputs, adjuster._current(), about, loaded=loaded)
    summary = with_guarantee(summary, adjuster)
    outputs.report(summary, describe_adjustment(summary))


def _calibrator_for(source: PredictionsFile, saved: Correction) -> Recalibrator:
    """With this table's names for the classes, and its order of them."""
    step = saved.rescaling.reordered(order_in(source, saved.class_names))
    return Recalibrator._of(replace(saved, steps=(step,), classes=source.classes.saved))
