"""reshift adjust"""

from argparse import Namespace
from pathlib import Path
from typing import Any

from reshift.api.containers import Predictions
from reshift.api.fitting import Request
from reshift.cli.correcting import correct
from reshift.cli.options import add_command, add_shared_options
from reshift.cli.outputs import check_destinations, deliver, output_or_pipe
from reshift.cli.shares import Shares, parse_shares, parse_tolerance, read_group_shares
from reshift.cli.two_classes import one_column, share_of_positive
from reshift.core.adjusters import METHODS
from reshift.core.errors import InputError
from reshift.core.generators import DIVERGENCES
from reshift.storage.adjusters import SavedAdjuster, write_adjusters
from reshift.storage.predictions import ClassColumns, class_columns
from reshift.storage.user_files import read_table


def register(commands: Any) -> None:
    parser = add_command(
        commands,
        "adjust",
        "Correct predictions for known class shares.",
        "reshift adjust preds.csv --prior cat=0.3,dog=0.7 -o out.csv",
    )
    parser.add_argument(
        "--prior",
        required=True,
        help="the new shares, as cat=0.3,dog=0.7 (or percentages, or counts); "
        "one number with --column; a table of shares with --by",
    )
    parser.add_argument("--method", type=str.lower, choices=METHODS, default="bga", help="(default: bga)")
    parser.add_argument("--loss", type=str.lower, choices=DIVERGENCES, default="brier", help="(default: brier)")
    parser.add_argument("--source-prior", metavar="SHARES", help="the shares in training, which ppa needs")
    parser.add_argument("--tolerance", default="0", help="how wrong the prior may be: one number, or one a class")
    parser.add_argument("--by", metavar="COLUMN", help="adjust each group to its own row of the table --prior")
    parser.add_argument("--save", type=Path, metavar="FILE", help="keep the fitted adjustment, for `reshift apply`")
    add_shared_options(parser, "true classes, to report the loss before and after")
    parser.set_defaults(action=adjust)


def adjust(options: Namespace) -> None:
    check_destinations(options, Path(options.prior) if options.by else None, save=options.save)
    if (options.source_prior is None) == METHODS[options.method].takes_source_prior:
        raise InputError("--method ppa and --source-prior go together: no other method uses the old shares")
    if options.by and "=" in options.prior and not Path(options.prior).exists():
        raise InputError("with --by, --prior names a table that has a row of shares for each group")
    priors: dict[Any, Shares] = (
        read_group_shares(Path(options.prior), options.by, options.encoding)
        if options.by
        else {None: parse_shares(options.prior, "--prior")}
    )
    source_prior = None if options.source_prior is None else parse_shares(options.source_prior, "--source-prior")
    tolerance = parse_tolerance(options.tolerance)
    found = _probabilities(options, next(iter(priors.values())))

    def fit(group: str | None, predictions: Predictions) -> SavedAdjuster:
        old_shares = None if source_prior is None else _for_columns(source_prior, found)
        request = Request(
            _for_columns(priors[group], found),
            options.method,
            options.loss,
            old_shares,
            tolerance,
        )
        return request.fit(predictions)[0]

    adjusted, fitted, summary = correct(found, options, options.by, list(priors), options.prior, fit)
    deliver(options, output_or_pipe(options), found, adjusted, summary)
    if options.save is not None:
        write_adjusters(options.save, fitted, options.by, options.column)


def _probabilities(options: Namespace, prior: Shares) -> ClassColumns:
    if not (options.column or isinstance(prior, dict)):
        raise InputError(
            "one share needs --column, to say which column it is for; or name every class, as in cat=0.3,dog=0.7"
        )
    table = read_table(options.table, options.encoding)
    if options.column:
        return one_column(table, options.column, options.positive)
    assert isinstance(prior, dict)
    return class_columns(table, list(prior), [table.find(name) for name in (options.label, options.by) if name])


def _for_columns(shares: Shares, found: ClassColumns) -> Any:
    if len(found.columns) > 1:
        return shares
    positive = share_of_positive(shares, found) if isinstance(shares, dict) else shares
    return [1 - positive, positive]
