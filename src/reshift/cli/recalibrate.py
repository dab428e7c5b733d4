"""reshift recalibrate"""

from argparse import Namespace
from pathlib import Path
from typing import Any

from reshift.api.recalibrating import Recalibrator
from reshift.cli.correcting import correct
from reshift.cli.few_labels import add_few_labels_options, as_saved, open_labelled, predictions_and_labels
from reshift.cli.options import Once, Reading, add_command, add_output_options
from reshift.cli.outputs import Outputs
from reshift.cli.reading import TableRows
from reshift.cli.saved import add_unknown_option
from reshift.cli.summary import describe
from reshift.core.arrays import Floats


def register(commands: Any) -> None:
    parser = add_command(
        commands,
        "recalibrate",
        "Correct predictions from the labels of a few of their rows, whatever the kind of shift.",
        "reshift recalibrate preds.csv --label obs --save model.json -o fixed.csv",
    )
    parser.add_argument(
        "--by", action=Once, metavar="COLUMN", help="fit each group, shrunk toward the common fit; a,b crosses two"
    )
    parser.add_argument("--save", type=Path, metavar="FILE", help="keep the recalibration, for `reshift apply`")
    add_unknown_option(parser, "error")
    add_few_labels_options(parser)
    add_output_options(parser)
    parser.set_defaults(action=recalibrate)


def recalibrate(options: Namespace) -> None:
    outputs, reading = Outputs.of(options), Reading.of(options, (options.by,) if options.by else ())
    with open_labelled(options.table, reading) as source:
        rows = source.load()
        fitted = Recalibrator(
            logits=source.found.logits, unknown=options.unknown or "error", trust_labels=options.trust_labels
        )
        with rows.located():
            fitted.fit(*predictions_and_labels(source, rows), sample_weight=rows.weights, by=rows.groups or None)

        def transform(batch: TableRows) -> Floats:
            return fitted.transform(predictions_and_labels(source, batch)[0], by=batch.groups or None)

        def by_class(values: Floats) -> dict[str, Any]:
            return dict(zip(source.classes, values.tolist(), strict=True))

        about = {"method": "recalibration", "scale": fitted.scale_, "bias": by_class(fitted.bias_)}
        about["label_counts"] = by_class(fitted.label_counts_)
        kept = as_saved(fitted, source)
        summary = correct(source, outputs, transform, about, groups=fitted.groups_, loaded=rows, fitted=kept)
    if fitted.group_scales_ is not None and fitted.group_biases_ is not None:
        for group, scale, bias in zip(
            fitted.groups_[options.by], fitted.group_scales_, fitted.group_biases_, strict=True
        ):
            # A group without weight has no summary.
            summary["groups"].get(group, {}).update(scale=float(scale), bias=by_class(bias))
    count = int(fitted.label_counts_.sum())
    remark = "The scores below are of the labels that it was fitted on, so they flatter it."
    outputs.report(summary, describe(summary, f"recalibrated on {count:,} label{'s' * (count > 1)}", [remark]))
