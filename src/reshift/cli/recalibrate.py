"""Correct predictions from the labels of a few of their rows, whatever the kind of shift."""

from argparse import ArgumentParser, Namespace

from reshift.api.recalibrating import Recalibrator
from reshift.cli.correcting import correct
from reshift.cli.options import Once, Reading, add_few_labels_options, add_file, add_output_options
from reshift.cli.outputs import Outputs
from reshift.cli.reading import open_labelled
from reshift.cli.saved import add_unknown_option
from reshift.cli.summary import by_class, describe

EXAMPLE = "reshift recalibrate preds.csv --label obs --save model.json -o fixed.csv"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--by", action=Once, metavar="COLUMN", help="fit each group, shrunk toward the common fit; a,b crosses two"
    )
    add_file(parser, "--save", "keep the recalibration, for `reshift apply`")
    add_unknown_option(parser, "error")
    add_few_labels_options(parser)
    add_output_options(parser)


def run(options: Namespace) -> None:
    outputs = Outputs.of(options, pipe_by_default=True)
    with open_labelled(options.table, Reading.of(options, options.by)) as source:
        rows = source.load()
        fitted = Recalibrator(
            logits=source.reading.logits, unknown=options.unknown or "error", trust_labels=options.trust_labels
        )
        with rows.located():
            fitted.fit(rows.named_predictions, rows.labels, sample_weight=rows.weights, by=rows.by.get(options.by))
        about = {"method": "recalibration", "scale": fitted.scale_, "bias": by_class(source.classes, fitted.bias_)}
        about["label_counts"] = by_class(source.classes, fitted.label_counts_)
        summary = correct(source, outputs, fitted._current(), about, loaded=rows)
    if fitted.group_scales_ is not None and fitted.group_biases_ is not None:
        for group, scale, bias in zip(
            *fitted.groups_.values(), fitted.group_scales_, fitted.group_biases_, strict=True
        ):
            # A group without weight has no summary.
            summary["groups"].get(group, {}).update(scale=float(scale), bias=by_class(source.classes, bias))
    count = int(fitted.label_counts_.sum())
    remark = "The scores below are of the labels that it was fitted on, so they flatter it."
    outputs.report(summary, describe(summary, f"recalibrated on {count:,} label{'s' * (count > 1)}", [remark]))
