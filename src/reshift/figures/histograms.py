"""Figures 15 and 16: the unadjusted loss of the sets, with the cut-offs and what they removed."""

import numpy as np
import pandas as pd
from matplotlib.patches import Patch

from reshift.figures.theme import BLUE, NARROW, Drawing, new_figure, say_empty
from reshift.studies.thesis.reductions import LOSS_NAMES
from reshift.studies.thesis.sets import KEPT

REMOVED = "#C8C8C8"
BINS_BETWEEN = 24


def loss_histogram(sets: pd.DataFrame, loss: str, limits: tuple[float, float]) -> Drawing:
    figure, axes = new_figure(NARROW + 0.6, 3.3)
    values, status = sets[f"{loss}_before"].to_numpy(float), sets[f"{loss}_status"]
    # The cut-offs fall on edges of bins. Log loss has no upper end, so the axis stops at four times the cut-off.
    least, most = limits
    step = (most - least) / BINS_BETWEEN
    end = max(min(values.max(initial=0), 4 * most), 1.1 * most)
    edges = np.maximum(least + step * np.arange(-np.ceil(least / step), np.ceil((end - least) / step) + 1), 0)
    kept, removed = (np.histogram(values[side], edges)[0] for side in (status == KEPT, status != KEPT))
    axes.stairs(kept + removed, edges, fill=True, color=REMOVED)
    axes.stairs(kept, edges, fill=True, color=BLUE)
    for limit in limits:
        axes.axvline(limit, color="black", linewidth=0.8, linestyle="--")
    if not len(values):
        say_empty(axes)

    used = sets[status == KEPT]
    folds = len(used.drop_duplicates(["dataset", "model", "fold"]))
    low, high, beyond = (status == "loss too low").sum(), (status == "loss too high").sum(), (values > edges[-1]).sum()
    labels = {
        BLUE: f"kept: {len(used):,} sets of {folds:,} folds, {used['dataset'].nunique():,} datasets",
        REMOVED: f"removed: {low:,} below {least:g}, {high:,} above {most:g}"
        + (f"\n({beyond:,} of them beyond the axis)" if beyond else ""),
    }
    handles = [Patch(color=colour, label=label) for colour, label in labels.items()]
    figure.legend(handles=handles, loc="outside upper center", handlelength=1)
    axes.set(xlabel=f"Unadjusted {LOSS_NAMES[loss]} (cut-offs dashed)", ylabel="Sets", xlim=(0, edges[-1]))
    bins = {"from": edges, "to": [*edges[1:], np.inf], "kept": [*kept, 0], "removed": [*removed, beyond]}
    return Drawing(figure, pd.DataFrame(bins))
