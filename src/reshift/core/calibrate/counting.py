"""The class shares of some rows, from the labels of a random few and the predictions for the others."""

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.calibrate.drawing import draw_table, populations, with_interval
from reshift.core.calibrate.few_labels import FewLabels


def count_shares(rows: FewLabels, groups: Integers | None = None, level: float = 0.95) -> Floats:
    """3 × groups × classes: the shares, and the low and high ends of their intervals. Each group has some weight."""
    found = []
    for members, population in populations(rows, groups):
        totals = draw_table(population, np.zeros(len(members), int), None, level).whole[:, 0]
        found.append(with_interval(totals / totals.sum(1, keepdims=True), level))
    return np.stack(found, axis=1)
