"""reshift recalibrate"""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from reshift.api.recalibrating import Recalibrator
from reshift.cli.correcting import correct
from reshift.cli.options import Reading, add_command, add_output_options, add_reading_options
from reshift.cli.outputs import Outputs
from reshift.cli.reading import Batch, with_classes_of_labels
from reshift.cli.summary import describe
from reshift.core.arrays import Floats
from reshift.core.errors import InputError
from reshift.tables.user_files import open_table


def register(commands: Any) -> None:
    parser = add_command(
        commands,
        "recalibrate",
        "Correct predictions from the labels of a few of their rows, whatever the kind of shift.",
        "reshift recalibrate preds.csv --label obs --save model.json -o fixed.csv",
    )
    parser.add_argument("--save", type=Path, metavar="FILE", help="keep the recalibration, for `reshift apply`")
    add_reading_options(parser, "the true classes of some random rows; blank for the others", label_required=True)
    add_output_options(parser)
    parser.set_defaults(action=recalibrate)


def recalibrate(options: Namespace) -> None:
    if options.weight:
        raise InputError("the recalibration counts every label alike, so it takes no --weight")
    outputs, reading = Outputs.of(options), Reading.of(options)
    with open_table(options.table, reading.layout) as file:
        source = with_classes_of_labels(file, reading)
        rows = source.load()
        assert rows.labels is not None
        # A missing label is −1, and so gets the last entry.
        labels = np.array([*source.classes, None])[rows.labels]
        with rows.located():
            recalibrator = Recalibrator(classes=source.classes, logits=reading.logits).fit(rows.values, labels)
        if outputs.save is not None:
            recalibrator.save(outputs.save, column=source.lone_column)

        def transform(batch: Batch) -> Floats:
            return recalibrator.transform(batch.values)

        about = {"method": "recalibration", "scale": recalibrator.scale_}
        for key, values in (("bias", recalibrator.bias_), ("label_counts", recalibrator.label_counts_)):
            about[key] = dict(zip(source.classes, values.tolist(), strict=True))
        summary = correct(source, outputs, transform, about, loaded=rows)
    count = int(recalibrator.label_counts_.sum())
    remark = "The scores below are of the labels that it was fitted on, so they flatter it."
    outputs.report(summary, describe(summary, f"recalibrated on {count:,} label{'s' * (count > 1)}", [remark]))
