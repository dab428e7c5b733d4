"""What every source yields: a dataset's labels and features, and models' predictions on its folds."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.pipeline.stored.archives import read_archive, write_archive


@dataclass(frozen=True)
class Fold:
    model: str
    name: str
    # Positions in the dataset, and the predictions for them as the model gave them.
    rows: Integers
    probs: Floats


@dataclass(frozen=True)
class Dataset:
    name: str
    classes: list[str]
    labels: Integers
    # Numeric columns only, with NaN where a value is missing.
    features: Floats
    folds: list[Fold]


def write_dataset(path: Path, dataset: Dataset) -> None:
    header = {
        "name": dataset.name,
        "classes": dataset.classes,
        "folds": [[fold.model, fold.name] for fold in dataset.folds],
    }
    arrays = {"labels": dataset.labels.astype(np.int16), "features": dataset.features}
    for index, fold in enumerate(dataset.folds):
        arrays |= {f"rows_{index}": fold.rows.astype(np.int32), f"probs_{index}": fold.probs}
    write_archive(path, "folds", header, arrays)


def read_dataset(path: Path) -> Dataset:
    header, arrays = read_archive(path, "folds")
    folds = [
        Fold(model, name, arrays[f"rows_{index}"], arrays[f"probs_{index}"])
        for index, (model, name) in enumerate(header["folds"])
    ]
    return Dataset(header["name"], header["classes"], arrays["labels"], arrays["features"], folds)
