"""Columns that hold the other class beside a lone column of predictions, and must be corrected with it."""

from contextlib import suppress

import numpy as np

from reshift.cli.reading import PredictionsFile
from reshift.core.arrays import Floats
from reshift.core.errors import InputError
from reshift.inputs.columns import ClassColumns
from reshift.tables.table import Table

SAMPLE_ROWS = 1000
# How far from 1 two probabilities may sum: in 32 bits, and when rounded to two decimals.
EXACT, ROUNDED = 1e-6, 0.011


def find_complements(source: PredictionsFile) -> list[int]:
    if not source.found.one_column:
        return []
    head = source.file.head
    sample = head.filter(np.arange(len(head)) < SAMPLE_ROWS)
    own = _probabilities(source.found, sample, source.found.columns[0])
    found = []
    for column in sorted(set(range(len(head.names))) - source.columns_in_use):
        with suppress(InputError):
            other = _probabilities(source.found, sample, column)
            both = ~np.isnan(own + other)
            # Rounding must be small beside the spread, or a column of ones would pass beside a rare class.
            if both.any() and np.abs(own + other - 1)[both].max() <= EXACT + min(ROUNDED, np.ptp(own[both]) / 10):
                found.append(column)
    if found and not (np.abs(own - 0.5) > EXACT).any():
        raise InputError(
            f"{head.source}: cannot tell whether {head.names[found[0]]!r} is the other class's column, since every "
            "probability is a half; name both with --columns, or leave that column out"
        )
    return found


def new_complement(found: ClassColumns, piece: Table, column: int, corrected: Floats) -> Floats:
    """A blank stays blank."""
    other = _probabilities(found, piece, column)
    apart = np.abs(_probabilities(found, piece, found.columns[0]) + other - 1) > ROUNDED
    if apart.any():
        problem = "they sum to 1 in the first rows, but not here; mend the row, or leave the second column out"
        raise piece.fault(int(apart.argmax()), [found.columns[0], column], problem)
    return np.where(np.isnan(other), np.nan, corrected[:, 0])


def _probabilities(found: ClassColumns, piece: Table, column: int) -> Floats:
    """Any column, read in the unit of the predictions."""
    numbers = piece.numbers(column, missing_allowed=True, logs=found.logits or found.log_probs)
    if found.log_probs:
        return np.exp(numbers.clip(max=1))
    return (1 + np.tanh(numbers / 2)) / 2 if found.logits else numbers
