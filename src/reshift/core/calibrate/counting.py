"""The class shares of some rows, from the labels of a random few and the predictions for the others."""

from typing import NamedTuple

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.calibrate.drawing import draw_table, populations, with_interval


class Counted(NamedTuple):
    """Each is G×k, with one row if there are no groups."""

    shares: Floats
    low: Floats
    high: Floats


def count_shares(
    values: Floats,
    labels: Integers,
    weights: Floats | None = None,
    codes: Integers | None = None,
    *,
    level: float = 0.95,
    logits: bool = False,
) -> Counted:
    """From n×k predictions, and labels that are −1 where they are not known. Each group has some weight."""
    found = []
    for rows, population in populations(values, labels, weights, codes, logits=logits):
        totals = draw_table(population, np.zeros(len(rows), int), None, level).whole[:, 0]
        found.append(with_interval(totals / totals.sum(1, keepdims=True), level))
    return Counted(*np.stack(found, axis=1))
