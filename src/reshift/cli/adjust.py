"""reshift adjust"""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reshift.api.adjusting import Adjuster
from reshift.cli.correcting import correct
from reshift.cli.options import Reading, add_command, add_output_options, add_reading_options
from reshift.cli.outputs import Outputs
from reshift.cli.reading import Batch, PredictionsFile, open_predictions
from reshift.cli.share_tables import ShareTable, for_lone_column
from reshift.cli.shares import Shares, has_ranges, parse_shares, parse_tolerance
from reshift.cli.summary import describe_adjustment, with_guarantee
from reshift.core.adjust.adjusters import METHODS
from reshift.core.arrays import Floats
from reshift.core.bregman.generators import DIVERGENCES
from reshift.core.errors import InputError


def register(commands: Any) -> None:
    parser = add_command(
        commands,
        "adjust",
        "Correct predictions for known class shares.",
        "reshift adjust preds.csv --prior cat=0.3,dog=0.7 --loss log -o out.csv",
    )
    parser.add_argument(
        "--prior",
        required=True,
        action="append",
        metavar="SHARES",
        help="the new shares, as cat=0.3,dog=0.7 (or percentages, or counts); a share may be a range, as in "
        "0.1..0.3, or ? if unknown; one share with --column; a table of shares with --by",
    )
    parser.add_argument(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="adjust each group to its own row of the table --prior; repeat both for overlapping groups",
    )
    parser.add_argument(
        "--loss",
        type=str.lower,
        choices=DIVERGENCES,
        help="the loss to lower; log keeps the ranking, where brier can give exact zeros (default: brier)",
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
    parser.add_argument("--tolerance", default="0", help="how wrong the prior may be: one number, or one a class")
    parser.add_argument("--save", type=Path, metavar="FILE", help="keep the fitted adjustment, for `reshift apply`")
    add_reading_options(parser, "true classes, to report the loss, accuracy and AUC before and after")
    add_output_options(parser)
    parser.set_defaults(action=adjust)


@dataclass(frozen=True)
class Stated:
    """One --prior: a table with its --by, or typed shares for all the rows."""

    text: str
    by: str | None
    shares: ShareTable | Shares

    @property
    def classes(self) -> list[str] | None:
        if isinstance(self.shares, ShareTable):
            return self.shares.classes
        return list(self.shares) if isinstance(self.shares, dict) else None

    def for_columns(self, source: PredictionsFile) -> Any:
        if not isinstance(self.shares, ShareTable):
            return _for_columns(self.shares, source)
        if source.lone is None:
            return self.shares.shares()
        by_group = self.shares.shares_of(source.lone, source.labels_seen)
        return {group: _for_columns(shares, source) for group, shares in by_group.items()}


def adjust(options: Namespace) -> None:
    stated = _stated(options.prior, options.by, options.encoding)
    tables = [each.text for each in stated if each.by]
    outputs = Outputs.of(options, map(Path, tables))
    method = METHODS[options.method]
    if (options.source_prior is None) == method.takes_source_prior:
        raise InputError("--method ppa and --source-prior go together: no other method uses the old shares")
    own_loss = method.fixed.name if method.takes_tolerance and method.fixed else options.loss
    if options.loss not in (None, own_loss):
        raise InputError(f"--method {options.method} adjusts for {own_loss}, which contradicts --loss {options.loss}")
    source_prior = None if options.source_prior is None else parse_shares(options.source_prior, "--source-prior")
    tolerance = parse_tolerance(options.tolerance)
    reading = Reading.of(options, tuple(options.by))

    with open_predictions(options.table, reading, stated[0].classes, once=outputs.table is None) as source:
        rows = source.load()
        priors = [each.for_columns(source) for each in stated]
        adjuster = Adjuster(
            priors if len(priors) > 1 else priors[0],
            method=options.method,
            loss=own_loss or "brier",
            source_prior=None if source_prior is None else _exact_for_columns(source_prior, source),
            tolerance=_tolerance_for_columns(tolerance, source),
            classes=source.classes,
            logits=reading.logits,
        )
        by = {each.by: rows.groups.get(str(each.by)) for each in stated} if tables else None
        with rows.located(tables):
            adjuster.fit(rows.values, sample_weight=rows.weights, by=by)
        if outputs.save is not None:
            adjuster.save(outputs.save, column=source.lone_column)

        def transform(batch: Batch) -> Floats:
            with batch.located(tables):
                return adjuster.transform(batch.values, by=batch.groups or None)

        about = {"ranges": has_ranges(priors), "disagreement": adjuster.disagreement_}
        # Writing reads the table again, so its rows need not be held meanwhile.
        loaded = rows if outputs.table is None else None
        del rows, by
        summary = correct(source, outputs, transform, about, groups=adjuster.groups_, loaded=loaded)
    summary = with_guarantee(summary, adjuster)
    outputs.report(summary, describe_adjustment(summary))


def _stated(priors: list[str], by: list[str], encoding: str) -> list[Stated]:
    """The tables, each with its --by, and then any shares for all the rows."""
    typed = [text for text in priors if not by or (not Path(text).exists() and _looks_typed(text))]
    tables = [text for text in priors if text not in typed]
    if len(tables) != len(by):
        raise InputError(
            "with --by, --prior names a table that has a row of shares for each group; give one for each --by"
        )
    if len(typed) > 1 or len(set(by)) < len(by):
        raise InputError(
            f"{'--prior is' if len(typed) > 1 else 'one --by is'} given twice; each table needs its own --by"
        )
    return [
        *(Stated(path, name, ShareTable(Path(path), name, encoding)) for path, name in zip(tables, by, strict=True)),
        *(Stated(text, None, parse_shares(text, "--prior")) for text in typed),
    ]


def _looks_typed(text: str) -> bool:
    return "=" in text or not any(character.isalpha() for character in text)


def _for_columns(shares: Shares, source: PredictionsFile) -> Any:
    return shares if source.lone is None else for_lone_column(shares, source.lone, source.classes)


def _exact_for_columns(shares: Shares, source: PredictionsFile) -> Any:
    if has_ranges(shares):
        raise InputError("--source-prior takes no ranges")
    if source.lone is None:
        return shares
    other, own = _for_columns(shares, source).values()
    if own is None and other is None:
        raise InputError("--source-prior needs a share")
    return [other, 1 - other] if own is None else [1 - own, own]


def _tolerance_for_columns(tolerance: Any, source: PredictionsFile) -> Any:
    if source.lone is None or not isinstance(tolerance, dict):
        return tolerance
    # Of two classes, each is wrong by as much as the other.
    source.lone.require_sides(list(tolerance))
    return min(tolerance.values())
