"""OpenML's prediction files in which the true and the predicted classes changed places."""

from contextlib import suppress

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.errors import InputError
from reshift.inputs.columns import ClassColumns


def agreement(probs: Floats, classes: Integers) -> float:
    """The share of rows in which the given class is a most confident one."""
    return float(np.mean(probs[np.arange(len(probs)), classes] >= probs.max(1) - 1e-6))


def swapped_truth(found: ClassColumns, label: int) -> int | None:
    """The column `prediction`, if it holds the true classes and `label` the predicted. Some OpenML clients did so."""
    table = found.table
    prediction = table.find("prediction")
    if prediction is None or not all(table.names[each].lower().startswith("confidence.") for each in found.columns):
        return None
    with suppress(InputError):
        if agreement(found.values, found.labels(label)) == 1 > agreement(found.values, found.labels(prediction)):
            return prediction
    return None
